"""A shortcut may save time, and nothing else."""

import gc
import sys
from copy import copy
from functools import cached_property

from bot.analyzers import faults
from bot.analyzers.rules import unknown_instances
from bot.diff import affected, change
from bot.diff.reach import AffectedDeclarations
from bot.hcl.evaluate import evaluate
from bot.hcl.syntax import ObjectOf
from bot.pipeline import root_analysis
from bot.terraform.config.layout import Layout
from bot.terraform.eval import arguments, graph
from bot.terraform.eval.checks import secrets, values
from bot.terraform.eval.graph import Vertex, vertices, walk
from tests.oracle import subject
from tests.reviewing import resource, review
from tests.test_cases import CASES


class Everything(AffectedDeclarations):
    @cached_property
    def edited(self):
        return AffectedDeclarations.edited.func(self) | {
            vertex: None for node in self._head.nodes.values() for vertex in vertices(node)
        }

    @cached_property
    def reevaluated(self):
        return {vertex: None for vertex in walk(self.edited, Vertex.dependents) if vertex.declared}

    def is_idle(self, vertex):
        return False

    blocks = None


def without_shortcuts(monkeypatch):
    monkeypatch.setattr(change, "AffectedDeclarations", Everything)
    monkeypatch.setattr(root_analysis, "_repeats", lambda *_: False)
    monkeypatch.setattr(graph, "_leads_on", lambda *_: True)
    monkeypatch.setattr(Vertex, "consumers", Vertex.dependents)
    monkeypatch.setattr(secrets, "_has_plain_keys", lambda *_: False)
    monkeypatch.setattr(unknown_instances, "_leaves_unknowns", lambda _: True)
    monkeypatch.setattr(faults, "has_word", lambda *_: True)
    monkeypatch.setattr(Layout, "_computes_a_source", lambda *_: True)
    monkeypatch.setattr(Layout, "_surely_calls", lambda *_: False)
    monkeypatch.setattr(affected, "_starts_any", lambda *_: True)
    monkeypatch.setattr(ObjectOf, "prefilled", property(lambda _: None))
    for module in (arguments, values):
        monkeypatch.setattr(module, "value_of", lambda argument, scope: evaluate(argument.expression, scope))
    # Which workspaces are looked at is no shortcut, so the edits still decide that.
    gate = root_analysis.may_differ_by_workspace

    def by_real_edits(seen, general):
        plain = copy(seen)
        plain.reach = AffectedDeclarations(seen.base, seen.head, seen.changed)
        return gate(plain, general)

    monkeypatch.setattr(root_analysis, "may_differ_by_workspace", by_real_edits)


def test_looking_only_at_what_a_change_reaches_changes_no_report(tmp_path, monkeypatch):
    cases = [case for case in CASES if not case.registry]
    short = [subject.report(case, case.head_tree, tmp_path) for case in cases]
    without_shortcuts(monkeypatch)
    for case, report in zip(cases, short, strict=True):
        assert subject.report(case, case.head_tree, tmp_path) == report, case.name


def test_a_value_that_comes_out_the_same_leaves_its_readers_unevaluated():
    def files(spare):
        tables = f"locals {{\n  table = {{ used = 1, spare = {spare} }}\n  size  = local.table.used\n}}\n"
        return tables + resource("null_resource", "huge", count="local.size * 1000000")

    assert review(files(1), files(2)).unchecked == ()


def test_an_edited_description_reaches_nothing():
    def files(description):
        variable = f'variable "size" {{\n  description = "{description}"\n  type        = number\n}}\n'
        return {"modules/m/main.tf": variable + resource("null_resource", "huge", count="var.size > 0 ? 1e9 : 0")}

    assert review(files("How many"), files("How many there are")).unchecked == ()
    assert review(files("x"), {"modules/m/main.tf": files("x")["modules/m/main.tf"].replace("number", "any")}).unchecked


def test_an_analysis_leaves_the_interpreter_as_it_was():
    before = sys.getrecursionlimit(), gc.get_threshold()
    review("", resource("null_resource", "a"))
    assert (sys.getrecursionlimit(), gc.get_threshold()) == before
