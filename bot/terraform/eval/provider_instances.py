"""OpenTofu's providers with for_each: their keys, and the one that a resource instance uses."""

from __future__ import annotations

from bot.hcl.evaluation import evaluate
from bot.hcl.values import FAILURE, EvaluationError, SetValue, Unknown, Value
from bot.hcl.values.operators import index
from bot.hcl.values.terms import or_failure
from bot.terraform.config.declarations import ProviderBlock, Resource
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.arguments import evaluate_arguments, evaluate_or_unknown
from bot.terraform.eval.bindings import Binding
from bot.terraform.eval.expansion import SINGLE, Expansion, expand
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.root import Root


def provider_keys(root: Root, node: ModuleNode, block: ProviderBlock) -> Expansion:
    written = block.arguments.get("for_each")
    return expand("for_each", evaluate_or_unknown(written, root.scope_of(node).hcl)) if written else SINGLE


def is_repeated(binding: Binding) -> bool:
    return binding.block is not None and "for_each" in binding.block.arguments


def settings_at(root: Root, binding: Binding, key: Value) -> dict[str, Value]:
    """Those of one instance of the configuration."""
    if not binding.block or not is_repeated(binding) or not isinstance(key, str | Unknown):
        return root.settings(binding)
    table = evaluate_or_unknown(binding.block.arguments["for_each"], scope := root.scope_of(binding.node).hcl)
    is_set = isinstance(table, SetValue) or (isinstance(table, Unknown) and table.op == "toset")
    each = {"key": key, "value": key if is_set else or_failure(index, table, key)}
    return evaluate_arguments(binding.block, scope.child({"each": each}))


def instance_key(instance: Instance, binding: Binding) -> Value:
    """The key stands in the resource, or in the providers map of a call above it."""
    assert isinstance(instance.block, Resource)
    scope = instance.scope
    written, within = instance.block.provider_key, scope.within(instance.block, instance.address[-1].key)
    keyed_hops = {hop.node: hop.passed.key for hop in binding.hops if hop.passed.key}
    while not written and scope.parent and scope.node.call:
        written, within = keyed_hops.get(scope.node), scope.parent.within(scope.node.call, scope.key)
        scope = scope.parent
    try:
        return evaluate(written, within) if written else None
    except EvaluationError:
        return FAILURE
