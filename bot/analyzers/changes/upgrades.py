"""What another release of a module means for the call that takes it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote

from bot.analyzers.changes.values import shown_value
from bot.diff.change import Change
from bot.forecasts import ModuleUpgrade, ValueChange
from bot.redaction import MASK, safe_text
from bot.sources.address import GitSource, RegistrySource
from bot.terraform.addresses import show
from bot.terraform.config.constraints import combined, core_constraints, provider_constraints
from bot.terraform.config.files import join
from bot.terraform.config.module_tree import ModuleNode
from bot.versions import Constraint

# Where each forge shows a file at a ref.
_FILE_VIEWS = {"github.com": "blob", "gitlab.com": "-/blob", "bitbucket.org": "src"}


def upgrades(change: Change) -> tuple[ModuleUpgrade, ...]:
    """Of the calls that the repository itself writes."""
    return tuple(_upgrades(change))


def _upgrades(change: Change) -> Iterator[ModuleUpgrade]:
    for path, new in change.head.nodes.items():
        if not new.call or not new.call.file.local or not _release(new):
            continue
        old = change.base.nodes.get(path) or change.predecessors.get(new)
        if not old or not old.source or not new.source or old.source.package != new.source.package:
            continue
        if _release(old) and _release(old) != _release(new):
            releases = (safe_text(_release(node), "module.version") or MASK for node in (old, new))
            details = (
                (tuple(_defaults(old, new)), tuple(_constraints(old, new))) if old.module and new.module else ((), ())
            )
            yield ModuleUpgrade(show(path), next(releases), next(releases), *details, *_reading(old, new))


def _release(node: ModuleNode) -> str:
    if isinstance(node.source, GitSource):
        return node.source.ref or ""
    return str(node.version or (node.constraint and node.constraint.exact) or "")


def _defaults(old: ModuleNode, new: ModuleNode) -> Iterator[ValueChange]:
    assert old.module and new.module and old.call and new.call
    for name, variable in new.module.variables.items():
        if name in old.module.variables and name not in old.call.arguments and name not in new.call.arguments:
            was = old.module.variables[name]
            before, after = was.valid_default, variable.valid_default
            # Modules often exchange an empty default for null, and mean the same by it.
            if before and after and variable.has_other_default(was) and not _are_empty(before[0], after[0]):
                yield ValueChange(name, shown_value(before[0]) or "null", shown_value(after[0]) or "null")


def _are_empty(*values: object) -> bool:
    return all(value in (None, "", (), {}) for value in values)


def _constraints(old: ModuleNode, new: ModuleNode) -> Iterator[ValueChange]:
    before = _allowed(old)
    for name, allowed in _allowed(new).items():
        floor = before[name].floor if name in before else None
        if allowed.floor and (not floor or allowed.floor > floor) and allowed != Constraint.ANY:
            yield ValueChange(name, f">= {floor}" if floor else None, f">= {allowed.floor}")


def _allowed(node: ModuleNode) -> Mapping[str, Constraint]:
    providers = {str(provider): combined(found) for provider, found in provider_constraints(node).items()}
    return {"terraform": combined(core_constraints(node)), **providers}


def _reading(old: ModuleNode, new: ModuleNode) -> tuple[str, str]:
    """The guide to a major release that the call passes, or else the changelog."""
    if not new.code or not (view := _file_view(new)):
        return "", ""
    paths = [join(folder, name) for folder in (".", "docs") for name in sorted(new.code.tree.entries(folder))]
    first, last = (_major(_release(node)) for node in (old, new))
    guides = [path for path in paths if re.search(r"(?i)(upgrad|migrat)[^/]*\.md\Z", path)]
    passed = [path for path in guides if first < _major(path) <= last]
    general = [path for path in guides if first < last and _major(path) < 0]
    changelogs = [path for path in paths if re.fullmatch(r"(?i)(changelog|changes)(\.md)?", path)]
    for title, found in (("upgrade guide", sorted(passed, key=_major) or general), ("changelog", changelogs)):
        if found:
            return f"{view}/{quote(found[0])}", title
    return "", ""


def _major(text: str) -> int:
    return int(found[0]) if (found := re.search(r"\d{1,4}", text)) else -1


def _file_view(node: ModuleNode) -> str | None:
    match node.source:
        case RegistrySource(namespace=owner, name=name, system=system) if node.source.package.count("/") == 2:
            # The public registries take modules only from GitHub, and only from repositories of this name.
            return f"https://github.com/{owner}/terraform-{system}-{name}/blob/HEAD"
        case GitSource(ref=str(ref)) if view := _FILE_VIEWS.get(node.source.package.partition("/")[0]):
            return (
                f"https://{quote(node.source.package)}/{view}/{quote(ref)}"
                if safe_text(ref, "module.version")
                else None
            )
    return None
