"""One thread for each finding, known by the finding's id and so unmoved by a push or a rebase."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from bot.commenter.markers import Memory, ThreadMarker, digest
from bot.commenter.positions import Diff, Suggestion
from bot.findings import Finding, Report
from bot.forges.base import Comment, Draft, Forge, NotReady, Pull
from bot.report.markdown import waiver_text
from bot.report.markdown_finding import Linker, render_finding
from bot.report.markdown_text import folded, suggestion

MAX_OPEN_THREADS = 20
MAX_THREAD_CHARACTERS = 60_000
MAX_REMEMBERED = 100

# What these report can keep a root from being analysed, and is then not listed as a gap too.
_BLINDING_RULES = ("invalid-config", "unreadable-change")
_EARLIER = "What was found"
_FOLDED = re.compile(rf"<details><summary>{_EARLIER}</summary>\n\n(.*)\n\n</details>\s*\Z", re.DOTALL)
_NO_LONGER = "✅ **No longer found.**"
_BESIDE_OLD_GAPS = "**No longer found** in what could be checked. The summary lists the rest."
_NOT_CHECKED = "⚠️ **Not checked again.** This may still hold: its root can no longer be analysed in full."
_IN_SUMMARY = "**Now in the summary.**"


@dataclass
class Anchored:
    on_lines: set[str] = field(default_factory=set)
    # As in the ledger.
    unplaced: dict[str, str] = field(default_factory=dict)


def without_lines(finding: Finding) -> Finding:
    """What stays the same when a push only shifts the code."""
    edits = tuple(replace(edit, line=0) for edit in finding.edits)
    return replace(finding, place=replace(finding.place, line=0), edits=edits)


@dataclass
class Threads:
    """Opens, edits and resolves the threads of one pull request so that they match a report."""

    forge: Forge
    pull: Pull
    memory: Memory
    diff: Diff
    link: Linker

    def update(self, report: Report, may_wait: bool) -> Anchored:
        """With `may_wait`, a forge that is not ready raises; without, its findings are left to the summary."""
        existing = self._without_duplicates()
        wanted = {f.id: f for f in report.findings if f.severity in report.inline and self._fits(f, report)}
        self._close([thread for id, thread in existing.items() if id not in wanted], report)
        kept = [(*existing[id], finding) for id, finding in wanted.items() if id in existing]
        # Resolving comes before the edit that records it, so that a run which dies between the two is made good.
        if reopened := [comment for comment, marker, _ in kept if marker.state == "closed"]:
            self.forge.set_resolved(self.pull, reopened, False)
        for comment, marker, finding in kept:
            if marker.says != _says(finding) or not _gaps(report, finding.roots).issuperset(marker.gaps):
                self.forge.edit_comment(self.pull, comment, self._body(finding, marker.replaces, report))
        placed = Anchored(on_lines={finding.id for *_, finding in kept})
        self._open([finding for id, finding in wanted.items() if id not in existing], report, placed, may_wait)
        return placed

    def _fits(self, finding: Finding, report: Report) -> bool:
        cure = self.diff.suggestion(finding)
        return len(self._body(finding, _replaces(cure), report)) <= MAX_THREAD_CHARACTERS

    def _without_duplicates(self) -> dict[str, tuple[Comment, ThreadMarker]]:
        """Two runs at once can each open a thread. The later one goes, unless someone has answered it."""
        first: dict[str, tuple[Comment, ThreadMarker]] = {}
        for comment, marker in self.memory.threads:
            if marker.finding not in first:
                first[marker.finding] = comment, marker
            elif sum(other.thread == comment.thread for other in self.memory.comments) == 1:
                self.forge.delete_comment(self.pull, comment)
        return first

    def _close(self, threads: Sequence[tuple[Comment, ThreadMarker]], report: Report) -> None:
        notices = {each.finding.id: f"☑️ **Waived.** {waiver_text(each)}" for each in report.waived}
        notices |= {finding.id: _IN_SUMMARY for finding in report.findings}
        # An outage hides findings without curing them.
        if any(gap.temporary for gap in report.unchecked):
            threads = [(comment, marker) for comment, marker in threads if marker.finding in notices]
        # So may a gap that was not there when the finding was last seen.
        hidden = {
            marker.finding
            for _, marker in threads
            if marker.finding not in notices and not _gaps(report, marker.roots).issubset(marker.gaps)
        }
        if newly := [comment for comment, marker in threads if marker.state == "open" and marker.finding not in hidden]:
            self.forge.set_resolved(self.pull, newly, True)
        for comment, marker in threads:
            if marker.finding not in hidden:
                notice = notices.get(marker.finding)
                gone = _BESIDE_OLD_GAPS if _gaps(report, marker.roots) else _NO_LONGER
                self._notify(comment, marker, notice or gone, state="closed", says=digest(notice))
            elif marker.state == "open":
                self._notify(comment, marker, _NOT_CHECKED, state="open", says=digest(_NOT_CHECKED))

    def _notify(self, comment: Comment, marker: ThreadMarker, notice: str, *, state: str, says: str) -> None:
        if marker.says != says:
            updated = marker.model_copy(update={"state": state, "says": says})
            body = f"{updated.written()}\n{notice}\n\n{folded(_EARLIER, _earlier(comment.body))}"
            self.forge.edit_comment(self.pull, comment, body)

    def _open(self, findings: Sequence[Finding], report: Report, placed: Anchored, may_wait: bool) -> None:
        drafts: dict[str, Draft] = {}
        for finding in findings:
            if draft := self._draft(finding, report):
                if self.memory.ledger.unplaced.get(finding.id) == _place_of(draft):
                    placed.unplaced[finding.id] = _place_of(draft)
                elif len(placed.on_lines) + len(placed.unplaced) + len(drafts) < MAX_OPEN_THREADS:
                    drafts[finding.id] = draft
        if drafts:
            try:
                self._post(drafts, placed)
            except NotReady:
                if may_wait:
                    raise

    def _post(self, drafts: Mapping[str, Draft], placed: Anchored) -> None:
        refused = self.forge.add_threads(self.pull, list(drafts.values()))
        placed.unplaced |= {id: _place_of(draft) for id, draft in drafts.items() if draft in refused}
        placed.on_lines |= drafts.keys() - placed.unplaced.keys()

    def _draft(self, finding: Finding, report: Report) -> Draft | None:
        cure = self.diff.suggestion(finding)
        if cure and self._block(cure):
            return Draft(cure.anchor, self._body(finding, _replaces(cure), report))
        anchor = self.diff.anchor(finding.place)
        return Draft(anchor, self._body(finding, "", report)) if anchor else None

    def _block(self, cure: Suggestion) -> str | None:
        tag = self.forge.suggestion_tag(cure.anchor)
        return suggestion(cure.after, tag) if tag else None

    def _body(self, finding: Finding, replaces: str, report: Report) -> str:
        """A thread cannot move, so it offers a suggestion only for the very lines that it was opened on."""
        cure = self.diff.suggestion(finding)
        block = self._block(cure) if cure and _replaces(cure) == replaces else None
        # Too many roots are remembered as none, which stands for any.
        roots = finding.roots if len(finding.roots) <= MAX_REMEMBERED else ()
        gaps = tuple(sorted(_gaps(report, finding.roots))[:MAX_REMEMBERED])
        marker = ThreadMarker(finding=finding.id, says=_says(finding), replaces=replaces, roots=roots, gaps=gaps)
        return f"{marker.written()}\n{render_finding(finding, self.link, block)}"


def _gaps(report: Report, roots: Collection[str]) -> set[str]:
    """Digests of all that could hide a finding in these roots. No roots, on either side, stands for any."""
    gaps = [(digest(gap.path, gap.reason), gap.roots) for gap in report.unchecked]
    findings = (*report.findings, *(each.finding for each in report.waived))
    gaps += [(finding.id, finding.roots) for finding in findings if finding.rule in _BLINDING_RULES]
    # A root that is no longer listed may have moved, and its gaps with it.
    is_known = roots and {root.path for root in report.roots}.issuperset(roots)
    return {name for name, where in gaps if not (is_known and where) or any(root in roots for root in where)}


def _says(finding: Finding) -> str:
    return digest(render_finding(without_lines(finding)))


def _replaces(cure: Suggestion | None) -> str:
    return digest(cure.anchor.new_path, cure.anchor.above, cure.before) if cure else ""


def _place_of(draft: Draft) -> str:
    return digest(draft.anchor.new_path, draft.anchor.new_line is None, draft.anchor.above, draft.anchor.below)


def _earlier(body: str) -> str:
    """The finding as the thread told it, with nothing left to click."""
    text = body.replace("\r\n", "\n").partition("\n")[2]
    already = _FOLDED.search(text)
    return already[1] if already else re.sub(r"^```suggestion.*", "```hcl", text, flags=re.MULTILINE)
