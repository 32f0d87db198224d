"""Values as the state holds them and as the plan sees them, spelled so that the two can be compared.

An attribute that the provider computes is named by the address that its object has in the head, unless the plan
leaves it unknown.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import Protocol

from bot.diff.forecast import Forecast
from bot.diff.outcome import Pending
from bot.diff.plan.attributes import Resolver, SomeInstance, configured
from bot.diff.plan.cases import with_known_blocks
from bot.diff.plan.defaults import ALL_TAGS, DEFAULT_TAGS_SOURCE, all_tags, default_tags, names_for
from bot.diff.plan.policies import rendered
from bot.hcl.evaluation.substitution import Substitution
from bot.hcl.values import FAILURE, Unknown, Value, fingerprint, terms
from bot.hcl.values.operators import index
from bot.hcl.values.picks import unpicked
from bot.hcl.values.traits import TRAITS
from bot.patterns import deferred
from bot.providers.answers import Answer, ArgumentPath
from bot.providers.catalogue import target_settings, targets
from bot.providers.comparison import converted
from bot.terraform.addresses import Address, ProviderConfig, SomeKey, block_path
from bot.terraform.config.declarations import Resource
from bot.terraform.config.inputs import Input
from bot.terraform.eval.bindings import Binding
from bot.terraform.eval.expansion import key_value
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.local_files import READ_HERE, attribute_of
from bot.terraform.eval.provider_tables import tables_for
from bot.terraform.eval.root import Root
from bot.terraform.eval.symbols import POLICY_DOCUMENT, DataSource, Managed

# Most terms are these, to which a view does nothing but see their arguments.
_PLAIN_OPERATIONS = {
    "conditional",
    "try",
    *(op for op, traits in TRAITS.items() if traits.is_never_null or traits.returns),
}
# The attributes of data sources that repeat a setting of their provider.
_ECHOED_SETTINGS: dict[ArgumentPath, str] = {
    **{("data.aws_region", name): "region" for name in ("region", "name", "id")},
    **{("data.google_client_config", name): name for name in ("project", "region", "zone")},
}
_USUAL_PARTITION: dict[ArgumentPath, str] = {
    **{("data.aws_partition", name): "aws" for name in ("partition", "id")},
    ("data.aws_partition", "dns_suffix"): "amazonaws.com",
}
# The regions of China, GovCloud and the isolated clouds are named otherwise.
_COMMERCIAL_REGION = deferred(r"(us|eu|ap|sa|ca|me|af|il|mx)-[a-z]+-\d+")


class Facts(Protocol):
    """What the plan knows of the head's objects."""

    def predecessor(self, instance: Instance) -> Instance | None: ...

    def renews(self, instance: Instance) -> Answer: ...

    def leaves_unknown(self, instance: Instance, attribute: ArgumentPath) -> Answer: ...

    def defers(self, address: Address, arguments: Value) -> Answer: ...


class Renames:
    """How the head's names for things stand to the base's."""

    def __init__(self, forecast: Forecast) -> None:
        self.base, self.head = forecast.base, forecast.head
        self._pairs = [(outcome.old, outcome.successor) for outcome in forecast.outcomes if outcome.successor]
        self._defaults: dict[str, tuple[Value, Value]] = {}
        self._targets: dict[ProviderConfig, str] = {}

    @cached_property
    def addresses(self) -> dict[Address, Address]:
        return {old.address: new.address for old, new in self._pairs if old.address != new.address}

    @cached_property
    def keys(self) -> dict[Value, Value]:
        """An instance that stays keeps its key, though the collection that the key comes from changes."""
        found: dict[Value, Value] = {}
        for old, new in self._pairs:
            keys = old.address[-1].key, new.address[-1].key
            if isinstance(keys[0], SomeKey) and isinstance(keys[1], SomeKey):
                before, after = map(key_value, keys)
                if isinstance(before, Unknown) and isinstance(after, Unknown) and before.op == after.op == "key":
                    found[after] = found.setdefault(before, Unknown.of(SomeInstance(fingerprint(before))))
        return found

    def target(self, root: Root, binding: Binding) -> str:
        config, before = binding.config, self.base.nodes.get(binding.config.module)
        if config not in self._targets:
            if before and before.module and binding.block and binding.block.local in before.module.providers:
                root, binding = self.base, self.base.binding(before, binding.block.local)
            settings, kind = root.settings(binding), config.provider.type
            where = targets(kind, settings) if target_settings(kind) else settings
            # A configuration that is given from outside shows nothing but its name.
            self._targets[config] = fingerprint(where if where else config.alias).hex()
        return self._targets[config]

    def variable(self, term: Unknown) -> tuple[Value, Value]:
        """A variable of a published module at both commits, for a caller who changes nothing."""
        name = term.symbol.name if isinstance(term.symbol, Input) else ""
        if name not in self._defaults:
            was, now = (root.scope.module.variables.get(name.removeprefix("var.")) for root in (self.base, self.head))
            old, new = (each and each.valid_default for each in (was, now))
            values: tuple[Value, Value] = term, term
            if new and self.base.top.is_complete and not was:
                values = term, new[0]
            elif was and now and old and new and now.has_other_default(was):
                is_set = Unknown.of(Input(f"whether {name} is set"))
                values = terms.conditional(is_set, term, old[0]), terms.conditional(is_set, term, new[0])
            self._defaults[name] = values
        return self._defaults[name]


class _View(Resolver):
    def __init__(self, root: Root, renames: Renames) -> None:
        super().__init__(root)
        self.renames = renames

    def term(self, term: Unknown) -> Value:
        if term.op == "try" and len(term.args) == 2 and self._is_declared(unpicked(term.args[0])):
            return self(term.args[0])
        if term.op in _PLAIN_OPERATIONS:
            return Substitution.term(self, term)
        if term.op == "key" and term in self.renames.keys:
            return self.renames.keys[term]
        if term.op in ("unread", "decrypted") and isinstance(term.args[0], str):
            # Nothing is concluded from a file that could not be read, not even from its having changed.
            return Unknown(term.op, tuple(map(self, term.args[1:])))
        if isinstance(term.symbol, Input) and self.root.published and term.symbol.name.startswith("var."):
            return self.renames.variable(term)[self.root is self.renames.head]
        return super().term(term)

    def lookup(self, source: Unknown, path: ArgumentPath) -> Value:
        if source.op in READ_HERE and len(path) == 1:
            # Once it is not put off, what it waited for has no part in what it reads.
            term = Unknown("get", (Unknown(source.op, (*source.args[:2], ())), path[0]))
            if (read := attribute_of(self.root.environment.workdir, term)) is not term:
                return read
        if source.op == POLICY_DOCUMENT and path in (("json",), ("minified_json",)):
            arguments = self(source.args[0])
            assert isinstance(arguments, dict)
            return rendered(with_known_blocks(arguments)) or super().lookup(source, path)
        if (setting := _ECHOED_SETTINGS.get((source.op, *path))) and not source.args[0]:
            return self._setting(source.symbol, setting) or super().lookup(source, path)
        binding = (
            _binding_of(self.root, source.symbol)
            if source.op == DEFAULT_TAGS_SOURCE and path[:1] == ("tags",)
            else None
        )
        if binding and (tags := default_tags(self.root, binding)):
            return _within(self(tags), path[1:])
        if (usual := _USUAL_PARTITION.get((source.op, *path))) and not source.args[0]:
            region = self._setting(source.symbol, "region")
            return usual if region and _COMMERCIAL_REGION.fullmatch(region) else super().lookup(source, path)
        return super().lookup(source, path)

    def provider(self, source: Unknown) -> Value:
        """Where it points, whatever a module calls it. A configuration that both commits have counts as one."""
        binding = _binding_of(self.root, source.symbol)
        return self.renames.target(self.root, binding) if binding else super().provider(source)

    def attribute(self, instance: Instance, path: ArgumentPath) -> Value:
        binding = self.root.binding_of(instance) if path and path[0] in ALL_TAGS else None
        if binding and (names := names_for(binding)) and path[0] == names[2] and not configured(instance, path[:1]):
            tags = all_tags(default_tags(self.root, binding), instance.argument(names[1]))
            return _within(self(tags), path[1:])
        return super().attribute(instance, path)

    def _is_declared(self, value: Value) -> bool:
        """Whether it is an attribute that the provider surely has, so that reading it cannot fail."""
        match value:
            case Unknown(op="get", args=(Unknown(symbol=Managed(address) | DataSource(address)), str(name))):
                path = block_path(address)
                if isinstance(block := self.root.block_at(path), Resource):
                    binding = self.root.binding(self.root.nodes[path[:-1]], block.provider)
                    schemas = tables_for(self.root, binding.config.provider).schemas(path[-1].kind)
                    return bool(schemas) and all(name in schema.fields for schema in schemas)
        return False

    def _setting(self, symbol: Hashable, name: str) -> str | None:
        """That of the data source's provider. An object in another region is not replaced but left behind."""
        found = set()
        for root in (self.renames.base, self.renames.head):
            if binding := _binding_of(root, symbol):
                value = root.settings(binding).get(name)
                found.add(value if isinstance(value, str) else None)
        return found.pop() if len(found) == 1 else None


def _binding_of(root: Root, symbol: Hashable) -> Binding | None:
    """The provider configuration of a data source, if the root has that data source."""
    path = block_path(symbol.address) if isinstance(symbol, DataSource) else ()
    if not path or not isinstance(block := root.block_at(path), Resource):
        return None
    return root.binding(root.nodes[path[:-1]], block.provider)


def _within(tags: Value, path: ArgumentPath) -> Value:
    """The environment may add tags, so one that the files lack is unknown."""
    tags = converted(tags, "map/string")
    found = terms.or_failure(index, tags, path[0]) if path else tags
    return (
        Unknown("get", (Unknown.of(Input("the default tags of the environment")), path[0]))
        if found is FAILURE
        else found
    )


class Prior(_View):
    """A value of the base."""

    def symbol(self, address: Address, path: ArgumentPath) -> Value:
        return super().symbol(self.renames.addresses.get(address, address), path)


class Settled(_View):
    """A value of the head once it is applied, if each object that the plan replaces were the one that it replaces."""


class Planned(_View):
    """A value of the head."""

    def __init__(self, prior: Prior, facts: Facts) -> None:
        super().__init__(prior.renames.head, prior.renames)
        self._prior, self._facts = prior, facts

    def attribute(self, instance: Instance, path: ArgumentPath) -> Value:
        old = self._facts.predecessor(instance)
        if old and path and instance.block.ignores(path) and not self._facts.renews(instance):
            return self._prior.attribute(old, path)
        if configured(instance, path) is None and (waits := self._facts.leaves_unknown(instance, path)):
            return Unknown.of(Pending(instance.address, path, waits is Answer.YES))
        return super().attribute(instance, path)

    def lookup(self, source: Unknown, path: ArgumentPath) -> Value:
        arguments = source.args[0]
        is_given = isinstance(arguments, dict) and path and path[0] in arguments
        symbol = source.symbol
        if (
            isinstance(symbol, DataSource)
            and not is_given
            and (waits := self._facts.defers(symbol.address, self(arguments)))
        ):
            return Unknown.of(Pending(symbol.address, path, waits is Answer.YES and bool(path)))
        return super().lookup(source, path)
