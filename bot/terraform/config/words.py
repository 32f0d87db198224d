"""The lines on which a file has a word, so that only the expressions there need be built."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

from bot.hcl.syntax import Attribute
from bot.patterns import deferred
from bot.terraform.config.declarations import Argument
from bot.terraform.config.files import File

_NAME = rb"[\w\x80-\xff-]++"
_STEP = deferred(rb"\.\s*+(%s)" % _NAME)
_FILES_KEPT = 8192
_LONG_FILE_BYTES = 32 * 1024


@lru_cache(maxsize=4 * _FILES_KEPT)
def lines_with(file: File, pattern: bytes) -> list[int]:
    return _lines_at(file, (match.start() for match in re.finditer(pattern, file.text())))


def has_word(argument: Argument, pattern: bytes) -> bool:
    return spans_any(argument.attribute, lines_with(argument.file, pattern))


def spans_any(attribute: Attribute, lines: Sequence[int]) -> bool:
    position = bisect_left(lines, attribute.line)
    return position < len(lines) and lines[position] <= attribute.end_line


def lines_with_step(file: File, after: bytes, word: bytes) -> Sequence[int]:
    """The lines that may have `after.word`."""
    text = file.text()
    # Most files lack the word, and are then never indexed. A long one may be asked for thousands of words.
    places = _steps(file).get(word, ()) if len(text) > _LONG_FILE_BYTES or word in text else ()
    return _lines_at(file, [dot for dot in places if text[max(0, dot - 200) : dot].rstrip().endswith(after)])


@lru_cache(maxsize=_FILES_KEPT)
def _steps(file: File) -> dict[bytes, list[int]]:
    """By each name that follows a dot, the positions of those dots. One pass serves every name."""
    found: dict[bytes, list[int]] = {}
    for match in _STEP.finditer(file.text()):
        found.setdefault(match[1], []).append(match.start())
    return found


def _lines_at(file: File, positions: Iterable[int]) -> list[int]:
    return [bisect_right(_line_starts(file), position) for position in positions]


@lru_cache(maxsize=_FILES_KEPT)
def _line_starts(file: File) -> Sequence[int]:
    return array("L", accumulate((len(line) + 1 for line in file.text().split(b"\n")), initial=0))
