"""Functions on strings. Terraform counts characters as a reader sees them, in grapheme clusters."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence

from bot.hcl.functions.signature import Family, Undetermined, integer, text, text_list
from bot.hcl.values import EvaluationError, ListValue, Value, terms
from bot.hcl.values.budget import spend, spend_on_text
from bot.hcl.values.types import ANY_LIST, BOOL, STRING
from bot.patterns import deferred

FUNCTIONS = Family()
define = FUNCTIONS.define

_WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_WORD_START = deferred(f"(?:^|(?<=[\\x00-/:-@\\[-^`{{-\\x7f{_WHITE_SPACE}])).", re.DOTALL)


def characters(string: str) -> Sequence[str]:
    if string.isascii() and "\r\n" not in string:
        return string
    import regex

    spend(len(string) >> 2)
    clusters: list[str] = regex.findall(r"\X", string)
    return clusters


def _recased(string: str, change: Callable[[str], str]) -> str:
    """Letter by letter, as Go does: "ß" does not become "SS"."""
    if string.isascii():
        return change(string)
    spend(len(string) >> 2)
    return "".join(changed if len(changed := change(letter)) == 1 else letter for letter in string)


define("lower", text, returns=STRING, is_never_null=True)(lambda string: _recased(string.replace("İ", "i"), str.lower))
define("upper", text, returns=STRING, is_never_null=True)(lambda string: _recased(string, str.upper))
define("title", text)(lambda string: _WORD_START.sub(lambda first: _recased(first[0], str.title), string))
define("chomp", text)(lambda string: string.rstrip("\r\n"))
define("trimspace", text)(lambda string: string.strip(_WHITE_SPACE))
define("trim", text, text)(str.strip)
define("trimprefix", text, text)(str.removeprefix)
define("trimsuffix", text, text)(str.removesuffix)
define("startswith", text, text, returns=BOOL, is_never_null=True)(str.startswith)
define("endswith", text, text, returns=BOOL, is_never_null=True)(str.endswith)
define("strcontains", text, text, returns=BOOL, is_never_null=True)(str.__contains__)
define("strrev", text)(lambda string: "".join(reversed(characters(string))))


@define("substr", text, integer, integer)
def substr(string: str, offset: int, length: int) -> Value:
    tail = characters(string)[offset:]
    # From an offset that counts from the end, Terraform also takes a length of zero for "all the rest".
    return "".join(tail if length < 0 or (length == 0 and offset < 0) else tail[:length])


@define("split", text, text, of=STRING, returns=ANY_LIST, is_never_null=True)
def split(separator: str, string: str) -> Value:
    spend(string.count(separator))
    return ListValue(string.split(separator) if separator else string)


@define("join", text, text_list, rest=text_list, returns=STRING, is_never_null=True, waits_for_parts=True)
def join(separator: str, *lists: Sequence[Value]) -> Value:
    items = [item for each in lists for item in each]
    return terms.template([part for item in items for part in (separator, item)][1:])


@define("indent", integer, text)
def indent(spaces: int, string: str) -> Value:
    if spaces < 0:
        raise EvaluationError("indent takes a number of spaces that is not negative")
    spend_on_text(spaces * (string.count("\n") + 1))
    return string.replace("\n", "\n" + " " * spaces)


@define("basename", text)
def basename(path: str) -> Value:
    return posixpath.basename(path.rstrip("/")) or ("/" if path else ".")


@define("dirname", text)
def dirname(path: str) -> Value:
    return clean_path(posixpath.dirname(path))


@define("pathexpand", text)
def pathexpand(path: str) -> Value:
    if path.startswith("~"):
        raise Undetermined  # The home directory is that of the machine that runs Terraform.
    return path


@define("abspath", text)
def abspath(path: str) -> Value:
    if not path.startswith("/"):
        raise Undetermined
    return clean_path(path)


def clean_path(path: str) -> str:
    return posixpath.normpath(path).replace("//", "/")
