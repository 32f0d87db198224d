"""Compares the arguments of one object, as the state holds them and as the plan sees them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import filterfalse
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from bot import shortcuts
from bot.diff.outcome import Reason, Updates
from bot.diff.plan.cases import Cases, repetitions_of, with_known_blocks
from bot.diff.plan.defaults import all_tags, default_tags, names_for
from bot.diff.plan.differences import Differences, pending
from bot.diff.plan.lifecycle import ignoring, no_longer_ignoring
from bot.diff.plan.updates import edits_between, remarked
from bot.diff.plan.views import Planned, Prior
from bot.hcl.values import Value, is_known
from bot.hcl.values.equivalence import differ_in_kind
from bot.patterns import deferred
from bot.providers.answers import Answer, ArgumentPath, Cause, Difference
from bot.providers.catalogue import RENAMED_ARGUMENTS
from bot.providers.comparison import converted, difference
from bot.providers.edits import Arguments, Edit
from bot.providers.schema import Field
from bot.providers.selection import Selection
from bot.providers.successors import Carrying
from bot.terraform.eval.checks.reselection import reselected_providers
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.provider_tables import tables_for, witnesses_for
from bot.terraform.eval.root import Root

# Takes the name of an argument or of a nested block.
MayDiffer: TypeAlias = Callable[[str], bool]
# By provider type, the settings that a resource takes from its provider unless it has its own.
_INHERITED = {"aws": {"region"}, "google": {"project", "region", "zone"}}
_PREFIX = "_prefix"
# What the providers add to a prefix starts with the time.
_GENERATED = deferred(r"\d{14}")


def tables_describing(root: Root, instance: Instance) -> Selection:
    return tables_for(root, root.binding_of(instance).config.provider)


class _Sides(Struct, frozen=True):
    before: Arguments
    after: Arguments
    # The arguments that give way to a successor, and those successors.
    unsure: Collection[tuple[str, ...]]

    def doubts(self, path: ArgumentPath) -> bool:
        names = tuple(step for step in path if isinstance(step, str))
        return any(names[: len(each)] == each for each in self.unsure)


class ArgumentComparison:
    """Compares the objects of one plan."""

    def __init__(self, prior: Prior, planned: Planned, differences: Differences) -> None:
        self._prior, self._planned, self._differences = prior, planned, differences
        self._cases = Cases(differences.digest)
        self._is_upgraded = bool(reselected_providers(prior.root, planned.root))

    def reasons(self, old: Instance, new: Instance, may_differ: MayDiffer, wants_sure_case: bool) -> list[Reason]:
        """`wants_sure_case` looks on for one past a "maybe"."""
        tables, kind = tables_describing(self._planned.root, new), new.block.name.kind
        is_whole = old.block.name.kind != kind or not shortcuts.ENABLED
        sides = self._sides(old, new, lambda name: (is_whole or tables.may_replace(kind, name)) and may_differ(name))
        reasons = self._reasons(tables, old, new, sides.before, sides.after, wants_sure_case) if sides else []
        reasons = [
            replace(each, answer=Answer.MAYBE) if sides and sides.doubts(each.path) else each for each in reasons
        ]
        if not any(each.answer is Answer.YES for each in reasons):
            retyped = self._retyped(old, new, "triggers_replace", may_differ)
            reasons += [
                Reason(each.path, each.old, each.new, Answer.YES if each.is_sure else Answer.MAYBE) for each in retyped
            ]
        return sorted(reasons, key=lambda reason: (-reason.answer, bool(reason.upstream), not reason.is_one_case))

    def updates(self, old: Instance, new: Instance, may_differ: MayDiffer) -> Updates:
        tables, kind = tables_describing(self._planned.root, new), new.block.name.kind
        sides = self._sides(old, new, may_differ)
        edits = [*edits_between(tables, kind, sides.before, sides.after, self._differences)] if sides else []
        edits = [replace(edit, is_sure=False) if sides and sides.doubts(edit.path) else edit for edit in edits]
        edits += self._retagged(tables, old, new)
        if not any(edit.is_sure and edit.path == ("input",) for edit in edits):
            edits += self._retyped(old, new, "input", may_differ)
        if not any(edit.is_sure for edit in edits):
            names = [name for name in new.block.settings if may_differ(name)]
            before, after = self._prior.arguments(old, names), self._planned.arguments(new, names)
            edits += remarked(tables, (old, new), before, after, self._is_upgraded)
        # An update that the change makes itself is a better explanation than one that follows from another.
        surest = [edit for edit in edits if edit.is_sure] or edits
        waiting = [pending(edit.new) for edit in surest]
        return Updates(tuple(edits), waiting[0][0].address if waiting and all(waiting) else None)

    def _retyped(self, old: Instance, new: Instance, name: str, may_differ: MayDiffer) -> Iterator[Edit]:
        """The arguments of `terraform_data` keep the type that they are given, so another type is another value."""
        if not old.block.name.kind == new.block.name.kind == "terraform_data" or not may_differ(name):
            return
        written = old.argument(name), new.argument(name)
        before, after = self._prior(written[0]), self._planned(written[1])
        if differ_in_kind(before, after) and not new.block.ignores((name,), in_part=True):
            # An attribute of another object has the type that its provider gives it, and not that of its argument.
            is_sure = differ_in_kind(*written) and not old.block.ignores((name,), in_part=True)
            yield Edit((name,), Field(type="dynamic"), "change", before, after, is_sure)

    def _retagged(self, tables: Selection, old: Instance, new: Instance) -> Iterator[Edit]:
        base, head = self._prior.root, self._planned.root
        if not (names := names_for(head.binding_of(new))):
            return
        _, own, whole = names
        before = self._prior(default_tags(base, base.binding_of(old)))
        after = self._planned(default_tags(head, head.binding_of(new)))
        fields = tables.fields(new.block.name.kind, (whole,))
        if fields and not self._differences.are_equal(before, after) and not new.block.ignores((whole,)):
            before = converted(all_tags(before, self._prior(old.argument(own))), "map/string")
            after = converted(all_tags(after, self._planned(new.argument(own))), "map/string")
            if found := difference(fields[-1], before, after, self._differences):
                yield Edit((whole,), fields[-1], "change", before, after, found is not Difference.UNSURE)

    def _sides(self, old: Instance, new: Instance, is_wanted: MayDiffer) -> _Sides | None:
        """The wanted arguments before and after, with the others that bear on them. None if they are the same."""
        before = with_known_blocks(self._prior.arguments(old, filter(is_wanted, old.block.settings)))
        after = with_known_blocks(self._planned.arguments(new, filter(is_wanted, new.block.settings)))
        if old.block.name.kind != new.block.name.kind:
            # What a provider makes of the arguments that only one of the types has is not known.
            renamed = RENAMED_ARGUMENTS.get(old.block.name.kind, {})
            before = {renamed.get(name, name): value for name, value in before.items()}
            before = after | {name: before[name] for name in after if name in before}
        provider = self._prior.root.binding_of(old).config.provider.type.removesuffix("-beta")
        unset = _INHERITED.get(provider, set()) & after.keys() - before.keys()
        before = dict(_inherited(self._prior, old, sorted(unset))) | before
        if old.block is not new.block and old.block.ignored_paths:
            before = no_longer_ignoring(old.block, new.block, before, after)
        if self._differences.are_equal(before, after):
            return None
        root, unsure = self._planned.root, set[tuple[str, ...]]()
        if release := witnesses_for(root, root.binding_of(new).config.provider, False).nearest:
            carrying = Carrying(release, new.block.name.kind)
            before, unsure = carrying.carried(before, after), carrying.unsure
        # Some of Google's objects are where a parent is that they name.
        unsure = unsure | {(name,) for name in unset if provider == "google"}
        after = ignoring(new.block, before, after)
        if self._differences.are_equal(before, after):
            return None
        tables, others = tables_describing(self._planned.root, new), filterfalse(is_wanted, old.block.settings)
        rest = with_known_blocks(self._prior.arguments(old, tables.bearing_on_others(new.block.name.kind, others)))
        if not rest:
            return _Sides(before, after, unsure)
        order = (*new.block.settings, *before, *after)
        return _Sides(_in_order(rest | before, order), _in_order(rest | after, order), unsure)

    def _reasons(
        self,
        tables: Selection,
        old: Instance,
        new: Instance,
        before: Arguments,
        after: Arguments,
        wants_sure_case: bool,
    ) -> list[Reason]:
        causes = tables.causes(new.block.name.kind, before, after, self._differences)
        causes = sorted(map(partial(self._by_naming, tables, old), causes), key=lambda cause: -cause.answer)
        reasons = [*map(_reason, causes)]
        if causes and causes[0].answer is Answer.MAYBE:
            repetitions = (*map(self._prior, repetitions_of(old)), *map(self._planned, repetitions_of(new)))
            reasons = []
            for name in dict.fromkeys(str(cause.path[0]) for cause in causes):
                by_case = self._by_case(tables, new.block.name.kind, name, before, after, repetitions)
                reasons += _agreed(_until_undecided(by_case, wants_sure_case), (before.get(name), after.get(name)))
        # While changes were ignored, the object may have come to have the very value that is now written.
        return [
            replace(each, answer=Answer.MAYBE) if old.block.ignores(each.path) and not each.upstream else each
            for each in reasons
        ]

    def _by_naming(self, tables: Selection, old: Instance, cause: Cause) -> Cause:
        """An object that was given a name has no prefix, and one that was given a prefix has a name that is made up."""
        name = str(cause.path[0])
        other = name.removesuffix(_PREFIX) if name.endswith(_PREFIX) else name + _PREFIX
        if cause.answer is Answer.YES or cause.old is not None or len(cause.path) > 1 or not old.argument(other):
            return cause
        names = self._prior(old.argument(other)), cause.new
        is_other = all(isinstance(each, str) and each and not _GENERATED.search(each) for each in names)
        is_identity = {name, other} <= tables.replacing_arguments(old.block.name.kind) and not tables.is_distant
        return cause._replace(answer=Answer.YES) if is_other and is_identity else cause

    def _by_case(
        self, tables: Selection, kind: str, name: str, before: Arguments, after: Arguments, repetitions: Sequence[Value]
    ) -> Iterator[Cause | None]:
        others = tables.bearing_on_others(kind, {**before, **after})
        before_rest, after_rest = _in_order(before, others), _in_order(after, others)
        for old, new in self._cases(before.get(name), after.get(name), repetitions):
            causes = tables.causes(kind, _with(before_rest, name, old), _with(after_rest, name, new), self._differences)
            yield next((cause for cause in causes if cause.path[0] == name), None)


def _until_undecided(by_case: Iterable[Cause | None], wants_sure_case: bool) -> list[Cause | None]:
    """Once the cases come to "maybe", no other can change that."""
    found, answers = [], set()
    for cause in by_case:
        found.append(cause)
        answers.add(cause.answer if cause else Answer.NO)
        if (
            shortcuts.ENABLED
            and Answer.agreed(answers) is Answer.MAYBE
            and (Answer.YES in answers or not wants_sure_case)
        ):
            break
    return found


def _agreed(by_case: Sequence[Cause | None], all_cases: tuple[Value, Value]) -> Iterator[Reason]:
    """One argument is a sure reason if it is one in every case, and none if it is one in no case."""
    if surest := max(filter(None, by_case), key=lambda cause: (cause.answer, is_known(cause[1:3])), default=None):
        answer = Answer.agreed(cause.answer if cause else Answer.NO for cause in by_case)
        is_one_case = len(by_case) > 1 and surest.answer is Answer.YES
        yield replace(_reason(surest), answer=answer, all_cases=all_cases if is_one_case else None)


def _inherited(view: Prior, instance: Instance, unset: Iterable[str]) -> Iterator[tuple[str, Value]]:
    """An object that names no region or project is in that of its provider."""
    for name in unset:
        fields = tables_describing(view.root, instance).fields(instance.block.name.kind, (name,))
        is_inherited = all(each.use in ("computed", "output") for each in fields)
        if is_inherited and (value := view.root.settings(view.root.binding_of(instance)).get(name)) is not None:
            yield name, view(value)


def _in_order(arguments: Arguments, names: Iterable[str]) -> dict[str, Value]:
    return {name: arguments[name] for name in names if name in arguments}


def _with(arguments: Arguments, name: str, value: Value) -> dict[str, Value]:
    return {key: member for key, member in {**arguments, name: value}.items() if member is not None}


def _reason(cause: Cause) -> Reason:
    return Reason(*cause, next((symbol.address for symbol in pending(cause.new)), None))
