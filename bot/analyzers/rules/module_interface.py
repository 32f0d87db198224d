"""A module and its callers do not fit: module calls, variable files, a wrapper's inputs, or users elsewhere."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from bot.analyzers.calls.guides import see_guide
from bot.analyzers.drafts.blame import in_head
from bot.analyzers.drafts.drafting import ROOTS, code, listing, named, shown
from bot.analyzers.faults.comparison import NewFault, new_faults
from bot.analyzers.faults.findings import explain_fault, finding, place_of, sentence
from bot.analyzers.faults.interfaces import breaking_changes, root_input_faults
from bot.analyzers.faults.refused import fed_by
from bot.analyzers.faults.renames import Successor, likely_successors, successor
from bot.analyzers.fixes.editor import Editor, is_editable
from bot.analyzers.fixes.edits import renamed_input
from bot.diff.change import Change
from bot.findings import Edit, Finding, Place, Rule, Severity, agreeing, counted
from bot.terraform.addresses import block_path, show
from bot.terraform.config.files import parent_of
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.checks.fault import Fault, FaultKind
from bot.terraform.eval.checks.interface import MISSING, UNSUPPORTED
from bot.terraform.eval.graph import Vertex
from bot.terraform.references import VARIABLE

RULE = Rule("module-interface", Severity.ERROR, "A call does not fit its module's variables or outputs")

_MOST_LISTED = 60


def check(change: Change) -> Iterator[Finding]:
    if change.head.published:
        yield from breaking_changes(change, RULE)
    by_callee: dict[ModuleNode, list[NewFault]] = {}
    for verdict in (*new_faults(change, FaultKind.INTERFACE, FaultKind.DROPPED), *root_input_faults(change)):
        if verdict.fault.callee and (verdict.fault.kind is not FaultKind.DROPPED or _is_meant(change, verdict.fault)):
            by_callee.setdefault(verdict.fault.callee, []).append(verdict)
    # An edit to a shared module is one cause, however many calls it breaks.
    causes: dict[str, tuple[Place, list[ModuleNode]]] = {}
    for callee, verdicts in by_callee.items():
        verdicts.sort(key=lambda verdict: -verdict.severity.rank)
        faults = [verdict.fault for verdict in verdicts]
        renamed = (Vertex(callee, new.name).declared for fault in faults if (new := _successor(change, fault)))
        place = place_of(change, faults, [*in_head(new.site.header for new in renamed if new and new.site.local)])
        is_shared = not callee.parent or parent_of(place.path) == callee.directory
        causes.setdefault(callee.home if is_shared else str(callee.path[-1]), (place, []))[1].append(callee)
    for subject, (place, callees) in causes.items():
        yield _finding(change, subject, place, {callee: by_callee[callee] for callee in callees})


def _is_meant(change: Change, fault: Fault) -> bool:
    """Callers often pass a larger object on purpose, so the call must spell the attribute or the type change."""
    old, new = fault.vertex.declared_among(change.base.nodes), fault.vertex.declared
    if not fault.argument or (old and getattr(old, "type", None) != getattr(new, "type", None)):
        return True
    text = b"\n".join(fault.argument.file.lines_of(fault.argument.attribute)).partition(b"=")[2]
    return str(fault.parts[1]).rpartition(".")[2].encode() in text


def _finding(change: Change, subject: str, place: Place, calls: dict[ModuleNode, list[NewFault]]) -> Finding:
    worst = max((verdicts[0] for verdicts in calls.values()), key=lambda verdict: verdict.severity.rank)
    accounts = {callee: list(_items(change, verdicts, worst)) for callee, verdicts in calls.items()}
    if sum(map(len, accounts.values())) == 1:
        ((callee, ((problem, cure),)),) = accounts.items()
        evidence = f"{_misfit(change, callee)}. {problem}"
    else:
        evidence = "\n\n".join(f"{_misfit(change, callee)}:\n{_bullets(items)}" for callee, items in accounts.items())
        cure = "Make each of these changes."
    if upgraded := next((callee for callee in calls if _is_upgrade(change, callee)), None):
        cure += f" You can also stay on the earlier release.{see_guide(change, upgraded)}"
    fields = (
        {"consequence": f"In {ROOTS}, a value that is given is silently ignored."}
        if worst.fault.kind is FaultKind.DROPPED
        else {}
    )
    faults = [verdict.fault for verdicts in calls.values() for verdict in verdicts]
    addresses = tuple(show(callee.path) for callee in calls if callee.path)
    return finding(
        change,
        RULE,
        subject,
        place,
        worst,
        evidence,
        cure=cure,
        **_renaming(change, faults),
        addresses=addresses,
        **fields,
    )


def _bullets(items: Sequence[tuple[str, str]]) -> str:
    lines = [f"- {problem} {cure}" for problem, cure in items[:_MOST_LISTED]]
    rest = len(items) - _MOST_LISTED
    return "\n".join([*lines, f"- And {counted(rest, 'more fault')}."] if rest > 0 else lines)


def _misfit(change: Change, callee: ModuleNode) -> str:
    if not callee.parent:
        return "The root's inputs do not fit its variables"
    release = (
        f"release {code(callee.version)} of its module" if callee.version else f"the module in {code(callee.origin)}"
    )
    if _is_upgrade(change, callee):
        release = f"the new {'release' if not callee.version else release}"
    return f"The call {named(callee)} does not fit {release}"


def _is_upgrade(change: Change, callee: ModuleNode) -> bool:
    before = change.base.nodes.get(callee.path)
    return bool(before and callee.parent and callee.directory is None and before.module is not callee.module)


def _items(change: Change, verdicts: Sequence[NewFault], worst: NewFault) -> Iterator[tuple[str, str]]:
    """Each problem with its cure. A renamed variable is one problem, though Terraform reports two."""
    successors = {verdict: _successor(change, verdict.fault) for verdict in verdicts}
    renamed = {new.name for new in successors.values() if new}
    seen = set()
    for verdict, new in successors.items():
        fault = verdict.fault
        if fault.key in seen or (fault.title == MISSING and fault.target in renamed):
            continue
        seen.add(fault.key)
        cure = sentence(fault.cure, fault.parts)
        if fault.title == UNSUPPORTED and not (new and new.is_plain):
            cure = _instead_of(change, fault, new)
        elif new:
            cure = (
                f"Write {code(new.name.name)}, its new name."
                if new.is_plain
                else f"See whether {code(new.name.name)} takes its place."
            )
        doubt = f" {verdict.doubt}" if verdict.doubt and verdict.doubt != worst.doubt else ""
        yield explain_fault(fault) + doubt, cure


def _successor(change: Change, fault: Fault) -> Successor | None:
    callee = fault.callee
    if not callee or not callee.module or not fault.target or Vertex(callee, fault.target).declared:
        return None
    before = change.base.nodes.get(callee.path)
    new = successor(fault.target, before.module if before else None, callee.module)
    is_taken = new and new.name.kind == VARIABLE and callee.call and new.name.name in callee.call.arguments
    return None if is_taken else new


def _instead_of(change: Change, fault: Fault, new: Successor | None) -> str:
    """To delete an argument whose variable was split or renamed would drop what it sets."""
    callee, name = fault.callee, fault.target
    assert callee and callee.module and callee.call and name
    before = change.base.nodes.get(callee.path)
    heirs = likely_successors(name, before.module if before else None, callee.module)
    heirs = [new.name.name] if new and len(heirs) < 2 else [each for each in heirs if each not in callee.call.arguments]
    fed = fed_by(change, fault)
    lost = shown(each.address for each in change.pairing.deleted if block_path(each.old.address) in fed) if fed else ()
    if lost:
        loss = f"Deleting it alone would destroy {listing(lost)}."
    else:
        loss = f"Deleting it alone may change {listing(shown(fed))}, which it went into." if fed else ""
    if heirs:
        return f"See whether {listing(heirs)} {agreeing(heirs, 'takes', 'take')} its place. {loss}".rstrip()
    return f"Find what takes its place. {loss}" if loss else "Delete it."


def _renaming(change: Change, faults: Sequence[Fault]) -> dict[str, Any]:
    """Renames the arguments and inputs of variables that were renamed. The trial drops this if more must change."""
    editors: dict[str, Editor] = {}
    edits: list[Edit] = []
    is_guess = False
    for fault in faults:
        new, old = _successor(change, fault), fault.target
        if not (new and old and old.kind == VARIABLE and fault.callee):
            continue
        is_guess |= not new.is_plain
        if not fault.callee.parent:
            edits += renamed_input(change, old, new.name)
        elif is_editable(fault.site):
            editor = editors.setdefault(fault.site.path, Editor(change, fault.site))
            editor.rename(fault.site.line, old.name, new.name.name)
    edits += (edit for editor in editors.values() for edit in editor.edits())
    return {"edits": tuple(edits), "fix_rewires": True, "fix_is_guess": is_guess}
