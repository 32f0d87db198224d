"""Trials on other people's code, which is read from local clones and never kept."""
