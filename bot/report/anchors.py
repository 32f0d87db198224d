"""Places for the formats that know only the head, where a deleted line does not exist."""

from __future__ import annotations

import posixpath

from msgspec import Struct

from bot.diff.lines import TreeDiff
from bot.findings import Finding, code
from bot.sources.git.comparison import Comparison


class Anchored(Struct, frozen=True):
    path: str
    line: int
    # The finding's own, with the deleted line if that is where it really stands.
    message: str


class Anchors:
    def __init__(self, comparison: Comparison) -> None:
        self._head = comparison.shown_head
        self._diff = TreeDiff(comparison.shown_base, comparison.shown_head)

    def anchor(self, finding: Finding) -> Anchored:
        place = finding.place
        if place.side == "head":
            return Anchored(place.path, max(place.line, 1), finding.message)
        message = f"{finding.message}\n\nThe cause is the deleted line {place.line} of {code(place.path)}."
        if self._head.entry(place.path):
            return Anchored(place.path, self._diff.file(place.path).nearest_new(place.line), message)
        return Anchored(self._neighbour(place.path) or place.path, 1, message)

    def width(self, anchored: Anchored) -> int:
        """The line's width in UTF-16 code units, as SARIF counts columns."""
        line = b"".join(self._diff.file(anchored.path).new[anchored.line - 1 : anchored.line])
        return len(line.decode(errors="replace").encode("utf-16-le")) // 2

    def _neighbour(self, path: str) -> str | None:
        """A file that is left of the same module."""
        directory = posixpath.dirname(path)
        names = [name for name in self._head.entries(directory or ".") if name.endswith((".tf", ".tofu", ".tf.json"))]
        return posixpath.join(directory, min(names, key=lambda name: (name != "main.tf", name))) if names else None
