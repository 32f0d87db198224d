"""What a resource's `lifecycle` block says about its changes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from bot.hcl.evaluation import evaluate
from bot.hcl.values import EvaluationError, Unknown, Value, fingerprint
from bot.hcl.values.marks import reveal
from bot.hcl.values.picks import unpicked
from bot.providers.answers import ArgumentPath
from bot.terraform.config.declarations import Repeatable
from bot.terraform.eval.instances import Instance

# The term for what an object holds in an argument whose changes were ignored.
IGNORED = "ignored"


def ignoring(block: Repeatable, old: Mapping[str, Value], new: Mapping[str, Value]) -> dict[str, Value]:
    """The new arguments, with the old values wherever the block ignores changes."""
    kept: Value = dict(new)
    for path in block.ignored_paths:
        kept = _restored(dict(old), kept, path)
    assert isinstance(kept, dict)
    return kept


def no_longer_ignoring(
    was: Repeatable, now: Repeatable, old: Mapping[str, Value], new: Mapping[str, Value]
) -> dict[str, Value]:
    """The old arguments. Where one stays as written and was ignored, the object may have come to have any value."""
    lifted = [path for path in was.ignored_paths if not now.ignores(path)]
    names = [name for name in old if any(path[:1] in ((), (name,)) for path in lifted) and not now.ignores((name,))]
    drifting = (name for name in names if fingerprint(old[name]) == fingerprint(new.get(name)))
    return {**old, **{name: _drifted(old[name], (name,), lifted) for name in drifting}}


def _drifted(value: Value, path: ArgumentPath, lifted: Sequence[ArgumentPath]) -> Value:
    """Blocks keep their form, so that only what is lifted in them is in doubt."""
    names = [step for step in path if isinstance(step, str)]
    written = ([step for step in each if isinstance(step, str)] for each in lifted)
    if not any(names[: len(each)] == each[: len(names)] for each in written):
        return value
    if isinstance(value, dict):
        return {key: _drifted(part, (*path, key), lifted) for key, part in value.items()}
    if isinstance(value, tuple) and all(isinstance(part, dict) for part in value):
        return tuple(_drifted(part, path, lifted) for part in value)
    return Unknown(IGNORED, (value,))


def triggers(instance: Instance) -> Iterator[Value]:
    """What each entry of `replace_triggered_by` refers to."""
    for entry in instance.block.lifecycle_entries("replace_triggered_by"):
        with suppress(EvaluationError):
            yield unpicked(reveal(evaluate(entry, instance.scope.within(instance.block, instance.address[-1].key))))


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
