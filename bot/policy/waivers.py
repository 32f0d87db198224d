"""Deciding whether a finding is waived, by a comment in the code or by someone's acceptance."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from bot.analyzers.registry import RULES
from bot.findings import Finding, Place, Report, Waived, code
from bot.patterns import deferred
from bot.policy.ignore_comments import IgnoreComment, Item, Items
from bot.policy.model import POLICY_FILE, Acceptance, Policy, Trust
from bot.redaction import shown_key
from bot.sources.git.comparison import Comparison
from bot.spelling import closest

_KEY = deferred(r'"(?:[^"\\]|\\.)*"')


class Waivers:
    """Applies ignore comments to findings."""

    def __init__(self, policy: Policy, comparison: Comparison, trust: Trust) -> None:
        self._policy = policy
        self._trust = trust
        self._target = Items(comparison.target)
        self._base = Items(comparison.shown_base)
        self._head = Items(comparison.shown_head)

    def judge(self, finding: Finding) -> Finding | Waived:
        """A finding that stands comes back with the reason why an ignore comment on its block does not count."""
        item, ignores = self._comments_at(finding.place)
        if item is None or not ignores:
            return finding
        comment = _for_rule(ignores, finding.rule)
        if comment is None:
            return _with_note(finding, _near_miss(ignores, finding.rule))
        if merged := _for_rule(self._comments_at_target(item, finding.place.path), finding.rule):
            return Waived(finding, comment.reason if self._objection() is None else merged.reason)
        if objection := self._objection():
            accept = code(f"/foreshock accept {finding.id} REASON")
            return _with_note(finding, f"this pull request adds it, and {objection} can comment {accept}.")
        return Waived(finding, comment.reason)

    def _comments_at(self, place: Place) -> tuple[Item | None, list[IgnoreComment]]:
        if place.side == "head":
            item = self._head.at(place.path, place.line) if self._head.has_ignores_beside(place.path) else None
            return item, item.ignores if item else []
        mentioned = self._head.has_ignores_beside(place.path) or self._target.has_ignores_beside(place.path)
        item = self._base.at(place.path, place.line) if mentioned else None
        if item is None:
            return None, []
        # A block that only loses a line is still there to carry a comment. One that is gone had to have it before.
        if kept := self._head.like(item, place.path):
            return item, [comment for each in kept for comment in each.ignores]
        return item, self._comments_at_target(item, place.path)

    def _comments_at_target(self, item: Item, path: str) -> list[IgnoreComment]:
        return [comment for each in self._target.like(item, path) for comment in each.ignores]

    def _objection(self) -> str | None:
        """Why the author's word is not enough, and whose would be."""
        if not self._policy.author_may_waive:
            return "the policy wants waivers from someone other than the author. Another person with write access"
        if not self._trust.author_can_write:
            return "its author is not known to have write access. Someone who has"
        return None


def with_acceptances(report: Report, author: str, acceptances: Sequence[Acceptance]) -> Report:
    """Waives each finding that an acceptance covers. The last one counts."""
    valid = [
        acceptance
        for acceptance in reversed(acceptances)
        if report.gate.author_may_waive or acceptance.by.casefold() != author.casefold()
    ]
    findings, waived = [], list(report.waived)
    for finding in report.findings:
        if acceptance := next((acceptance for acceptance in valid if _covers(acceptance, finding)), None):
            waived.append(Waived(finding, acceptance.reason, acceptance.by))
        else:
            findings.append(finding)
    return replace(report, findings=tuple(findings), waived=tuple(waived))


def with_known_ids(report: Report, known: Collection[str]) -> Report:
    """A finding keeps the id under which an earlier release told a pull request of it, and so its thread."""

    def kept(finding: Finding) -> Finding:
        return replace(finding, subject=finding.former) if finding.former and finding.former_id in known else finding

    waived = tuple(replace(each, finding=kept(each.finding)) for each in report.waived)
    return replace(report, findings=tuple(map(kept, report.findings)), waived=waived)


def _covers(acceptance: Acceptance, finding: Finding) -> bool:
    # Earlier releases stored every key unmasked.
    masked = (_KEY.sub(lambda key: shown_key(key[0]), address) for address in acceptance.addresses)
    return (
        acceptance.finding_id == finding.id
        and finding.place.path != POLICY_FILE
        and set(finding.addresses) <= {*acceptance.addresses, *masked}
        and set(finding.roots) <= set(acceptance.roots)
    )


def _for_rule(ignores: list[IgnoreComment], rule: str) -> IgnoreComment | None:
    return next((comment for comment in ignores if comment.rule == rule and comment.reason), None)


def _near_miss(ignores: list[IgnoreComment], rule: str) -> str | None:
    """What is wrong with a comment that seems meant for this rule."""
    form = code(f"# foreshock:ignore {rule} REASON")
    for comment in ignores:
        if comment.rule == rule:
            return f"it gives no reason. Write {form}."
        if comment.rule not in RULES and closest(comment.rule, RULES) in (None, rule):
            problem = f"there is no rule {code(comment.rule)}" if comment.rule else "it names no rule"
            return f"{problem}. Write {form}."
    return None


def _with_note(finding: Finding, why: str | None) -> Finding:
    if why is None:
        return finding
    return replace(finding, cure=f"{finding.cure}\n\nThe ignore comment on this block does not count: {why}".lstrip())
