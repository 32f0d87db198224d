"""Whether a change leaves every value as it was, seen from the text alone.

Most changes add blocks or edit a resource's arguments, which no other value is computed from. Knowing that spares
evaluating provider settings and module inputs twice, only to find them equal.
"""

from __future__ import annotations

import posixpath
from collections import Counter
from functools import lru_cache

from bot.terraform.addresses import Name
from bot.terraform.config.files import LOCK_FILE, File, is_config_name
from bot.terraform.config.module import Module
from bot.terraform.eval.root import Root

PROSE_SUFFIXES = (".md", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf")
_WITHOUT_VALUES = frozenset({"terraform", "moved", "removed", "import"})


def keeps_values(base: Root, head: Root, changed: frozenset[str]) -> bool:
    """Whether the head surely computes all that the base does in the same way."""
    if base.path != head.path or base.unread or head.unread or not _is_all_configuration(changed):
        return False
    if (base.environment.workspace, base.inputs.given.keys()) != (head.environment.workspace, head.inputs.given.keys()):
        return False
    for path, old in base.nodes.items():
        new = head.nodes.get(path)
        if not new or old.directory != new.directory or (old.directory is None and old.code != new.code):
            return False
        if old.module and new.module and old.module is not new.module:
            # A caller may take all of a module's outputs as one value.
            if path and old.module.outputs.keys() != new.module.outputs.keys():
                return False
            if not _only_adds_or_edits_resources(old.module, new.module):
                return False
    return True


@lru_cache(maxsize=4)
def _is_all_configuration(changed: frozenset[str]) -> bool:
    names = map(posixpath.basename, changed)
    return all(is_config_name(name) or name == LOCK_FILE or name.lower().endswith(PROSE_SUFFIXES) for name in names)


@lru_cache(maxsize=256)
def _only_adds_or_edits_resources(old: Module, new: Module) -> bool:
    before, after = {*old.files} - {*new.files}, {*new.files} - {*old.files}
    if any(file.is_override or file.generated_at or file.name.endswith(".json") for file in before | after):
        return False
    for kind, labels, _ in _blocks(before) - _blocks(after):
        if kind == "resource" and len(labels) == 2:
            was, now = (module.resources.get(Name(*labels)) for module in (old, new))
            if not was or not now or was.provider != now.provider:
                return False
            repetitions = [
                {key: argument.expression for key, argument in side.repetitions.items()} for side in (was, now)
            ]
            if repetitions[0] != repetitions[1]:
                return False
        elif kind not in _WITHOUT_VALUES:
            return False
    return True


def _blocks(files: set[File]) -> Counter[tuple[str, tuple[str, ...], bytes]]:
    found: Counter[tuple[str, tuple[str, ...], bytes]] = Counter()
    for file in files:
        lines = file.text().split(b"\n")
        found.update(
            (block.type, block.labels, b"\n".join(lines[block.line - 1 : block.end_line]))
            for block in file.body().blocks
        )
    return found
