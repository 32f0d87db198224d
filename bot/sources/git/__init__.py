"""Reading git repositories, local and remote, without writing to them."""
