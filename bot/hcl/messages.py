"""A sentence as a template and typed parts. Code decides by the parts, and only a report puts them into words."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import NamedTuple

from bot.redaction import MASK, looks_generated, safe_text


class Raw(NamedTuple):
    """Text that may hold a secret, and what may be shown of it."""

    text: str
    shown: str

    @classmethod
    def of(cls, text: str, setting: str = "") -> Raw:
        return cls(text, safe_text(text, setting) or MASK)

    @classmethod
    def undeclared(cls, name: str) -> Raw:
        """A name that nothing declares may be a secret that was pasted in its place."""
        return cls(name, MASK if looks_generated(name) else name)

    def __str__(self) -> str:
        return self.text


class Message(Exception):
    """The template is our own prose, and the parts are the repository's. It may be raised, or be a part of another."""

    def __init__(self, template: str, *parts: object) -> None:
        super().__init__(template, *parts)
        self.template, self.parts = template, parts

    def worded(self, quote: Callable[[object], str]) -> str:
        return self.template.format(*(_worded(part, quote) for part in self.parts)) if self.parts else self.template

    def __str__(self) -> str:
        return self.worded('"{}"'.format)


def names_in(parts: Iterable[object]) -> list[str]:
    """What tells one fault from another of its kind: the parts that are neither prose nor places."""
    nested = (names_in(part.parts) if isinstance(part, Message) else [part] for part in parts)
    return [str(part) for each in nested for part in each if not isinstance(part, Exception | PurePath)]


def _worded(part: object, quote: Callable[[object], str]) -> str:
    if isinstance(part, Exception):
        return part.worded(quote) if isinstance(part, Message) else str(part)
    return quote(part.shown if isinstance(part, Raw) else part)
