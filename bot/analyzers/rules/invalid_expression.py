"""An expression fails with the values that the files give it."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.faults.comparison import new_faults
from bot.analyzers.faults.findings import plain_finding, worst_of_each
from bot.analyzers.faults.wrappers import wrapper_mistakes
from bot.diff.change import Change
from bot.findings import Finding, Rule, Severity
from bot.terraform.config.description import MistakeKind
from bot.terraform.eval.checks.fault import FaultKind

RULE = Rule("invalid-expression", Severity.ERROR, "An expression fails with the values in the files")


def check(change: Change) -> Iterator[Finding]:
    yield from wrapper_mistakes(change, RULE, MistakeKind.EXPRESSION)
    yield from worst_of_each(plain_finding(change, RULE, each) for each in new_faults(change, FaultKind.EXPRESSION))
