"""Shorter text of the same structure. The time that tree-sitter takes goes by the byte, spaces included."""

from __future__ import annotations

from itertools import accumulate
from operator import sub

from bot.patterns import deferred

_INDENT = deferred(rb"\n[ \t]+")
# It has no escape or interpolation, and cannot end a comment that it may stand in.
_PLAIN_STRING = rb'"[^"\\{*\n]*+"'
_PLAIN_ITEM = deferred(rb"\n%b(?=,?\r?\n)" % _PLAIN_STRING)
_NAME = rb"[A-Za-z_][\w-]*+"
# Short enough to be within the limit on nesting.
_TRAVERSAL = rb"%b(?:\.%b|\[(?:[*0-9]|count\.index|each\.key)\]){0,16}+" % (_NAME, _NAME)
_OPERAND = rb"(?:%b|%b|[0-9]|\[\]|\{\})" % (_PLAIN_STRING, _TRAVERSAL)
# Its value is one operand, or a call of a function with such arguments.
_PLAIN_ATTRIBUTE = deferred(
    rb"\n%b[ \t]*+=[ \t]*+(?:%b|%b\((?:%b(?:, ?|(?=\))))++\))(?=,?\r?\n)" % (_NAME, _OPERAND, _NAME, _OPERAND)
)
_PLAIN_HEADER = deferred(rb"\n%b(?:[ \t]++%b)++[ \t]*+(?=\{\r?\n)" % (_NAME, _PLAIN_STRING))
_HEADER_PART = deferred(r'[\w-]++|"[^"]*+"')


def unindented(data: bytes) -> bytes:
    """Only a heredoc's value hangs on its indent."""
    return _INDENT.sub(b"\n", data)


class Skeleton:
    """A file without its indents, plainest values and labels. It keeps every line, and changes only how lines start."""

    def __init__(self, data: bytes) -> None:
        plain = _PLAIN_ITEM.sub(b"\n0", _PLAIN_ATTRIBUTE.sub(b"\na=0", unindented(data)))
        self.data = _PLAIN_HEADER.sub(b"\nb", plain)
        self._whole, self._short = data.split(b"\n"), self.data.split(b"\n")
        # How many bytes are left out above each row.
        self._left_out = [0, *accumulate(map(sub, map(len, self._whole), map(len, self._short)))]

    def header(self, row: int) -> list[str] | None:
        """The type and the labels of the block that starts on a row, if they may be left out."""
        return _HEADER_PART.findall(self._whole[row].decode()) if self._short[row] in (b"b{", b"b{\r") else None

    def in_file(self, byte: int, row: int, column: int) -> int:
        """Where a position lies in the file. The start of a line is that of its indent."""
        return byte + self._left_out[row + bool(column)]
