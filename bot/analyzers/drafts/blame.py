"""The changed line that causes a finding."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from msgspec.structs import astuple

from bot.analyzers.drafts.drafting import TracedPlace
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.findings import Place
from bot.patterns import deferred
from bot.terraform.addresses import Key, block_path
from bot.terraform.config.declarations import Argument, Repeatable
from bot.terraform.config.files import Site, parent_of
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.root import Root
from bot.terraform.eval.trace import trace

_LAST_LINE = 1 << 31
_WORD = deferred(rb"[\w-]+")


class Suspect(NamedTuple):
    site: Site
    in_base: bool = False


def in_head(sites: Iterable[Site]) -> Iterator[Suspect]:
    return (Suspect(site) for site in sites)


def in_base(sites: Iterable[Site]) -> Iterator[Suspect]:
    return (Suspect(site, True) for site in sites)


def whole_file(path: str) -> Site:
    return Site(path, 1, _LAST_LINE)


def whole_files(paths: Sequence[str]) -> Iterator[Suspect]:
    """Any line that they gain, and then any that they lose."""
    return (Suspect(whole_file(path), is_old) for is_old in (False, True) for path in paths)


def blame(change: Change, *groups: Iterable[Suspect]) -> Place:
    """The first of the suspects that the change touched. Failing that, a wrapper's setting, or the first suspect."""
    seen: list[Suspect] = []
    if place := _first_touched(change, chain(*groups, _data_files(change)), seen):
        return place
    named = _first_touched(change, _named_in_wrapper(change, seen), [])
    trail = chain(in_head(change.head.description.trail), in_base(change.base.description.trail))
    if place := _first_touched(change, trail, seen):
        is_elsewhere = named and parent_of(named.path) != parent_of(place.path)
        return TracedPlace(*astuple(named), former=place.path) if named and is_elsewhere else named or place
    for suspect in sorted(seen, key=lambda suspect: suspect.in_base):
        return Place(suspect.site.path, suspect.site.line, "base" if suspect.in_base else "head")
    return Place(min(change.changed, default=change.path), 1)


def _first_touched(change: Change, suspects: Iterable[Suspect], seen: list[Suspect]) -> Place | None:
    for suspect in suspects:
        site = suspect.site
        seen.append(suspect)
        if site.path not in change.changed:
            continue
        if suspect.in_base:
            if line := change.base_file(site.path).first_deleted(site.line, site.end_line):
                return Place(site.path, line, "base")
        elif line := (diff := change.head_file(site.path)).first_added(site.line, site.end_line):
            return Place(site.path, line)
        elif not diff.new:
            return Place(site.path, 1)  # A submodule, which has no lines.
    return None


def value_of(
    change: Change, root: Root, node: ModuleNode, arguments: Iterable[Argument], traced: set[object] | None = None
) -> Iterator[Suspect]:
    """The arguments and all that goes into them. Calls that share `traced` give each line once."""
    sites = trace(root, node, arguments, traced)
    yield from in_head(sites) if root is change.head else in_base(sites)


def instances_of(change: Change, root: Root, node: ModuleNode, block: Repeatable | None) -> Iterator[Suspect]:
    if block and block.repetition:
        yield from value_of(change, root, node, [block.repetition[1]])


def selection(change: Change, node: ModuleNode) -> Iterator[Suspect]:
    """What chooses a module's release."""
    if node.call and node.parent:
        written = [node.call.arguments[name] for name in ("version", "source") if name in node.call.arguments]
        yield from value_of(change, change.head, node.parent, written)
    yield from in_head(node.call_sites())


def departure(change: Change, outcome: Outcome) -> Iterator[Suspect]:
    """What makes an instance go: its block or a call above it is deleted, or has other keys."""
    path = block_path(outcome.address[: outcome.kept_steps + 1])
    node, block = change.head.nodes[path[:-1]], change.head.block_at(path)
    old_address = outcome.old.address
    lost_steps = len(outcome.address) - len(path)
    old = change.base.instances[old_address[: max(1, len(old_address) - lost_steps)]]
    if block:
        before = partial(instances_of, change, change.base, old.scope.node, old.block)
        yield from _lines_with_key(change, old.address[-1].key, chain(before(), _data_files(change)))
        yield from instances_of(change, change.head, node, block)
        yield from before()
    elif old.block.site.local:
        yield Suspect(old.block.site.header, True)
    yield from selection(change, node)
    yield from in_head(
        statement.written.site
        for statement in outcome.tracked.via
        if statement.written and statement.written.site.local
    )
    yield from in_base(old.sites)


def _lines_with_key(change: Change, key: Key, suspects: Iterable[Suspect]) -> Iterator[Suspect]:
    """In a long list or map, the line of the key that goes, rather than the first that changed."""
    if not isinstance(key, str):
        return
    word = re.compile(rb"(?<![\w-])" + re.escape(key.encode(errors="replace")) + rb"(?![\w-])")
    for site, is_old in suspects:
        if is_old and site.end_line > site.line and site.path in change.changed:
            lines = enumerate(change.base_file(site.path).old[site.line - 1 : site.end_line], site.line)
            yield from in_base(Site(site.path, number, number) for number, line in lines if word.search(line))


def _data_files(change: Change) -> Iterator[Suspect]:
    yield from in_head(whole_file(file.path) for file, _ in change.head.inputs.unread)
    for root in (change.head, change.base):
        workdir = root.environment.workdir
        if workdir.asked:
            read = sorted(path for path in change.changed if workdir.touches(path))
            yield from (Suspect(whole_file(path), root is change.base) for path in read)


def _named_in_wrapper(change: Change, suspects: Sequence[Suspect]) -> Iterator[Suspect]:
    """The settings in a wrapper's files that the suspects name, and in turn those that they name."""

    def words(site: Site, is_old: bool) -> list[bytes]:
        lines = change.base_file(site.path).old if is_old else change.head_file(site.path).new
        return _WORD.findall(b"\n".join(lines[site.line - 1 : site.end_line]))

    files = change.head.description.wrapper_files | change.base.description.wrapper_files
    named = [name for each in suspects if each.site.path in files for name in words(*each)]
    for is_old, root in ((False, change.head), (True, change.base)) if named else ():
        settings: dict[bytes, list[Site]] = {}
        for site in dict.fromkeys(site for site in root.description.trail if site.path in files):
            for name in words(site.header, is_old)[:1]:
                settings.setdefault(name, []).append(site)
        names = list(named)
        for name in names:
            for site in settings.pop(name, ()):
                yield Suspect(site, is_old)
                names += words(site, is_old)
