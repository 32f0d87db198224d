"""A `deployment` block of the policy, and the deployments that it gives one root."""

from __future__ import annotations

import glob
import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase

from msgspec import Struct

from bot.sources.trees.tree import Tree
from bot.terraform.config.description import Assignment, Deployment
from bot.terraform.config.files import join

ROOT, ENVIRONMENT = "${root}", "${environment}"


class DeploymentSetting(Struct, frozen=True):
    """`workspace`, `var_files` and the values of `variables` may hold ROOT and ENVIRONMENT."""

    root_glob: str
    name: str
    workspace: str | None = None
    # Relative to the root.
    var_files: tuple[str, ...] = ()
    # Names, and patterns for the names that the root has a variable file for. With none, `name` is the only one.
    environments: tuple[str, ...] = ()
    # Names and values, as `-var` takes them.
    variables: tuple[tuple[str, str], ...] = ()

    def expanded(self, directory: str, tree: Tree) -> Iterator[Deployment]:
        root = posixpath.basename(directory)
        paths = [join(directory, path.replace(ROOT, root)) for path in self.var_files]
        for pattern in self.environments or (self.name,):
            names = [pattern]
            if self.environments and is_pattern(pattern):
                named = [path for path, written in zip(paths, self.var_files, strict=True) if ENVIRONMENT in written]
                names = [name for name in _environments(tree, named[-1]) if fnmatchcase(name, pattern)]
            for name in names:
                workspace = self.workspace and self.workspace.replace(ROOT, root).replace(ENVIRONMENT, name)
                files = tuple(path.replace(ENVIRONMENT, name) for path in paths)
                given = tuple(
                    Assignment(variable, text.replace(ROOT, root).replace(ENVIRONMENT, name), is_flag=True)
                    for variable, text in self.variables
                )
                yield Deployment(name, workspace, files, assignments=given)

    def may_name(self, path: str) -> bool:
        """Whether the file's name is that of one of `var_files`."""
        names = (glob.escape(posixpath.basename(written)) for written in self.var_files)
        patterns = (name.replace(ROOT, "*").replace(ENVIRONMENT, "*") for name in names)
        return any(fnmatchcase(posixpath.basename(path), pattern) for pattern in patterns)


def is_pattern(environment: str) -> bool:
    return glob.escape(environment) != environment


def _environments(tree: Tree, path: str) -> list[str]:
    """The names for which the path leads to something."""
    before, _, after = path.partition(ENVIRONMENT)
    folder, _, start = before.rpartition("/")
    end = after.partition("/")[0]
    entries = (entry for entry in sorted(tree.entries(folder or ".")) if entry.startswith(start))
    names = (entry.removeprefix(start).partition(end)[0] if end else entry.removeprefix(start) for entry in entries)
    return list(dict.fromkeys(name for name in names if name and tree.entry(path.replace(ENVIRONMENT, name))))
