"""The ways in which Terraform itself is run in a root: each with a workspace, variables and a state."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from msgspec.structs import replace

from bot.patterns import deferred
from bot.sources.trees.tree import Tree, text_of
from bot.stacks.assignments import value_of
from bot.stacks.atlantis import ATLANTIS_FILES, BrokenAtlantisFile, Project, read_projects
from bot.stacks.backend_files import BackendFiles, backend_config, is_backend_file
from bot.stacks.evidence import VARIABLE_SUFFIXES, Evidence, Needs, mostly_within, names_in
from bot.stacks.scripts import Scripts, is_script, runs_in
from bot.stacks.variable_files import FileLayout
from bot.stacks.variable_trees import VariableTrees
from bot.terraform.config.description import Deployment, RootDescription
from bot.terraform.config.files import CONFIG_SUFFIXES, PROSE_SUFFIXES
from bot.terraform.config.layout import Layout
from bot.terraform.config.module import Module

if TYPE_CHECKING:
    from bot.stacks.scripts.pairing import Pairing

_ASSIGNMENT = deferred(rb"(?m)^(?:\xef\xbb\xbf)?[\w-]+[ \t]*=")


class Declared(Protocol):
    """The deployments that a policy declares."""

    def deployments_of(self, directory: str, tree: Tree) -> Sequence[Deployment]: ...

    def may_name(self, path: str) -> bool:
        """Whether the path may be a variable file of one."""


class Deployments:
    """The Runner for plain Terraform. It asks the policy, else Atlantis's file, else commands and variable files."""

    def __init__(
        self,
        layout: Layout,
        declared: Declared,
        module_at: Callable[[str], Module],
        earlier: Callable[[str], bytes | None] = lambda _: None,
    ) -> None:
        """`earlier` gives the text that a changed file had."""
        self._tree = layout.tree
        self._layout = layout
        self._declared = declared
        self._module_at = module_at
        self._earlier = earlier
        self._evidence = Evidence(layout)
        self._trees = VariableTrees(self._evidence)
        self._backends = BackendFiles(self._evidence)
        self._scripts = Scripts(self._tree, layout.cache)
        self._found: dict[str, Sequence[Deployment]] = {}

    @property
    def problem(self) -> str | None:
        """Why the Atlantis file is of no use, if it is not."""
        return self._atlantis[1]

    def deployments_of(self, directory: str) -> Sequence[Deployment]:
        if directory not in self._found:
            needs = Needs(self._tree, directory, self._module_at(directory))
            self._found[directory] = _named_apart(self._backends.added_to(self._find(needs), needs))
        return self._found[directory]

    def describe(self, directory: str, deployment: Deployment) -> RootDescription:
        variables = self._module_at(directory).variables if deployment.assignments else {}
        given = sorted(deployment.assignments, key=lambda each: each.is_flag)
        backend = backend_config(self._tree, deployment)
        backends = [(each.backend_files, each.backend_settings) for each in self.deployments_of(directory) if backend]
        sites = {each.name: each.site for each in given if each.site}
        return RootDescription(
            directory,
            deployment.name,
            deployment.workspace,
            module_directory=directory,
            inputs={each.name: value_of(each, variables.get(each.name)) for each in given},
            input_sites=sites,
            overriding=frozenset(each.name for each in given if each.is_flag),
            var_files=deployment.var_files,
            needs_var_files=True,
            backend_config={name: value for name, (value, _) in backend.items()},
            has_own_backend=backends.count((deployment.backend_files, deployment.backend_settings)) == 1,
            trail=(*(site for _, site in backend.values()), *sites.values()),
        )

    def roots_using(self, paths: Collection[str]) -> set[str]:
        """The directories whose deployments may depend on one of the paths. Not all need be roots."""
        found: set[str] = set()
        for path in (path for path in paths if not path.endswith(CONFIG_SUFFIXES) or is_backend_file(self._tree, path)):
            found.update(self._atlantis[0] if path in ATLANTIS_FILES else ())
            found.update(self._run_differently(path) if is_script(path) else ())
            found.update(
                directory
                for directory in self._may_use(path) - found
                if any(path in (*each.var_files, *each.backend_files) for each in self.deployments_of(directory))
            )
        return found

    def may_hold(self, words: Collection[str]) -> set[str]:
        """The directories that `init` may give a backend with some of those texts."""

        def has_any(text: str) -> bool:
            return any(word in text for word in words)

        paths = [path for path in self._backends.paths if has_any(text_of(self._tree, path).decode(errors="replace"))]
        runs = (run for run in self._scripts.runs if any(has_any(option.text) for option in run.backend))
        return self.roots_using(paths).union(*(self._pairing.places(run) or () for run in runs))

    def _find(self, needs: Needs) -> Sequence[Deployment]:
        if declared := self._declared.deployments_of(needs.root, self._tree):
            return _because(declared, "the policy declares it")
        own = FileLayout(self._evidence, needs.root, needs, lambda path: self._is_own(path, needs)).deployments
        if projects := self._atlantis[0].get(needs.root):
            return _because([_of_project(project, own) for project in projects], "it is an Atlantis project")
        has_files = any(each.var_files for each in own)
        laid_out = _because(own, "these variable files lie in the root" if has_files else "nothing names another")
        if not own[0].name and (apart := self._trees.deployments_of(needs)):
            laid_out = [replace(each, var_files=own[0].var_files + each.var_files) for each in apart]
        return self._pairing.deployments(runs, needs, laid_out) if (runs := self._scripts.runs) else laid_out

    def _is_own(self, path: str, needs: Needs) -> bool:
        """A file below a root may be named after another root there."""
        is_others = path in self._evidence.loose and self._trees.owners(path)
        return not is_others or mostly_within(names_in(self._tree, path) or (), needs.declared)

    def _may_use(self, path: str) -> set[str]:
        if path.lower().endswith(PROSE_SUFFIXES) or not self._tree.entry(path):
            return set(self._naming(path))
        found = {*self._naming(path), *self._backends.may_use(path)}
        if path.endswith(VARIABLE_SUFFIXES):
            seen_as = (path, *self._layout.links_to(path))
            found.update(filter(None, map(self._evidence.home, seen_as)), self._trees.may_use(path))
        # What is passed with -var-file is HCL or JSON, whatever it is called.
        may_hold_values = path.endswith(".json") or _ASSIGNMENT.search(text_of(self._tree, path))
        for run in self._scripts.runs if may_hold_values else ():
            if self._pairing.may_name(run, path):
                places = self._pairing.places(run)
                found.update(self._evidence.possible_roots if places is None else places)
        return found

    def _naming(self, path: str) -> list[str]:
        """The directories for which the policy or Atlantis may name the path."""
        if self._declared.may_name(path):
            return self._layout.directories
        return [
            root
            for root, projects in self._atlantis[0].items()
            if any(path in (*each.var_files, *each.backend_files) for each in projects)
        ]

    def _run_differently(self, script: str) -> set[str]:
        """The directories in which the script runs Terraform with other options than before."""
        if (earlier := self._earlier(script)) is None:
            return set()
        before = runs_in(script, earlier)
        new = [run for run in runs_in(script, text_of(self._tree, script)) if run not in before]
        places = [self._pairing.places(run) for run in new]
        found = set(self._evidence.possible_roots if None in places else ()).union(*filter(None, places))
        return {root for root in found if any(each.scripts for each in self.deployments_of(root))}

    @cached_property
    def _pairing(self) -> Pairing:
        from bot.stacks.scripts.pairing import Pairing

        return Pairing(self._evidence, self._backends)

    @cached_property
    def _atlantis(self) -> tuple[dict[str, list[Project]], str | None]:
        try:
            return read_projects(self._tree), None
        except BrokenAtlantisFile as error:
            return {}, str(error)


def _of_project(project: Project, laid_out: Sequence[Deployment]) -> Deployment:
    name = project.name or ("" if project.workspace == "default" else project.workspace)
    var_files = project.var_files
    if project.server_workflow and not var_files:
        # Its steps cannot be seen, but files that bear the project's name are surely meant for it.
        by_name = {deployment.name: deployment.var_files for deployment in laid_out}
        names = (project.workspace, project.name, project.server_workflow)
        var_files = next((by_name[name] for name in names if name and name in by_name), ())
    return Deployment(
        name,
        project.workspace,
        var_files,
        assignments=project.assignments,
        backend_files=project.backend_files,
        backend_settings=project.backend_settings,
    )


def _because(deployments: Sequence[Deployment], reason: str) -> list[Deployment]:
    return [replace(deployment, reason=reason) for deployment in deployments]


def _named_apart(deployments: Sequence[Deployment]) -> list[Deployment]:
    seen: Counter[str] = Counter()
    named = []
    for deployment in dict.fromkeys(deployments):
        seen[deployment.name] += 1
        count = seen[deployment.name]
        named.append(deployment if count == 1 else replace(deployment, name=f"{deployment.name} ({count})".strip()))
    return named
