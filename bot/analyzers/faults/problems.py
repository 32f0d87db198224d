"""Findings for what Terraform refuses to load, as far as the change brings it."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto

from bot.analyzers.drafts.blame import blame, in_head
from bot.analyzers.drafts.drafting import code, fails, failure, named
from bot.analyzers.faults.language import language_faults
from bot.analyzers.faults.mixins import unless_a_piece
from bot.caching import cached_on_owner
from bot.diff.change import Change
from bot.findings import Finding, Place, Rule
from bot.hcl.messages import Message
from bot.terraform.config.declarations import SYNTAX, Problem
from bot.terraform.config.language.functions import UNDECLARED_PROVIDER
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.root import Root


class Topic(Enum):
    """Each has its rule."""

    MOVES = auto()
    REFERENCES = auto()
    OTHER = auto()


def new_problems(change: Change, rule: Rule, topic: Topic) -> Iterator[Finding]:
    found = {key: entry for key, entry in _problems(change.head).items() if _topic(entry[1]) is topic}
    old = _problems(change.precedent) if found else {}
    new = {key: entry for key, entry in found.items() if key not in old}
    reported = {(problem.site.path, problem.site.line) for _, problem in new.values()}
    for node, problem, is_sure in language_faults(change):
        if is_sure and _topic(problem) is topic and (problem.site.path, problem.site.line) not in reported:
            new.setdefault((node.home, problem.key), (node, problem))
    for node, problem in new.values():
        sites = [local for site in (problem.site, *problem.related) for local in node.sites(site)]
        if problem.code == SYNTAX and problem.site.local:
            place = Place(problem.site.path, problem.site.line)
        else:
            place = blame(change, in_head(sites), in_head(node.call_sites()))
        finding = problem_finding(change, rule, node, problem, place, problem.command)
        is_between_files = any(site.path != problem.site.path for site in problem.related)
        yield unless_a_piece(change, node, finding) if is_between_files else finding


def problem_finding(
    change: Change, rule: Rule, node: ModuleNode, problem: Problem, place: Place, command: str
) -> Finding:
    where = "" if problem.site.local else f" That is in {code(problem.site.path)} of {named(node)}."
    return failure(
        change,
        rule,
        f"{node.origin} {problem.key}",
        place,
        former=f"{node.origin} {problem.message.template.format(*problem.message.parts)}",
        consequence=fails(change, command, problem.error),
        evidence=problem.message.worded(code) + where,
        cure=problem.cure if problem.site.local else "Use a release of the module that does not have this fault.",
    )


def is_newly_missing(change: Change, node: ModuleNode) -> bool:
    """A directory that the base calls and lacks as well is filled in by the pipeline, if by anything."""
    missing = node.gap.missing_directory if node.gap else None
    return bool(missing) and not any(
        old.gap.missing_directory == missing or (old.path, old.source) == (node.path, node.source)
        for old in change.precedent.nodes.values()
        if old.gap and old.gap.missing_directory
    )


def _topic(problem: Problem) -> Topic:
    if problem.code == UNDECLARED_PROVIDER:
        return Topic.REFERENCES
    return Topic.MOVES if problem.block_type in ("moved", "removed") else Topic.OTHER


@cached_on_owner
def _problems(root: Root) -> dict[tuple[str, str], tuple[ModuleNode, Problem]]:
    """The root's problems, by a key that is the same for the same fault in both commits."""
    found = [(root.top, problem) for problem in (*root.lock.problems, *root.inputs.problems)]
    for site, reason, is_fatal in root.description.errors:
        if is_fatal:
            text, cure = f"{root.description.wrapper} cannot read {{}}: {{}}.", "Correct the syntax."
            found.append((root.top, Problem("", site, Message(text, site.path, Message(reason)), cure)))
    for node in root.nodes.values():
        found += [(node.parent or node, problem) for problem in node.problems]
        found += [(node, problem) for problem in node.module.problems] if node.module else []
    return {(node.home, problem.key): (node, problem) for node, problem in found}
