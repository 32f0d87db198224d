"""What is written in one commit: files, blocks, modules and the tree of their calls."""
