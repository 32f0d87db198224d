"""Asks a real provider what forces a replacement, and writes its table."""
