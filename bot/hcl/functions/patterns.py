"""Functions on regular expressions. RE2 reads Go's syntax, and takes time linear in the text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from bot.hcl.functions.signature import Family, text
from bot.hcl.values import EvaluationError, ListValue, Value
from bot.hcl.values.budget import spend, spend_on_text
from bot.hcl.values.terms import joined
from bot.hcl.values.types import STRING
from bot.limits import LimitExceeded
from bot.patterns import deferred

FUNCTIONS = Family()
define = FUNCTIONS.define

MAX_PATTERN_BYTES = 2 * 1024 * 1024
_STEPS_PER_MATCH = 4
_INSTRUCTIONS_PER_STEP = 4096
# RE2 has `\C`, which can cut a character in two. Go has not.
_ANY_BYTE = deferred(r"(?<!\\)(?:\\\\)*+\\C")
_REFERENCE = deferred(r"\$(?:(\$)|(\w+)|\{(\w+)\})")


@lru_cache(maxsize=128)
def compiled(pattern: str) -> Any:
    import re2  # type: ignore[import-untyped]

    if _ANY_BYTE.search(pattern):
        raise EvaluationError("the regular expression is not valid")
    options = re2.Options()
    options.log_errors = False
    options.max_mem = MAX_PATTERN_BYTES
    try:
        # Adding to a set only parses, which tells a wrong pattern from one that is too large.
        re2.Set.SearchSet(options).Add(pattern)
    except re2.error:
        raise EvaluationError("the regular expression is not valid") from None
    try:
        return re2.compile(pattern, options)
    except re2.error:
        raise LimitExceeded(f"a regular expression needs more than {MAX_PATTERN_BYTES:,} bytes") from None


def _matches(expression: Any, string: str) -> Iterator[Any]:
    """As in Go, an empty match directly after another match does not count."""
    # A search may read the whole text, with every instruction live, however short its match.
    worst = len(string) * expression.programsize
    cost = _STEPS_PER_MATCH + worst // (16 * _INSTRUCTIONS_PER_STEP)
    spend(worst // _INSTRUCTIONS_PER_STEP + (expression.programsize >> 4))
    previous_end = -1
    for match in expression.finditer(string):
        spend(cost)
        if match.end() != previous_end:
            yield match
        previous_end = match.end()


def _with_uniform_groups(pattern: str) -> Any:
    expression = compiled(pattern)
    if 0 < len(expression.groupindex) < expression.groups:
        raise EvaluationError("a regular expression cannot mix named and unnamed groups")
    return expression


def _captures(expression: Any, match: Any) -> Value:
    spend_on_text((match.end() - match.start()) * (expression.groups + 1))
    if expression.groupindex:
        return dict(match.groupdict())
    return tuple(match.groups()) if expression.groups else str(match.group())


@define("regex", text, text, blames_call=True)
def regex(pattern: str, string: str) -> Value:
    expression = _with_uniform_groups(pattern)
    for match in _matches(expression, string):
        return _captures(expression, match)
    raise EvaluationError("the regular expression does not match")


@define("regexall", text, text)
def regexall(pattern: str, string: str) -> Value:
    expression = _with_uniform_groups(pattern)
    return ListValue(_captures(expression, match) for match in _matches(expression, string))


@define("replace", text, text, text, returns=STRING, is_never_null=True)
def replace(string: str, old: str, new: str) -> Value:
    if not (len(old) > 1 and old[0] == old[-1] == "/"):
        spend_on_text(len(string) + string.count(old) * (len(new) - len(old)))
        return string.replace(old, new)
    expression = compiled(old[1:-1])
    pieces: list[str] = []
    position = 0
    for match in _matches(expression, string):
        pieces += (string[position : match.start()], _expanded(new, expression, match))
        position = match.end()
    return joined([*pieces, string[position:]])


def _expanded(replacement: str, expression: Any, match: Any) -> str:
    def group(reference: re.Match[str]) -> str:
        if reference[1]:
            return "$"
        name = reference[2] or reference[3]
        position = int(name) if re.fullmatch("0|[1-9][0-9]{0,7}", name) else expression.groupindex.get(name)
        return "" if position is None or position > expression.groups else match.group(position) or ""

    spend_on_text(len(replacement) + replacement.count("$") * (match.end() - match.start()))
    return _REFERENCE.sub(group, replacement)
