"""Loading the roots of one commit."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Collection, Iterator, Sequence

from msgspec.structs import replace

from bot.hcl.evaluation.memo import Memo
from bot.patterns import deferred
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import Tree
from bot.stacks.assignments import value_of
from bot.stacks.deployments import Declared, Deployments
from bot.stacks.runners import Runner, Wrapper
from bot.stacks.terragrunt import Units
from bot.terraform.config.description import Deployment, RootDescription
from bot.terraform.config.files import parent_of
from bot.terraform.config.inputs import Inputs
from bot.terraform.config.layout import Layout
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import Code, ModuleNode, Modules
from bot.terraform.eval.environment import Environment
from bot.terraform.eval.inflow import Outputs, connected
from bot.terraform.eval.loading import grown, load_root, load_top
from bot.terraform.eval.root import Root
from bot.terraform.eval.workdir import WorkingDirectory

_TEMPLATES = frozenset({"template", "templates", "skeleton"})
_TEMPLATE_TAG = deferred(rb"\{[{%]")


def is_scaffold(directory: str) -> bool:
    return not _TEMPLATES.isdisjoint(directory.lower().split("/"))


class Checkout:
    """The repository at one commit, from which roots and modules are loaded."""

    def __init__(
        self,
        tree: Tree,
        fetcher: Fetcher,
        declared: Declared,
        earlier: Callable[[str], bytes | None] = lambda _: None,
        was_wrapped: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """`earlier` and `was_wrapped` tell the head what the base had."""
        self.modules = Modules(fetcher, earlier)
        self.layout = Layout(tree, self.modules)
        self.wrapper: Wrapper = Units(tree, fetcher, was_wrapped)
        self.deployments = Deployments(self.layout, declared, self.module_at, earlier)
        self._runners: tuple[Runner, ...] = self.wrapper, self.deployments
        # Set once both commits are at hand.
        self.outputs: Outputs | None = None
        self.memo = Memo()

    @property
    def tree(self) -> Tree:
        """The commit, with the directories that a wrapper generates."""
        return self.wrapper.tree

    def module_at(self, directory: str, tofu: bool = True) -> Module:
        """The configuration as OpenTofu reads it, or else as Terraform does."""
        return self.modules.at(Code(self.tree, directory), tofu)

    def differs_in(self, directory: str, other: Checkout) -> bool:
        """Whether the directory's own files differ. A change to a shared module reaches many whose files do not."""
        return self.tree.entries(directory) != other.tree.entries(directory)

    def has_backend(self, directory: str) -> bool:
        return any(self.module_at(directory, tofu).backend for tofu in (False, True))

    def has_deployments(self, directory: str) -> bool:
        return any(each.var_files or each.workspace for each in self.deployments_of(directory))

    def is_template(self, directory: str) -> bool:
        """Whether it is a Go or Jinja template, such as those for `terragrunt scaffold`, and so no HCL."""
        steps = directory.lower().split("/")
        if ".boilerplate" in steps:
            return True
        may_be = is_scaffold(directory) and self.module_at(directory).unread
        if not may_be and "boilerplate.yml" not in self.tree.entries(directory):
            return False
        return any(parent_of(path) == directory for path in self.tree.search(_TEMPLATE_TAG, (".hcl", ".tf")))

    def holds_root(self, directory: str) -> bool:
        """Whether there is anything here to apply or to call."""
        return self.layout.has_config(directory) or self.is_wrapped(directory)

    def is_wrapped(self, directory: str) -> bool:
        """Whether a tool's own file makes the directory a root."""
        return self.wrapper.is_root(directory)

    def wrapped_calling(self, directory: str, pinned: bool) -> Iterator[str]:
        """The wrapped roots whose source is the directory; with `pinned`, also those that take it from another ref."""
        return (root for root in self.wrapper.sourcing(directory, pinned) if not self.is_template(root))

    def deployments_of(self, directory: str) -> Sequence[Deployment]:
        return (self.wrapper if self.is_wrapped(directory) else self.deployments).deployments_of(directory)

    def roots_using(self, paths: Collection[str]) -> set[str]:
        """The directories whose deployments or descriptions may rest on one of the paths. Not all need be roots."""
        return {directory for runner in self._runners for directory in runner.roots_using(paths)}

    def may_hold(self, words: Collection[str]) -> set[str]:
        """The directories that may be given a backend with those texts, other than by their own configuration."""
        return {directory for runner in self._runners for directory in runner.may_hold(words)}

    def directories(self) -> list[str]:
        """Every directory that may be a root or a module."""
        linked = (parent_of(link) for link in self.tree.symlinks())
        return sorted({*self.layout.directories, *linked, *self.wrapper.directories()})

    def nothing(self, directory: str) -> Root:
        """Stands for a root that this commit does not have."""
        code = Code(self.tree, directory)
        return Root(
            RootDescription(directory),
            ModuleNode(code=code, module=Module(())),
            Environment(WorkingDirectory(code), Inputs()),
        )

    def published(self, directory: str, tofu: bool | None = None) -> Root:
        code = Code(self.tree, directory)
        top = ModuleNode(code=code, module=self.modules.at(code, tofu is not False))
        environment = Environment(WorkingDirectory(code), None, memo=self.memo)
        return grown(Root(RootDescription(directory, tofu=tofu), top, environment), self.modules)

    def describe(self, directory: str, deployment: Deployment) -> RootDescription:
        is_unseen = not self.layout.has_config(directory) and self.wrapper.may_generate(directory)
        if not is_unseen and not self.is_wrapped(directory):
            return self.deployments.describe(directory, deployment)
        described = self.wrapper.describe(directory, deployment)
        if not (deployment.assignments or deployment.var_files or deployment.workspace):
            return described
        # A wrapper hands the options of its own command line on, after those of its files.
        source = None if described.own_ref else described.module_directory
        variables = self.module_at(source).variables if source else {}
        given = {each.name: value_of(each, variables.get(each.name)) for each in deployment.assignments}
        return replace(
            described,
            workspace=deployment.workspace,
            inputs=ChainMap(given, described.inputs),  # type: ignore[arg-type]
            overriding=described.overriding.union(given),
            var_files=(*described.var_files, *deployment.var_files),
        )

    def root(
        self, directory: str, deployment: Deployment, tofu: bool | None = None, set_aside: frozenset[str] = frozenset()
    ) -> Root:
        described = replace(self.describe(directory, deployment), tofu=tofu, set_aside=set_aside)
        root = load_root(described, self.tree, self.modules)
        root.environment.memo = self.memo
        return connected(root, self.outputs) if self.outputs else root

    def top(self, directory: str, deployment: Deployment, tofu: bool | None = None) -> Root:
        """The root without the modules that it calls: enough for its backend and the names of its outputs."""
        return load_top(replace(self.describe(directory, deployment), tofu=tofu), self.tree, self.modules)

    def loaded_whole(self, top: Root) -> Root:
        return load_root(top.description, self.tree, self.modules)
