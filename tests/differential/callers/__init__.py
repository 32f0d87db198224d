"""Generated modules with their callers, judged by the real tool's plan of every caller."""
