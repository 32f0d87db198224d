"""Asks a real provider what it accepts and what forces a replacement, and writes that down. A review never runs it."""
