"""Path patterns, from the top of the repository. `*` stays within one name, and `**` is any number of names."""

from __future__ import annotations

from fnmatch import fnmatchcase


def matches(pattern: str, path: str) -> bool:
    names = _names(path)
    # How many names the pattern so far can have used up.
    reached = {0}
    for part in _names(pattern):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {count + 1 for count in reached if count < len(names) and fnmatchcase(names[count], part)}
        if not reached:
            return False
    return len(names) in reached


def covers(pattern: str, path: str) -> bool:
    """Whether the pattern matches the path or a directory above it."""
    return matches(f"{pattern}/**", path)


def specificity(pattern: str) -> int:
    return len(pattern.replace("*", ""))


def _names(path: str) -> list[str]:
    return [name for name in path.split("/") if name not in ("", ".")]
