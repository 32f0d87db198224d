"""What Terraform refuses to load."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeAlias

from msgspec.structs import replace

from bot.analyzers.calls.guides import likely_folder, see_guide
from bot.analyzers.drafts.blame import blame, in_base, in_head, instances_of
from bot.analyzers.drafts.drafting import as_guess, code, fails, failure, named
from bot.analyzers.faults.language import language_gaps
from bot.analyzers.faults.mixins import unless_a_piece
from bot.analyzers.faults.problems import Topic, is_newly_missing, new_problems, problem_finding
from bot.analyzers.faults.uncommitted import is_ignored, unless_made
from bot.analyzers.faults.wrappers import needed_files, wrapper_mistakes
from bot.diff.change import Change
from bot.findings import Finding, Rule, Severity, Unchecked
from bot.hcl.messages import Message
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.sources.address import LocalSource
from bot.sources.trees.tree import Tree
from bot.terraform.addresses import Address, BlockPath, block_path, show, spelled
from bot.terraform.config.declarations import Problem
from bot.terraform.config.description import MistakeKind
from bot.terraform.config.files import CONFIG_SUFFIXES, Site, file_at, is_within
from bot.terraform.config.language.forms import why_not_constant
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.config.refactoring import Import
from bot.terraform.eval.imports import import_targets
from bot.terraform.eval.root import Root

RULE = Rule("invalid-config", Severity.ERROR, "Terraform refuses to load the configuration")


# By a key that both commits share: the module, the problem, and the block that it is about.
_Fault: TypeAlias = tuple[tuple[str, str], tuple[ModuleNode, Problem, BlockPath]]
_SUPPLIED = "That holds unless the pipeline fetches it, as `.gitignore` suggests."


def check(change: Change) -> Iterator[Finding | Unchecked]:
    yield from needed_files(change, RULE)
    yield from wrapper_mistakes(change, RULE, MistakeKind.SETTING)
    yield from new_problems(change, RULE, Topic.OTHER)
    yield from language_gaps(change)
    yield from _missing_modules(change)
    yield from _computed_inputs(change)
    faults = dict(_import_faults(change.head, lambda address: change.forecast.is_in_state(address)))
    old = dict(_import_faults(change.precedent, change.precedent.instances.__contains__)) if faults else {}
    for key, (node, problem, target) in faults.items():
        if key not in old:
            was, now = change.base.block_at(target), change.head.block_at(target)
            place = blame(
                change,
                in_head(node.sites(problem.site)),
                instances_of(change, change.head, change.head.nodes[target[:-1]], now) if now else (),
                in_base(change.base.nodes[target[:-1]].sites(was.site) if was else ()),
                in_head(node.call_sites()),
            )
            yield problem_finding(change, RULE, node, problem, place, "plan" if not node.parent else "init")


def _computed_inputs(change: Change) -> Iterator[Finding]:
    """A variable file holds constants only. The value of a variable that is not declared is never looked at."""
    old = None
    for name, site, (error, reason) in _not_constant(change.head, change.trees.new, change.changed):
        old = old or {name for name, _, _ in _not_constant(change.base, change.trees.old, change.changed)}
        if name not in old:
            text = f"A variable file takes only constants, and the value of {{}} {reason}."
            cure = "Write the value out, with quotes around a string."
            problem = Problem("input", site, Message(text, name), cure, error=error)
            yield problem_finding(change, RULE, change.head.top, problem, blame(change, in_head([site])), "plan")


def _not_constant(root: Root, tree: Tree, paths: frozenset[str]) -> Iterator[tuple[str, Site, tuple[str, str]]]:
    declared = root.top.module.variables if root.top.module else {}
    for name, (_, site) in root.inputs.given.items():
        if name in declared and site and site.local and site.path in paths and site.path.endswith(".tfvars"):
            file = file_at(tree, site.path)
            with suppress(HclSyntaxError, LimitExceeded):
                written = file.body().attributes.get(name) if file else None
                if written and (why := why_not_constant(written.expression)):
                    yield name, site, why


def _missing_modules(change: Change) -> Iterator[Finding]:
    for node in change.head.nodes.values():
        if not is_newly_missing(change, node) or not node.gap or not (missing := node.gap.missing_directory):
            continue
        source = node.source or change.head.description.source
        gone = (path for path in sorted(change.changed) if is_within(path, missing))
        deleted = (Site(path, 1, 1) for path in sorted(gone, key=lambda path: not path.endswith(CONFIG_SUFFIXES)))
        within = node.gap.within
        folder = likely_folder(within, change.base.nodes.get(node.path)) if within else None
        cure = f"It seems to be {code(folder)} now: correct `source`." if folder else ""
        is_fetched = node.source and not isinstance(node.source, LocalSource)
        finding = failure(
            change,
            RULE,
            f"missing {node.origin}",
            blame(change, in_head(node.call_sites()), in_base(deleted)),
            consequence=fails(change, "init", f"Unreadable module {'sub' if is_fetched else ''}directory"),
            evidence=f"The source of {named(node)} is {code(source)}, and {code(missing)} does not exist.",
            cure=(cure or "Correct `source`, or see that the directory is there.") + see_guide(change, node),
            addresses=(show(node.path),) if node.path else (),
        )
        is_new_here = not is_fetched and not change.trees.old.entries(missing)
        tree = change.trees.new
        if is_new_here and (proviso := _SUPPLIED if is_ignored(tree, node.origin) else unless_made(tree, node.origin)):
            yield as_guess(replace(finding, folds_with=missing), proviso)
        else:
            yield unless_a_piece(change, node.parent or node, finding)


def _import_faults(root: Root, managed: Callable[[Address], bool]) -> Iterator[_Fault]:
    def fault(node: ModuleNode, block: Import, kind: str, text: str, target: object, cure: str) -> _Fault:
        problem = Problem(f"import {kind}", block.declaration.site, Message(text, target), cure)
        return (node.home, problem.key), (node, problem, block.target if not node.parent else node.path)

    for node, module in root.loaded:
        for block in module.imports:
            if node.parent and root.tofu:
                text = "A child module has an `import` block for {}, and only a root may have one."
                yield fault(node, block, "in child", text, show(block.target), "Move the block to the root.")
            elif not node.parent and root.lacks(block.target):
                text = "An `import` block targets {}, which is not declared."
                cure = "Delete the `import` block, or correct its `to`."
                yield fault(node, block, "undeclared", text, show(block.target), cure)

    def is_skipped(address: Address) -> bool:
        """Terraform, unlike OpenTofu, does not look for the key of what the state already holds."""
        target = root.block_at(block_path(address))
        lacks_key = address[-1].key is None and target is not None and target.repetition is not None
        return not root.tofu and not lacks_key and managed(address)

    seen = set()
    for each in import_targets(root):
        address, block = each.address, each.block
        if address in seen:
            yield fault(
                root.top, block, "twice", "Two `import` blocks target {}.", spelled(address), "Delete one of them."
            )
        elif not root.lacks(block.target) and root.lacks_instance(address) and not is_skipped(address):
            text = "An `import` block targets {}, and the block has no such instance."
            yield fault(
                root.top, block, "key", text, spelled(address), "Delete the `import` block, or correct its key."
            )
        seen.add(address)
