"""A reference to another block's argument, such as `aws_s3_bucket.logs.bucket`, gives what that argument is set to."""

from __future__ import annotations

from collections.abc import Mapping

from bot.hcl.terms import template
from bot.hcl.values import Unknown, Value
from bot.providers.catalogue import ID_ARGUMENTS
from bot.terraform.eval.root import Root
from bot.terraform.eval.scope import Managed

_MOST_HOPS = 6
_LONGEST_TEMPLATE = 8


def resolved(root: Root, value: Value, hops: int = _MOST_HOPS) -> Value:
    """For evidence only: a provider may change an argument's spelling, and `ignore_changes` its value."""
    if not isinstance(value, Unknown) or not hops:
        return value
    if value.op == "template" and len(value.args) <= _LONGEST_TEMPLATE:
        return template(resolved(root, part, hops - 1) for part in value.args)
    if value.op != "get" or not isinstance(holder := value.args[0], Unknown) or not isinstance(value.args[1], str):
        return value
    kind, arguments = _block(root, holder)
    name = ID_ARGUMENTS.get(kind, "id") if value.args[1] == "id" else value.args[1]
    written = arguments.get(name)
    return resolved(root, written, hops - 1) if isinstance(written, str | Unknown) else Unknown("get", (holder, name))


def _block(root: Root, term: Unknown) -> tuple[str, Mapping[str, Value]]:
    """The type and the arguments of the resource or data source that the term stands for."""
    if term.op.startswith("data.") and isinstance(term.args[0], dict):
        return term.op.removeprefix("data."), term.args[0]
    instance = root.instances.get(term.symbol.address) if isinstance(term.symbol, Managed) else None
    return (instance.block.name.kind, instance.arguments) if instance and not instance.is_module else ("", {})
