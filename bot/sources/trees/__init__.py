"""The Tree protocol, and the trees that need no git."""
