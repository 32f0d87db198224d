"""The ways in which one root is applied: each with a workspace and variable files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import product
from typing import Protocol

from msgspec.structs import replace

from bot.sources.trees.tree import Tree
from bot.stacks.atlantis import ATLANTIS_FILES, BrokenAtlantisFile, Project, read_projects
from bot.stacks.variable_files import FileLayout, roots_beside
from bot.stacks.variable_trees import VariableTrees
from bot.terraform.config.description import Deployment
from bot.terraform.config.inputs import TFVARS_SUFFIXES
from bot.terraform.config.layout import Layout


class Declared(Protocol):
    """The deployments that a policy declares."""

    def deployments_of(self, directory: str, tree: Tree) -> Sequence[Deployment]: ...

    def may_name(self, path: str) -> bool:
        """Whether the path may be a variable file of one."""


class Deployments:
    """Finds each root's deployments: in the policy, else in Atlantis's file, else from its variable files."""

    def __init__(self, tree: Tree, layout: Layout, declared: Declared) -> None:
        self._tree = tree
        self._layout = layout
        self._declared = declared
        self.trees = VariableTrees(layout)

    @property
    def problem(self) -> str | None:
        """Why the Atlantis file is of no use, if it is not."""
        return self._atlantis[1]

    def has_other_flags(self, earlier: Deployments) -> bool:
        """Whether an Atlantis project that both commits have is given other `-var` flags."""
        return any(
            (old.name, old.workspace) == (new.name, new.workspace) and old.flags != new.flags
            for root, projects in self._atlantis[0].items()
            for old, new in product(earlier._atlantis[0].get(root, ()), projects)
        )

    def of(self, root: str, variables: Collection[str]) -> Sequence[Deployment]:
        if declared := self._declared.deployments_of(root, self._tree):
            return _because(declared, "the policy declares it")
        layout = FileLayout(self._tree, root, variables)
        if projects := self._atlantis[0].get(root):
            return _because([_of_project(project, layout) for project in projects], "it is an Atlantis project")
        own = _because(layout.deployments, "these variable files lie in the root")
        if own[0].name or not (found := self.trees.deployments_of(root, variables)):
            return own
        guessed = [replace(deployment, var_files=own[0].var_files + deployment.var_files) for deployment in found]
        return _because(guessed, "these files are named after the root or lie beside such files, and set its variables")

    def roots_using(self, paths: Collection[str]) -> set[str]:
        """The directories whose deployments may depend on one of the paths. Not all need be roots."""
        found: set[str] = set()
        for path in paths:
            found.update(self._atlantis[0] if path in ATLANTIS_FILES else self._atlantis_users.get(path, ()))
            found.update(roots_beside(path) if path.endswith(TFVARS_SUFFIXES) else ())
        if named := set(filter(self._declared.may_name, paths)):
            for directory in self._layout.directories:
                if any(
                    named.intersection(each.var_files) for each in self._declared.deployments_of(directory, self._tree)
                ):
                    found.add(directory)
        return found

    @cached_property
    def _atlantis(self) -> tuple[dict[str, list[Project]], str | None]:
        try:
            return read_projects(self._tree), None
        except BrokenAtlantisFile as error:
            return {}, str(error)

    @cached_property
    def _atlantis_users(self) -> dict[str, set[str]]:
        users: dict[str, set[str]] = {}
        for root, projects in self._atlantis[0].items():
            for project in projects:
                for path in project.var_files:
                    users.setdefault(path, set()).add(root)
        return users


def _of_project(project: Project, layout: FileLayout) -> Deployment:
    name = project.name or ("" if project.workspace == "default" else project.workspace)
    var_files = project.var_files
    if project.server_workflow and not var_files:
        # Its steps cannot be seen, but files that bear the project's name are surely meant for it.
        by_name = {deployment.name: deployment.var_files for deployment in layout.deployments}
        names = (project.workspace, project.name, project.server_workflow)
        var_files = next((by_name[name] for name in names if name and name in by_name), ())
    return Deployment(name, project.workspace, var_files)


def _because(deployments: Sequence[Deployment], reason: str) -> list[Deployment]:
    """The deployments with their reason, and each with a name of its own."""
    seen: Counter[str] = Counter()
    named = []
    for deployment in dict.fromkeys(deployments):
        seen[deployment.name] += 1
        count = seen[deployment.name]
        name = deployment.name if count == 1 else f"{deployment.name} ({count})".strip()
        named.append(replace(deployment, name=name, reason=reason))
    return named
