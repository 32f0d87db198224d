"""Examples that call this repository's own module by its published address, as a reader would copy them.

Their tests commonly swap that address for the local directory, so they may use what no release has yet.
"""

from __future__ import annotations

from bot.diff.change import Change
from bot.terraform.config.module_tree import ModuleNode

PROVISO = "That holds unless the example is run with the module in this repository, in place of its release."
# Unrelated modules share a few names, such as `name` and `tags`.
_FEWEST_VARIABLES = 3
_SHARE = 0.8


def lies_in_own_release(change: Change, node: ModuleNode) -> bool:
    return change.is_sample and any(_is_own_release(change, each) for each in node.lineage())


def _is_own_release(change: Change, node: ModuleNode) -> bool:
    """Whether the repository has a module at its place in the package, with nearly all its variables."""
    if not node.code or not node.code.package or not node.module:
        return False
    released = node.module.variables.keys()
    shared = released & change.head_module(node.code.directory).variables.keys()
    return len(shared) >= max(_FEWEST_VARIABLES, _SHARE * len(released))
