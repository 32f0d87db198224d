"""What a resource's `lifecycle` block says about its changes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from bot.hcl.evaluation import evaluate
from bot.hcl.values import EvaluationError, Unknown, Value
from bot.hcl.values.marks import reveal
from bot.providers.answers import ArgumentPath
from bot.terraform.config.declarations import Repeatable
from bot.terraform.eval.instances import Instance


def ignoring(block: Repeatable, old: Mapping[str, Value], new: Mapping[str, Value]) -> dict[str, Value]:
    """The new arguments, with the old values wherever the block ignores changes."""
    kept: Value = dict(new)
    for path in block.ignored_paths:
        kept = _restored(dict(old), kept, path)
    assert isinstance(kept, dict)
    return kept


def triggers(instance: Instance) -> Iterator[Value]:
    """What each entry of `replace_triggered_by` refers to."""
    for entry in instance.block.lifecycle_entries("replace_triggered_by"):
        with suppress(EvaluationError):
            yield reveal(evaluate(entry, instance.scope.within(instance.block, instance.address[-1].key)))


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
