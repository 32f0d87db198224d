"""The faults that a change brings into a plan, how sure each is, and where it stands."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from bot.analyzers.blame import Suspect, blame, in_base, in_head, instances_of, selection, value_of
from bot.analyzers.drafting import ROOTS, draft, fails, failure, home, named, run
from bot.diff.change import Change
from bot.findings import Finding, Place, Rule, Severity, code
from bot.hcl.functions import OutOfReach
from bot.hcl.values import Unknown
from bot.terraform.config.declarations import Argument, Repeatable
from bot.terraform.config.files import is_within
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.checks.fault import Fault, Kind
from bot.terraform.eval.checks.interface import call_faults
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.checks.running import faults_at
from bot.terraform.eval.graph import Vertex, vertices
from bot.terraform.eval.uses import uses_by_target

_GENERATED = "Other names there are undeclared already, so the pipeline may generate a file that declares them."
_OVERRIDDEN = "That holds with the defaults of the root's variables, and the pipeline seems to set some of them."
_WRITTEN = "That holds unless the pipeline writes the file before the plan."
_FRAGMENT = "That holds unless the directory only holds pieces, which something else puts into a module."
_IDLE = "That holds wherever the block has an instance, which the files do not tell."


class Brought(NamedTuple):
    """A fault that the base does not have. Unless it is an error, `doubt` says what it rests on."""

    fault: Fault
    severity: Severity = Severity.ERROR
    doubt: str = ""


def brought(change: Change, *kinds: Kind) -> list[Brought]:
    comparison = _comparison(change)
    return [verdict for fault in comparison.faults if fault.kind in kinds and (verdict := comparison.judge(fault))]


class _Comparison:
    """Checks what the change reaches in the head, and looks at the base only to tell whether a fault is new."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._missed: set[str] = set()
        self._head = Phases(change.head, self._is_missed, state=change.base)
        self._base = Phases(change.base, lambda path, _: path in self._missed)
        self._old: dict[ModuleNode, list[Fault]] = {}

    @cached_property
    def faults(self) -> list[Fault]:
        base, head = self._change.base, self._change.head
        recalled = (
            node
            for path, node in head.nodes.items()
            if not (old := base.nodes.get(path)) or old.module is not node.module or old.call is not node.call
        )
        misfits = [fault for node in recalled for fault in call_faults(node)]
        return [*misfits, *faults_at(self._head, self._change.reach.reevaluated)]

    def judge(self, fault: Fault) -> Brought | None:
        if self._is_old(fault):
            return None
        if fault.kind is Kind.UNDECLARED:
            return self._judge_undeclared(fault)
        if fault.kind is Kind.DROPPED:
            return Brought(fault, Severity.WARNING)
        if fault.may_be_idle:
            return Brought(fault, Severity.WARNING, _IDLE)
        if fault.missing_file and not self._is_lost(fault.missing_file):
            return Brought(fault, Severity.WARNING, _WRITTEN)
        if fault.needs_values and self._rests_on_doubtful_defaults(fault):
            return Brought(fault, Severity.WARNING, _OVERRIDDEN)
        return Brought(fault)

    def _judge_undeclared(self, fault: Fault) -> Brought | None:
        node = fault.node
        assert fault.target and node.module
        module = node.module
        olds = self._earlier(node)
        is_lost = any(Vertex(old, fault.target).declared for old in olds)
        is_open = not node.is_complete or (not node.parent and self._change.head.description.generates_unknown)
        if is_open and not (is_lost and node.is_comparable):
            return None
        lasting = (
            old.target
            for before in olds
            for old in self._faults_in(before)
            if old.kind is Kind.UNDECLARED and old.target and old.node is before and before.is_complete
        )
        if any(not Vertex(node, name).declared and uses_by_target(module, name) for name in lasting):
            return Brought(fault, Severity.WARNING if is_lost else Severity.NOTE, _GENERATED)
        if not node.parent and self._may_be_fragment:
            return Brought(fault, Severity.WARNING, _FRAGMENT)
        return Brought(fault, Severity.WARNING, _IDLE) if fault.may_be_idle else Brought(fault)

    @cached_property
    def _may_be_fragment(self) -> bool:
        """Whether a new directory shows no sign of being run or called as it stands."""
        head = self._change.head
        module = head.scope.module
        is_run = module.backend or module.providers or head.lock.entries or head.description.wrapper
        is_whole = module.variables or module.outputs or module.requirements or module.core_constraints
        is_hidden = any(part.startswith(".") and part != "." for part in head.path.split("/"))
        return self._change.is_new and not is_run and (is_hidden or not is_whole)

    def _is_old(self, fault: Fault) -> bool:
        node = fault.vertex.node
        same = self._change.base.nodes.get(node.path)
        if same and any(old.key == fault.key for old in faults_at(self._base, [Vertex(same, fault.vertex.name)])):
            return True
        return any(old.key == fault.key for before in self._earlier(node) for old in self._faults_in(before))

    def _earlier(self, node: ModuleNode) -> list[ModuleNode]:
        """The places of the same module in the base."""
        base = self._change.base
        return [old for old, _ in base.loaded if old.path == node.path or home(old) == home(node)]

    def _faults_in(self, old: ModuleNode) -> list[Fault]:
        if old not in self._old:
            self._old[old] = [*call_faults(old), *faults_at(self._base, vertices(old))]
        return self._old[old]

    def _rests_on_doubtful_defaults(self, fault: Fault) -> bool:
        """A pipeline sets variables if one has no value, or if the base too would fail without its doing so."""
        head = self._change.head
        variables = head.scope.module.variables.items()
        is_unset = any("default" not in block.arguments and name not in head.inputs.given for name, block in variables)
        olds = (old for node in {fault.node, fault.vertex.node, head.top} for old in self._earlier(node))
        if head.published or not (
            is_unset or any(each.needs_values and each.title for old in olds for each in self._faults_in(old))
        ):
            return False
        return all(other.key != fault.key for other in faults_at(self._without_defaults, [fault.vertex]))

    @cached_property
    def _without_defaults(self) -> Phases:
        head = self._change.head
        return Phases(head, self._is_missed, replace(head.inputs, hidden=Unknown("unread", ())), self._change.base)

    def _is_missed(self, path: str, is_template: bool) -> bool:
        """Pipelines often write files, such as archives, but seldom a template."""
        is_generated = any(posixpath.basename(path) == file.name for file in self._change.head.description.generated)
        if not is_generated and (is_template or self._is_lost(path)):
            self._missed.add(path)
        return path in self._missed

    def _is_lost(self, path: str) -> bool:
        """Whether the change takes the file away, or puts one of its name elsewhere in the root's own code."""
        change, name = self._change, posixpath.basename(path)
        if any(posixpath.basename(changed) == ".gitignore" for changed in change.changed):
            return False
        try:
            if change.base.environment.workdir.read(path) is not None:
                return True
        except OutOfReach:
            return False
        directories = {node.directory for node in change.head.nodes.values() if node.directory}
        namesakes = (changed for changed in change.changed if posixpath.basename(changed) == name)
        return any(is_within(other, directory) for other in namesakes for directory in directories)


# Four rules read the one comparison.
_comparison = lru_cache(maxsize=1)(_Comparison)


def sentence(text: str, words: Sequence[object]) -> str:
    return text.format(*(_reason(word) if isinstance(word, Exception) else code(word) for word in words))


def _reason(error: Exception) -> str:
    """The evaluator puts names between quotes."""
    pieces = re.split(r'"([^"]*)"', "".join(char if char.isprintable() else " " for char in str(error)).rstrip("."))
    return "".join(code(piece) if position % 2 else piece.replace("`", "'") for position, piece in enumerate(pieces))


def told(fault: Fault) -> str:
    """What is wrong, and where that is if the reader cannot tell."""
    where = "" if fault.site.local else f" That is in {code(fault.site)} of {named(fault.node)}."
    return sentence(fault.text, fault.words) + where


def suspects(change: Change, fault: Fault) -> Iterator[Suspect]:
    """The faulty line, then what it refers to, and then all that goes into its value, now and before."""
    head, node, vertex = change.head, fault.node, fault.vertex
    yield from in_head([fault.site] if fault.site.local else [])
    if fault.target:
        named_now = Vertex(fault.callee or node, fault.target)
        if isinstance(block := named_now.declared, Repeatable):
            yield from instances_of(change, head, node, block)
        if block and block.site.local:
            yield Suspect(block.site)
        if (before := change.base.nodes.get(named_now.node.path)) and (old := Vertex(before, fault.target).declared):
            yield from instances_of(change, change.base, before, old) if isinstance(old, Repeatable) else ()
            yield from in_base([old.site] if old.site.local else [])
    if fault.callee and fault.callee.directory is None:
        yield from selection(change, fault.callee)
    if fault.argument:
        yield from value_of(change, head, node, [fault.argument])
    yield from value_of(change, head, vertex.node, _own_arguments(vertex))
    if before := change.base.nodes.get(vertex.node.path):
        for written_in, placed in Vertex(before, vertex.name).arguments():
            yield from value_of(change, change.base, written_in, [placed.argument])
    for caller in vertex.node.lineage():
        yield from instances_of(change, head, caller.parent, caller.call) if caller.parent else ()
    yield from selection(change, fault.callee or vertex.node)


def _own_arguments(vertex: Vertex) -> list[Argument]:
    return [placed.argument for node, placed in vertex.arguments() if node is vertex.node]


def place_of(change: Change, faults: Sequence[Fault], first: Sequence[Suspect] = ()) -> Place:
    lines = in_head(fault.site for fault in faults if fault.site.local)
    return blame(change, lines, first, *(suspects(change, fault) for fault in faults))


def finding(
    change: Change, rule: Rule, subject: str, place: Place, worst: Brought, evidence: str, **fields: Any
) -> Finding:
    fault, severity, doubt = worst
    if severity is Severity.ERROR:
        consequence = fails(change, "plan", fault.title)
        return failure(change, rule, subject, place, consequence=consequence, evidence=evidence, **fields)
    quoted = f' with "{fault.title}"' if fault.title else ""
    fields.setdefault("consequence", f"{run(change, 'plan')} may fail in {ROOTS}{quoted}.")
    evidence = f"{evidence}\n\n{doubt}" if doubt and "\n" in evidence else f"{evidence} {doubt}".rstrip()
    return draft(change, rule, subject, place, severity, evidence=evidence, **fields)


def plain_finding(change: Change, rule: Rule, verdict: Brought) -> Finding:
    fault = verdict.fault
    cure = sentence(fault.cure, fault.words)
    if not fault.site.local:
        cure = "Correct what the module is given, or use a release of it that does not have this fault."
    subject = f"{home(fault.node)} {fault.key}"
    place = place_of(change, [fault])
    return finding(change, rule, subject, place, verdict, told(fault), cure=cure, addresses=(str(fault.vertex),))
