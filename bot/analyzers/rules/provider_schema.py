"""The selected release of a provider refuses a block, or a reference to one."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from bot.analyzers.drafts.blame import Suspect, blame, in_base, in_head
from bot.analyzers.drafts.drafting import ROOTS, code, draft, fails, failure, listing, named
from bot.analyzers.faults.comparison import NewFault, new_faults
from bot.analyzers.faults.findings import finding, suspects
from bot.analyzers.faults.missing_providers import missing_providers
from bot.analyzers.faults.precedents import is_taken_elsewhere, is_written_as_others
from bot.analyzers.faults.provider_wording import about_the_release, problem_and_fix, replacement_for, uses
from bot.analyzers.fixes.editor import Editor, is_editable
from bot.diff.change import Change
from bot.findings import Edit, Finding, GapKind, Place, Rule, Severity, Unchecked, counted
from bot.providers.certainty import Certainty, newest_allowed
from bot.providers.checking import UNKNOWN_NAMES, Cause
from bot.sources.trees.tree import Unavailable
from bot.stacks.scripts import upgrading_script
from bot.terraform.addresses import Provider
from bot.terraform.config.declarations import Resource
from bot.terraform.config.files import Site
from bot.terraform.eval.checks.fault import FaultKind
from bot.terraform.eval.checks.provider import ProviderFault, provider_of
from bot.terraform.eval.checks.reselection import reselected_providers
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.provider_tables import provider_data, release_terms, witnesses_for
from bot.terraform.eval.root import Root

RULE = Rule("provider-schema", Severity.ERROR, "The selected provider release refuses a name, a type or a value")

_MOST_LISTED = 25
_LEARN = "`foreshock learn` reads the release in use"


def check(change: Change) -> Iterator[Finding | Unchecked]:
    reselected = reselected_providers(change.base, change.head)
    groups: dict[tuple[object, ...], list[NewFault]] = {}
    undecided: dict[Provider, list[ProviderFault]] = {}
    graded = (_graded(change, new) for new in new_faults(change, FaultKind.PROVIDER))
    for new in sorted(graded, key=lambda new: (-new.severity.rank, new.fault.site.path, new.fault.site.line)):
        fault = _of(new)
        if fault.provider not in reselected and is_taken_elsewhere(change, fault):
            continue
        if fault.verdict.certainty is Certainty.UNDECIDED:
            undecided.setdefault(fault.provider, []).append(fault)
        elif fault.provider not in reselected or not _comes_with_the_release(change, fault):
            groups.setdefault((_slip, _subject(fault)), []).append(new)
        elif new.severity is Severity.ERROR:
            groups.setdefault((_removed, fault.type, _is_renamed(fault)), []).append(new)
        else:
            groups.setdefault((_may_be_removed, fault.provider), []).append(new)
    for (report, *_), group in groups.items():
        assert callable(report)
        yield report(change, group)
    yield from (_undecided(change, provider, faults) for provider, faults in undecided.items())
    yield from _unknown_majors(change, reselected)
    yield from _without_data(change, reselected)
    yield from missing_providers(change, RULE)


def _of(new: NewFault) -> ProviderFault:
    assert isinstance(new.fault, ProviderFault)
    return new.fault


def _comes_with_the_release(change: Change, fault: ProviderFault) -> bool:
    """A block may be half adapted to an upgrade, and what is still left in it is then no slip."""
    if fault.vertex not in change.reach.edited:
        return True
    node, refusal = change.base.nodes.get(fault.vertex.node.path), fault.verdict.refusal
    if not node or not (old := Vertex(node, fault.vertex.name)).declared:
        return False
    if refusal.cause in UNKNOWN_NAMES:
        return fault.verdict.release.last_with(fault.type, refusal.path) is not None
    written = [placed.argument for _, placed in old.arguments()]
    if fault.argument:
        return any(each.expression == fault.argument.expression for each in written)
    return refusal.cause is not Cause.MISSING or all(each.attribute.name != refusal.path[-1] for each in written)


def _graded(change: Change, new: NewFault) -> NewFault:
    fault = _of(new)
    if new.severity is Severity.ERROR and (script := _lifts_the_lock(change, fault)):
        return NewFault(fault, Severity.WARNING, f"That holds unless `init` has `-upgrade`, as in {code(script)}.")
    if fault.verdict.certainty is Certainty.SURE or new.severity is not Severity.ERROR:
        return new
    if _is_newest(change, fault):
        return NewFault(replace(fault, verdict=replace(fault.verdict, certainty=Certainty.SURE)))
    return NewFault(fault, Severity.WARNING)


def _lifts_the_lock(change: Change, fault: ProviderFault) -> str | None:
    """The script that may take a later release than the locked one, if such a release may accept it."""
    refusal, (locked, allowed) = fault.verdict.refusal, release_terms(change.head, fault.provider)
    if not locked or allowed.exact or (refusal.cause not in UNKNOWN_NAMES and refusal.cause is not Cause.VALUE):
        return None
    later = fault.verdict.release.first_with(fault.type, refusal.path)
    return upgrading_script(change.trees.new) if later and allowed.allows(later.version) else None


def _is_newest(change: Change, fault: ProviderFault) -> bool:
    """Whether the only doubt is a later release, and the registry has none that `init` would take."""
    verdict, (locked, allowed) = fault.verdict, release_terms(change.head, fault.provider)
    if verdict.certainty is not Certainty.LIKELY or verdict.accepting or (locked and allowed.allows(locked)):
        return False
    try:
        return change.releases.newest(fault.provider, allowed) == verdict.release.version
    except Unavailable:
        return False


def _name(fault: ProviderFault) -> str:
    return ".".join((fault.type, *fault.verdict.refusal.path))


def _subject(fault: ProviderFault) -> str:
    return f"{_name(fault)} {fault.verdict.refusal.cause.value}"


def _slip(change: Change, group: Sequence[NewFault]) -> Finding:
    """One fault, in all the blocks that have it."""
    worst, faults = group[0], [_of(new) for new in group if new.severity is group[0].severity]
    fault = faults[0]
    problem, fix = problem_and_fix(fault)
    users = _users(faults)
    where = "" if fault.site.local else f", at {code(fault.site)} of {named(fault.node)}"
    evidence = f"{problem} That is in {listing(users)}{where}. {about_the_release(change.head, fault)}".rstrip()
    lines = in_head(each.site for each in faults if each.site.local)
    place = _place(change, fault.provider, lines, *(suspects(change, each) for each in faults))
    fields = _renaming(change, faults)
    if fault.verdict.refusal.cause in UNKNOWN_NAMES | {Cause.IS_ARGUMENT}:
        fields["former"] = fault.type if worst.severity is Severity.ERROR else f"{fault.type} newest"
    return _graded_finding(change, _subject(fault), place, worst, evidence, cure=fix, addresses=users, **fields)


def _graded_finding(
    change: Change, subject: str, place: Place, worst: NewFault, evidence: str, **fields: Any
) -> Finding:
    found = finding(change, RULE, subject, place, worst, evidence, **fields)
    return found if worst.severity is Severity.ERROR else replace(found, is_sure=False)


def _removed(change: Change, group: Sequence[NewFault]) -> Finding:
    """What another release refuses in the blocks of one type."""
    faults = [_of(new) for new in group]
    fault, is_renamed = faults[0], _is_renamed(faults[0])
    return failure(
        change,
        RULE,
        f"{fault.type} renamed" if is_renamed else fault.type,
        _place(change, fault.provider),
        consequence=fails(change, "plan", fault.title),
        evidence=_listed(change, faults),
        cure="Make these changes together with the upgrade.",
        addresses=_users(faults),
        former=fault.type,
        **(_renaming(change, faults) if is_renamed else {}),
    )


def _may_be_removed(change: Change, group: Sequence[NewFault]) -> Finding:
    faults = [_of(new) for new in group]
    provider, count = faults[0].provider, len(set(map(_subject, faults)))
    return draft(
        change,
        RULE,
        f"{provider} upgrade",
        _place(change, provider),
        Severity.WARNING,
        consequence=f"The newly allowed releases of {code(provider)} may refuse {counted(count, 'use')} in {ROOTS}.",
        evidence=_listed(change, faults),
        cure="Follow the provider's upgrade guide for each of them, and merge that before the upgrade or with it.",
        addresses=_users(faults),
        is_sure=False,
    )


def _listed(change: Change, faults: Iterable[ProviderFault]) -> str:
    by_subject: dict[str, list[ProviderFault]] = {}
    for fault in faults:
        by_subject.setdefault(_subject(fault), []).append(fault)
    lines = [f"- {uses(group)}: {' '.join(problem_and_fix(group[0]))}" for _, group in sorted(by_subject.items())]
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [f"- and {len(lines) - _MOST_LISTED} more"]
    return "\n".join((about_the_release(change.head, next(iter(by_subject.values()))[0]), *lines))


def _users(faults: Iterable[ProviderFault]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(fault.vertex) for fault in faults))


def _is_renamed(fault: ProviderFault) -> bool:
    return bool(is_editable(fault.site) and (successor := replacement_for(fault)) and successor.is_alike)


def _renaming(change: Change, faults: Sequence[ProviderFault]) -> dict[str, Any]:
    """The edits that put the right names in, if every fault has one."""
    editors: dict[str, Editor] = {}
    is_guess = False
    for fault in faults:
        refusal, site = fault.verdict.refusal, fault.site
        is_sure = fault.verdict.certainty is Certainty.SURE
        if not is_sure or not is_editable(site) or not (successor := replacement_for(fault)):
            return {}
        editor = editors.setdefault(site.path, Editor(change, site))
        is_guess |= not successor.is_alike
        if refusal.cause is Cause.NO_ARGUMENT:
            editor.rename(site.line, refusal.path[-1], successor.name)
        elif refusal.cause is Cause.NO_ATTRIBUTE and fault.read:
            editor.substitute(site, fault.read, fault.read.removesuffix(refusal.path[-1]) + successor.name)
        else:
            return {}
    edits: list[tuple[Edit, ...]] = [editor.edits() for editor in editors.values()]
    return {"edits": sum(edits, ()), "fix_is_guess": is_guess} if all(edits) else {}


def _place(change: Change, provider: Provider, *uses: Iterable[Suspect]) -> Place:
    """The use if it is new, and else what selects another release."""
    return blame(change, *uses, in_head(_selecting(change.head, provider)), in_base(_selecting(change.base, provider)))


def _selecting(root: Root, provider: Provider) -> Iterator[Site]:
    if locked := root.lock.entries.get(provider):
        yield locked.site
    yield from (site for required in root.constraints.get(provider, ()) for site in required.sites)


def _undecided(change: Change, provider: Provider, faults: Sequence[ProviderFault]) -> Unchecked:
    names = sorted({*map(_name, faults)})
    shown = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    path = next((fault.site.path for fault in faults if fault.site.local), change.path)
    cause = f"whether the selected release of {provider} takes {shown} as written: {_LEARN}"
    return Unchecked(path, cause, kind=GapKind.PROVIDER)


def _without_data(change: Change, reselected: Container[Provider]) -> Iterator[Unchecked]:
    """New blocks that nothing can judge. An edit to an old one is listed as a possible replacement."""
    found: dict[Provider, list[Resource]] = {}
    for vertex in change.reach.edited:
        block = vertex.declared
        if not isinstance(block, Resource) or not block.site.local or vertex.declared_among(change.precedent.nodes):
            continue
        provider = provider_of(change.head, vertex.node, block)
        is_unknown = provider and not provider_data(change.head, provider).releases
        if provider and is_unknown and (provider in reselected or not is_written_as_others(change, block)):
            found.setdefault(provider, []).append(block)
    for provider, blocks in found.items():
        cause = f"whether {provider} takes the new blocks as written: {_LEARN}"
        yield Unchecked(blocks[0].site.path, cause, kind=GapKind.PROVIDER)


def _unknown_majors(change: Change, reselected: Iterable[Provider]) -> Iterator[Unchecked]:
    for provider in sorted(reselected):
        witnesses = witnesses_for(change.head, provider, False)
        old, new = (_major(root, provider) for root in (change.base, change.head))
        is_known = not witnesses.is_distant and not witnesses.is_superset
        if (
            old is not None
            and old != new
            and not is_known
            and change.base.uses(provider)
            and change.head.uses(provider)
        ):
            target = "its newest major" if new is None else f"major {new}"
            cause = f"what {provider} removes or changes from major {old} to {target}: {_LEARN}"
            yield Unchecked(_place(change, provider).path, cause, kind=GapKind.PROVIDER)


def _major(root: Root, provider: Provider) -> int | None:
    locked, allowed = release_terms(root, provider)
    selected = locked if locked and allowed.allows(locked) else newest_allowed(allowed)
    return selected.major if selected else None
