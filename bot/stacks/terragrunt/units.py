"""The Terragrunt units of one commit."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import Tree
from bot.stacks.terragrunt.names import CONFIG_NAMES, OTHERWISE, STACK_FILE
from bot.terraform.config.description import Deployment, Environment, RootDescription
from bot.terraform.config.files import Site, ancestors, is_config_name, is_within, parent_of
from bot.terraform.config.layout import START

# These are imported when a unit is met, for a quick start in repositories that have none.
if TYPE_CHECKING:
    from bot.stacks.terragrunt.config import Config
    from bot.stacks.terragrunt.footprint import Footprint
    from bot.stacks.terragrunt.session import Session
    from bot.stacks.terragrunt.stack import Stacks

_MARKERS = (*CONFIG_NAMES, STACK_FILE)


class Units:
    """The Wrapper that finds and loads the Terragrunt units of one commit."""

    def __init__(
        self, tree: Tree, fetcher: Fetcher | None = None, was_unit: Callable[[str], bool] = lambda _: False
    ) -> None:
        self._committed = tree
        self._fetcher = fetcher
        self._was_unit = was_unit
        self._loaded: dict[tuple[str, Environment], tuple[Session, RootDescription]] = {}
        self._deployments: dict[str, list[Deployment]] = {}
        self._verdicts: dict[str, bool] = {}
        self._includes: dict[str, set[str]] = {}

    @cached_property
    def tree(self) -> Tree:
        """The commit, with what its stacks generate."""
        return self._stacks.tree if self._stacks and self._stacks.tree.mounts else self._committed

    def is_pattern(self, directory: str) -> bool:
        """Whether a stack copies the directory to make a unit or a stack."""
        return self._stacks is not None and directory in self._stacks.sources

    def may_generate(self, directory: str) -> bool:
        return bool(self._unseen_stack(directory))

    def _unseen_stack(self, directory: str) -> str | None:
        """The stack above the directory, if its units are not known."""
        if not self._stacks:
            return None
        mounts = self._stacks.tree.mounts
        above = (folder for folder in ancestors(directory) if folder in self._stacks.units)
        return next((folder for folder in above if mounts[folder].errors or mounts[folder].unavailable), None)

    def is_root(self, directory: str) -> bool:
        if directory not in self._verdicts:
            self._verdicts[directory] = self._judge(directory)
        return self._verdicts[directory]

    def deployments_of(self, directory: str) -> Sequence[Deployment]:
        if directory not in self._deployments and self.is_root(directory):
            from bot.stacks.terragrunt.environments import in_each_environment

            found = self._deployments[directory] = []
            for session, unit in in_each_environment(*self._load(directory, ())):
                environment = tuple(session.environment.items())
                self._loaded[directory, environment] = session, unit
                reason = f"get_env chooses its files by {', '.join(session.environment)}" if environment else ""
                name = "/".join(value for _, value in environment if value != OTHERWISE)
                found.append(Deployment(name, reason=reason, environment=environment))
        return self._deployments.get(directory, ())

    def describe(self, directory: str, deployment: Deployment) -> RootDescription:
        if not self.is_root(directory) and (stack := self._unseen_stack(directory)):
            return replace(self.load(stack), directory=directory)
        return replace(self._load(directory, deployment.environment)[1], deployment=deployment.name)

    def load(self, directory: str) -> RootDescription:
        """The unit, with no environment variable known."""
        return self._load(directory, ())[1]

    def _load(self, directory: str, environment: Environment) -> tuple[Session, RootDescription]:
        from bot.stacks.terragrunt.environments import loaded_in

        if (directory, environment) not in self._loaded:
            self._loaded[directory, environment] = loaded_in(self.tree, directory, dict(environment))
        return self._loaded[directory, environment]

    def directories(self) -> Sequence[str]:
        return list(self._footprints)

    def roots_using(self, paths: Collection[str]) -> set[str]:
        """The units whose configuration read, or looked for, one of these paths."""
        if not self._marked:
            return set()
        wanted, folders = set(paths), {folder for path in paths for folder in ancestors(path)}
        return {
            directory
            for directory, footprint in self._footprints.items()
            if not (wanted.isdisjoint(footprint.asked) and folders.isdisjoint(footprint.listed))
            or any(
                fnmatchcase(path, pattern)
                for pattern in footprint.patterns
                for path in paths
                if path not in footprint.passed_over
            )
        }

    def naming(self, paths: Collection[str]) -> set[str]:
        """The units with an input that is one of these paths, or a directory above one."""
        wanted = {place for path in paths for place in (path, *ancestors(path))} if self._marked else set()
        return {directory for directory, unit in self._footprints.items() if not wanted.isdisjoint(unit.named)}

    def depending_on(self, directory: str) -> set[str]:
        return {unit for unit, footprint in self._footprints.items() if directory in footprint.producers}

    def may_hold(self, words: Collection[str]) -> set[str]:
        """The units whose backend's settings hold all the words."""
        return {
            unit
            for unit, found in self._footprints.items()
            if found.backend and all(word in found.backend for word in words)
        }

    def sourcing(self, directory: str, pinned: bool = True) -> set[str]:
        """The units whose `module_directory` this is; with `pinned`, also those that take it from another ref."""
        return {unit for unit in self._by_module.get(directory, ()) if pinned or not self._footprints[unit].is_pinned}

    @cached_property
    def _by_module(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for directory, footprint in self._footprints.items():
            for module in footprint.module_directories:
                for spelling in (module, self.tree.real_path(module), self._copied_from(module)):
                    found.setdefault(spelling, set()).add(directory)
        return found

    def _copied_from(self, directory: str) -> str:
        """A stack copies a unit together with the module in its folder."""
        tree, inside = self._stacks.tree.origin(directory) if self._stacks else (self._committed, directory)
        return inside if tree is self._committed else directory

    @cached_property
    def _footprints(self) -> dict[str, Footprint]:
        if not self._marked:
            return {}
        from bot.stacks.terragrunt.footprint import footprints

        return footprints(self.tree, self._marked, self.is_root, self._fetcher.cache if self._fetcher else None)

    @cached_property
    def _markers(self) -> list[str]:
        """An empty file is not found, but its unit is no different from a plain root."""
        paths = (*self._committed.search(START, _MARKERS), *self._committed.symlinks())
        return sorted(path for path in paths if posixpath.basename(path) in _MARKERS)

    @cached_property
    def _stacks(self) -> Stacks | None:
        directories = [parent_of(path) for path in self._markers if path.endswith(STACK_FILE)]
        if not directories:
            return None
        from bot.stacks.terragrunt.stack import Stacks

        return Stacks(self._committed, sorted(directories, key=len), self._fetcher, self._was_unit)

    @cached_property
    def _marked(self) -> list[str]:
        return sorted({*map(parent_of, self._markers), *(self._stacks.units if self._stacks else ())})

    def _judge(self, directory: str) -> bool:
        if self._stacks and directory in self._stacks.tree.mounts:
            return directory in self._stacks.units
        names = self.tree.entries(directory)
        if not any(name in names for name in CONFIG_NAMES):
            return False
        if self.is_pattern(directory) and not self._was_unit(directory):
            return False
        config = self._open(directory)
        if config and config.blocks("include"):
            return True
        if config and not config.source and not any(map(is_config_name, names)):
            return False
        # It has a state, whoever comes to include it.
        if self._was_unit(directory):
            return True
        # Whoever includes it most likely lies below it.
        others = sorted(self._marked, key=lambda other: not is_within(other, directory))
        return not any(directory in self._included_by(other) for other in others if other != directory)

    def _open(self, directory: str) -> Config | None:
        from bot.stacks.terragrunt.config import Library
        from bot.stacks.terragrunt.session import Session

        session = Session(self.tree, directory)
        path = session.config_in(directory)
        return Library(session).standalone(path, Site(path, 1, 1)) if path else None

    def _included_by(self, directory: str) -> set[str]:
        """The directories whose terragrunt.hcl the one in `directory` includes, whether or not they can be read."""
        if directory not in self._includes:
            self._includes[directory] = set()
            if config := self._open(directory):
                with suppress(LimitExceeded, HclSyntaxError):
                    config.session.budget.run(lambda: config.includes)
                paths = config.session.included
                self._includes[directory] = {parent_of(at) for at in paths if posixpath.basename(at) in CONFIG_NAMES}
        return self._includes[directory]
