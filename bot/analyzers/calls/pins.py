"""What the version rules share: the calls whose release may have changed, and putting a pin back."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import urlencode

from bot.analyzers.fixes.editor import Editor, is_editable
from bot.analyzers.fixes.edits import append_block, base_lines, replace_string
from bot.diff.change import Change
from bot.findings import Edit
from bot.sources.address import GitSource
from bot.terraform.addresses import Provider, quote
from bot.terraform.config.module_tree import ModuleNode
from bot.versions import Bound, Constraint


def repinned_calls(change: Change) -> Iterator[tuple[ModuleNode, ModuleNode]]:
    """The calls, before and after, that this repository makes to one remote module with another version or ref."""
    for new, old in change.predecessors.items():
        is_ours = new.call.file.local and not new.installer if new.call else True
        same_package = old.source and new.source and old.source.package == new.source.package
        is_repinned = (old.source, old.constraint) != (new.source, new.constraint)
        if is_ours and same_package and is_repinned and new.directory is None:
            yield old, new


def fetching_call(node: ModuleNode) -> ModuleNode | None:
    """The call in this repository that fetches the module, or the wrapper's source. None for a local module."""
    fetched = (caller for caller in node.lineage() if caller.directory is None)
    return next((caller for caller in fetched if not caller.call or caller.call.file.local), None)


def lies_below(now: Constraint, was: Constraint) -> bool:
    """Whether all that one allows is older than all that the other does."""
    return bool(now.ceiling and was.floor and not now.is_empty and now.ceiling < Bound(was.floor, inclusive=True))


def restore_call(change: Change, old: ModuleNode, new: ModuleNode) -> tuple[Edit, ...]:
    """Puts the `version` or the `ref` back. The rest of the source stays as the change has it."""
    # Another directory of the package is another module, which the old release may not have.
    if not old.call or not new.call or getattr(old.source, "subdir", "") != getattr(new.source, "subdir", ""):
        return ()
    source = new.call.arguments["source"]
    if isinstance(old.source, GitSource):
        if not old.source.ref or not isinstance(source.literal, str):
            return ()
        return replace_string(change, source.site, source.literal, _with_ref(source.literal, old.source.ref))
    was, now = old.call.arguments.get("version"), new.call.arguments.get("version")
    if not was or not isinstance(was.literal, str):
        return ()
    if now:
        return replace_string(change, now.site, now.literal, was.literal) if isinstance(now.literal, str) else ()
    site = new.call.site
    editor = Editor(change, site).add(site.line, "version", quote(was.literal), after="source")
    return editor.edits() if is_editable(site) else ()


def _with_ref(source: str, ref: str) -> str:
    setting = urlencode({"ref": ref}, safe="/@")
    replaced, count = re.subn(r"(?<=[?&])ref=[^&]*", setting, source, count=1)
    return replaced if count else f"{source}{'&' if '?' in source else '?'}{setting}"


def restore_requirement(change: Change, provider: Provider) -> tuple[Edit, ...]:
    """Puts the root module's own constraint back."""
    old, new = change.base.top.module, change.head.top.module
    if not old or not new:
        return ()
    name, was = next(
        ((name, entry) for name, entry in old.requirements.items() if entry.provider == provider), ("", None)
    )
    if not was or not was.bound:
        return ()
    now = new.requirements.get(name)
    if now and now.bound:
        return replace_string(change, now.bound.site, now.bound.constraint.text, was.bound.constraint.text)
    version = quote(was.bound.constraint.text)
    if now:
        editor = Editor(change, now.site).add(now.site.line, "version", version, to=name, after="source")
        return editor.edits() if now.provider == was.provider and is_editable(now.site) else ()
    beside = next(iter(new.requirements.values()), None)
    if not is_editable(was.site) or (beside and not is_editable(beside.site)):
        return ()
    lines = base_lines(change, was.site)
    if beside:
        return (Edit(beside.site.path, beside.site.end_line + 1, 0, tuple(lines)),)
    block = ["terraform {", "  required_providers {", *lines, "  }", "}"]
    return (append_block(change, change.head_path(was.site.path), block),)
