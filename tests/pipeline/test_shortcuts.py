"""A shortcut may save time, and nothing else."""

import gc
import sys

from bot.diff import change
from tests.oracle import subject
from tests.reviewing import resource, review
from tests.test_cases import CASES

ADDS = {"added.tf": resource("null_resource", "added_for_the_shortcut")}


def test_skipping_evaluation_changes_no_report(tmp_path, monkeypatch):
    keeps_values, taken = change.keeps_values, []

    def recorded(*sides):
        taken.append(keeps_values(*sides))
        return taken[-1]

    compared = 0
    for case in (case for case in CASES if not case.registry):
        for head in (case.head_tree, case.base | ADDS):
            taken.clear()
            monkeypatch.setattr(change, "keeps_values", recorded)
            short = subject.report(case, head, tmp_path)
            if any(taken):
                monkeypatch.setattr(change, "keeps_values", lambda *_: False)
                assert subject.report(case, head, tmp_path) == short, case.name
                compared += 1
    assert compared > 50


def test_an_analysis_leaves_the_interpreter_as_it_was():
    before = sys.getrecursionlimit(), gc.get_threshold()
    review("", ADDS)
    assert (sys.getrecursionlimit(), gc.get_threshold()) == before
