"""The webhook receiver, the queue and the workers."""
