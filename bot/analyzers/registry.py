"""Every rule, found by its file in `rules/`, and running them all on a change."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterator
from typing import NamedTuple, Protocol, cast

from bot.analyzers import rules
from bot.analyzers.drafts.overlaps import absorb_refused_calls, absorb_renames
from bot.analyzers.faults.needed_files import needed_files
from bot.analyzers.gaps.unchecked import gaps
from bot.analyzers.rules import data_destroyed, invalid_config, missing_moved, state_abandoned, unreadable_change
from bot.diff.change import Change
from bot.findings import Finding, Rule, Unchecked
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded


class _RuleFile(Protocol):
    RULE: Rule

    def check(self, change: Change) -> Iterator[Finding | Unchecked]:
        """Yields what the rule finds, and each question of its own that it could not answer."""


_FILES = [
    cast(_RuleFile, importlib.import_module(file.name))
    for file in pkgutil.iter_modules(rules.__path__, f"{rules.__name__}.")
]
RULES = {file.RULE.name: file.RULE for file in _FILES}
_TURNS: dict[object, int] = {
    # These tell of lost data and evaluate little, so they go before others can use up the budget.
    **dict.fromkeys((state_abandoned.check, missing_moved.check, data_destroyed.check), -1),
    # It tells of the files that the others asked for.
    unreadable_change.check: 1,
}


class RuleResults(NamedTuple):
    findings: list[Finding]
    unchecked: list[Unchecked]
    # The limit at which some of the rules stopped, if any did.
    limit: str | None


def run_rules(change: Change) -> RuleResults:
    """A limit stops only the rules that reach it."""
    checks = [state_abandoned.check] if change.is_deleted else [*(file.check for file in _FILES), _needed_files]
    checks.sort(key=lambda check: _TURNS.get(check, 0))
    results: list[Finding | Unchecked] = []
    limit = None
    for check in (*checks, gaps):
        try:
            change.head.environment.budget.run(results.extend, check(change))
        except (LimitExceeded, HclSyntaxError) as error:
            limit = limit or str(error)
    findings = [result for result in results if isinstance(result, Finding)]
    # What a file held before is unknown if it could not be read, so none of it can be called new.
    unseen = {unread.file.path for unread in change.base.unread}
    return RuleResults(
        [
            finding
            for finding in (findings if limit else absorb_refused_calls(absorb_renames(findings, change)))
            if finding.breaks_plan or finding.place.path not in unseen or finding.rule == unreadable_change.RULE.name
        ],
        [result for result in results if isinstance(result, Unchecked)],
        limit,
    )


def _needed_files(change: Change) -> Iterator[Finding]:
    return needed_files(change, invalid_config.RULE)
