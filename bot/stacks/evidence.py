"""Which variables each file of one commit sets, and which each directory declares. All is read on first use."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property, lru_cache

from bot.caching import cached_on_owner
from bot.encryption import hides_values
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.sources.trees.tree import Tree, Unavailable
from bot.stacks.file_names import is_sample_file
from bot.stacks.terragrunt.names import CONFIG_NAMES
from bot.terraform.config.files import File, ancestors, file_at, parent_of
from bot.terraform.config.inputs import TFVARS_SUFFIXES, automatic_files
from bot.terraform.config.layout import START, Layout, is_tool_data
from bot.terraform.config.module import Module

# Terraform takes a file of any name, and `prod.vars` or `prod/vars` are met too.
VARIABLE_SUFFIXES = ("vars", ".tfvars.json")
_FILES_KEPT = 1024
_VARIABLE = deferred(rb'variable[ \t]+"?([\w-]+)"?\s*\{')


class Needs:
    """What one root asks of its variable files."""

    def __init__(self, tree: Tree, root: str, module: Module) -> None:
        self._tree = tree
        self.root = root
        self.module = module
        self.declared: Collection[str] = module.variables

    @cached_property
    def required(self) -> frozenset[str]:
        """The variables that have no default, and that no file which Terraform loads by itself sets."""
        names = frozenset(name for name, block in self.module.variables.items() if "default" not in block.arguments)
        return names.difference(*(names_in(self._tree, path) or () for path in automatic_files(self._tree, self.root)))


class Evidence:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.tree = layout.tree

    @cached_property
    def files(self) -> list[str]:
        """Every file that may be a variable file."""
        return [path for path in self.tree.search(START, VARIABLE_SUFFIXES) if not is_tool_data(path)]

    @cached_property
    def loose(self) -> set[str]:
        """Those that lie beside no configuration."""
        return {path for path in self.files if not is_sample_file(path) and not self.is_home(parent_of(path))}

    def leads_to_files(self, directory: str) -> bool:
        return bool(self.files) and self.tree.real_path(directory) in self._folders

    @cached_on_owner
    def home(self, path: str) -> str | None:
        """The nearest directory with configuration above a file. Only that, and the roots below it, can be meant."""
        return next(filter(self.is_home, ancestors(path)), None)

    @cached_on_owner
    def is_home(self, folder: str) -> bool:
        # The declarations that all roots link to often lie beside the values.
        has_config = folder in self.layout.configured or self.layout.has_config(folder)
        is_configured = has_config and not self.layout.is_only_linked(folder)
        return is_configured or any(name in self.tree.entries(folder) for name in CONFIG_NAMES)

    @cached_property
    def declared(self) -> dict[str, set[str]]:
        """The variables of each directory that may be a root, by a search of the text."""
        found: dict[str, set[str]] = {directory: set() for directory in self.possible_roots}
        for directory, name in self.layout.search(_VARIABLE):
            if directory in found:
                found[directory].add(name)
        return found

    @cached_property
    def possible_roots(self) -> list[str]:
        return [
            directory
            for directory in self.layout.directories
            if "modules" not in directory.split("/")[:-1] and not is_sample_file(directory)
            if not self.layout.is_only_linked(directory)
        ]

    def is_called(self, directory: str) -> bool:
        """An example that calls it makes it a module too."""
        return bool(self.layout.possible_callers(directory))

    @cached_property
    def _folders(self) -> set[str]:
        return {folder for path in (*self.files, *self.tree.symlinks()) for folder in ancestors(path)}


def names_in(tree: Tree, path: str) -> frozenset[str] | None:
    """The variables that a file sets. None if it cannot be read, unless only its content could show what it is."""
    if not (file := file_at(tree, path)):
        return frozenset()
    with suppress(HclSyntaxError, Unavailable, LimitExceeded):
        if (names := _names(file)) is not None:
            return names
    return None if path.endswith(TFVARS_SUFFIXES) else frozenset()


@lru_cache(maxsize=_FILES_KEPT)
def _names(file: File) -> frozenset[str] | None:
    """Every root asks about the same files, and a file is told by its content."""
    return None if hides_values(file.read()) else frozenset(file.body().attributes)


def mostly_within(names: Collection[str], declared: Collection[str]) -> bool:
    return 2 * sum(name in declared for name in names) >= len(names)
