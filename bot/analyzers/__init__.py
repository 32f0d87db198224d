"""The rules, and what they share. Each rule is a function from a change to findings."""
