"""Applying edits, and keeping only those that are seen to cure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter

from msgspec.structs import replace

from bot.analyzers.fixes.applying import apply_edits, edited
from bot.analyzers.fixes.source import Source, source_of
from bot.analyzers.fixes.tokens import TokenKind
from bot.analyzers.secrecy.masking import masked_edit
from bot.diff.kept_values import keeps_values
from bot.diff.lines import TreeDiff
from bot.findings import Edit, Finding, GapKind, Report, code
from bot.pipeline.analysis import Analysis
from bot.sources.git.comparison import Comparison
from bot.sources.trees.memory import Overlay
from bot.sources.trees.tree import text_of
from bot.stacks.generated import is_generated

# Cures are tried together, and in halves where that fails. Those still untried after this many are not offered.
MAX_CURE_TRIALS = 12
_ONLY_A_GUESS = " The edit is a guess."
_RAISE_THE_VERSION = " `required_version` allows releases that are too old for the edit, so raise that too."


def proven(findings: list[Finding], report: Report, analysis: Analysis, comparison: Comparison) -> list[Finding]:
    """The findings, without the edits that leave their finding, do new harm, or change text that they should not.

    `report` holds the drafts from before the policy, so a cure may not bring what is merely turned off.
    """
    head = TreeDiff(comparison.head, comparison.head)
    sources = {path: source_of(head.file(path).new) for path in {e.path for each in findings for e in each.edits}}
    # Its generator would undo the edit.
    generated = {path for path in sources if is_generated(text_of(comparison.head, path))}
    possible = (each for each in findings if each.edits and generated.isdisjoint(edit.path for edit in each.edits))
    accepted: list[Finding] = []
    outdated: set[str] = set()
    offered = [each for each in possible if all(keeps_the_rest(e, sources[e.path]) for e in each.edits)]
    rewiring = [each for each in offered if each.fix_rewires and not each.fix_is_guess]
    safe = {each.id for each in offered if not (each.fix_is_guess or each.fix_rewires)}
    safe |= {each.id for each in rewiring[:MAX_CURE_TRIALS] if _rewires_safely(each, analysis, comparison)}
    # The safe ones are tried first, so that none of them rests on a guess.
    batches = [*filter(None, ([each for each in offered if (each.id in safe) is kind] for kind in (False, True)))]
    for _ in range(MAX_CURE_TRIALS):
        batch = batches.pop() if batches else None
        if not batch:
            break
        written = apply_edits(comparison.head, (edit for finding in (*accepted, *batch) for edit in finding.edits))
        after = analysis.run(Overlay(comparison.head, written), comparison.changed.union(written), focus=written)
        left = {finding.id for finding in after.findings}
        is_harmless = _is_no_worse(after, report)
        tried = {root.path for root in after.roots}
        cured = [finding for finding in batch if finding.id not in left and tried.issuperset(finding.roots)]
        if is_harmless and len(cured) == len(batch):
            accepted += batch
            outdated |= _outdated_files(after) - _outdated_files(report)
        elif is_harmless and cured:
            batches.append(cured)
        elif not is_harmless and len(batch) > 1:
            batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
    good = {finding.id: tuple(masked_edit(edit, sources[edit.path]) for edit in finding.edits) for finding in accepted}
    moving = (each for each in accepted if each.moves or each.rule == "missing-moved")
    remarks = {each.id: _RAISE_THE_VERSION for each in moving if any(edit.path in outdated for edit in each.edits)}
    guesses = {each.id for each in offered} - safe
    remarks |= {id: remarks.get(id, "") + _ONLY_A_GUESS for id in guesses & good.keys()}
    return _with_shared_cures(
        [
            replace(
                each,
                edits=good.get(each.id, ()),
                cure=each.cure + remarks.get(each.id, ""),
                fix_is_guess=each.fix_is_guess or each.id in guesses,
            )
            for each in findings
        ]
    )


def _outdated_files(report: Report) -> set[str]:
    return {each.place.path for each in report.findings if each.may_follow_fix and each.rule == "feature-too-new"}


def _rewires_safely(finding: Finding, analysis: Analysis, comparison: Comparison) -> bool:
    """Whether, in each deployment, the edit alone gives nothing a value that neither commit gave it."""
    written = apply_edits(comparison.head, finding.edits)
    before = analysis.changes(comparison.head, comparison.changed, finding.roots)
    heads = {(change.path, change.head.deployment, change.head.tofu): change.head for change in before}
    for change in analysis.changes(Overlay(comparison.head, written), comparison.changed.union(written), finding.roots):
        head = heads.get((change.path, change.head.deployment, change.head.tofu))
        if not head or not keeps_values(change, head):
            return False
    return True


def _with_shared_cures(findings: list[Finding]) -> list[Finding]:
    """Says so where an edit is also that of a worse finding, as the reader is shown it twice."""
    worst: dict[Edit, Finding] = {}
    for finding in sorted(findings, key=attrgetter("reading_order"), reverse=True):
        worst |= dict.fromkeys(finding.edits, finding)
    result = []
    for finding in findings:
        rules = {worst[edit].rule for edit in finding.edits}
        is_shared = len(rules) == 1 and finding.rule not in rules
        remark = f" The edit for {code(rules.pop())} fixes this too." if is_shared else ""
        result.append(replace(finding, cure=finding.cure + remark))
    return result


def keeps_the_rest(edit: Edit, source: Source) -> bool:
    """Whether every value, name and comment survives the edit, but for those that it says it removes."""
    if not source.tokens:
        return not any(map(str.strip, source.lines))
    window = source.around(edit.line, edit.count)
    before = source.lines[window.start - 1 : window.stop - 1]
    return _words(before) - _words(edited(before, [edit], window.start)) <= Counter(edit.removes)


def _words(lines: Sequence[str]) -> Counter[str]:
    return Counter(token.text for token in Source(lines).tokens if token.kind is not TokenKind.NEWLINE)


def _is_no_worse(after: Report, before: Report) -> bool:
    """A finding that goes because its root can no longer be analysed is not cured."""
    lost = {root.path: len(root.destroyed) + len(root.replaced) for root in before.roots}
    # An object that was sure to go is no worse off if it now may stay.
    gaps = {(gap.path, gap.module) for gap in after.unchecked if gap.kind is not GapKind.FATE}
    harms = {finding.id for finding in after.findings if not finding.may_follow_fix}
    return (
        harms <= {finding.id for finding in before.findings}
        and gaps <= {(gap.path, gap.module) for gap in before.unchecked}
        and all(len(root.destroyed) + len(root.replaced) <= lost.get(root.path, 0) for root in after.roots)
    )
