"""Whether a string can be JSON, though parts of it are not known, as in a policy that names other objects."""

from __future__ import annotations

import json

from bot.hcl.values import SetValue, Unknown, Value
from bot.hcl.values.marks import unmark
from bot.hcl.values.types import STRING
from bot.patterns import deferred

# It stands for a part that is not known. Within a JSON string, such a part is taken to hold no quote.
_HOLE = "\ue000"
_TOKEN = deferred(r'"[^"]*$|[^\s,:\[\]{}]*')


def sketch(value: Value) -> str:
    """The text of a string, with a hole for each part that is not known, and the emptiest JSON for what is encoded."""
    match unmark(value)[0]:
        case str(text):
            return text
        case Unknown(op="template" | "text", args=parts):
            return "".join(map(sketch, parts))
        case Unknown(op="jsonencode", args=(dict(),)):
            return "{}"
        case Unknown(op="jsonencode", args=(tuple() | SetValue(),)):
            return "[]"
        case Unknown(op="jsonencode", args=(Unknown() as inner,)) if inner.type is STRING:
            return '""'
    return _HOLE


def may_be_json(kind: type, text: str) -> bool:
    """Whether a sketch may be JSON of the kind, such as `dict`."""
    return isinstance(parsed := _parsed(text), kind | None) and not isinstance(parsed, json.JSONDecodeError)


def broken_line(text: str) -> int | None:
    """The line of a sketch at which it surely stops being JSON."""
    return error.lineno if isinstance(error := _parsed(text), json.JSONDecodeError) else None


def _parsed(text: str) -> object:
    """None where nothing can be told, as from the first hole outside a string on."""
    try:
        return json.loads(text if text.strip() else "null", parse_int=str, strict=False)
    except json.JSONDecodeError as error:
        token = _TOKEN.match(text, error.pos)
        return None if token and _HOLE in token[0] else error
    except RecursionError:
        return None
