"""Options on a Terraform command line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator


def flag_values(words: Iterable[str], name: str) -> Iterator[str]:
    """The values of `-name=value` and `-name value`, with one dash or two."""
    rest = iter(words)
    for word in rest:
        flag, equals, value = word.partition("=")
        if flag in (f"-{name}", f"--{name}") and (given := value if equals else next(rest, "")):
            yield given
