"""The error for input past a stated limit. Each limit is a constant beside the code that it guards."""


class LimitExceeded(Exception):
    """The text names the limit and its value, and is fit to show to a user."""
