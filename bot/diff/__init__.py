"""Two commits: the roots that a change reaches, what becomes of their instances, and which were renamed."""
