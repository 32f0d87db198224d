"""Loading the roots of one commit."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence

from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import Tree
from bot.stacks.deployments import Deployment, Deployments
from bot.stacks.terragrunt import Units
from bot.terraform.config.description import RootDescription
from bot.terraform.config.inputs import Inputs
from bot.terraform.config.layout import Layout
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import Code, ModuleNode, Modules
from bot.terraform.eval.loading import grown, load_root
from bot.terraform.eval.root import Root
from bot.terraform.eval.scope import Environment
from bot.terraform.eval.workdir import WorkingDirectory


class Checkout:
    """The repository at one commit, from which roots and modules are loaded."""

    def __init__(
        self,
        tree: Tree,
        fetcher: Fetcher,
        declared: Callable[[str], Sequence[Deployment]],
        earlier: Callable[[str], bytes | None] = lambda _: None,
    ) -> None:
        self.tree = tree
        self.modules = Modules(fetcher, earlier)
        self.layout = Layout(tree, self.module_at)
        self._units = Units(tree, fetcher.cache)
        self.deployments = Deployments(tree, declared)

    def module_at(self, directory: str) -> Module:
        return self.modules.at(Code(self.tree, directory))

    def holds_root(self, directory: str) -> bool:
        """Whether there is anything here to apply or to call."""
        return self.layout.has_config(directory) or self._units.is_unit(directory)

    def is_wrapped(self, directory: str) -> bool:
        """Whether a tool's own file makes the directory a root."""
        return self._units.is_unit(directory)

    def wrapped_reading(self, paths: Collection[str]) -> set[str]:
        """The wrapped roots whose description rests on one of the paths."""
        return self._units.reading(paths)

    def wrapped_calling(self, directory: str, pinned: bool) -> Iterator[str]:
        """The wrapped roots whose source is the directory; with `pinned`, also those that take it from another ref."""
        return (root for root in self._units.sourcing(directory) if pinned or not self._units.load(root).own_ref)

    def deployments_of(self, directory: str) -> Sequence[Deployment]:
        if self._units.is_unit(directory):
            return [Deployment()]
        return self.deployments.of(directory, self.module_at(directory).variables)

    def nothing(self, directory: str) -> Root:
        """Stands for a root that this commit does not have."""
        code = Code(self.tree, directory)
        return Root(
            RootDescription(directory),
            ModuleNode(code=code, module=Module(())),
            Environment(WorkingDirectory(code), Inputs()),
        )

    def published(self, directory: str) -> Root:
        code = Code(self.tree, directory)
        top = ModuleNode(code=code, module=self.modules.at(code))
        return grown(Root(RootDescription(directory), top, Environment(WorkingDirectory(code), None)), self.modules)

    def describe(self, directory: str, deployment: Deployment) -> RootDescription:
        if self._units.is_unit(directory):
            return self._units.load(directory)
        return RootDescription(
            directory,
            deployment.name,
            deployment.workspace,
            module_directory=directory,
            var_files=deployment.var_files,
            needs_var_files=True,
        )

    def root(self, directory: str, deployment: Deployment) -> Root:
        return load_root(self.describe(directory, deployment), self.tree, self.modules)
