"""The lines on which a file has a bare word. An argument that lacks a name cannot refer to it, and is never built."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

from bot import shortcuts
from bot.caching import cached_on_owner
from bot.hcl.syntax import Attribute, Body
from bot.patterns import deferred
from bot.terraform.config.declarations import Argument
from bot.terraform.config.files import File

# A dash may be a minus before a word, so a name with one is looked for by its first part.
_WORD = deferred(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*+")
_LETTER, _WORD_PART = deferred(rb"[A-Za-z_]"), deferred(rb"\w")
_LONG_FILE_BYTES = 32 * 1024


def lines_with(file: File, word: str) -> Sequence[int]:
    if not shortcuts.ENABLED:
        return range(1, file.text().count(b"\n") + 2)
    known = _found(file.body())
    if word not in known:
        known[word] = _lines_with(file.body(), file.text(), word.encode())
    return known[word]


def has_word(argument: Argument, word: str) -> bool:
    return argument.file.name.endswith(".json") or spans_any(argument.attribute, lines_with(argument.file, word))


def spans_any(attribute: Attribute, lines: Sequence[int]) -> bool:
    position = bisect_left(lines, attribute.line)
    return position < len(lines) and lines[position] <= attribute.end_line


@cached_on_owner
def _found(_: Body) -> dict[str, Sequence[int]]:
    """It is kept with the parsed text, which both commits share."""
    return {}


def _lines_with(body: Body, text: bytes, word: bytes) -> Sequence[int]:
    if not (start := _WORD.match(word)):
        return range(1, text.count(b"\n") + 2)
    is_whole = start.end() == len(word)
    # A short file is searched for each word, but a long one may be asked for thousands.
    if len(text) <= _LONG_FILE_BYTES:
        return _searched(text, word, is_whole)
    lines, index = _index(body, text)
    found = index.get(start[0], ())
    return found if is_whole else [line for line in found if word in lines[line - 1]]


def _searched(text: bytes, word: bytes, is_whole: bool) -> list[int]:
    found, line, counted, at = [], 1, 0, text.find(word)
    while at >= 0:
        end = at + len(word)
        if not _LETTER.match(text, max(at - 1, 0), at) and not (is_whole and _WORD_PART.match(text, end)):
            line, counted = line + text.count(b"\n", counted, at), at
            found.append(line)
        at = text.find(word, end)
    return found


@cached_on_owner
def _index(_: Body, text: bytes) -> tuple[list[bytes], dict[bytes, list[int]]]:
    lines, found = text.split(b"\n"), dict[bytes, list[int]]()
    for number, words in enumerate(map(_WORD.findall, lines), 1):
        for word in words:
            found.setdefault(word, []).append(number)
    return lines, found
