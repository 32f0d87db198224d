"""Directories that Terraform may never load as they stand, since something else copies their files into modules."""

from __future__ import annotations

from pathlib import PurePosixPath

from bot.analyzers.drafts.drafting import as_guess
from bot.diff.change import Change
from bot.findings import Finding
from bot.patterns import deferred
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.root import Root

PROVISO = "That holds unless the directory only holds pieces, which something else puts into a module."
_FOLDERS = frozenset({"mixins", "snippets", "partials", "fragments"})
_READ = deferred(rb'file\(\s*"([^"\n]{1,400}\.tf)"')
_ALIAS = deferred(rb'alias[ \t]*=[ \t]*"([\w-]+)"')


def unless_a_piece(change: Change, node: ModuleNode, finding: Finding) -> Finding:
    """For a fault that lies in where a file stands, or beside which others."""
    return as_guess(finding, PROVISO) if not node.parent and _is_for_pieces(change) else finding


def may_hold_pieces(change: Change) -> bool:
    """Whether the directory shows no sign of being run or called as it stands."""
    head = change.head
    module = head.scope.module
    if _is_for_pieces(change):
        return True
    if _is_run(head) or module.providers or not change.is_new:
        return False
    if any(folder.startswith(".") and folder != "." for folder in head.path.split("/")):
        return True
    if module.variables or module.outputs:
        return False
    # Files that were meant for the root above often come with their own `versions.tf`.
    above = (change.head_module(str(directory)) for directory in PurePosixPath(head.path).parents)
    return not (module.requirements or module.core_constraints) or any(outer.backend for outer in above)


def may_be_generated(change: Change, alias: str | None) -> bool:
    """Whether a directory that shows no sign of being run may be meant for Terragrunt, which generates that alias."""
    if not alias or any(root.scope.module.providers or _is_run(root) for root in (change.base, change.head)):
        return False
    return any(alias in found for found in change.trees.new.search(_ALIAS, (".hcl",)).values())


def _is_for_pieces(change: Change) -> bool:
    """Its name says so, or Terragrunt reads a file of it as text. A provider block is the most common piece."""
    root = change.head
    if _is_run(root) or root.inputs.given:
        return False
    if not _FOLDERS.isdisjoint(root.path.lower().split("/")):
        return True
    ends = tuple(f"/{PurePosixPath(root.path).name}/{file.name}" for file in root.scope.module.files)
    return any(
        f"/{path}".endswith(ends) for found in change.trees.new.search(_READ, (".hcl",)).values() for path in found
    )


def _is_run(root: Root) -> bool:
    return bool(root.scope.module.backend or root.lock.entries or root.description.wrapper)
