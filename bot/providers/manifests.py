"""Whether an edited Kubernetes manifest names another object, which replaces the resource that applies it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from bot.hcl.functions.yaml_text import yamldecode
from bot.hcl.values import EvaluationError, Unknown, Value, fingerprint, is_known
from bot.hcl.values.marks import unmark
from bot.providers.answers import Answer
from bot.providers.comparison import is_switched_on
from bot.providers.edits import Arguments, Edit

_PATHS = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))

# It starts what stands for an unknown part in a YAML text.
_HOLE = "\ue000"


class _Identity(NamedTuple):
    version: Value
    kind: Value
    name: Value
    namespace: Value

    @classmethod
    def of(cls, manifest: Value) -> _Identity:
        return cls(*(_member(manifest, path) for path in _PATHS))

    def differs_from(self, other: _Identity) -> Answer:
        differing = [pair for pair in zip(self, other, strict=True) if pair[0] != pair[1]]
        is_sure = any(is_known(pair) and _HOLE not in f"{pair[0]}{pair[1]}" for pair in differing)
        return Answer.YES if is_sure else Answer.MAYBE if differing else Answer.NO


def of_object(edit: Edit, *_: Arguments) -> Answer:
    """A `kubernetes_manifest` is also replaced if its kind has no schema, as a custom one may."""
    old, new = _Identity.of(edit.old), _Identity.of(edit.new)
    is_built_in = isinstance(new.version, str) and ("." not in new.version or ".k8s.io/" in new.version)
    return max(new.differs_from(old), Answer.NO if is_built_in else Answer.MAYBE)


def of_text(edit: Edit, before: Arguments, after: Arguments) -> Answer:
    """The provider reads a `kubectl_manifest` only if all of its text is known in the plan."""
    forced = is_switched_on(after.get("force_new"))
    return forced if edit.kind == "unknown" else max(forced, of_namespace(edit, before, after))


def of_namespace(_: Edit, before: Arguments, after: Arguments) -> Answer:
    old, new = _applied(before), _applied(after)
    if old.name is None or new.name is None:
        return Answer.MAYBE
    if is_switched_on(after.get("upgrade_api_version")) is Answer.YES:
        new = new._replace(version=old.version)
    return new.differs_from(old)


def _applied(arguments: Arguments) -> _Identity:
    written = _Identity.of(_decoded(arguments.get("yaml_body")))
    return written._replace(namespace=unmark(arguments.get("override_namespace"))[0] or written.namespace)


def _member(value: Value, path: tuple[str, ...]) -> Value:
    for name in path:
        value = value.get(name) if isinstance(value, Mapping) else value
    return value


def _decoded(text: Value) -> Value:
    match unmark(text)[0]:
        case Unknown(op="yamlencode" | "jsonencode", args=(document,)):
            return document
    try:
        document = yamldecode(_with_holes(text))
    except EvaluationError:
        return None
    return document if isinstance(document, Mapping) else None


def _with_holes(text: Value) -> str:
    match unmark(text)[0]:
        case str(known):
            return known
        case Unknown(op="template" | "text", args=parts):
            return "".join(map(_with_holes, parts))
    return _HOLE + fingerprint(text).hex()
