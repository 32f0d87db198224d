"""What the configuration comes to: instances, values and provider bindings."""
