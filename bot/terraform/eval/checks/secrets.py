"""Sensitive values where Terraform refuses them: as instance keys, and in a root's unmarked outputs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from bot.terraform.addresses import Name
from bot.terraform.config.declarations import Argument, Declaration, Repeatable
from bot.terraform.config.module import Module
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.checks.fault import Fault, Kind
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.checks.scopes import Secret
from bot.terraform.eval.graph import Vertex, walk
from bot.terraform.eval.scope import Managed
from bot.terraform.eval.uses import OUTPUT, VARIABLE, declarations, mentions
from bot.terraform.eval.waiting import Spread


def secret_faults(phases: Phases, vertex: Vertex) -> Iterator[Fault]:
    node, block = vertex.node, vertex.declared
    if not isinstance(block, Declaration):
        return
    is_shown = vertex.name.kind == OUTPUT and not node.parent and not phases.root.published and not block.is_sensitive
    argument = block.arguments.get("value" if is_shown else "for_each")
    if not argument or not (is_shown or isinstance(block, Repeatable)):
        return
    if isinstance(block, Repeatable) and _has_plain_keys(phases, vertex, block, argument):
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


def _has_plain_keys(phases: Phases, vertex: Vertex, block: Repeatable, written: Argument) -> bool:
    """Whether the keys come from no marked declaration and no resource. That spares evaluating them once more."""
    scopes = phases.root.scopes_of(vertex.node)
    if not scopes or vertex in _marked_upstream(phases):
        return False
    values = (evaluate_or_unknown(written, scope.hcl) for scope in scopes if not scope.expansion(block).is_exact)
    return not any(map(_from_resources(phases).keys, values))


@lru_cache(maxsize=4)
def _from_resources(_: Phases) -> Spread:
    return Spread(lambda term: isinstance(term.symbol, Managed), is_mark=True)


@lru_cache(maxsize=4)
def _marked_upstream(phases: Phases) -> set[Vertex]:
    """The declarations that may hold a mark. Few are marked, so the walk starts from those."""
    marked = (Vertex(node, name) for node, module in phases.root.loaded for name in _marking(module))
    return set(walk(marked, Vertex.consumers))


@lru_cache(maxsize=2048)
def _marking(module: Module) -> set[Name]:
    """The declarations that are sensitive, or may call `sensitive`."""
    blocks = ((name, block) for name, block in declarations(module).items() if isinstance(block, Declaration))
    marked = {name for name, block in blocks if name.kind in (VARIABLE, OUTPUT) and block.is_sensitive}
    return marked | {name for name, _ in mentions(module, b"sensitive")}
