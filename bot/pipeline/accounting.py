"""The changed files that may alter a plan, and that no root was seen to read."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from bot.diff.lines import TreeDiff
from bot.findings import GapKind, Unchecked
from bot.patterns import deferred
from bot.sources.trees.tree import EntryKind, text_of
from bot.stacks.backend_files import is_backend_file, may_be_backend_file
from bot.stacks.file_names import is_surely_a_sample
from bot.stacks.generated import is_by_terramate
from bot.stacks.terragrunt.names import has_own_name, is_for_terragrunt
from bot.terraform.config.files import ancestors, join
from bot.terraform.config.inputs import TFVARS_SUFFIXES
from bot.terraform.config.layout import STACK_SUFFIXES, is_tool_data

TERRAMATE_SUFFIXES = (".tm", ".tm.hcl", ".tm.yml", ".tm.yaml", ".tmgen")
_ATMOS_SETTINGS = ("atmos.yaml", "atmos.yml", ".atmos.yaml", "rootfs/usr/local/etc/atmos/atmos.yaml")
_ATMOS_SUFFIXES = (".yaml", ".yml", ".yaml.tmpl", ".yml.tmpl")
_LINE_START = rb"(?m)^(?:\xef\xbb\xbf)?"
_ATMOS_COMPONENTS = deferred(_LINE_START + rb"components:(?:\s|#.*+)*+terraform:")
_ATMOS_SECTION = deferred(_LINE_START + rb"(?:import|vars|components|terraform|overrides|settings|env|locals):")


def needs_a_reader(path: str) -> bool:
    """Whether a change to a file of this name may be listed, if no root reads it."""
    return path.endswith((*TFVARS_SUFFIXES, *_ATMOS_SUFFIXES)) or may_be_backend_file(path)


def regenerated(changed: Collection[str], trees: TreeDiff) -> set[str]:
    """The changed files of Terramate, if what it generates changes too. That is checked in their place."""
    sources = {path for path in changed if path.endswith(TERRAMATE_SUFFIXES)}
    texts = (text_of(tree, path) for path in changed if sources for tree in (trees.new, trees.old))
    return sources if any(map(is_by_terramate, texts)) else set()


def unaccounted(paths: Iterable[str], trees: TreeDiff) -> Iterator[Unchecked]:
    for path in sorted(paths):
        if not is_tool_data(path) and (cause := _cause(path, trees)):
            yield Unchecked(path, cause, kind=GapKind.SETUP)


def _cause(path: str, trees: TreeDiff) -> str | None:
    if any(is_backend_file(tree, path) for tree in (trees.old, trees.new)) and not is_surely_a_sample(path):
        return "it may say which state a root uses, and no root is known to be given it with -backend-config"
    if path.endswith(TFVARS_SUFFIXES) and not is_surely_a_sample(path):
        if not trees.new.entry(path):
            return "this variable file is deleted, and the state that it may have served is not checked"
        return "no root is known to use this variable file; a deployment block in the policy can name it"
    if path.endswith(TERRAMATE_SUFFIXES):
        return "no file that Terramate generates changes with it; if one should, run `terramate generate`"
    if path.endswith(STACK_SUFFIXES):
        return "Terraform Stacks are not supported"
    if path.endswith(_ATMOS_SUFFIXES) and _is_for_atmos(path, trees):
        return "Atmos is not supported, so what it gives its components is not known"
    if not has_own_name(path) and is_for_terragrunt(path, trees.old):
        return "no Terragrunt unit is known to read it"
    return None


def _is_for_atmos(path: str, trees: TreeDiff) -> bool:
    if path.endswith(_ATMOS_SETTINGS):
        return True
    if path.startswith("."):
        return False
    settings = [join(folder, name) for folder in ancestors(path) for name in _ATMOS_SETTINGS]
    for tree in (trees.old, trees.new):
        has_atmos = any((entry := tree.entry(at)) and entry.kind is EntryKind.FILE for at in settings)
        is_in_stacks = "stacks" in path.split("/")
        if has_atmos and (is_in_stacks or _ATMOS_SECTION.search(text_of(tree, path))):
            return True
        if is_in_stacks and _ATMOS_COMPONENTS.search(text_of(tree, path)):
            return True
    return False
