"""The written cases once more, inside a module whose `count` cannot be computed. Most live code lies in one."""

import re

import pytest

from tests.reviewing import BACKEND, call, review
from tests.test_cases import CASES

CALLER = BACKEND + 'variable "is_on" {}\n' + call("inner", "./inner", count="var.is_on ? 1 : 0")
# A module may not have these, or is not given them.
ONLY_IN_A_ROOT = re.compile(
    r'^\s*(provider +["\w]|import \{|backend "|cloud \{)|path\.root|file\("[^$]|^variable "\w+" \{(?![^}]*default)',
    re.M,
)


def fits_in_a_module(case):
    files = [*case.base.items(), *case.head_tree.items()]
    is_plain = case.roots == ["."] and not case.registry and case.tool == "terraform" and case.judged
    return is_plain and all(path.endswith(".tf") and not ONLY_IN_A_ROOT.search(text) for path, text in files)


def goes_wrong(case):
    verdict = case.verdict["."]
    return verdict.get("destroyed") or verdict.get("replaced") or ("errors" in verdict and case.expect)


def wrapped(tree):
    return {f"inner/{path}": text.encode(errors="surrogateescape") for path, text in tree.items()} | {"main.tf": CALLER}


FITTING = [case for case in CASES if fits_in_a_module(case)]


@pytest.mark.parametrize("case", [*filter(goes_wrong, FITTING)], ids=lambda case: case.name)
def test_what_fails_or_loses_something_is_still_told(case):
    base = wrapped(case.base)
    report = review(base, dict.fromkeys(base) | wrapped(case.head_tree))

    assert report.findings or any(root.undecided or root.maybe_replaced for root in report.roots)


@pytest.mark.parametrize("case", FITTING, ids=lambda case: case.name)
def test_once_it_is_merged_a_comment_changes_nothing(case):
    commented = {path: f"{text}\n# A comment.\n" for path, text in case.head_tree.items()}
    report = review(wrapped(case.head_tree), wrapped(commented))

    assert (report.findings, [line for root in report.roots for line in root.changes]) == ((), [])
