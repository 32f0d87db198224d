"""Sensitive values where Terraform refuses them: as instance keys, and in a root's unmarked outputs."""

from __future__ import annotations

from collections.abc import Iterator

from bot.terraform.config.declarations import Declaration, Repeatable
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.checks.fault import Fault, Kind
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.checks.scopes import Secret
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.uses import OUTPUT
from bot.terraform.eval.waiting import Spread


def secret_faults(phases: Phases, vertex: Vertex) -> Iterator[Fault]:
    node, block = vertex.node, vertex.declared
    if not isinstance(block, Declaration):
        return
    is_shown = vertex.name.kind == OUTPUT and not node.parent and not phases.root.published and not block.is_sensitive
    argument = block.arguments.get("value" if is_shown else "for_each")
    if not argument or not (is_shown or isinstance(block, Repeatable)):
        return
    spread = Spread(lambda term: isinstance(term.symbol, Secret), is_mark=True)
    for scope in phases.with_secrets(node):
        value = evaluate_or_unknown(argument, scope)
        if not (leaf := spread.anywhere(value) if is_shown else spread.keys(value)):
            continue
        assert isinstance(leaf.symbol, Secret)
        source = leaf.symbol.source
        words = (vertex.name, ".".join(filter(None, (str(source or "sensitive(…)"), leaf.symbol.attribute))))
        if is_shown:
            callee = source.node if source and source.name.kind == OUTPUT else None
            kind, title = Kind.INTERFACE if callee else Kind.EXPRESSION, "Output refers to sensitive values"
            text, cure = "{0} shows {1}, which is sensitive.", "Give {0} `sensitive = true`."
        else:
            callee, kind, title = None, Kind.SENSITIVE_KEYS, "Invalid for_each argument"
            text = "The `for_each` of {0} is computed from {1}, which is sensitive, and Terraform prints instance keys."
            cure = "Loop over keys that are not sensitive, such as `nonsensitive(toset(keys(…)))`, and look values up."
        target = source.name if source and callee else None
        key = f"sensitive {vertex.name}"
        yield Fault(kind, vertex, node, argument.site, title, text, cure, words, key, argument, target, callee)
        return
