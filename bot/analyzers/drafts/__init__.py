"""Writing a finding for one deployment, placing it, and making one finding of each cause."""
