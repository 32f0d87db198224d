"""Sensitive and ephemeral values where Terraform refuses them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from bot.hcl.values import SetValue, Unknown, Value
from bot.hcl.values.marks import Mark, MarkKind, Marks, marks_within, unmark
from bot.hcl.values.terms import map_leaves
from bot.terraform.addresses import Name, block_path, show
from bot.terraform.config.constraints import combined, core_constraints
from bot.terraform.config.declarations import Argument, Declaration, Repeatable, Resource
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.checks.fault import Fault, FaultKind
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.provider_tables import sensitive_attributes
from bot.terraform.eval.root import Root
from bot.terraform.eval.symbols import DataSource, Managed
from bot.terraform.eval.uses import Settings, setting_of
from bot.terraform.references import IMPORT, OUTPUT, PROVIDER, VARIABLE
from bot.versions import Version

SENSITIVE, EPHEMERAL = MarkKind
_RELEASE = "That holds from Terraform 1.10 on, where a conditional is sensitive if either of its branches is."


class _Refusal(Struct, frozen=True):
    """In both sentences, {0} is the declaration, {1} what marks the value, and {2} the argument."""

    mark: MarkKind
    kind: FaultKind
    title: str
    text: str
    cure: str


_SHOWN = _Refusal(
    SENSITIVE,
    FaultKind.EXPRESSION,
    "Output refers to sensitive values",
    "{0} shows {1}, which is sensitive.",
    "Give {0} `sensitive = true`.",
)
_KEYS = _Refusal(
    SENSITIVE,
    FaultKind.SENSITIVE_KEYS,
    "Invalid for_each argument",
    "The `for_each` of {0} is computed from {1}, which is sensitive, and Terraform prints instance keys.",
    "Loop over keys that are not sensitive, such as `nonsensitive(toset(keys(…)))`, and look values up.",
)
_SWITCH = _Refusal(
    SENSITIVE,
    FaultKind.SENSITIVE_KEYS,
    "Invalid enabled argument",
    "The `enabled` of {0} is computed from {1}, which is sensitive, and the plan would show it.",
    "Wrap it in `nonsensitive(…)`, if whether the object exists is no secret.",
)
_IMPORTED = _Refusal(
    SENSITIVE,
    FaultKind.EXPRESSION,
    "Invalid import id argument",
    "The `id` of an `import` block is computed from {1}, which is sensitive.",
    "Write the id out, or wrap it in `nonsensitive(…)`.",
)
_PASSED = _Refusal(
    EPHEMERAL,
    FaultKind.INTERFACE,
    "Ephemeral value not allowed",
    "{0} is given {1}, which is ephemeral, and is not declared so itself.",
    "Give {0} `ephemeral = true`, and use it only where nothing is kept, as in a write-only argument.",
)
_KEPT = _Refusal(
    EPHEMERAL,
    FaultKind.EXPRESSION,
    "",
    "The {2} of {0} is computed from {1}, which is ephemeral, and Terraform would have to keep it.",
    "Compute it from a value that is not ephemeral.",
)


def mark_faults(phases: Phases, vertex: Vertex, only: Settings) -> Iterator[Fault]:
    block, root = vertex.declared, phases.root
    if not isinstance(block, Declaration):
        return
    refuse = partial(_refused, phases, vertex)
    if vertex.name.kind == OUTPUT:
        is_stored = not vertex.node.parent and not root.published
        if is_stored and EPHEMERAL in block.mark_kinds:
            text, cure = "{0} is ephemeral, and the outputs of a root are kept in its state.", "Delete `ephemeral`."
            title = "Invalid output configuration" if root.tofu else "Ephemeral output not allowed"
            site, key = block.arguments["ephemeral"].site, f"ephemeral {vertex.name}"
            yield Fault(FaultKind.EXPRESSION, vertex, vertex.node, site, title, text, cure, (vertex.name,), key)
        refusals = [_SHOWN] if is_stored and not block.mark_kinds else []
        refusals += (
            [] if EPHEMERAL in block.mark_kinds else [replace(_KEPT, title=_PASSED.title) if is_stored else _PASSED]
        )
        yield from refuse(
            block.arguments.get("value"), partial(_shown_marks, root) if is_stored else _any_marks, *refusals
        )
    elif vertex.name.kind == VARIABLE and EPHEMERAL not in block.mark_kinds:
        yield from refuse(vertex.given, _any_marks, _PASSED)
    elif vertex.name.kind == IMPORT:
        yield from refuse(block.arguments.get("id"), _own_marks, _IMPORTED, replace(_KEPT, title=_IMPORTED.title))
    if isinstance(block, Repeatable) or vertex.name.kind in (IMPORT, PROVIDER):
        written = block.repetitions if isinstance(block, Repeatable) else block.arguments
        for keyword, refusals in (("for_each", [_KEYS]), ("count", []), ("enabled", [_SWITCH])):
            is_repetition = keyword != "enabled" or isinstance(block, Repeatable)
            if is_repetition and (only is None or setting_of(keyword) in only):
                is_taken = keyword == "count" and root.tofu
                kept = [] if is_taken else [replace(_KEPT, title=f"Invalid {keyword} argument")]
                yield from refuse(written.get(keyword), _own_marks, *refusals, *kept)


def _refused(
    phases: Phases, vertex: Vertex, argument: Argument | None, marks_of: Callable[[Value], Marks], *refusals: _Refusal
) -> Iterator[Fault]:
    if not argument or not refusals:
        return
    node, call = (vertex.node.parent, vertex.node.call) if argument is vertex.given else (vertex.node, None)
    assert node
    planned = [(context.hcl, context.is_sure) for context in phases.planned(node, call)]
    validated = [] if any(is_sure for _, is_sure in planned) else [(phases.validation(node).hcl, True)]
    for scope, is_sure in sorted((*validated, *planned), key=lambda each: not each[1]):
        marks = sorted(marks_of(evaluate_or_unknown(argument, scope)), key=lambda each: (each.is_idle, repr(each)))
        for refusal, mark in ((each, mark) for each in refusals for mark in marks if mark.kind is each.mark):
            source = mark.source if isinstance(mark.source, tuple) else ()
            words = vertex.name, _marker(mark, source), argument.attribute.name
            kind, target, callee = refusal.kind, None, None
            if refusal is _SHOWN and source and source[-1].kind == OUTPUT:
                kind, target, callee = FaultKind.INTERFACE, source[-1], phases.root.nodes[source[:-1]]
            elif kind is FaultKind.INTERFACE:
                kind, target, callee = (kind, vertex.name, vertex.node) if call else (FaultKind.EXPRESSION, None, None)
            key = f"{mark.kind.value} {vertex.name}"
            title, text, cure = refusal.title, refusal.text, refusal.cure
            fault = Fault(kind, vertex, node, argument.site, title, text, cure, words, key, argument, target, callee)
            is_open = mark.is_idle and mark.kind is SENSITIVE and not _keeps_idle_marks(phases.root)
            yield replace(fault, may_be_idle=not is_sure, proviso=_RELEASE if is_open else "")
            return


def _keeps_idle_marks(root: Root) -> bool:
    floor = combined(core_constraints(root.top)).floor
    return floor is not None and floor >= Version.parse("1.11" if root.tofu else "1.10")


def _marker(mark: Mark, source: tuple[Name, ...]) -> str:
    unnamed = "sensitive(…)" if mark.kind is SENSITIVE else "terraform.applying"
    return ".".join(filter(None, (show(source) or unnamed, mark.attribute)))


def _own_marks(value: Value) -> Marks:
    """A set takes on the marks of its members."""
    return marks_within([value]) if isinstance(value, SetValue) else unmark(value)[1]


def _any_marks(value: Value) -> Marks:
    return marks_within([value])


def _shown_marks(root: Root, value: Value) -> Marks:
    """A whole instance shows its sensitive attributes."""

    def opened(term: Unknown) -> Value:
        if not isinstance(term.symbol, Managed | DataSource) or not term.element:
            return term
        path = block_path(term.symbol.address)
        module, block = root.nodes[path[:-1]].module, root.block_at(path)
        assert module and isinstance(block, Resource)
        return tuple(map(term.element, sensitive_attributes(root, module, block)))

    return marks_within([map_leaves(value, opened)], forcing=True)
