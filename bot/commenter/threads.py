"""One thread for each cause, known by the id of the finding that it stands at, and so unmoved by a push or a rebase."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from bot.caching import cached_on_owner
from bot.commenter.markers import Memory, ThreadMarker, digest
from bot.commenter.positions import Diff, Suggestion
from bot.findings import Finding, Report
from bot.forges.base import Comment, Draft, Forge, NotReady, Pull
from bot.report.groups import Group, foremost, grouped
from bot.report.markdown import waiver_text
from bot.report.markdown_finding import Linker, render_group
from bot.report.markdown_text import folded, suggestion

MAX_OPEN_THREADS = 20
MAX_THREAD_CHARACTERS = 60_000
MAX_REMEMBERED = 100
# Each notifies everyone.
MAX_REVIEWS = 3

# What these report can keep a root from being analysed, and is then not listed as a gap too.
_BLINDING_RULES = ("invalid-config", "unreadable-change")
_EARLIER = "What was found"
_FOLDED = re.compile(rf"\A[^\n]*\n\n<details><summary>{_EARLIER}</summary>\n\n(.*)\n\n</details>\s*\Z", re.DOTALL)
# A move of the target branch or a new policy can end a finding as well as a commit can, so neither is credited.
_NO_LONGER = "✅ **No longer found.**"
_BESIDE_OLD_GAPS = "**No longer found** in what could be checked. The summary lists the rest."
_NOT_CHECKED = "⚠️ **Not checked again.** This may still hold: its root can no longer be analysed in full."
_IN_SUMMARY = "**Still open, and now in the summary.**"

Thread = tuple[Comment, ThreadMarker]


@dataclass
class Anchored:
    # The ids of the groups that have a thread.
    on_lines: set[str] = field(default_factory=set)
    # As in the ledger.
    unplaced: dict[str, str] = field(default_factory=dict)


def unmoved(finding: Finding) -> Finding:
    """A link to its place stays true when a push shifts the code, as it leads to a commit. An edit's line does not."""
    return replace(finding, place=replace(finding.place, line=0))


class Threads:
    """Opens, edits and resolves the threads of one pull request so that they match a report."""

    def __init__(self, forge: Forge, pull: Pull, memory: Memory, report: Report, diff: Diff, link: Linker) -> None:
        self._forge, self._pull, self._memory = forge, pull, memory
        self._report, self._diff, self._link = report, diff, link
        self._existing: dict[str, Thread] = {}
        for comment, marker in memory.threads:
            self._existing.setdefault(marker.finding, (comment, marker))
        self._unplaced: dict[str, str] = {}
        groups = [group for group in grouped(report.findings) if group.first.severity in report.inline]
        self._wanted = foremost(list(filter(None, map(self._placed, groups))), MAX_OPEN_THREADS, self._is_open)

    @property
    def expected(self) -> Anchored:
        """What `update` will return, if the forge takes every thread."""
        return Anchored({group.id for group in self._wanted}, dict(self._unplaced))

    def update(self, may_wait: bool) -> Anchored:
        """With `may_wait`, a forge that is not ready raises; without, its findings are left to the summary."""
        self._delete_duplicates()
        wanted = {group.first.id: group for group in self._wanted}
        self._close([thread for id, thread in self._existing.items() if id not in wanted])
        kept = [(*self._existing[id], group) for id, group in wanted.items() if id in self._existing]
        # Resolving comes before the edit that records it, so that a run which dies between the two is made good.
        if reopened := [comment for comment, marker, _ in kept if marker.state == "closed"]:
            self._forge.set_resolved(self._pull, reopened, False)
        for comment, marker, group in kept:
            has_same_gaps = self._gaps(group.first.roots).issuperset(marker.gaps)
            if marker.says != self._says(group, marker.replaces) or not has_same_gaps:
                self._forge.edit_comment(self._pull, comment, self._body(group, marker.replaces))
        placed = Anchored({group.id for *_, group in kept}, dict(self._unplaced))
        try:
            for batch in _batches([group for id, group in wanted.items() if id not in self._existing]):
                self._open(batch, placed)
        except NotReady:
            if may_wait:
                raise
        return placed

    def _is_open(self, group: Group) -> bool:
        return group.first.id in self._existing and self._existing[group.first.id][1].state == "open"

    def _placed(self, group: Group) -> Group | None:
        """The group, led by the finding at which its thread stands or can stand."""
        for finding in sorted(group.findings, key=lambda finding: not self._is_open(Group((finding,)))):
            if finding.id in self._existing:
                led = group.led_by(finding)
                return (
                    led
                    if len(self._body(led, self._existing[finding.id][1].replaces)) <= MAX_THREAD_CHARACTERS
                    else None
                )
        first = next((each for each in group.findings if self._diff.anchor(each.place)), None)
        if not first:
            return None
        draft = self._draft(led := group.led_by(first))
        if self._memory.ledger.unplaced.get(first.id) == _place_of(draft):
            self._unplaced[first.id] = _place_of(draft)
            return None
        return led if len(draft.body) <= MAX_THREAD_CHARACTERS else None

    @cached_on_owner
    def _gaps(self, roots: tuple[str, ...]) -> set[str]:
        """Digests of all that could hide a finding in these roots. No roots, on either side, stands for any."""
        report = self._report
        gaps = [(digest(gap.path, gap.reason), gap.roots) for gap in report.unchecked]
        findings = (*report.findings, *(each.finding for each in report.waived))
        gaps += [(finding.id, finding.roots) for finding in findings if finding.rule in _BLINDING_RULES]
        # A root that is no longer listed may have moved, and its gaps with it.
        is_known = roots and {root.path for root in report.roots}.issuperset(roots)
        return {name for name, where in gaps if not (is_known and where) or not set(where).isdisjoint(roots)}

    def _delete_duplicates(self) -> None:
        """Two runs at once can each open a thread. The later one goes, unless someone has answered it."""
        for comment, marker in self._memory.threads:
            is_alone = sum(other.thread == comment.thread for other in self._memory.comments) == 1
            if comment is not self._existing[marker.finding][0] and is_alone:
                self._forge.delete_comment(self._pull, comment)

    def _close(self, threads: Sequence[Thread]) -> None:
        report = self._report
        notices = {each.finding.id: f"☑️ **Waived.** {waiver_text(each)}" for each in report.waived}
        notices |= {finding.id: _IN_SUMMARY for finding in report.findings}
        # An outage hides findings without fixing them.
        if any(gap.temporary for gap in report.unchecked):
            threads = [(comment, marker) for comment, marker in threads if marker.finding in notices]
        # So may a gap that was not there when the finding was last seen.
        hidden = {
            marker.finding
            for _, marker in threads
            if marker.finding not in notices and not self._gaps(tuple(marker.roots)).issubset(marker.gaps)
        }
        if newly := [comment for comment, marker in threads if marker.state == "open" and marker.finding not in hidden]:
            self._forge.set_resolved(self._pull, newly, True)
        for comment, marker in threads:
            if marker.finding not in hidden:
                notice = notices.get(marker.finding)
                gone = _BESIDE_OLD_GAPS if self._gaps(tuple(marker.roots)) else _NO_LONGER
                self._notify(comment, marker, notice or gone, state="closed", says=digest(notice))
            elif marker.state == "open":
                self._notify(comment, marker, _NOT_CHECKED, state="open", says=digest(_NOT_CHECKED))

    def _notify(self, comment: Comment, marker: ThreadMarker, notice: str, *, state: str, says: str) -> None:
        if marker.says != says:
            updated = marker.model_copy(update={"state": state, "says": says})
            body = f"{updated.written()}\n{notice}\n\n{folded(_EARLIER, _earlier(comment.body))}"
            self._forge.edit_comment(self._pull, comment, body)

    def _open(self, groups: Sequence[Group], placed: Anchored) -> None:
        drafts = list(map(self._draft, groups))
        refused = self._forge.add_threads(self._pull, drafts)
        for group, draft in zip(groups, drafts, strict=True):
            if draft in refused:
                placed.unplaced[group.first.id] = _place_of(draft)
            else:
                placed.on_lines.add(group.id)

    def _draft(self, group: Group) -> Draft:
        fix = self._suggestion(group)
        if fix and self._block(fix):
            return Draft(fix.anchor, self._body(group, _replaces(fix)))
        anchor = self._diff.anchor(group.first.place)
        assert anchor
        return Draft(anchor, self._body(group, ""))

    def _suggestion(self, group: Group) -> Suggestion | None:
        """One click would fix only one of several."""
        return None if group.findings[1:] else self._diff.suggestion(group.first)

    def _block(self, fix: Suggestion) -> str | None:
        tag = self._forge.suggestion_tag(fix.anchor)
        return suggestion(fix.after, tag) if tag else None

    def _offer(self, group: Group, replaces: str) -> str | None:
        """A thread cannot move, so it offers a suggestion only for the very lines that it was opened on."""
        fix = self._suggestion(group)
        return self._block(fix) if fix and _replaces(fix) == replaces else None

    def _says(self, group: Group, replaces: str) -> str:
        return digest(render_group(Group(tuple(map(unmoved, group.findings))), None, self._offer(group, replaces)))

    def _body(self, group: Group, replaces: str) -> str:
        finding = group.first
        # Too many roots are remembered as none, which stands for any.
        roots = finding.roots if len(finding.roots) <= MAX_REMEMBERED else ()
        gaps = tuple(sorted(self._gaps(finding.roots))[:MAX_REMEMBERED])
        says = self._says(group, replaces)
        marker = ThreadMarker(finding=finding.id, says=says, replaces=replaces, roots=roots, gaps=gaps)
        return f"{marker.written()}\n{render_group(group, self._link, self._offer(group, replaces))}"


def _batches(groups: Sequence[Group]) -> list[list[Group]]:
    """A forge sorts the threads of one review by place, so a new review starts where that would upset the order."""

    def position(group: Group) -> tuple[str, bool, int]:
        return group.first.place.path, group.first.place.side == "head", group.first.place.line

    batches: list[list[Group]] = []
    for group in groups:
        if not batches or (position(group) < position(batches[-1][-1]) and len(batches) < MAX_REVIEWS):
            batches.append([])
        batches[-1].append(group)
    return batches


def _replaces(fix: Suggestion | None) -> str:
    return digest(fix.anchor.new_path, fix.anchor.above, fix.before) if fix else ""


def _place_of(draft: Draft) -> str:
    return digest(draft.anchor.new_path, draft.anchor.new_line is None, draft.anchor.above, draft.anchor.below)


def _earlier(body: str) -> str:
    """The finding as the thread told it, with nothing left to click."""
    text = body.replace("\r\n", "\n").partition("\n")[2]
    already = _FOLDED.search(text)
    return already[1] if already else re.sub(r"^```suggestion.*", "```hcl", text, flags=re.MULTILINE)
