"""Plans changes to one type. Many are put into one plan, and split up only where its answer is unclear."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import msgpack  # type: ignore[import-untyped]

from bot.prober.plugin import Crashed, Plan, Plugin, Refused
from bot.prober.samples import Samples
from bot.prober.shapes import UNKNOWN, Shape, State
from bot.providers.answers import ArgumentPath

_Path: TypeAlias = tuple[str, ...]

REPLACES, UPDATES, IGNORED = "replaces", "updates", "ignored"
# Starting a large provider again takes seconds.
MOST_CRASHES = 8
MOST_PLANS = 6000
# For the strings that only an apply gives.
_FILLERS = ("arn:aws:iam::123456789012:role/made", "2099-01-01T00:00:00Z", None)


class Trial(NamedTuple):
    shape: Shape
    old: object
    new: object


class _AlwaysReplaced(Refused):
    """A set is replaced as a whole, so one that the made-up state replaces tells nothing of its arguments."""


class Bench:
    """Plans one type. A create gives the prior state for an update."""

    def __init__(self, plugin: Plugin, samples: Samples) -> None:
        self._plugin, self._samples = plugin, samples
        self._kind, self._top = samples.kind, samples.top
        self._created: dict[bytes, State | Refused] = {}
        self._idle: dict[bytes, set[_Path]] = {}
        self._filler: str | None = _FILLERS[0]
        self._is_bare = False
        self._plans = self._crashes = 0
        # Why an argument could not be planned even alone.
        self.refusals: dict[Shape, Refused] = {}
        self.recomputed: set[str] = set()
        self.legacy = False

    def _plan(self, prior: State | None, config: State) -> Plan:
        self._plans += 1
        if self._crashes >= MOST_CRASHES or self._plans > MOST_PLANS:
            raise Refused("given up")
        try:
            plan = self._plugin.plan(self._kind, prior, config)
        except Crashed:
            self._crashes += 1
            raise
        self.legacy = plan.legacy
        return plan

    def created(self, config: State) -> State:
        key = msgpack.packb(config)
        if key not in self._created:
            try:
                self._created[key] = self._plan(None, config).state
            except Refused as refusal:
                self._created[key] = refusal
        if isinstance(found := self._created[key], Refused):
            raise found
        return found

    def settle(self) -> State:
        """Finds a made-up state that the provider can read, and gives the plan for the least create."""
        config = self._samples.config(())
        planned = self.created(config)
        for self._is_bare, self._filler in product((False, True), _FILLERS):
            try:
                self._idle_paths(config)
                return planned
            except Crashed:
                raise
            except Refused as refusal:
                last = refusal
        raise last

    def applied(self, block: Shape, planned: State) -> State:
        """The state after a create, with something made up for all that the plan left unknown."""
        state = dict(planned)
        for name, child in block.children.items():
            if planned[name] == UNKNOWN:
                state[name] = self._made_up(child)
            elif child.nesting:
                state[name] = child.mapped(planned[name], partial(self._applied_element, child))
            elif isinstance(planned[name], dict) and UNKNOWN in planned[name].values():
                state[name] = {key: value for key, value in planned[name].items() if value != UNKNOWN}
        return state

    def _applied_element(self, block: Shape, element: State | None, _: int) -> State | None:
        return element and self.applied(block, element)

    def _made_up(self, shape: Shape) -> Any:
        if shape.nesting:
            return shape.wrapped([])
        if isinstance(shape.type, list):
            return {"list": [], "set": [], "map": {}}.get(shape.type[0])
        if (shape.use == "output" or shape.path == ("id",)) and shape.dotted not in self._samples.seeds.values:
            return {"bool": False, "number": 0, "string": self._filler}.get(shape.type)
        return None if self._is_bare else self._samples.value(shape, 1 if shape.type == "bool" else 0)

    def update(self, old: State, new: State) -> tuple[State, State, set[_Path]]:
        """The prior state, the planned state, and the paths that Terraform would show as forcing a replacement."""
        prior = self.applied(self._top, self.created(old))
        plan = self._plan(prior, new)
        return prior, plan.state, _forcing(prior, plan)

    def _idle_paths(self, old: State) -> set[_Path]:
        """What a made-up state would have replaced with no change at all."""
        key = msgpack.packb([self._is_bare, old])
        if key not in self._idle:
            self._idle[key] = self.update(old, old)[2]
        return self._idle[key]

    def run(self, trials: Sequence[Trial]) -> dict[Shape, str]:
        """The outcome of each trial that can be planned, by shape. No trial may lie within another."""
        if not trials:
            return {}
        old = self._samples.config((trial.shape.path, trial.old) for trial in trials)
        new = self._samples.config((trial.shape.path, trial.new) for trial in trials)
        try:
            prior, planned, forcing = self.update(old, new)
            if any(not _within(trials, path) for path in forcing):
                idle = {path for path in self._idle_paths(old) if not _within(trials, path)}
                if any(_around(trials, path) for path in forcing & idle):
                    raise _AlwaysReplaced("its block is replaced with no change at all")
                forcing -= idle
        except Refused as refusal:
            if isinstance(refusal, Crashed) and not _is_change(trials[0]):
                self.refusals |= {trial.shape: refusal for trial in trials}
                return {}
            return self._halves(trials) if len(trials) > 1 else self._bare(trials[0], refusal)
        if not forcing and not self._is_bare:
            self.recomputed |= {name for name in planned if planned[name] == UNKNOWN and new[name] is None}
        outcomes, unclear = {}, []
        for trial in trials:
            path = trial.shape.path
            if (len(trials) == 1 and forcing) or any(found[: len(path)] == path for found in forcing):
                outcomes[trial.shape] = REPLACES
            elif any(path[: len(found)] == found for found in forcing):
                unclear.append(trial)
            else:
                is_same = _same(first_at(self._top, prior, path), first_at(self._top, planned, path))
                outcomes[trial.shape] = IGNORED if is_same else UPDATES
        strays = [found for found in forcing if not _within(trials, found) and not _around(trials, found)]
        if strays and len(trials) > 1:
            return self._halves(trials)
        return outcomes | self._apart(unclear, forcing)

    def _bare(self, trial: Trial, refusal: Refused) -> dict[Shape, str]:
        """What was made up for another argument may be what the provider objects to."""
        earlier = trial.shape in self.refusals
        self.refusals.setdefault(trial.shape, refusal)
        if self._is_bare or isinstance(refusal, Crashed):
            return {}
        self._is_bare = True
        outcomes = self.run([trial])
        self._is_bare = False
        if outcomes and not earlier and isinstance(refusal, _AlwaysReplaced):
            del self.refusals[trial.shape]
        return outcomes

    def _halves(self, trials: Sequence[Trial]) -> dict[Shape, str]:
        middle = len(trials) // 2
        return self.run(trials[:middle]) | self.run(trials[middle:])

    def _apart(self, trials: Sequence[Trial], forcing: set[_Path]) -> dict[Shape, str]:
        """A set is replaced as a whole, so each batch gets only one trial from each set."""
        groups = [group for found in forcing if (group := _around(trials, found))]
        outcomes = {group[0].shape: REPLACES for group in groups if len(group) == 1}
        for trial in trials:
            if trial.shape not in outcomes:
                outcomes |= self.run([trial])
        return outcomes


def _is_change(trial: Trial) -> bool:
    return trial.shape.is_leaf and trial.old is not None and trial.new not in (None, UNKNOWN)


def _within(trials: Sequence[Trial], found: _Path) -> bool:
    return any(found[: len(trial.shape.path)] == trial.shape.path for trial in trials)


def _around(trials: Sequence[Trial], found: _Path) -> list[Trial]:
    return [trial for trial in trials if trial.shape.path[: len(found)] == found]


def _forcing(prior: State, plan: Plan) -> set[_Path]:
    """Terraform drops the paths whose value stays. The older SDK adds `id` to every replacement."""
    changed = (path for path in plan.replacing if not _same(_at(prior, path), _at(plan.state, path)))
    return {tuple(step for step in path if isinstance(step, str)) for path in changed} - {("id",)}


def _at(value: Any, path: ArgumentPath) -> Any:
    for step in path:
        if value == UNKNOWN:
            break
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


def first_at(block: Shape, state: State, path: _Path) -> Any:
    """The value at a path of names, through the first element of each block."""
    for name in path[:-1]:
        block = block.children[name]
        state = next(iter(block.elements(state.get(name))), {}) or {}
    return state.get(path[-1])


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, list) and isinstance(new, list):
        return old == new or (len(old) == len(new) and all(member in new for member in old))
    return bool(old == new)
