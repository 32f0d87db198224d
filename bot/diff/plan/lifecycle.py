"""What a resource's `lifecycle` block says about its changes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

from bot.hcl.evaluation import evaluate
from bot.hcl.syntax import Expression, HclSyntaxError, Literal, TupleOf
from bot.hcl.syntax.parse import parse_expression
from bot.hcl.syntax.traversals import Key, traversal
from bot.hcl.values import EvaluationError, Unknown, Value
from bot.providers.answers import ArgumentPath
from bot.terraform.config.declarations import Declaration
from bot.terraform.eval.instances import Instance


@lru_cache(maxsize=4096)
def ignored_paths(block: Declaration) -> list[ArgumentPath]:
    """The entries of `ignore_changes`. The empty path stands for all."""
    found: list[ArgumentPath] = []
    for entry in _entries(block, "ignore_changes"):
        steps = traversal(entry) or ()
        if path := tuple(step.value if isinstance(step, Key) else step for step in steps):
            found.append(() if path == ("all",) else path)
    return found


def is_ignored(block: Declaration, path: ArgumentPath) -> bool:
    return any(path[: len(ignored)] == ignored for ignored in ignored_paths(block))


def ignoring(block: Declaration, old: Mapping[str, Value], new: Mapping[str, Value]) -> dict[str, Value]:
    """The new arguments, with the old values wherever the block ignores changes."""
    kept: Value = dict(new)
    for path in ignored_paths(block):
        kept = _restored(dict(old), kept, path)
    assert isinstance(kept, dict)
    return kept


def triggers(instance: Instance) -> Iterator[Value]:
    """What each entry of `replace_triggered_by` refers to."""
    for entry in _entries(instance.block, "replace_triggered_by"):
        with suppress(EvaluationError):
            yield evaluate(entry, instance.scope.within(instance.block, instance.address[-1].key))


def _entries(block: Declaration, name: str) -> Iterator[Expression]:
    if written := block.nested_argument("lifecycle", name):
        with suppress(HclSyntaxError):
            listed = written.attribute.static_expression
            for entry in listed.items if isinstance(listed, TupleOf) else (listed,):
                # Terraform still takes the quoted references of its early releases.
                is_quoted = isinstance(entry, Literal) and isinstance(entry.value, str)
                yield parse_expression(str(entry.value)) if is_quoted and isinstance(entry, Literal) else entry


def _restored(old: Value, new: Value, path: ArgumentPath) -> Value:
    # Where a value does not show its parts, the change may be all within the ignored one.
    if not path or isinstance(old, Unknown) or isinstance(new, Unknown):
        return old
    step, rest = path[0], path[1:]
    if isinstance(step, str) and isinstance(old, Mapping | None) and isinstance(new, Mapping | None):
        entries = {**(new or {}), step: _restored((old or {}).get(step), (new or {}).get(step), rest)}
        return {key: value for key, value in entries.items() if value is not None} if old or new else new
    if isinstance(old, tuple) and isinstance(new, tuple):
        # A block of which there can be only one is named without an index.
        position, rest = (step, rest) if isinstance(step, int) else (0, path)
        if position < min(len(old), len(new)):
            return (*new[:position], _restored(old[position], new[position], rest), *new[position + 1 :])
    return new
