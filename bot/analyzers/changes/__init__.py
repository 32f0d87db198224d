"""The lines of a forecast: what differs, why, and what an upgrade means for its caller."""
