"""The roots and published modules that a change reaches."""

from __future__ import annotations

import posixpath
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
from itertools import product

from msgspec.structs import replace

from bot import shortcuts
from bot.diff.relocation import Target, follow_moved_roots
from bot.diff.roles import Roles, is_root_file
from bot.sources.trees.tree import EntryKind, Tree
from bot.stacks.checkout import Checkout
from bot.stacks.tool_versions import repinned_folders
from bot.terraform.config.files import ancestors, is_config_name, is_within, join, parent_of, pointer_above
from bot.terraform.config.inputs import is_automatic_name
from bot.terraform.config.layout import Layout, is_tool_data


class AffectedRoots:
    """Finds the roots that a set of changed paths can reach."""

    def __init__(self, base: Checkout, head: Checkout, roles: Roles) -> None:
        self._base, self._head = self._checkouts = base, head
        self._roles = roles

    def targets(self, changed: Iterable[str]) -> list[Target]:
        paths = {path for path in changed if not is_tool_data(path)}
        paths |= {link for path in paths for checkout in self._checkouts for link in checkout.layout.links_to(path)}
        configured = {parent_of(path) for path in paths if is_config_name(posixpath.basename(path))}
        others = {path for path in paths if not is_config_name(posixpath.basename(path))}
        with_root_files = {parent_of(path) for path in others if is_root_file(posixpath.basename(path))}

        certain = self._with_callers(configured | self._behind_pointers(others))
        certain |= set(filter(self._roles.is_root, with_root_files))
        certain |= self._repinned(others)
        possible: set[str] = set()
        for checkout in self._checkouts:
            # A wrapper copies its source's variable files too.
            certain.update(root for at in with_root_files for root in checkout.wrapped_calling(at, pinned=False))
            certain |= set(filter(self._roles.is_root, checkout.roots_using(paths)))
            possible |= self._may_read(checkout, others) | checkout.wrapper.naming(others)
            possible |= self._with_callers(checkout.layout.computing_sources if configured else ())

        found = [self._target(directory, directory in certain) for directory in sorted(certain | possible)]
        return follow_moved_roots([target for target in found if target], self._base, self._head)

    def with_role(self, target: Target) -> Target | None:
        """None for a module that is analysed through its roots. This parses, so it is left until the target's turn."""
        directory = target.base or target.path
        kind = self._roles.of(directory).kind
        if kind == "module" and self._roles.is_published(directory):
            return replace(target, published=True)
        return target if kind == "root" else None

    def _target(self, directory: str, certain: bool) -> Target | None:
        base, head = (directory if checkout.holds_root(directory) else None for checkout in self._checkouts)
        if (
            base
            and not head
            and (pointer_above(self._head.tree, directory) or self._head.wrapper.may_generate(directory))
        ):
            head = directory
        elif base and head and self._base.differs_in(directory, self._head):
            if self._roles.is_absorbed(directory):
                head = None
            elif self._roles.is_promoted(directory):
                base = None
        return Target(base, head, certain=certain) if base or head else None

    def _with_callers(self, directories: Iterable[str]) -> set[str]:
        return {*directories, *self._roles.all_callers(directories)}

    def _repinned(self, paths: Iterable[str]) -> set[str]:
        """The roots that a version manager may now run with another release."""
        folders = repinned_folders(self._base.tree, self._head.tree, paths)
        below = (each for folder in folders for each in self._head.directories() if is_within(each, folder))
        return set(filter(self._roles.is_root, below))

    def _behind_pointers(self, paths: Iterable[str]) -> set[str]:
        """The called directories that change because a submodule or a link to a directory does."""
        found = set()
        for checkout in self._checkouts:
            for path in paths:
                if (entry := checkout.tree.entry(path)) and entry.kind is not EntryKind.FILE:
                    found |= {checkout.tree.real_path(path), *checkout.layout.called_within(path)}
        return found

    def _may_read(self, checkout: Checkout, paths: Collection[str]) -> set[str]:
        """The directories that could read one of the paths or hand it to a remote module, and their callers."""
        layout = checkout.layout
        data = sorted(path for path in paths if not is_root_file(posixpath.basename(path)))
        # Variable files change all the time, so one counts as another root's data only where its whole path is written.
        values = {path for path in paths if is_automatic_name(posixpath.basename(path))}
        if not data and not (values and layout.readers):
            return set()
        folders = {folder for path in data for folder in ancestors(path)}
        upward = layout.upward_paths
        found = _handing_over(layout, data) | set(filter(layout.gives_its_path, folders))
        above = cache(partial(_with_possible_callers, checkout))
        for reader in layout.readers:
            # A path may be written anywhere along the calls, and be relative to any of them.
            chain = above(reader)
            found |= chain & folders
            for writer, directory in product(filter(upward.__contains__, (*chain, None)), chain):
                starts = (join(directory, path) for path in upward[writer])
                if any(start in values or _starts_any(start, data) for start in starts):
                    # Only what calls the module that has the path can use it.
                    found.add(directory if writer is None or directory in above(writer) else writer)
        return self._with_callers(found | layout.computing_sources if found else ())


def with_redirected_links(base: Tree, head: Tree, changed: frozenset[str]) -> frozenset[str]:
    """A link leads elsewhere if any link along its chain changes."""
    old, new = base.symlinks(), head.symlinks()
    return changed.union(link for link, _ in old.items() ^ new.items()) if changed & {*old, *new} else changed


def _handing_over(layout: Layout, data: Sequence[str]) -> set[str]:
    """The callers of remote modules that write the start of one of the paths."""
    below: dict[str, set[str]] = {}
    for path in data:
        for folder in ancestors(path):
            below.setdefault(folder, set()).add(path.removeprefix(f"{folder}/").partition("/")[0])
    found = {
        folder for folder, names in below.items() if folder in layout.configured and layout.may_hand_over(folder, names)
    }
    for directory, written in layout.upward_paths.items():
        # A path that only goes up says too little to load a root for.
        starts = (join(directory or ".", path) for path in written if path.strip("./"))
        if directory and any(_starts_any(start, data) for start in starts) and layout.may_hand_over(directory):
            found.add(directory)
    return found


def _starts_any(start: str, ordered: Sequence[str]) -> bool:
    position = bisect_left(ordered, start)
    return (
        bool(ordered)
        if start == "." or not shortcuts.ENABLED
        else position < len(ordered) and ordered[position].startswith(start)
    )


def _with_possible_callers(checkout: Checkout, directory: str) -> set[str]:
    found = [directory]
    for called in found:
        callers = checkout.layout.possible_callers(called).union(checkout.wrapped_calling(called, pinned=False))
        found += callers.difference(found)
    return set(found)
