"""The language's own blocks and arguments: where they may stand, what they may hold, and since which release."""
