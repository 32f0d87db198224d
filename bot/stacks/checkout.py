"""Loading the roots of one commit."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from functools import partial

from bot.hcl.values import Value
from bot.sources.address import GitSource, InvalidSource, RegistrySource, parse_source
from bot.sources.modules.fetcher import Fetcher, NoSuchRef
from bot.sources.trees.tree import Tree, Unavailable
from bot.stacks.deployments import Deployment, Deployments
from bot.stacks.terragrunt import Generated, Unit, Units
from bot.terraform.config.declarations import Argument
from bot.terraform.config.files import LOCK_FILE, File, config_files, file_at, is_config_name, join
from bot.terraform.config.inputs import Inputs, InputValue, automatic_files, is_automatic_name
from bot.terraform.config.layout import Layout
from bot.terraform.config.lockfile import read_lock
from bot.terraform.config.module import Module, load_module
from bot.terraform.config.module_tree import Code, Gap, ModuleNode, Modules
from bot.terraform.config.requirements import parse_constraint
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.root import Root, first_scope
from bot.terraform.eval.scope import Environment, ModuleScope
from bot.terraform.eval.workdir import WorkingDirectory
from bot.versions import Dialect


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
        self.units = Units(tree, fetcher.cache)
        self.deployments = Deployments(tree, declared)

    def module_at(self, directory: str) -> Module:
        return self.modules.at(Code(self.tree, directory))

    def holds_root(self, directory: str) -> bool:
        """Whether there is anything here to apply or to call."""
        return self.layout.has_config(directory) or self.units.is_unit(directory)

    def deployments_of(self, directory: str) -> Sequence[Deployment]:
        if self.units.is_unit(directory):
            return [Deployment()]
        return self.deployments.of(directory, self.module_at(directory).variables)

    def nothing(self, directory: str) -> Root:
        """Stands for a root that this commit does not have."""
        code = Code(self.tree, directory)
        return Root(directory, ModuleNode(code=code, module=Module(())), Environment(WorkingDirectory(code), Inputs()))

    def published(self, directory: str) -> Root:
        code = Code(self.tree, directory)
        top = ModuleNode(code=code, module=self.modules.at(code))
        return self._grown(Root(directory, top, Environment(WorkingDirectory(code), None), providers_given=True))

    def root(self, directory: str, deployment: Deployment) -> Root:
        code, inputs = Code(self.tree, directory), Inputs()
        lock = read_lock(file_at(self.tree, join(directory, LOCK_FILE)), self.module_at(directory).is_tofu_only)
        if self.units.is_unit(directory):
            root = self._unit_root(self.units.load(directory), inputs, lock.by_tofu)
        else:
            inputs.add_files(self.tree, automatic_files(self.tree, directory))
            inputs.add_files(self.tree, deployment.var_files, required=True)
            environment = Environment(WorkingDirectory(code), inputs, deployment.workspace)
            root = Root(directory, ModuleNode(code=code, module=self.modules.at(code)), environment, deployment.name)
        root.lock = lock
        return self._grown(root)

    def _grown(self, root: Root) -> Root:
        def evaluate(node: ModuleNode, argument: Argument) -> Value:
            # A scope of its own, as it sees a tree that is still growing.
            return evaluate_or_unknown(argument, first_scope(ModuleScope(root.top, root.environment), node).hcl)

        root.tofu = root.lock.by_tofu or bool(root.top.module and root.top.module.is_tofu_only)
        self.modules.grow(root.top, evaluate, root.tofu)
        root.tofu |= any(module.is_tofu_only for _, module in root.loaded)
        return root

    def _unit_root(self, unit: Unit, inputs: Inputs, tofu: bool) -> Root:
        here = Code(self.tree, unit.directory)
        top = ModuleNode(anchors=tuple(site for site in unit.source_sites))
        self._locate_source(unit, top, tofu)
        if top.code:
            layers = (
                config_files(top.code.tree, top.code.directory, not top.code.package),
                config_files(self.tree, unit.directory),
                (
                    _generated_file(generated)
                    for generated in unit.generated
                    if generated.name not in unit.kept_if_present
                ),
            )
            by_name = {generated.name: _generated_file(generated) for generated in unit.generated}
            by_name |= {file.name: file for layer in layers for file in layer}
            files = (file for name, file in sorted(by_name.items()) if is_config_name(name))
            top.module = load_module(tuple(map(self.modules.with_history, files)))

        inputs.hidden = unit.open_inputs
        sites = dict(unit.input_sites.items())
        given = {name: InputValue(partial(unit.inputs.__getitem__, name), sites.get(name)) for name in unit.inputs}
        inputs.given |= given
        if top.code and top.code != here:
            inputs.add_files(
                top.code.tree, automatic_files(top.code.tree, top.code.directory), local=not top.code.package
            )
        inputs.add_files(self.tree, automatic_files(self.tree, unit.directory))
        for file in map(_generated_file, unit.generated):
            if is_automatic_name(file.name):
                inputs.add(file)
        inputs.add_files(self.tree, unit.var_files)
        inputs.given |= {name: given[name] for name in unit.overriding}

        root = Root(unit.directory, top, Environment(WorkingDirectory(top.code or here, here), inputs))
        root.unit = unit
        root.providers_given = unit.generates_unknown
        return root

    def _locate_source(self, unit: Unit, top: ModuleNode, tofu: bool) -> None:
        try:
            if unit.errors:
                top.gap = Gap("its Terragrunt configuration is not fully understood")
            elif unit.module_directory is None:
                top.source = parse_source(unit.source or "")
                if isinstance(top.source, RegistrySource) and top.source.version:
                    bound = parse_constraint(top.source.version, top.anchors[0], Dialect.MODULE, top.problems)
                    top.constraint = bound.constraint if bound else None
                self.modules.locate(top, tofu)
            elif unit.own_ref:
                top.source = GitSource("", unit.own_ref, unit.module_directory)
                tree = self.modules.fetcher.own_ref(unit.own_ref)
                self.modules.settle(top, Code(tree, unit.module_directory, f"this repository at {unit.own_ref}"))
            else:
                self.modules.settle(top, Code(self.tree, unit.module_directory))
        except (InvalidSource, NoSuchRef) as error:
            top.gap = Gap(str(error))
        except Unavailable as error:
            top.gap = Gap(str(error), error.temporary)


def _generated_file(generated: Generated) -> File:
    name, text, site = generated
    return File(name, site.path, hashlib.sha256(text).hexdigest(), True, lambda: text, site)
