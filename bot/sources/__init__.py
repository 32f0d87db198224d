"""Files by path: from a commit, a directory or a remote module."""
