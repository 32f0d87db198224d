"""The edits that cure findings."""
