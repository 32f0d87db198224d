"""The files by which Terragrunt is recognised."""

from __future__ import annotations

import posixpath

from bot.patterns import deferred
from bot.sources.trees.tree import Tree, text_of
from bot.terraform.config.layout import STACK_SUFFIXES, START

# In the order in which Terragrunt prefers them.
CONFIG_NAMES = ("terragrunt.hcl.json", "terragrunt.hcl")
# Stands for any value of an environment variable but those that it is tested for.
OTHERWISE = "*"
STACK_FILE = "terragrunt.stack.hcl"
AUTOINCLUDE_FILE = "terragrunt.autoinclude.hcl"
STACK_AUTOINCLUDE_FILE = "terragrunt.autoinclude.stack.hcl"
VALUES_FILE = "terragrunt.values.hcl"
# The blocks of a stack's file.
COMPONENTS = ("unit", "stack")

_SETTINGS = deferred(rb"(?m)^(?:\xef\xbb\xbf)?(?:locals\s*\{|inputs\s*=)")


def has_own_name(path: str) -> bool:
    return posixpath.basename(path) in (
        *CONFIG_NAMES,
        STACK_FILE,
        AUTOINCLUDE_FILE,
        STACK_AUTOINCLUDE_FILE,
        VALUES_FILE,
    )


def is_for_terragrunt(path: str, tree: Tree) -> bool:
    """Other tools write HCL too, and mark their files with a second suffix, as in `.pkr.hcl`."""
    if has_own_name(path):
        return True
    if not path.endswith(".hcl") or path.endswith((".pkr.hcl", ".nomad.hcl", ".tm.hcl", *STACK_SUFFIXES)):
        return False
    return bool(_SETTINGS.search(text_of(tree, path)) and tree.search(START, (*CONFIG_NAMES, STACK_FILE)))
