"""One root at one commit: its module tree, its inputs and its instances."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec import Struct, field
from msgspec.structs import replace

from bot.hcl.values import Value
from bot.terraform.addresses import MODULE, Address, BlockPath, LocalProvider, Provider, SomeKey
from bot.terraform.config.constraints import ConstraintInTree, allowed_releases, provider_constraints
from bot.terraform.config.declarations import ProviderBlock, Repeatable, Resource
from bot.terraform.config.description import RootDescription
from bot.terraform.config.files import Site
from bot.terraform.config.inputs import Inputs
from bot.terraform.config.lockfile import Lock
from bot.terraform.config.module import Module, Unread
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.arguments import evaluate_arguments
from bot.terraform.eval.bindings import Binding, bind
from bot.terraform.eval.environment import Environment
from bot.terraform.eval.instances import Instance, Instances
from bot.terraform.eval.scope import ModuleScope
from bot.versions import Constraint

_LOCATION_SETTINGS = (
    "address",
    "bucket",
    "container_name",
    "hostname",
    "key",
    "namespace",
    "organization",
    "path",
    "prefix",
    "schema_name",
    "secret_suffix",
    "storage_account_name",
    "workspace_key_prefix",
)


class Backend(Struct, frozen=True):
    type: str
    settings: Mapping[str, Value]
    site: Site

    @property
    def location(self) -> dict[str, Value]:
        """The settings that say which state it is, as opposed to how it is reached or locked."""
        found = {name: self.settings[name] for name in _LOCATION_SETTINGS if name in self.settings}
        workspaces = self.settings.get("workspaces")
        workspaces = workspaces[0] if isinstance(workspaces, tuple) and workspaces else workspaces
        if isinstance(workspaces, Mapping):
            found |= {
                f"workspaces.{name}": workspaces[name] for name in ("name", "prefix", "tags") if name in workspaces
            }
        return found


class Root(Struct, eq=False, dict=True):
    """One deployment of a root module at one commit, evaluated on demand."""

    description: RootDescription
    top: ModuleNode
    environment: Environment
    lock: Lock = field(default_factory=Lock)
    tofu: bool = False
    _scopes: dict[ModuleNode, list[ModuleScope]] = field(default_factory=dict)
    _detached: dict[tuple[ModuleNode, bool], ModuleScope] = field(default_factory=dict)
    _settings: dict[tuple[ModuleNode, ProviderBlock], dict[str, Value]] = field(default_factory=dict)
    _bindings: dict[tuple[ModuleNode, LocalProvider], Binding] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return self.description.directory

    @property
    def deployment(self) -> str:
        return self.description.deployment

    @property
    def providers_given(self) -> bool:
        """Whether provider configurations come from somewhere that cannot be seen."""
        return self.published or self.description.generates_unknown

    @property
    def published(self) -> bool:
        return self.environment.inputs is None

    @property
    def inputs(self) -> Inputs:
        return self.environment.inputs or Inputs()

    @cached_property
    def nodes(self) -> dict[BlockPath, ModuleNode]:
        return {node.path: node for node in self.top.walk()}

    @cached_property
    def loaded(self) -> list[tuple[ModuleNode, Module]]:
        return [(node, node.module) for node in self.nodes.values() if node.module]

    @cached_property
    def scope(self) -> ModuleScope:
        return ModuleScope(self.top, self.environment)

    @cached_property
    def instances(self) -> Instances:
        return Instances(self.scope)

    @property
    def objects(self) -> Iterator[Instance]:
        return (instance for instance in self.instances.within() if instance.is_object)

    @cached_property
    def backend(self) -> Backend | None:
        if self.description.backend and self.description.backend_site:
            return Backend(*self.description.backend, self.description.backend_site)
        if not (block := self.top.module.backend if self.top.module else None):
            return None
        kind = block.block.labels[0] if block.block.labels else block.block.type
        return Backend(
            kind, {**evaluate_arguments(block, self.scope.hcl), **self.description.backend_config}, block.site
        )

    @cached_property
    def unread(self) -> list[Unread]:
        """The files that could not be read. A module that could not be loaded is its node's gap."""
        in_modules = [unread for _, module in self.loaded for unread in module.unread if unread.file.name]
        return [*in_modules, *self.inputs.unread, *self.lock.unread]

    @cached_property
    def constraints(self) -> dict[Provider, list[ConstraintInTree]]:
        return provider_constraints(self.top)

    def allowed(self, provider: Provider) -> Constraint:
        return allowed_releases(self.top, provider)

    def uses(self, provider: Provider) -> bool:
        return any(provider in module.used_providers for _, module in self.loaded)

    def block_at(self, path: BlockPath) -> Repeatable | None:
        node = self.nodes.get(path[:-1])
        return node.module.block(path[-1]) if node and node.module else None

    def lacks(self, path: BlockPath) -> bool:
        """Whether the block is certainly not declared, as opposed to hidden by something unread."""
        node = self._without(path)
        return bool(node and node.is_complete)

    def has_lost(self, path: BlockPath) -> bool:
        """As `lacks`, for a block that the other commit declares: an unchanged unread file did not gain it."""
        node = self._without(path)
        return bool(node and node.is_comparable)

    def _without(self, path: BlockPath) -> ModuleNode | None:
        """The module in which the next block of the path is not seen."""
        node = self.top
        for name in path:
            if not node.module or not node.module.block(name):
                return node
            if name.kind == MODULE:
                node = node.children[name.name]
        return None

    def lacks_instance(self, address: Address) -> bool:
        """Whether it certainly does not exist."""
        reached, scope = self.scope.follow(address)
        return len(reached) < len(address) and scope.node.is_complete

    def resources_within(self, call: Instance) -> Iterator[Instance]:
        return (instance for instance in self.instances.within(call) if not instance.is_module)

    def binding(self, node: ModuleNode, local: LocalProvider) -> Binding:
        if (node, local) not in self._bindings:
            self._bindings[node, local] = bind(node, local)
        return self._bindings[node, local]

    def binding_of(self, instance: Instance) -> Binding:
        assert isinstance(instance.block, Resource)
        return self.binding(instance.scope.node, instance.block.provider)

    def scope_of(self, node: ModuleNode) -> ModuleScope:
        """The scope of the module's first instance, or of one that it would have."""
        return first_scope(self.scope, node)

    def scopes_of(self, node: ModuleNode) -> list[ModuleScope]:
        if not node.parent:
            return [self.scope]
        if node not in self._scopes:
            calls = self.instances.of_block(node.path)
            self._scopes[node] = [call.scope.child(node.path[-1].name, call.address[-1].key) for call in calls]
        return self._scopes[node]

    def arguments_by_default(self, instance: Instance) -> dict[str, Value]:
        """The arguments in a published module, for a caller who sets only what has no default."""
        scope = first_scope(self.detached(self.top, with_defaults=True), instance.scope.node)
        keys = scope.expansion(instance.block)
        key = instance.address[-1].key
        return scope.arguments(instance.block, key) if key in keys or not isinstance(key, str | SomeKey) else {}

    def detached(self, node: ModuleNode, with_defaults: bool = False) -> ModuleScope:
        """The module apart from callers and workspace: with unknown inputs, or with defaults where it has them."""
        if (node, with_defaults) not in self._detached:
            environment = replace(
                self.environment, inputs=Inputs() if with_defaults else None, workspace=None, is_supposed=True
            )
            self._detached[node, with_defaults] = ModuleScope(node, environment)
        return self._detached[node, with_defaults]

    def settings(self, binding: Binding) -> dict[str, Value]:
        if binding.block and (binding.node, binding.block) not in self._settings:
            scope = self.scope_of(binding.node).hcl
            self._settings[binding.node, binding.block] = evaluate_arguments(binding.block, scope)
        return self._settings[binding.node, binding.block] if binding.block else {}


def first_scope(top: ModuleScope, node: ModuleNode) -> ModuleScope:
    scope = top
    for name in node.path:
        scope = scope.child(name.name, next(iter(scope.expansion(scope.module.calls[name.name])), None))
    return scope
