"""What the language refuses in the blocks that a change brings, and how sure that is for the root at hand."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from bot.caching import cached_on_owner
from bot.diff.blocks import all_blocks, new_blocks
from bot.diff.change import Change
from bot.findings import Unchecked
from bot.hcl.messages import Raw
from bot.hcl.syntax import Block
from bot.terraform.config.constraints import combined, core_constraints
from bot.terraform.config.declarations import Doubt, Problem
from bot.terraform.config.files import File
from bot.terraform.config.language.checking import problems_in
from bot.terraform.config.language.functions import call_problems
from bot.terraform.config.language.releases import FIRST_UNKNOWN
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.root import Root
from bot.versions import Constraint, Dialect


class LanguageFault(NamedTuple):
    node: ModuleNode
    problem: Problem
    # False if a release that is not known here may accept it.
    is_sure: bool


def edited_modules(change: Change) -> Iterator[tuple[ModuleNode, Module, ModuleNode | None]]:
    """Each module that is not as the base has it, once, with what it was."""
    unchanged = {module for _, module in change.precedent.loaded}
    edited = {module: node for node, module in reversed(change.head.loaded) if module not in unchanged}
    by_home = {node.home: node for node, _ in change.precedent.loaded} if edited else {}
    return ((node, module, by_home.get(node.home)) for module, node in edited.items())


@cached_on_owner
def language_faults(change: Change) -> list[LanguageFault]:
    return list(_faults(change))


def _faults(change: Change) -> Iterator[LanguageFault]:
    base, head = change.precedent, change.head

    @cache
    def tolerated() -> set[object]:
        """The base was applied, so whatever runs this root takes the kinds of thing that the base has."""
        old = (problem for node, module in base.loaded for problem in _problems(base, node, all_blocks(module)))
        return set(map(_kind, old))

    for node, module, before in edited_modules(change):
        earlier = before.module if before else None
        # A block that stays may call a function of a provider that goes.
        if earlier and earlier.requirements.keys() - module.requirements.keys():
            earlier = None
        found = list(_problems(head, node, new_blocks(module, earlier)))
        old = _problems(base, before, all_blocks(before.module)) if found and before and before.module else ()
        known = {problem.key for problem in old}
        for problem in found:
            may_be_taken = problem.doubt is Doubt.TOOL or problem.refused_from
            if problem.key in known or (may_be_taken and _kind(problem) in tolerated()):
                continue
            if not problem.refused_from or not _is_for_releases_before(head, problem.refused_from):
                yield LanguageFault(node, problem, _is_sure(head, problem))


def language_gaps(change: Change) -> Iterator[Unchecked]:
    head = change.head
    for _, problem, is_sure in language_faults(change):
        if not is_sure:
            is_name = problem.doubt in (Doubt.NEW_NAME, Doubt.NEW_BLOCK)
            what = Raw.undeclared(str(problem.message.parts[0])).shown if is_name else "a form"
            cause = f"line {problem.site.line} has {what}, which is in no release known to foreshock"
            yield Unchecked(problem.site.path if problem.site.local else change.path, cause)
    before, now = change.precedent.top.module, head.top.module
    early = now.early_evaluation if now and head.tofu and not head.lock.by_tofu else None
    if early and early.site.local and early.file.name.endswith(".tf") and not (before and before.is_tofu_only):
        cause = f"line {early.site.line} reads a variable where only OpenTofu can, and no lock file shows the tool"
        yield Unchecked(early.site.path, cause)


def _kind(problem: Problem) -> object:
    return problem.error, problem.doubt, problem.refused_from


def _problems(root: Root, node: ModuleNode, blocks: Iterable[tuple[File, Block]]) -> Iterator[Problem]:
    assert node.module
    for file, block in blocks:
        # In generated text, references stand in for values that could not be computed.
        if not file.generated_at or b"unknown." not in file.text():
            yield from problems_in(node.module, file, block, root.tofu, not node.parent)
            if node.is_complete and not root.description.generates_unknown:
                yield from call_problems(node.module, file, block)


def _is_for_releases_before(root: Root, release: str) -> bool:
    """Whether `required_version` names a release that old, as its floor or its ceiling."""
    allowed = combined(core_constraints(root.top))
    is_bounded = allowed.floor or allowed.ceiling
    return (
        not root.tofu and bool(is_bounded) and not (allowed & Constraint.parse(f"< {release}", Dialect.CORE)).is_empty
    )


def _is_sure(root: Root, problem: Problem) -> bool:
    allowed, first = combined(core_constraints(root.top)), FIRST_UNKNOWN.release(root.tofu)
    if problem.doubt is Doubt.NEW_BLOCK:
        return (allowed & Constraint.parse(f">= {first}", Dialect.CORE)).is_empty
    # Anything else is far likelier a mistake than an addition, unless the root asks for a later release.
    return allowed.is_empty or not (allowed & Constraint.parse(f"< {first}", Dialect.CORE)).is_empty
