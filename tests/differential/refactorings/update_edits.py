"""Edits that Terraform makes in place, or would but for `ignore_changes`."""

from __future__ import annotations

from tests.differential.refactorings.grow import Grower
from tests.differential.refactorings.model import Label, Module, Resource


def relabel(grower: Grower, root: Module) -> bool:
    """Gives some `terraform_data` another `input`. Says whether there was any."""
    blocks = (block for module in root.tree() for block in module.blocks if isinstance(block, Resource))
    chosen = [block for block in blocks if block.type == "terraform_data" and grower.chance(0.5)]
    for block in chosen:
        block.label = Label(block.label.variable, (*block.label.words, "v2"))
    return bool(chosen)
