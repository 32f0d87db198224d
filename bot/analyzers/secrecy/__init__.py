"""Keeping secrets and private modules out of a report."""
