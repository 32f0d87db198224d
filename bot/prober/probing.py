"""Finds out, for each argument and block of one type, which edits replace the object."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby, permutations
from typing import Any, TypeAlias

from bot.prober.coaxing import attempts, find_least
from bot.prober.offline import GUID, PLACES
from bot.prober.plugin import Plugin, Refused
from bot.prober.samples import Samples
from bot.prober.shapes import UNKNOWN, Shape, State
from bot.prober.trials import IGNORED, REPLACES, UPDATES, Bench, Trial, first_at
from bot.providers.catalogue import DATA_HOLDERS

# A field as a table has it.
Entry: TypeAlias = dict[str, Any]

# Every change between so many listed values is tried: where the type holds data, and where a few disagree.
MOST_VALUES_IF_DATA, MOST_VALUES_IF_MIXED = 8, 24
_RESPELLINGS: Mapping[str, Callable[[str], tuple[str, str]]] = {
    "case": lambda text: (text, text.swapcase()),
    "spaces": lambda text: (text, f"{text[:2]} {text[2:]}"),
    "dot": lambda text: (text, f"{text}."),
    "link": lambda text: (f"https://www.googleapis.com/compute/v1/projects/{PLACES['project']}/global/x/{text}", text),
    "json": lambda text: ('{"a":1,"b":2}', '{ "b": 2, "a": 1 }'),
}


def describe(top: Shape, facts: Mapping[Shape, Entry] | None = None) -> dict[str, Entry]:
    """The table's entries for a block's fields."""
    entries = {}
    for name, shape in top.children.items():
        entry: Entry = {"type": _type_name(shape), "use": shape.use, "sensitive": shape.sensitive}
        entry |= (facts or {}).get(shape, {})
        entry = {key: value for key, value in entry.items() if value or key == "default"}
        if entry["use"] == "optional":
            del entry["use"]
        if not shape.is_leaf and shape.use != "output":
            entry["nested"] = describe(shape, facts)
        entries[name] = entry
    return entries


def _type_name(shape: Shape) -> str:
    if shape.nesting:
        return shape.nesting
    names, type = [], shape.type
    while isinstance(type, list):
        names.append(type[0])
        type = type[1] if type[0] in ("list", "set", "map") else None
    return "/".join([*names, type] if type else names)


class Probe:
    def __init__(self, plugin: Plugin, kind: str) -> None:
        self.kind, self.top = kind, plugin.shape(kind)
        self.samples = Samples(kind, self.top).fit(plugin)
        self.bench = Bench(plugin, self.samples)
        self.facts: dict[Shape, Entry] = defaultdict(lambda: {"replaces": {}})
        self.leaves = [shape for shape in self.top.walk() if shape.is_leaf]
        self.blocks = [shape for shape in self.top.walk() if not shape.is_leaf]
        self.refusal: str | None = None

    def entry(self) -> Entry:
        try:
            find_least(self.samples, self.bench)
            self._read_create(self.top, self.bench.settle())
        except Refused as refusal:
            self.refusal = str(refusal)
        else:
            self._defaults(self.blocks)
            self._hidden_defaults()
            self._changes()
            self._other_edits()
            if not self.top.is_vast:
                self._spellings()
                self._empties()
            self._block_edits()
        for shape in self.leaves:
            verdicts = self.facts[shape]["replaces"]
            # Unless a closed block replaces as a whole, the one change that was tried says little of the others.
            if shape.is_closed and "yes" in verdicts.values() and verdicts.get("unknown") != "yes":
                verdicts.update(dict.fromkeys(verdicts, "sometimes"))
        for name in self.bench.recomputed:
            self.facts[self.top.children[name]]["recomputed"] = True
        return {"nested": describe(self.top, self.facts)} | ({"legacy": True} if self.bench.legacy else {})

    def _defaults(self, blocks: list[Shape]) -> None:
        if not blocks:
            return
        try:
            planned = self.bench.created(self.samples.config((b.path, self.samples.value(b, 0)) for b in blocks))
        except Refused:
            if len(blocks) > 1:
                self._defaults(blocks[: len(blocks) // 2])
                self._defaults(blocks[len(blocks) // 2 :])
            return
        for block in blocks:
            if elements := block.elements(first_at(self.top, planned, block.path)):
                self._read_create(block, elements[0] or {})
        # Whether a block is computed shows only where it is left out, and its parent is not.
        for _, level in groupby(sorted(blocks, key=_depth), _depth):
            parents = [block for block in level if any(not child.is_attribute for child in block.children.values())]
            try:
                planned = self.bench.created(self.samples.config((b.path, self.samples.value(b, 0)) for b in parents))
            except Refused:
                continue
            for block in parents:
                self._read_create(block, next(iter(block.elements(first_at(self.top, planned, block.path))), {}) or {})

    def _hidden_defaults(self) -> None:
        """The least configuration may set optional arguments."""
        for shape in self.leaves:
            if shape.dotted in self.samples.seeds.always and shape.use != "required":
                with suppress(Refused):
                    planned = self.bench.created(self.samples.config([(shape.path, None)]))
                    self._read_default(shape, first_at(self.top, planned, shape.path))

    def _read_create(self, block: Shape, planned: State) -> None:
        given = self.samples.least(block)
        for name, value in planned.items():
            if name not in given:
                self._read_default(block.children[name], value)

    def _read_default(self, shape: Shape, value: Any) -> None:
        if shape.nesting:
            if value == UNKNOWN and not shape.is_attribute:
                self.facts[shape]["use"] = "computed"
        elif value != UNKNOWN:
            text = json.dumps(value, default=repr)
            is_inherited = any(word in text for word in (*PLACES.values(), GUID, "probe", "ExtType"))
            is_blank = value is None or value in ("", [], {}) or (self.bench.legacy and not value)
            if shape.use != "output" and not is_inherited and not is_blank and shape.type != "dynamic":
                self.facts[shape]["default"] = value
            elif shape.use in ("computed", "output"):
                self.facts[shape]["known"] = True

    def _pair(self, shape: Shape, first: int, second: int) -> Trial:
        return Trial(shape, self.samples.value(shape, first), self.samples.value(shape, second))

    def _changes(self) -> None:
        seen: dict[Shape, dict[object, bool]] = defaultdict(dict)

        def record(label: object, trials: Sequence[Trial]) -> None:
            for shape, outcome in self.bench.run(trials).items():
                if outcome != IGNORED or shape.write_only:
                    seen[shape][label] = outcome == REPLACES

        record((0, 1), [self._pair(shape, 0, 1) for shape in self.leaves])
        if self.top.is_vast:
            for shape in self.leaves:
                self._judge_change(shape, seen[shape])
            return
        # One argument can hide another's change, or make it replace.
        for shape in self.leaves:
            for _ in () if seen[shape] else attempts(self.samples, self.bench, shape):
                record((0, 1), [self._pair(shape, 0, 1)])
                if seen[shape]:
                    break
        for pair in ((1, 2), (2, 3)):
            record(pair, [self._pair(shape, *pair) for shape in self.leaves if not seen[shape]])
        planned = [shape for shape in self.leaves if (0, 1) in seen[shape]]
        apart: dict[object, list[Trial]] = defaultdict(list)
        for shape in planned:
            apart[seen[shape][0, 1], seen[shape][0, 1] and shape.type == "bool"].append(self._pair(shape, 0, 1))
        for trials in apart.values():
            record("apart", trials)
        record((1, 0), [self._pair(shape, 1, 0) for shape in planned])
        collections = [shape for shape in planned if not shape.nesting and shape.type[0] in ("list", "set")]
        grown = [(shape, self.samples.value(shape, 0), self.samples.value(shape, 1)) for shape in collections]
        record("grown", [Trial(shape, one, one + other) for shape, one, other in grown if one != other])

        pairs = {shape: self._pairs_to_try(shape) for shape in planned if self._is_listed(shape)}
        for pair in sorted({pair for tried in pairs.values() for pair in tried}):
            record(pair, [self._pair(shape, *pair) for shape in pairs if pair in pairs[shape]])
        for shape in self.leaves:
            self._judge_change(shape, seen[shape])

    def _is_listed(self, shape: Shape) -> bool:
        is_listed = shape.path in self.samples.listed or shape.dotted in self.samples.seeds.listed
        return is_listed and isinstance(shape.type, str)

    def _pairs_to_try(self, shape: Shape) -> set[tuple[int, int]]:
        count = len(self.samples.scalars_of(shape))
        if count <= 2 or len(shape.path) > 2:
            return set()
        if self.kind in DATA_HOLDERS and len(shape.path) == 1:
            return {(old, new) for old, new in permutations(range(min(count, MOST_VALUES_IF_DATA)), 2) if old + new > 1}
        return {(1, 2), (2, 0)}

    def _judge_change(self, shape: Shape, seen: dict[object, bool]) -> None:
        facts, answers = self.facts[shape], set(seen.values())
        if not answers and not shape.nesting and len(self.samples.scalars_of(shape)) == 1:
            # The only other value that this argument can take is one that is not known yet.
            outcomes = self.bench.run([Trial(shape, self.samples.value(shape, 0), UNKNOWN)])
            answers = {outcome == REPLACES for outcome in outcomes.values() if outcome != IGNORED}
        elif not answers and shape not in self.bench.refusals and self.bench.legacy and self._is_in_set(shape):
            # A set that tells its elements apart by a key shows no change to their other arguments.
            answers = {False}
        if len(answers) == 1:
            facts["replaces"]["change"] = "yes" if True in answers else "no"
        elif answers:
            facts["replaces"]["change"] = "sometimes"
            harmless = {label for label, replaces in seen.items() if not replaces}
            only_grows = {(0, 1), "apart"} if shape.type == "number" else {"grown"}
            if harmless == only_grows and not self._is_listed(shape):
                facts["replaces"]["change"] = "shrinks"
            elif (shape.type == "bool" or self._is_listed(shape)) and seen.get("apart") == seen.get((0, 1)):
                self._every_pair(shape)

    def _is_in_set(self, shape: Shape) -> bool:
        return any(self.top[shape.path[:length]].nesting == "set" for length in range(1, len(shape.path)))

    def _every_pair(self, shape: Shape) -> None:
        values = self.samples.scalars_of(shape)
        if len(values) > MOST_VALUES_IF_MIXED:
            return
        pairs = list(permutations(range(len(values)), 2))
        outcomes = {pair: self.bench.run([self._pair(shape, *pair)]).get(shape) for pair in pairs}
        refused = {index for index in range(len(values)) if not any(outcomes[p] for p in pairs if p[1] == index)}
        kept = [index for index in range(len(values)) if index not in refused]
        replacing = [pair for pair in pairs if outcomes[pair] == REPLACES and refused.isdisjoint(pair)]
        # Where no pair replaces by itself, the replacement hangs on another argument.
        if replacing:
            self.facts[shape]["values"] = [values[index] for index in kept]
            self.facts[shape]["pairs"] = [[kept.index(index) for index in pair] for pair in replacing]

    def _unusual(self, shape: Shape) -> Any:
        """A value that differs from leaving the argument out."""
        default = self.facts[shape].get("default")
        return next((v for v in (self.samples.value(shape, n) for n in range(2)) if v != default), default)

    def _record(self, edit: str, trials: Sequence[Trial]) -> None:
        outcomes = self.bench.run(trials)
        for trial in trials if len(trials) > 1 else ():
            change = self.facts[trial.shape]["replaces"].get("change")
            # A surprise may be another argument's doing.
            if (change, outcomes.get(trial.shape)) in (("no", REPLACES), ("yes", UPDATES)):
                outcomes |= self.bench.run([trial])
        for shape, outcome in outcomes.items():
            # An argument that replaces on some changes is not judged by one of them.
            is_mixed = self.facts[shape]["replaces"].get("change") in ("sometimes", "shrinks")
            is_kept = outcome == IGNORED and edit == "unset"
            answer = "sometimes" if is_mixed and not is_kept else "yes" if outcome == REPLACES else "no"
            self.facts[shape]["replaces"][edit] = answer

    def _other_edits(self) -> None:
        planned = [shape for shape in self.leaves if "change" in self.facts[shape]["replaces"]]
        # A flag that makes another argument replace is seldom among those that replace.
        for is_harmless in (True, False):
            group = [shape for shape in planned if (self.facts[shape]["replaces"]["change"] == "no") == is_harmless]
            optional = [shape for shape in group if shape.use != "required"]
            plain = [shape for shape in optional if shape.use != "computed"]
            self._record("set", [Trial(shape, None, self._unusual(shape)) for shape in plain])
            self._record("unset", [Trial(shape, self._unusual(shape), None) for shape in optional])
            self._record("unknown", [Trial(shape, self.samples.value(shape, 0), UNKNOWN) for shape in group])

        # A block that was renamed in the same plan is a new block, which hides a change to its other arguments.
        for shape in planned:
            verdicts = self.facts[shape]["replaces"]
            if verdicts["change"] == "no" and "yes" in verdicts.values():
                outcome = self.bench.run([self._pair(shape, 0, 1)]).get(shape)
                verdicts["change"] = "yes" if outcome == REPLACES else "no"

    def _spellings(self) -> None:
        strings = [
            shape
            for shape in self.leaves
            if shape.type in ("string", ["list", "string"], ["set", "string"])
            and self.facts[shape]["replaces"].get("change", "no") != "no"
        ]
        for name, respell in _RESPELLINGS.items():
            if name == "link" and not self.kind.startswith("google_"):
                continue
            trials = []
            for shape in strings:
                old, new = respell(self.samples.scalars_of(shape)[0])
                if (
                    old != new
                    and not (name == "spaces" and old.startswith(("[", "{")))
                    and (name == "case" or not self._is_listed(shape))
                ):
                    trials.append(Trial(shape, old, new) if shape.type == "string" else Trial(shape, [old], [new]))
            for shape, outcome in self.bench.run(trials).items():
                if outcome == IGNORED:
                    self.facts[shape].setdefault("ignores", []).append(name)

    def _empties(self) -> None:
        """The older SDK never tells an empty collection from none. The plugin framework leaves that to the provider."""
        trials = [
            Trial(shape, None, {} if shape.type[0] == "map" else [])
            for shape in self.leaves
            if not self.bench.legacy and not shape.nesting and shape.type[0] in ("list", "set", "map")
            if self.facts[shape]["replaces"].get("set", "no") != "no"
        ]
        for trial in trials:
            both_ways = (self.bench.run([each]) for each in (trial, Trial(trial.shape, trial.new, None)))
            if all(outcome.get(trial.shape) in (UPDATES, IGNORED) for outcome in both_ways):
                self.facts[trial.shape].setdefault("ignores", []).append("empty")

    def _block_edits(self) -> None:
        for _, blocks in groupby(sorted(self.blocks, key=_depth), _depth):
            level = [(block, self.samples.value(block, 0)) for block in blocks]
            optional = [(block, one) for block, one in level if block.use != "required"]
            self._record("set", [Trial(block, None, one) for block, one in optional])
            self._record("unset", [Trial(block, one, None) for block, one in optional])
            for block, one in optional:
                self._with_its_companions(block, one)
            several = [(block, one, self._one_more(block, one)) for block, one in level if not block.is_single]
            self._record("more", [Trial(*trial) for trial in several])
            self._record("fewer", [Trial(block, more, one) for block, one, more in several])

    def _with_its_companions(self, block: Shape, value: Any) -> None:
        """A block may have to come and go with a setting, such as an action's type. Only "no" is true of both."""
        if block.dotted not in self.samples.seeds.beside:
            return
        parent = self.top[block.path[:-1]]
        without = self.samples.config([(parent.path, self.samples.value(parent, 0))] if parent.path else ())
        having = self.samples.config([(block.path, value)])
        for edit, sides in (("set", (without, having)), ("unset", (having, without))):
            with suppress(Refused):
                if edit not in self.facts[block]["replaces"] and not self.bench.update(*sides)[2]:
                    self.facts[block]["replaces"][edit] = "no"

    def _one_more(self, block: Shape, value: Any) -> Any:
        elements = block.elements(value)
        added = self.samples.least(block, len(elements))
        if added in elements and (child := next(block.walk(), None)):
            added[child.name] = self.samples.value(child, 0)
        return block.wrapped([*elements, added])


def _depth(shape: Shape) -> int:
    return len(shape.path)
