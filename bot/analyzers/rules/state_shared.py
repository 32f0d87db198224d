"""Two roots come to keep their resources in one state."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.drafts.drafting import ROOTS, code, draft, listing, shown
from bot.diff.change import Change
from bot.findings import Finding, Place, Rule, Severity
from bot.terraform.config.files import Site, is_within

RULE = Rule("state-shared", Severity.ERROR, "Two roots are given one state")


def check(change: Change) -> Iterator[Finding]:
    if not change.takes_state_of or not (backend := change.head.backend):
        return
    # A directory with a backend and nothing else manages nothing. It holds files that a pipeline copies into the root.
    holder = change.head_module(change.takes_state_of)
    if holder.backend and not holder.managed and not holder.calls and is_within(change.takes_state_of, change.path):
        return
    other = code(change.takes_state_of)
    lost = shown(outcome.address for outcome in change.forecast.departures if outcome.is_object)
    yield draft(
        change,
        RULE,
        "backend",
        _place(change, backend.site),
        consequence=f"An apply in {ROOTS} will change or destroy what {other} manages.",
        evidence=(
            f"Both roots name the same state in the {code(backend.type)} backend, so each apply undoes the other's."
            + (f" The first apply in {ROOTS} would destroy {listing(lost)}." if lost else "")
        ),
        cure="Give this root a state of its own. If it is to take over from the other, delete that one in this change.",
        addresses=lost,
    )


def _place(change: Change, backend: Site) -> Place:
    """`blame` would compare each file with that of the other root."""
    described = change.head.description
    for site in filter(None, (backend, described.declared_at, *described.trail)):
        if site.path in change.changed and (line := change.trees.file(site.path).first_added(site.line, site.end_line)):
            return Place(site.path, line)
    return Place(backend.path, backend.line)
