"""A shortcut may save time, and nothing else."""

import gc
import sys
from functools import cached_property

from bot.diff import change
from bot.diff.reach import Reach
from bot.terraform.eval.graph import vertices
from tests.oracle import subject
from tests.reviewing import resource, review
from tests.test_cases import CASES

ADDS = {"added.tf": resource("null_resource", "added_for_the_shortcut")}


class Everything(Reach):
    @cached_property
    def edited(self):
        return Reach.edited.func(self) | {
            vertex: None for node in self._head.nodes.values() for vertex in vertices(node)
        }

    def _may_have_other_value(self, vertex):
        return True

    def _affected_by(self, vertex):
        return vertex.dependents()

    blocks = None


def test_looking_only_at_what_a_change_reaches_changes_no_report(tmp_path, monkeypatch):
    for case in [case for case in CASES if not case.registry][::5]:
        reports = []
        for reach in (Reach, Everything):
            monkeypatch.setattr(change, "Reach", reach)
            reports.append(subject.report(case, case.head_tree, tmp_path))
        assert reports[0] == reports[1], case.name


def test_an_analysis_leaves_the_interpreter_as_it_was():
    before = sys.getrecursionlimit(), gc.get_threshold()
    review("", ADDS)
    assert (sys.getrecursionlimit(), gc.get_threshold()) == before
