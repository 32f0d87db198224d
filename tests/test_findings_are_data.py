"""Nothing is decided by a message's words, or by which other rules have run."""

import ast
import json
import random
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from bot.analyzers import registry
from tests.oracle import subject
from tests.rewording import decided
from tests.test_cases import CASES
from tests.test_no_secret_is_shown import PER_RULE

pytestmark = pytest.mark.whole_blocks

TOP = Path(__file__).parents[1]
BY_RULE = {rule: [case for case in CASES if rule in case.expect] for rule in registry.RULES}
# Warnings that only repeated an error.
WITHDRAWN = {"bd554f0939e4", "0056e6fe69d7", "186c6a4993cf"}


def sample(rule, size):
    return random.Random(rule).sample(BY_RULE[rule], min(len(BY_RULE[rule]), size))


def test_rewording_every_message_changes_no_id_verdict_or_fix(tmp_path):
    cases = {case.name: case for rule in BY_RULE for case in sample(rule, 2 * PER_RULE)}
    command = [sys.executable, "-m", "tests.rewording", *cases]
    decisions, words = json.loads(subprocess.run(command, cwd=TOP, check=True, stdout=subprocess.PIPE).stdout)
    expected, plain = decided(cases.values(), tmp_path)
    assert decisions == expected
    assert words and not set(words) & set(plain)


def test_each_rule_finds_alone_what_it_finds_among_the_others(tmp_path):
    def found(case, rule):
        findings = subject.report(case, case.head_tree, tmp_path / case.name).findings
        return [(each.id, each.severity, each.place, each.addresses) for each in findings if each.rule == rule]

    for rule in BY_RULE:
        others = dict.fromkeys(registry.CHECKS.keys() - {rule}, lambda _: iter(()))
        for case in sample(rule, PER_RULE):
            together = found(case, rule)
            with mock.patch.dict(registry.CHECKS, others):
                assert found(case, rule) == together, case.name


def test_the_findings_of_the_last_release_keep_their_ids_or_know_them(tmp_path):
    """If this fails after a rewording, see that the finding's `former` keeps the old words. Never write that file."""
    lines = (TOP / "tests/stored/ids-0.2.0.txt").read_text().splitlines()
    released = {name: set(ids) - WITHDRAWN for name, *ids in map(str.split, lines)}
    for case in CASES:
        if case.name in released and case.expect:
            findings = subject.report(case, case.head_tree, tmp_path / case.name).findings
            ids = {each for finding in findings for each in (finding.id, finding.former_id)}
            assert released[case.name] <= ids, case.name


def test_analyzers_mark_each_part_that_they_quote():
    """`bot.findings.code` is for finished text. What went through it could not be concealed.

    Under another name it may quote what is public anyway, such as a provider's own words.
    """
    imports = [
        f"{path.name}: {name.name}"
        for path in (TOP / "bot/analyzers").rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ImportFrom) and node.module == "bot.findings"
        for name in node.names
        if name.name in ("code", "listing") and not name.asname
    ]
    assert imports == [], "import these from bot.analyzers.drafts.drafting"
