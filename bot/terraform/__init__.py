"""One commit: its modules, instances, provider bindings and roots."""
