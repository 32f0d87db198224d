"""Every rule, found by its file in `rules/`, and running them all on a change."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterator
from typing import Protocol, cast

from bot.analyzers import rules
from bot.analyzers.overlaps import absorb_renames
from bot.analyzers.rules import state_abandoned
from bot.analyzers.unchecked import gaps
from bot.diff.change import Change
from bot.findings import Finding, Rule, Unchecked


class _RuleFile(Protocol):
    RULE: Rule

    def check(self, change: Change) -> Iterator[Finding | Unchecked]:
        """Yields what the rule finds, and each question of its own that it could not answer."""


_FILES = [
    cast(_RuleFile, importlib.import_module(file.name))
    for file in pkgutil.iter_modules(rules.__path__, f"{rules.__name__}.")
]
RULES = {file.RULE.name: file.RULE for file in _FILES}


def run_rules(change: Change) -> tuple[list[Finding], list[Unchecked]]:
    if change.is_deleted:
        return list(state_abandoned.check(change)), list(gaps(change))
    results = [result for file in _FILES for result in file.check(change)]
    findings = absorb_renames([result for result in results if isinstance(result, Finding)], change)
    # What a file held before is unknown if it could not be read, so none of it can be called new.
    unseen = {unread.file.path for unread in change.base.unread}
    return (
        [finding for finding in findings if finding.breaks_plan or finding.place.path not in unseen],
        [*(result for result in results if isinstance(result, Unchecked)), *gaps(change)],
    )
