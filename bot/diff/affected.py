"""The roots and published modules that a change reaches."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from typing import Literal

from bot.diff.relocation import Target, follow_moved_roots
from bot.diff.unchanged_values import PROSE_SUFFIXES
from bot.sources.trees.tree import Kind
from bot.stacks.checkout import Checkout
from bot.terraform.config.files import LOCK_FILE, is_config_name, join, parent_of
from bot.terraform.config.inputs import TFVARS_SUFFIXES, is_automatic_name
from bot.terraform.config.layout import is_tool_data

_EXAMPLES = frozenset({"example", "examples", "_example", "_examples"})
_TESTS = frozenset({"test", "tests", "fixture", "fixtures", "testdata"})


def is_sample(directory: str) -> bool:
    """An example or a test."""
    return not (_EXAMPLES | _TESTS).isdisjoint(directory.lower().split("/"))


class AffectedRoots:
    """Tells roots from modules, and finds those that a set of changed paths can reach."""

    def __init__(
        self, base: Checkout, head: Checkout, overrule: Callable[[str], Literal["root", "module"] | None]
    ) -> None:
        self._base, self._head = self._checkouts = base, head
        self._overrule = overrule
        self._roots: dict[str, bool] = {}

    def targets(self, changed: Iterable[str], known: Iterable[str] = ()) -> list[Target]:
        """`known` are roots that the caller knows to be reached."""
        paths = {path for path in changed if not is_tool_data(path)}
        paths |= {link for path in paths for checkout in self._checkouts for link in checkout.layout.links_to(path)}
        configured = {parent_of(path) for path in paths if is_config_name(posixpath.basename(path))}
        others = {path for path in paths if not is_config_name(posixpath.basename(path))}

        certain = self._with_callers(configured | self._behind_pointers(others))
        certain |= {parent_of(path) for path in others if _is_root_file(path) and self.is_root(parent_of(path))}
        certain.update(known)
        data = {path for path in others if not self._is_idle_prose(path)}
        possible: set[str] = set()
        for checkout in self._checkouts:
            certain |= checkout.wrapped_reading(paths)
            certain |= {
                root for path in others for root in checkout.deployments.roots_using(path) if self.is_root(root)
            }
            possible |= self._may_read(checkout, data)
            possible |= self._with_callers(checkout.layout.computing_sources if configured else ())

        found = [self._target(directory, directory in certain) for directory in sorted(certain | possible)]
        return follow_moved_roots([target for target in found if target], self._base, self._head)

    def with_role(self, target: Target) -> Target | None:
        """None for a module that is analysed through its roots. This parses, so it is left until the target's turn."""
        if self.is_root(target.base or target.path):
            return target
        if self._is_linked_only(target.path):
            return None
        directories = filter(None, (target.base, target.head))
        return None if any(map(self._serves_a_live_root, directories)) else replace(target, published=True)

    def is_root(self, directory: str) -> bool:
        if directory not in self._roots:
            self._roots[directory] = self._decide(directory)
        return self._roots[directory]

    def _decide(self, directory: str) -> bool:
        if role := self._overrule(directory):
            return role == "root"
        if any(checkout.is_wrapped(directory) for checkout in self._checkouts):
            return True
        parts = directory.lower().split("/")
        checkout = self._base if self._base.layout.has_config(directory) else self._head
        if any(self._callers(directory, pinned=True)):
            # An example, or a root with a backend, stays one if only tests call it.
            is_example = not _EXAMPLES.isdisjoint(parts[-2:]) and "modules" not in parts[-2:]
            only_tests = all(
                not _TESTS.isdisjoint(caller.split("/")) and self._is_stateless(caller)
                for caller in self._callers(directory, pinned=True)
            )
            return (only_tests and (is_example or bool(checkout.module_at(directory).backend))) or self._is_absorbed(
                directory
            )
        if self._is_linked_only(directory):
            return False
        module, names = checkout.module_at(directory), checkout.tree.entries(directory)
        if not _EXAMPLES.isdisjoint(parts) or module.backend or module.providers or LOCK_FILE in names:
            return True
        if any(name.endswith(TFVARS_SUFFIXES) for name in names):
            return True
        if any(deployment.var_files or deployment.workspace for deployment in checkout.deployments_of(directory)):
            return True
        return not module.outputs and "modules" not in parts[:-1]

    def _is_linked_only(self, directory: str) -> bool:
        """A store of files for other directories is neither a root nor a module."""
        checkout = self._base if self._base.layout.has_config(directory) else self._head
        if not checkout.layout.is_only_linked(directory) or checkout.module_at(directory).backend:
            return False
        return not any(map(_is_root_file, checkout.tree.entries(directory))) and not any(self._callers(directory))

    def _is_idle_prose(self, path: str) -> bool:
        """Prose and pictures are listed, hashed or uploaded, so as a rule only their coming or going changes a key."""
        is_edited = path.lower().endswith(PROSE_SUFFIXES) and all(
            checkout.tree.entry(path) for checkout in self._checkouts
        )
        return is_edited and not self._head.layout.reads_prose

    def _target(self, directory: str, certain: bool) -> Target | None:
        base, head = (directory if checkout.holds_root(directory) else None for checkout in self._checkouts)
        head = None if base and head and self._is_absorbed(directory) else head
        return Target(base, head, certain=certain) if base or head else None

    def _is_absorbed(self, directory: str) -> bool:
        """A root that gives up its backend to become a module: its state is left, or passes to its caller."""
        if not any(self._head.layout.callers(directory)) or any(self._base.layout.callers(directory)):
            return False
        return bool(self._base.module_at(directory).backend) and not self._head.module_at(directory).backend

    def _serves_a_live_root(self, directory: str) -> bool:
        return any(self.is_root(caller) and not self._is_stateless(caller) for caller in self._all_callers([directory]))

    def _is_stateless(self, directory: str) -> bool:
        """`envs/test` is no test."""
        has_state = (
            checkout.is_wrapped(directory) or checkout.module_at(directory).backend for checkout in self._checkouts
        )
        return is_sample(directory) and not any(has_state)

    def _callers(self, directory: str, pinned: bool = False, but: Container[str] = ()) -> Iterator[str]:
        """With `pinned`, also the roots that take the directory from another ref, and so do not see it change."""
        for checkout in self._checkouts:
            yield from (caller for caller in checkout.layout.callers(directory, but) if caller != directory)
            yield from (root for root in checkout.wrapped_calling(directory, pinned) if root != directory)

    def _all_callers(self, directories: Iterable[str]) -> Iterator[str]:
        pending = list(directories)
        seen = set(pending)
        while pending:
            for caller in self._callers(pending.pop(), but=seen):
                if caller not in seen:
                    seen.add(caller)
                    pending.append(caller)
                    yield caller

    def _with_callers(self, directories: Iterable[str]) -> set[str]:
        return {*directories, *self._all_callers(directories)}

    def _behind_pointers(self, paths: Iterable[str]) -> set[str]:
        """The called directories that change because a submodule or a link to a directory does."""
        found = set()
        for checkout in self._checkouts:
            for path in paths:
                if (entry := checkout.tree.entry(path)) and entry.kind is not Kind.FILE:
                    found |= {checkout.tree.real_path(path), *checkout.layout.called_within(path)}
        return found

    def _may_read(self, checkout: Checkout, paths: Iterable[str]) -> set[str]:
        """The callers of file functions that could name one of the paths, and their callers."""
        folders = {folder for path in paths if not _is_root_file(path) for folder in _ancestors(path)}
        if not folders or not checkout.layout.readers:
            return set()
        upward = checkout.layout.upward_paths
        found = set()
        for reader in checkout.layout.readers:
            # A path may be written anywhere along the calls, and be relative to any of them.
            chain = self._with_callers([reader])
            written = {path for directory in chain for path in upward.get(directory, ())}
            for directory in chain:
                if directory in folders or any(join(directory, path) in folders for path in written):
                    found |= chain if directory == reader else {directory}
        return self._with_callers(found)


def _is_root_file(path: str) -> bool:
    name = posixpath.basename(path)
    return name == LOCK_FILE or is_automatic_name(name)


def _ancestors(path: str) -> Iterator[str]:
    while path != ".":
        path = parent_of(path)
        yield path
