"""Turns a partly unknown text into configuration in which each unknown part is a reference."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from bot.hcl.functions import STANDARD
from bot.hcl.syntax import Attribute, Body, HclSyntaxError
from bot.hcl.syntax.parse import parse
from bot.hcl.syntax.traversals import traversals
from bot.hcl.values import SetValue, Unknown, Value, fingerprint
from bot.patterns import deferred

_TEXTS_KEPT = 1024
_MARK = deferred(r"unknown\.(u[0-9a-f]{32})_(\d+)_")
# Terraform needs these to be literal, so a reference there would look like a fault of the configuration.
_STATIC_BLOCKS = frozenset({"required_providers", "lifecycle", "moved", "removed", "import"})
_STATIC_ARGUMENTS = {
    "terraform": {"required_version"},
    "provider": {"alias", "version"},
    "module": {"source", "version", "providers", "depends_on"},
    "resource": {"provider", "depends_on"},
    "data": {"provider", "depends_on"},
    "variable": {"type", "default"},
}


def with_placeholders(template: Unknown) -> str | None:
    """None unless every unknown part stands within a value."""
    if template.op != "template":
        return None
    parts = enumerate(template.args)
    return _placed(
        "".join(part if isinstance(part, str) else f"unknown.u{fingerprint(part).hex()}_{at}_" for at, part in parts)
    )


def json_with_placeholders(encoded: Unknown) -> str | None:
    """None unless it is `jsonencode` of a structure whose unknown parts are all settings of a provider or a backend."""
    paths: list[tuple[str, ...]] = []

    def marked(value: Value, path: tuple[str, ...]) -> Value:
        if isinstance(value, Unknown):
            paths.append(path)
            return f"${{unknown.u{fingerprint(value).hex()}}}"
        if isinstance(value, Mapping):
            return {key: marked(value[key], (*path, key)) for key in value}
        return tuple(marked(item, path) for item in value) if isinstance(value, tuple | SetValue) else value

    text = STANDARD["jsonencode"](marked(encoded.args[0], ())) if encoded.op == "jsonencode" else None
    return text if isinstance(text, str) and all(map(_is_setting, paths)) else None


def _is_setting(path: tuple[str, ...]) -> bool:
    match path:
        case "provider", _, name, *_:
            return name not in _STATIC_ARGUMENTS["provider"]
    return path[:2] == ("terraform", "backend") and len(path) > 3


@lru_cache(maxsize=_TEXTS_KEPT)
def _placed(marked: str) -> str | None:
    """The parser tells where a mark stands: it reads those in expressions as references, and not those in strings."""
    try:
        bare = {name for _, attribute in _attributes(parse(marked.encode()), "") for name in _marks_read(attribute)}
    except HclSyntaxError:
        # If every unknown part is inside quotes, the text is broken whatever they hold, and is handed on as that.
        return _MARK.sub("", marked) if all(map(_marks_are_quoted, marked.split("\n"))) else None
    try:
        text = _MARK.sub(
            lambda mark: f"unknown.{mark[1]}" if f"{mark[1]}_{mark[2]}_" in bare else f"${{unknown.{mark[1]}}}", marked
        )
        body = parse(text.encode())
        if any(is_static and _marks_read(attribute) for is_static, attribute in _attributes(body, "")):
            return None
    except HclSyntaxError:
        return None
    return None if any("${unknown." in label for block in body.blocks for label in block.labels) else text


def _marks_are_quoted(line: str) -> bool:
    return not any(map(_MARK.search, re.sub(r"\\.", "", line).split('"')[::2]))


def _attributes(body: Body, block_type: str) -> Iterator[tuple[bool, Attribute]]:
    for name, attribute in body.attributes.items():
        yield block_type in _STATIC_BLOCKS or name in _STATIC_ARGUMENTS.get(block_type, ()), attribute
    for block in body.blocks:
        yield from _attributes(block.body, block.type)


def _marks_read(attribute: Attribute) -> list[object]:
    found = traversals(attribute.expression)
    return [reference[1] for reference in found if reference[0] == "unknown" and len(reference) > 1]
