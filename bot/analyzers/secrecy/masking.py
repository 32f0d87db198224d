"""HCL text as it may be shown: its structure and names, with no comment and no value that may be secret."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from msgspec.structs import replace

from bot.analyzers.fixes.source import Source
from bot.analyzers.fixes.tokens import Entry, Token, TokenKind, entries_of
from bot.analyzers.secrecy.public_values import is_public
from bot.findings import Edit
from bot.redaction import KEY, MASK, looks_generated, safe_text

_HCL_SUFFIXES = (".tf", ".tofu", ".hcl", ".tfvars", ".tf.json", ".tofu.json")
# In these, the name of an argument is chosen by a provider or by Terraform, and so says what its value is.
_WITH_SCHEMA = {"provider": "", "resource": "", "data": "", "terraform": "backend.", "remote_state": "backend."}
_MOST_LEVELS = 12
_BLOCKS_KEPT = 16
_KEYWORDS = ("true", "false", "null")
_TAKE_BARE_WORDS = ("type", "provider", "providers", "ignore_changes", "iterator", "when", "on_failure")
_FOREIGN_SIGNS = frozenset("@'$\\;^`")

_Range = tuple[int, int]


def masked(path: str, lines: Sequence[str]) -> list[str] | None:
    """`lines` are whole top-level blocks. None if they are no HCL, so that nothing is known of what they hold."""
    source = Source(lines)
    if not path.endswith(_HCL_SUFFIXES) or not source.tokens:
        return None
    hidden = [_comment_text(token) for token in source.tokens if token.kind is TokenKind.COMMENT]
    code = [token for token in source.tokens if token.kind is not TokenKind.COMMENT]
    # A word that looks generated is a name only as a step of a reference.
    hidden += _words(
        [word for dot, word in pairwise([code[-1], *code]) if dot.text != "." and looks_generated(word.text)]
    )
    if path.endswith(".json"):
        hidden += _in_json(code)
    else:
        hidden += _in_body(code, path.endswith(".tfvars"))
    text, position = "", 0
    for start, end in sorted(hidden):
        if end > position:
            start = max(start, position)
            text += source.text[position:start] + "\n".join(map(_blanked, source.text[start:end].split("\n")))
            position = end
    return (text + source.text[position:]).split("\n")[:-1]


# Many findings can stand in one long block.
_masked_once = lru_cache(maxsize=_BLOCKS_KEPT)(masked)


def masked_edit(edit: Edit, source: Source) -> Edit:
    """`source` is the file that it edits."""
    window = source.around(edit.line, edit.count)
    # A rule may have masked more already, such as a key that no address has yet.
    above = source.lines[window.start - 1 : edit.line - 1]
    below = source.lines[edit.line - 1 + edit.count : window.stop - 1]
    whole = masked(edit.path, [*above, *edit.shown, *below])
    lines = tuple(whole[len(above) :][: len(edit.lines)] if whole else map(_blanked, edit.lines))
    return edit if lines == edit.lines else replace(edit, masked=lines)


def masked_lines(path: str, source: Source, line: int, count: int) -> list[str] | None:
    window = source.around(line, count)
    whole = _masked_once(path, tuple(source.lines[window.start - 1 : window.stop - 1]))
    return whole and whole[line - window.start :][:count]


def _blanked(text: str) -> str:
    return text[: len(text) - len(text.lstrip())] + MASK if text.strip() else text


def _comment_text(token: Token) -> _Range:
    return token.start + (1 if token.text.startswith("#") else 2), token.end - 2 * token.text.startswith("/*")


def _in_body(tokens: Sequence[Token], is_variable_file: bool) -> Iterator[_Range]:
    entries = entries_of(tokens)
    yield from _strays(tokens, entries)
    for entry in entries:
        if is_variable_file:
            # The file does not say which of its variables are sensitive.
            yield from _whole(entry.value)
        else:
            yield from _in_entry(entry, entry, depth=0)


def _in_entry(entry: Entry, top: Entry, depth: int, parent: str = "") -> Iterator[_Range]:
    value, inside = entry.value, entry.entries
    if not entry.is_block:
        yield from _literals(entry.head)
    if depth > _MOST_LEVELS or (depth == 1 and entry.name in ("default", "value") and _is_sensitive(top)):
        yield from _whole(value)
    elif inside:
        yield from _strays(value[1:-1], inside)
        for each in inside:
            yield from _in_entry(each, top, depth + 1, entry.name)
    elif entry.name not in _TAKE_BARE_WORDS and parent != "providers" and _lacks_quotes(value):
        yield from _whole(value)
    elif not _is_public(entry, top):
        yield from _literals(value, _setting(entry, top, depth))


def _is_public(entry: Entry, top: Entry) -> bool:
    kinds = [token.kind for token in entry.value]
    if top.name != "resource" or len(top.head) < 2 or kinds not in ([TokenKind.STRING], [TokenKind.NUMBER]):
        return False
    text = entry.value[0].text
    value = text[1:-1] if TokenKind.STRING in kinds else Decimal(text)
    return is_public(top.head[1].text.strip('"'), entry.name, value)


def _setting(entry: Entry, top: Entry, depth: int) -> str:
    if entry.name in ("source", "version") and (top.name, depth) in (("module", 1), ("terraform", 1), ("terraform", 3)):
        return f"module.{entry.name}"
    if top.name not in _WITH_SCHEMA or (depth > 1 and top.name in ("resource", "data")):
        return ""
    return _WITH_SCHEMA[top.name] + entry.name if len(entry.value) == 1 or entry.value[0].text == "[" else ""


def _lacks_quotes(value: Sequence[Token]) -> bool:
    """Whether it has a sign that HCL does not know, or a word that is no reference, function, key or loop variable."""
    texts = ["", *(token.text for token in value), ""]
    has_loop = "for" in texts
    for before, token, after in zip(texts, value, texts[2:], strict=False):
        is_bare = before != "." and after not in (".", "(", "[", "::", "=", ":") and token.text not in _KEYWORDS
        if token.kind is TokenKind.WORD and is_bare and not has_loop and before not in ("%{", "~"):
            return True
        if token.kind is TokenKind.OPERATOR and token.text in _FOREIGN_SIGNS:
            return True
    return False


def _is_sensitive(block: Entry) -> bool:
    return any(entry.name in ("sensitive", "ephemeral") for entry in block.entries)


def _strays(tokens: Sequence[Token], entries: Sequence[Entry]) -> Iterator[_Range]:
    """What is no entry: the clauses of a `for`, a computed key, or a mistake."""
    taken = {token.start for entry in entries for token in (*entry.head, *entry.value)}
    strays = [token for token in tokens if token.start not in taken]
    yield from _literals(strays)
    yield from _words(strays) if _lacks_quotes(strays) else ()


def _words(tokens: Sequence[Token]) -> Iterator[_Range]:
    return ((token.start, token.end) for token in tokens if token.kind is TokenKind.WORD)


def _whole(value: Sequence[Token]) -> Iterator[_Range]:
    if len(value) > 1 or value[0].text not in _KEYWORDS:
        is_string = len(value) == 1 and value[0].kind is TokenKind.STRING
        yield value[0].start + is_string, value[-1].end - is_string


def _literals(tokens: Sequence[Token], setting: str = "") -> Iterator[_Range]:
    is_marked = any(
        token.text in ("sensitive", "ephemeralasnull") and token.kind is TokenKind.WORD for token in tokens[:-1]
    )
    for position, token in enumerate(tokens):
        is_string = token.kind is TokenKind.STRING
        text = token.text[1:-1] if is_string else token.text
        if token.kind is TokenKind.TEXT:
            is_harmless = not any(map(str.isalnum, text)) and len(text.strip()) < 3
        elif is_string:
            is_harmless = safe_text(text, KEY if _is_key(tokens, position) else setting) is not None
        elif token.kind is TokenKind.NUMBER:
            is_harmless = _is_key(tokens, position) or safe_text(Decimal(text), setting) is not None
        else:
            continue
        if is_marked or not is_harmless:
            yield token.start + is_string, token.end - is_string


def _is_key(tokens: Sequence[Token], position: int) -> bool:
    """An instance key is part of an address, which every plan prints."""
    if position < 2 or tokens[position - 1].text != "[":
        return False
    before = tokens[position - 2]
    return before.text == "]" or (before.kind is TokenKind.WORD and position > 2 and tokens[position - 3].text == ".")


def _in_json(tokens: Iterable[Token]) -> Iterator[_Range]:
    """JSON does not tell a block from a value, so all values are judged by their form alone."""
    for token, following in pairwise(token for token in tokens if token.kind is not TokenKind.NEWLINE):
        if token.kind is TokenKind.WORD:
            yield from _whole([token])
        elif not (following.text == ":" and _is_name(token.text.strip('"'))):
            yield from _literals([token])


def _is_name(text: str) -> bool:
    return text.replace("-", "_").isidentifier() and not looks_generated(text)
