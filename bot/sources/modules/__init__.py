"""Fetching remote modules from registries, git hosts and archives."""
