"""What every way of running a root tells of it. The rest of the analysis knows no tool by name."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Protocol

from bot.sources.trees.tree import Tree
from bot.terraform.config.description import Deployment, RootDescription


class Runner(Protocol):
    """One way of running the roots of one commit."""

    def deployments_of(self, directory: str) -> Sequence[Deployment]: ...

    def describe(self, directory: str, deployment: Deployment) -> RootDescription: ...

    def roots_using(self, paths: Collection[str]) -> set[str]:
        """The directories whose deployments or descriptions may rest on one of the paths. Not all need be roots."""

    def may_hold(self, words: Collection[str]) -> set[str]:
        """The directories that it may give a backend whose settings hold those texts."""


class Wrapper(Runner, Protocol):
    """A tool whose own files make a directory a root, and that copies a module elsewhere to run it."""

    @property
    def tree(self) -> Tree:
        """The commit, with the directories that the tool generates."""

    def directories(self) -> Sequence[str]:
        """All its roots."""

    def is_root(self, directory: str) -> bool: ...

    def may_generate(self, directory: str) -> bool:
        """Whether something that could not be worked out may make a root of the directory."""

    def is_pattern(self, directory: str) -> bool:
        """Whether it copies the directory to make a root."""

    def sourcing(self, directory: str, pinned: bool) -> set[str]:
        """The roots whose module is the directory; with `pinned`, also those that take it from another ref."""

    def naming(self, paths: Collection[str]) -> set[str]:
        """The roots that hand their module one of the paths, or a directory above one, which it may read."""

    def depending_on(self, directory: str) -> set[str]:
        """The roots that read outputs of the one in the directory."""
