"""What a release of a module says, and has, in place of what an earlier one had."""

from __future__ import annotations

import posixpath
import re

from bot.analyzers.drafts.drafting import listing
from bot.diff.change import Change
from bot.diff.releases import release_of
from bot.spelling import closest
from bot.terraform.config.files import is_config_name, join, parent_of
from bot.terraform.config.module_tree import Code, ModuleNode

_GUIDE = re.compile(r"(?:.*[-_.])?(?:upgrad|migrat).*\.md", re.IGNORECASE)


def see_guide(change: Change, node: ModuleNode) -> str:
    """A sentence to append, which names the guides that an upgrade of the call passes."""
    before = change.base.nodes.get(node.path)
    package, old, new = node.code or (node.gap and node.gap.within), before and release_of(before), release_of(node)
    if not package or not package.package:
        return ""

    def is_passed(name: str) -> bool:
        major = re.search(r"\d+", name)
        return not (major and old and new) or old.major < int(major[0]) <= new.major or int(major[0]) == new.major == 0

    names = ((folder, name) for folder in (".", "docs") for name in sorted(package.tree.entries(folder)))
    guides = [join(folder, name) for folder, name in names if _GUIDE.fullmatch(name) and is_passed(name)]
    return f" The module's upgrade guide is {listing(guides)}." if guides else ""


def likely_folder(within: Code, before: ModuleNode | None) -> str | None:
    """The module that has taken the place of one whose directory is gone: by its files, or else by its name."""
    parent, name = parent_of(within.directory), posixpath.basename(within.directory)
    had = before.code.tree.entries(parent) if before and before.code else {}
    files = {each: within.tree.entries(join(parent, each)) for each in within.tree.entries(parent)}
    modules = [each for each, entries in files.items() if any(map(is_config_name, entries))]
    ids = {file.id for file in before.module.files} if before and before.module else set()
    words = set(re.split(r"[-_]", name))

    def likeness(each: str) -> tuple[float, bool]:
        own = set(re.split(r"[-_]", each))
        same_files = sum(entry.id in ids for entry in files[each].values()) / (len(ids) or 1)
        return same_files + len(words & own) / len(words | own), each not in had

    best = max((each for each in modules if likeness(each)[0] >= 0.5), key=likeness, default=None)
    found = best or closest(name, modules)
    return join(parent, found) if found else None
