"""Sensitive values where Terraform refuses them: as instance keys, and in a root's unmarked outputs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache, partial

from msgspec.structs import replace

from bot.hcl.values import Unknown, Value
from bot.hcl.values.terms import map_leaves
from bot.terraform.addresses import block_path
from bot.terraform.config.declarations import Argument, Declaration, Repeatable
from bot.terraform.config.words import has_word
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.checks.fault import Fault, FaultKind
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.checks.scopes import Secret, secret_attributes
from bot.terraform.eval.graph import Vertex, walk
from bot.terraform.eval.scope import Managed
from bot.terraform.eval.uses import OUTPUT, VARIABLE
from bot.terraform.eval.waiting import Spread

_MARKING = rb"sensitive(?<!nonsensitive)\s*\("


def secret_faults(phases: Phases, vertex: Vertex) -> Iterator[Fault]:
    node, block = vertex.node, vertex.declared
    if not isinstance(block, Declaration):
        return
    is_stored = vertex.name.kind == OUTPUT and not node.parent and not phases.root.published
    if is_stored and (mark := block.arguments.get("ephemeral")) and mark.literal in (True, "true"):
        text, cure = "{0} is ephemeral, and the outputs of a root are kept in its state.", "Delete `ephemeral`."
        title = "Invalid output configuration" if phases.root.tofu else "Ephemeral output not allowed"
        key = f"ephemeral {vertex.name}"
        yield Fault(FaultKind.EXPRESSION, vertex, node, mark.site, title, text, cure, (vertex.name,), key)
    is_shown = is_stored and not block.is_sensitive
    argument = block.arguments.get("value" if is_shown else "for_each")
    if not argument or not (is_shown or isinstance(block, Repeatable)):
        return
    if isinstance(block, Repeatable) and _has_plain_keys(phases, vertex, block, argument):
        return
    spread = Spread(lambda term: isinstance(term.symbol, Secret), is_mark=True)
    for scope, is_sure in phases.with_secrets(node):
        value = evaluate_or_unknown(argument, scope)
        shown = map_leaves(value, partial(_secrets_within, phases)) if is_shown else None
        if not (leaf := spread.anywhere(shown) if is_shown else spread.keys(value)):
            continue
        assert isinstance(leaf.symbol, Secret)
        source = leaf.symbol.source
        parts = (vertex.name, ".".join(filter(None, (str(source or "sensitive(…)"), leaf.symbol.attribute))))
        if is_shown:
            callee = source.node if source and source.name.kind == OUTPUT else None
            kind, title = FaultKind.INTERFACE if callee else FaultKind.EXPRESSION, "Output refers to sensitive values"
            text, cure = "{0} shows {1}, which is sensitive.", "Give {0} `sensitive = true`."
        else:
            callee, kind, title = None, FaultKind.SENSITIVE_KEYS, "Invalid for_each argument"
            text = "The `for_each` of {0} is computed from {1}, which is sensitive, and Terraform prints instance keys."
            cure = "Loop over keys that are not sensitive, such as `nonsensitive(toset(keys(…)))`, and look values up."
        target = source.name if source and callee else None
        key = f"sensitive {vertex.name}"
        fault = Fault(kind, vertex, node, argument.site, title, text, cure, parts, key, argument, target, callee)
        yield replace(fault, may_be_idle=not is_sure)
        return


def _secrets_within(phases: Phases, value: Value) -> Value:
    """A whole instance shows its sensitive attributes."""
    if not isinstance(value, Unknown) or not value.element:
        return value
    return tuple(map(value.element, names)) if (names := _secrets_of(phases, value)) else value


def _secrets_of(phases: Phases, instance: Unknown) -> list[str]:
    """The sensitive attributes, if the term is an instance of a resource or of a data source."""
    if isinstance(instance.symbol, Managed):
        path = block_path(instance.symbol.address)
    elif instance.op.startswith("data.") and isinstance(instance.symbol, tuple):
        path = block_path(instance.symbol)
    else:
        return []
    node = phases.root.nodes.get(path[:-1])
    return secret_attributes(phases.root, Vertex(node, path[-1])) if node else []


def _has_plain_keys(phases: Phases, vertex: Vertex, block: Repeatable, written: Argument) -> bool:
    """Whether the keys come from nothing that may be marked. That spares evaluating them once more."""
    scopes = phases.root.scopes_of(vertex.node)
    if not scopes or _marks(phases).may_reach(vertex, written):
        return False
    values = (evaluate_or_unknown(written, scope.hcl) for scope in scopes if not scope.expansion(block).is_exact)
    return not any(map(_from_resources(phases).keys, values))


@lru_cache(maxsize=4)
def _from_resources(phases: Phases) -> Spread:
    def is_leaf(term: Unknown) -> bool:
        match term.op, term.args:
            case "get", (Unknown() as source, str(name)) if source.op.startswith("data."):
                return name in _secrets_of(phases, source)
        return isinstance(term.symbol, Managed)

    return Spread(is_leaf, is_mark=True)


class _Marks:
    """Tells from the graph alone whether a sensitive value may flow into an argument."""

    def __init__(self, _: Phases) -> None:
        self._plain: set[Vertex] = set()

    def may_reach(self, vertex: Vertex, argument: Argument) -> bool:
        if has_word(argument, _MARKING):
            return True
        read = (edge.vertex for edge in vertex.dependencies() if edge.use and edge.use.argument == argument)
        upstream = set()
        for source in walk(read, lambda below: () if below in self._plain else below.sources()):
            if source not in self._plain and _is_marked(source):
                return True
            upstream.add(source)
        self._plain |= upstream
        return False


_marks = lru_cache(maxsize=4)(_Marks)


def _is_marked(vertex: Vertex) -> bool:
    declared = vertex.declared
    if vertex.name.kind in (VARIABLE, OUTPUT) and isinstance(declared, Declaration) and declared.is_sensitive:
        return True
    return any(has_word(placed.argument, _MARKING) for _, placed in vertex.arguments())
