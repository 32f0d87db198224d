"""The evaluator, the graph and the checks read a reference alike, however it is spelled."""

import random
import re
from contextlib import suppress
from dataclasses import replace

import pytest

from bot.hcl.evaluation.memo import Memo
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.syntax.traversals import Key
from bot.limits import LimitExceeded
from bot.pipeline.deployment_pair import _evaluate_all
from bot.policy import Policy
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree
from bot.stacks.checkout import Checkout
from bot.terraform.addresses import MODULE, Name
from bot.terraform.config.description import Deployment
from bot.terraform.config.files import parent_of
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval import arguments
from bot.terraform.eval.graph import END, Vertex, vertices
from bot.terraform.eval.scope import ModuleScope
from bot.terraform.eval.uses import REFERENCE_LISTS, resolve, uses_of
from bot.terraform.references import OUTPUT
from tests.differential.roads.road import build
from tests.oracle import subject
from tests.test_cases import CASES

LOCAL_CASES = [case for case in CASES if not case.registry]


def checkout(tree, cache):
    files = {path: text.encode(errors="surrogateescape") for path, text in tree.items()}
    return Checkout(MemoryTree(files), Fetcher(cache, offline=True), Policy())


def respelled(tree, seed, cache):
    """Each reference in other words, on its own line. Equal lines are respelled alike, so the diff stays."""
    lines = {path: text.split("\n") for path, text in tree.items()}
    for directory in sorted({parent_of(path) for path in tree if path.endswith(".tf")}):
        module = checkout(tree, cache).module_at(directory)
        for use in (use for declared in module.declarations.values() for use in uses_of(declared)):
            path = use.argument.file.path
            is_evaluated = use.placed.name not in (*REFERENCE_LISTS, "source", "version")
            if use.target and use.line and is_evaluated and path.endswith(".tf"):
                lines[path][use.line - 1] = _respell(lines[path][use.line - 1], module, use, seed)
    return {path: "\n".join(text) for path, text in lines.items()}


def _respell(line, module, use, seed):
    choice = random.Random(f"{seed} {use.target}").choice
    old = str(use.target)
    new = choice(("./* here */", " . ")).join(old.split("."))
    new = (
        choice(("", "resource.")) + new
        if Vertex(ModuleNode(module=module), use.target).is_managed and use.steps[0] != "resource"
        else new
    )
    taken = resolve(module, use)
    # Terraform itself refuses a resource's key as an attribute, and a resource's attribute as a key.
    if use.target.kind == MODULE and isinstance(taken.key, Key) and str(taken.key.value).isidentifier():
        old, new = f'{old}["{taken.key.value}"]', f"{new}.{taken.key.value}"
    return re.sub(rf'(?<![\w."-]){re.escape(old)}(?![\w-])', lambda _: new, line)


def outline(report):
    """All but the words and the edits, which quote the files."""
    findings = [
        (each.id, each.severity, each.place, each.addresses, each.roots, each.moves) for each in report.findings
    ]
    return findings, report.roots, [(gap.path, gap.kind) for gap in report.unchecked]


@pytest.mark.parametrize("seed", [1])
def test_respelling_every_reference_changes_no_report(seed, tmp_path):
    altered, differing = 0, []
    for case in LOCAL_CASES:
        base, head = (respelled(tree, seed, tmp_path) for tree in (case.base, case.head_tree))
        if (base, head) != (case.base, case.head_tree):
            altered += 1
            other = subject.report(replace(case, base=base), head, tmp_path)
            if outline(other) != outline(subject.report(case, case.head_tree, tmp_path)):
                differing.append(case.name)
    assert altered > 150
    assert differing == []


def test_all_that_the_evaluator_reads_is_an_edge_of_the_graph(tmp_path, monkeypatch):
    evaluating, reads = [], set()
    value, evaluate = ModuleScope.value, arguments.evaluate

    def noting_the_expression(expression, scope):
        evaluating.append(expression)
        try:
            return evaluate(expression, scope)
        finally:
            evaluating.pop()

    def noting_the_read(scope, name):
        # An output is read from a call's value, which may have passed through other declarations.
        if evaluating and name.kind != OUTPUT and any(evaluating[-1] is each for each in written.get(scope.node, ())):
            reads.add((id(evaluating[-1]), Vertex(scope.node, name)))
        return value(scope, name)

    monkeypatch.setattr(Memo, "value_of", lambda _, each, scope: noting_the_expression(each.expression, scope))
    monkeypatch.setattr(ModuleScope, "value", noting_the_read)
    checked = 0
    for case in (*LOCAL_CASES, *map(build, range(1, 151))):
        written = {}
        with suppress(LimitExceeded, HclSyntaxError):
            root = checkout(case.head_tree, tmp_path).root(case.roots[0], Deployment())
            holders = {}
            for vertex in (vertex for node in root.nodes.values() for vertex in vertices(node)):
                for node, placed in vertex.arguments():
                    written.setdefault(node, []).append(placed.argument.expression)
                    holders.setdefault(id(placed.argument.expression), []).append(vertex)
            reads.clear()
            root.environment.budget.run(_evaluate_all, root)
            for expression, read in reads:
                checked += 1
                assert any(is_edge(holder, read) for holder in holders[expression]), f"{case.name}: {read}"
    assert checked > 900


def is_edge(holder, read):
    """Whether the graph has it in both directions."""
    ends = {read}
    if read.name.kind == MODULE:
        outputs = (each for each in vertices(read.node.children[read.name.name]) if each.name.kind == OUTPUT)
        ends |= {Vertex(read.node, Name(END, read.name.name)), *outputs}
    found = [edge.vertex for edge in holder.references() if edge.vertex in ends]
    return bool(found) and all(holder in (edge.vertex for edge in end.readers()) for end in found)
