"""Has a provider validate made-up configurations of one type, to find the rules that its schema does not give."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import combinations, count
from math import comb
from typing import Any

from msgspec.structs import replace

from bot.prober.combinations import ABOUT_PRESENCE, Combinations, lineage
from bot.prober.declared import Declared
from bot.prober.inquiries import Inquiry, of_number, of_text
from bot.prober.plugin import Complaint, Plugin, Refused
from bot.prober.samples import accused, scalar_type, typed
from bot.prober.shapes import Shape, State, shape_of
from bot.providers.validation import Rules

# By the path of an argument or a block.
RulesByPath = dict[tuple[str, ...], Rules]

# Each call carries every attribute of the blocks that it sets, so the deepest of a large type are left out.
_MOST_FIELDS = 400
_MOST_ATTEMPTS = 3
# The older SDK overwrites the last steps of longer paths.
_DEEPEST_RELIABLE_PATH = 2
_SUCCESSOR = re.compile(
    r"(?:\b[Uu]se|favou?r of|renamed to|(?:superseded|replaced) (?:by|with)) "
    r"(?:the )?(?:\w+ (?=[`'\"]))?[`'\"]?([\w.]*\w)"
)


def rules_of(plugin: Plugin, kind: str) -> RulesByPath:
    examination = _Examination(plugin, kind)
    # What was proven before a crash still holds.
    with suppress(Refused):
        examination.run()
    return {path: rules for path, rules in examination.findings().items() if rules != Rules()}


def with_rules(declared: Declared, rules: Mapping[tuple[str, ...], Rules]) -> Declared:
    inner: dict[str, RulesByPath] = defaultdict(dict)
    for path in filter(None, rules):
        inner[path[0]][path[1:]] = rules[path]
    parts = {name: with_rules(part, inner[name]) if name in inner else part for name, part in declared.parts.items()}
    return Declared(declared.facts, parts, rules.get(()))


class _Examination:
    def __init__(self, plugin: Plugin, kind: str) -> None:
        self._plugin, self._kind = plugin, kind
        self._top = top = shape_of(plugin.declared(kind))
        shapes = sorted(top.walk(), key=lambda shape: len(shape.path))[:_MOST_FIELDS]
        self._lineages = {shape: lineage(top, shape) for shape in shapes}
        self._combinations = Combinations(top)
        self._rules: RulesByPath = defaultdict(Rules)
        # The complaints that come with no value at all.
        self._noise: set[str] = set()

    def run(self) -> None:
        self._noise = {complaint.text for complaint in self._ask({})[0]}
        own_id = self._top.children.get("id")
        if own_id and own_id.use == "computed":
            complaints = self._ask({own_id: "probe"})[0]
            self._rules["id",] = Rules(is_refused=any("unknown key" in each.text for each in complaints))
        self._try_subsets()
        self._try_empty_blocks()
        self._try_values()

    def findings(self) -> RulesByPath:
        for kind, owner, others in self._combinations.proven():
            names = tuple(other.dotted for other in others)
            rules = self._rules[owner.path]
            added = (names,) if kind == "needs" else names
            self._rules[owner.path] = replace(rules, **{kind: tuple(sorted({*getattr(rules, kind), *added}))})
        return self._rules

    def _try_subsets(self) -> None:
        """For any two siblings, one of the subsets has the first without the second."""
        siblings: dict[tuple[str, ...], list[Shape]] = defaultdict(list)
        for shape in self._lineages:
            siblings[shape.path[:-1]] += [shape] if shape.use != "required" else []
        widest = max(map(len, siblings.values()), default=0)
        size = next(size for size in count(2) if comb(size, size // 2) >= widest) if widest else 0
        codes = list(combinations(range(size), size // 2))
        rounds = {shape: code for group in siblings.values() for shape, code in zip(group, codes, strict=False)}
        self._ask({shape: _placeholder(shape, True) for shape in self._lineages})
        for number in range(size):
            chosen = (
                shape
                for shape, around in self._lineages.items()
                if number in rounds.get(shape, (number,)) and number in rounds.get(around[0], (number,))
            )
            self._ask({shape: _placeholder(shape, bool(number % 2)) for shape in chosen})

    def _try_empty_blocks(self) -> None:
        blocks = [shape for shape in self._lineages if shape.nesting]
        for depth in sorted({len(block.path) for block in blocks}):
            for batch in self._batches(block for block in blocks if len(block.path) == depth):
                self._noise |= {complaint.text for complaint in self._ask(dict.fromkeys(batch))[0]}

    def _try_values(self) -> None:
        inquiries = {shape: inquiry for shape in self._lineages if (inquiry := _inquiry(shape))}
        waiting = {shape: next(inquiry) for shape, inquiry in inquiries.items()}
        attempts: dict[Shape, int] = defaultdict(int)
        while waiting:
            answers: dict[Shape, list[str]] = {}
            for batch in self._batches(waiting):
                answers |= self._complaints_about({shape: waiting[shape] for shape in batch})
            for shape in list(waiting):
                attempts[shape] += shape not in answers
                try:
                    if shape in answers:
                        waiting[shape] = inquiries[shape].send(answers[shape])
                    elif attempts[shape] >= _MOST_ATTEMPTS:
                        del waiting[shape]
                except StopIteration as end:
                    self._rules[shape.path] = replace(end.value, successor=self._rules[shape.path].successor)
                    del waiting[shape]

    def _needed(self, shape: Shape) -> list[Shape]:
        """The shape, the blocks around it, and their companions."""
        needed = list(self._lineages[shape])
        for each in needed:
            companions = self._combinations.companions.get(each, ())
            needed += (part for other in companions for part in lineage(self._top, other) if part not in needed)
        return needed

    def _batches(self, shapes: Iterable[Shape]) -> list[list[Shape]]:
        """Groups in which nothing conflicts."""
        batches: list[tuple[list[Shape], set[Shape]]] = []
        for shape in shapes:
            needed = self._needed(shape)
            shunned = {other for each in needed for other in self._combinations.conflicts.get(each, ())}
            if not (batch := next((each for each in batches if shunned.isdisjoint(each[1])), None)):
                batches.append(batch := ([], set()))
            batch[0].append(shape)
            batch[1].update(needed)
        return [members for members, _ in batches]

    def _complaints_about(self, values: Mapping[Shape, Any]) -> dict[Shape, list[str]]:
        """It leaves out the arguments at whose values the provider did not look."""
        companions = {each: _placeholder(each, True) for shape in values for each in self._needed(shape)}
        complaints, blamed = self._ask(companions | {shape: typed(shape.type, values[shape]) for shape in values})
        found: dict[Shape, list[str]] = {shape: [] for shape in values if blamed.isdisjoint(self._lineages[shape])}
        unclear: set[Shape] = set()
        for complaint in complaints:
            if complaint.text in self._noise or ABOUT_PRESENCE.search(complaint.text):
                continue
            if culprit := self._culprit(complaint):
                found.get(culprit, []).append(complaint.text)
                continue
            suspects = [shape for shape in found if complaint.path[:1] in ((), shape.path[:1])]
            if len(values) == 1 and suspects:
                found[suspects[0]].append(complaint.text)
            else:
                unclear.update(suspects)
        again = [shape for shape in values if shape in unclear]
        for half in filter(None, (again[: len(again) // 2], again[len(again) // 2 :])):
            found = {shape: texts for shape, texts in found.items() if shape not in half}
            found |= self._complaints_about({shape: values[shape] for shape in half})
        return found

    def _culprit(self, complaint: Complaint) -> Shape | None:
        leaves = [shape for shape in accused(self._top, complaint) if not shape.nesting]
        by_path = self._top.at([step for step in complaint.path if isinstance(step, str)] or [""])
        if by_path and len(by_path.path) > _DEEPEST_RELIABLE_PATH and not by_path.nesting:
            leaves = leaves[1:]
        return leaves[0] if leaves else None

    def _ask(self, values: Mapping[Shape, Any]) -> tuple[list[Complaint], set[Shape]]:
        """A block among the values is set with only what the others put into it."""
        config: State = {}
        present = set()
        for shape, value in values.items():
            element = config
            for each in self._lineages.get(shape) or lineage(self._top, shape):
                present.add(each)
                if each.nesting:
                    element = each.elements(element.setdefault(each.name, each.wrapped([{}])))[0]
                else:
                    element[each.name] = value
        errors, warnings = self._plugin.diagnose(self._kind, self._top.complete(config))
        # Many repeat the long value that they refuse, which would slow each search of their text.
        errors = [each._replace(text=each.text.replace("a" * 50, "")) for each in errors]
        for warning in warnings:
            self._note_successor(warning)
        return errors, self._combinations.note(present, (each for each in errors if ABOUT_PRESENCE.search(each.text)))

    def _note_successor(self, warning: Complaint) -> None:
        path = tuple(step for step in warning.path if isinstance(step, str))
        declared = self._plugin.declared(self._kind)
        siblings: Mapping[str, Declared] = {}
        for name in path:
            siblings, declared = declared.parts, declared.parts.get(name, declared)
        named = (name.rpartition(".")[2] for name in _SUCCESSOR.findall(warning.text))
        own = path[-1] if path else self._kind.rpartition(".")[2]
        successor = next((name for name in named if name != own and ("_" in name or name in siblings)), "")
        if successor and declared.facts.deprecated and (not path or self._top.at(path)):
            self._rules[path] = replace(self._rules[path], successor=successor)


def _placeholder(shape: Shape, flag: bool) -> Any:
    scalar = {"bool": flag, "number": int(flag)}.get(scalar_type(shape.type), "probe")
    return None if shape.nesting else typed(shape.type, scalar)


def _inquiry(shape: Shape) -> Inquiry[Rules] | None:
    type = shape.type[1] if isinstance(shape.type, list) and shape.type[0] in ("list", "set") else shape.type
    return of_text(shape.name) if type == "string" else of_number() if type == "number" else None
