"""What is known of particular providers and their types."""
