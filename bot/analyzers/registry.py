"""Every rule, found by its file in `rules/`, and running them all on a change."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterator
from typing import NamedTuple, Protocol, cast

from bot.analyzers import rules
from bot.analyzers.gaps.unchecked import gaps
from bot.analyzers.losses.other_state import in_a_sample, in_another_state
from bot.diff.change import Change
from bot.findings import Finding, Rule, Unchecked
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded


class _RuleFile(Protocol):
    RULE: Rule

    def check(self, change: Change) -> Iterator[Finding | Unchecked]:
        """Yields what the rule finds, and each question of its own that it could not answer."""


_MODULES = (importlib.import_module(file.name) for file in pkgutil.iter_modules(rules.__path__, f"{rules.__name__}."))
_FILES = sorted((cast(_RuleFile, module) for module in _MODULES), key=lambda file: not file.RULE.goes_first)
RULES = {file.RULE.name: file.RULE for file in _FILES}
CHECKS = {file.RULE.name: file.check for file in _FILES}


class RuleResults(NamedTuple):
    findings: list[Finding]
    unchecked: list[Unchecked]
    # The limit at which some of the rules stopped, if any did.
    limit: str | None


def run_rules(change: Change, only: str = "") -> RuleResults:
    """A limit stops only the rules that reach it."""
    only = "state-abandoned" if change.is_deleted else only
    checks = [CHECKS[only]] if only else CHECKS.values()
    results: list[Finding | Unchecked] = []
    limit = None
    for check in (*checks, gaps):
        try:
            change.head.environment.budget.run(results.extend, check(change))
        except (LimitExceeded, HclSyntaxError) as error:
            limit = limit or str(error)
    findings = [result for result in results if isinstance(result, Finding)]
    findings = in_another_state(change, in_a_sample(change, findings))
    # What a file held before is unknown if it could not be read, so none of it can be called new.
    unseen = {unread.file.path for unread in change.base.unread}
    return RuleResults(
        [
            finding
            for finding in findings
            if finding.breaks_plan or finding.place.path not in unseen or finding.rule == "unreadable-change"
        ],
        [result for result in results if isinstance(result, Unchecked)],
        limit,
    )
