"""What the version rules share: the calls whose release may have changed, and putting a pin back."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.fixes.edits import append_block, base_lines, head_lines, is_editable, replace_lines, replace_string
from bot.diff.change import Change
from bot.findings import Edit
from bot.redaction import holds_credentials
from bot.terraform.addresses import Provider, quote
from bot.terraform.config.module_tree import ModuleNode
from bot.versions import Bound, Constraint


def repinned_calls(change: Change) -> Iterator[tuple[ModuleNode, ModuleNode]]:
    """The calls, before and after, that this repository makes to one remote module with another version or ref."""
    for new, old in change.predecessors.items():
        is_ours = new.call.file.local if new.call else True
        same_package = old.source and new.source and old.source.package == new.source.package
        is_repinned = (old.source, old.constraint) != (new.source, new.constraint)
        if is_ours and same_package and is_repinned and new.directory is None:
            yield old, new


def lies_below(now: Constraint, was: Constraint) -> bool:
    """Whether all that one allows is older than all that the other does."""
    return bool(now.ceiling and was.floor and not now.is_empty and now.ceiling < Bound(was.floor, inclusive=True))


def restore_call(change: Change, old: ModuleNode, new: ModuleNode) -> tuple[Edit, ...]:
    if not old.call or not new.call:
        return ()
    name = "version" if old.source == new.source else "source"
    was, now = old.call.arguments.get(name), new.call.arguments.get(name)
    # A source may carry a token, which a suggestion would repeat.
    if not was or not isinstance(was.literal, str) or (name == "source" and holds_credentials(was.literal)):
        return ()
    if now:
        return replace_string(change, now.site, now.literal, was.literal) if isinstance(now.literal, str) else ()
    source = new.call.arguments["source"].site
    if not is_editable(source) or source.line == new.call.site.line:
        return ()
    line = head_lines(change, source.path)[source.line - 1]
    indent = line[: len(line) - len(line.lstrip())]
    return replace_lines(change, source.path, source.end_line + 1, 0, [f"{indent}version = {quote(was.literal)}"])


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
    beside = now or next(iter(new.requirements.values()), None)
    if not is_editable(was.site) or (beside and not is_editable(beside.site)):
        return ()
    lines = base_lines(change, was.site)
    if not beside:
        block = ["terraform {", "  required_providers {", *lines, "  }", "}"]
        return (append_block(change, change.head_path(was.site.path), block),)
    if now and (now.provider, now.aliases) != (was.provider, was.aliases):
        return ()
    count = now.site.end_line - now.site.line + 1 if now else 0
    return replace_lines(change, beside.site.path, beside.site.line, count, lines)
