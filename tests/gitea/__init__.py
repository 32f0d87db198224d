"""A real Gitea on loopback, with the real server behind its webhook."""
