"""Whether Terraform or OpenTofu runs a root. Only the base can settle that: a change must not choose its reader."""

from __future__ import annotations

from bot.terraform.config.files import TOFU_SUFFIXES, File
from bot.terraform.config.module import Module
from bot.terraform.config.module_loader import load_module
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.provider_tables import release_terms
from bot.terraform.eval.root import Root

# For each reading, whether it is OpenTofu's.
_TERRAFORM, _TOFU, _BOTH = (False,), (True,), (False, True)


def readings(base: Root, head: Root) -> tuple[bool, ...]:
    """The tools that may run the root. Both sides come loaded with their .tofu files."""
    if _needs_tofu(base) or (_suggests_tofu(base) and not base.lock.by_terraform):
        return _BOTH if head.lock.by_terraform and not base.lock.by_terraform and not _needs_tofu(head) else _TOFU
    if base.lock.by_terraform and head.lock.by_terraform and not _suggests_tofu(base):
        return _TERRAFORM
    if _needs_tofu(head):
        return _TOFU
    return _BOTH if head.lock.by_tofu or tofu_files(base) or tofu_files(head) else _TERRAFORM


def tofu_files(root: Root) -> list[File]:
    return [file for _, module in root.loaded for file in module.tofu_files]


def declare_alike(one: Root, other: Root) -> bool:
    """Whether two readings of one commit have the same declarations, and take the same releases of each provider."""
    if one.nodes.keys() != other.nodes.keys() or one.constraints.keys() != other.constraints.keys():
        return False
    providers = {provider for _, module in one.loaded for provider in module.used_providers}
    return all(release_terms(one, provider) == release_terms(other, provider) for provider in providers) and all(
        _declared_in(node) == _declared_in(other.nodes[path]) for path, node in one.nodes.items()
    )


def _declared_in(node: ModuleNode) -> object:
    """A module that is written for both tools often has a .tofu file only for its `terraform` block."""
    if not (module := node.module):
        return node.gap and node.gap.reason
    files = [file for file in module.parsed if any(block.type != "terraform" for block in file.body().blocks)]
    return files, module.unread, {name: entry.provider for name, entry in module.requirements.items()}


def _suggests_tofu(root: Root) -> bool:
    files = root.top.module.tofu_files if root.top.module else ()
    return root.lock.by_tofu or any(not file.shadows for file in files)


def _needs_tofu(root: Root) -> bool:
    """Whether Terraform could not even load it."""
    files = root.top.module.files if root.top.module else ()
    if files and all(file.name.endswith(TOFU_SUFFIXES) and not file.shadows for file in files):
        return True
    return any(module.is_tofu_only and _has_tofu_syntax(module) for _, module in root.loaded)


def _has_tofu_syntax(module: Module) -> bool:
    return load_module(tuple(file for file in module.files if not file.name.endswith(TOFU_SUFFIXES))).is_tofu_only
