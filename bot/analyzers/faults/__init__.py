"""What Terraform refuses to load or to plan, as far as the change brings it."""
