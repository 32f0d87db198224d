"""A change is sent down a random road from a value to something that it decides."""
