"""References that are wrong as they are written, whatever any value is."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from bot.caching import cached_on_owner
from bot.hcl.messages import Raw
from bot.hcl.syntax import For, Template, Variable
from bot.hcl.syntax.traversals import Dynamic, Key, children, traversal, unconditional
from bot.terraform.addresses import MODULE, Name, is_managed
from bot.terraform.config.declarations import Declaration, Repeatable, Resource
from bot.terraform.config.module import Module
from bot.terraform.eval.checks.fault import Fault, FaultKind, escaped, spell
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.uses import REFERENCE_LISTS, NestedArgument, Settings, Use
from bot.terraform.references import CHECK, LOCAL, OUTPUT, VARIABLE

_NOUNS = {VARIABLE: "input variable", LOCAL: "local value", MODULE: "module"}
_ATTRIBUTES = {
    "count": ("index",),
    "each": ("key", "value"),
    "path": ("module", "root", "cwd"),
    "terraform": ("workspace", "applying"),
    "tofu": ("workspace", "applying"),
}
_OUT_OF_PLACE = {
    ("count", "index"): 'Reference to "count" in non-counted context',
    ("each", "key"): 'Reference to "each" in context without for_each',
    ("each", "value"): "each.value cannot be used in this context",
}


class _Verdict(Struct, frozen=True):
    """In both sentences, {0} is the reference, {1} the declaration that holds it, and {2} what it refers to."""

    title: str
    text: str
    cure: str
    kind: FaultKind = FaultKind.REFERENCE
    # Whether only the plan of an instance meets it.
    needs_instance: bool = False


def reference_faults(phases: Phases, vertex: Vertex, only: Settings) -> Iterator[Fault]:
    for node, placed in vertex.arguments(only):
        assert node.module
        holder = vertex.name if node is vertex.node else vertex.node.path[-1]
        for use, verdict in _wrong_uses(node.module, holder, placed):
            repeated = vertex.repeated_for(node, placed.argument)
            is_met = not verdict.needs_instance or phases.may_exist(node, repeated)
            if is_met and not placed.is_unused_in(node.module.declarations[holder]):
                written = spell(use.steps)
                about = (
                    use.target if verdict.kind is FaultKind.UNDECLARED else spell(use.steps[: 4 if use.target else 2])
                )
                yield Fault(
                    verdict.kind,
                    vertex,
                    node,
                    use.site,
                    verdict.title,
                    verdict.text,
                    verdict.cure,
                    (
                        Raw.of(written.text) if _may_lack_quotes(use) else written,
                        holder,
                        use.target,
                        escaped(written.shown),
                    ),
                    f"{verdict.title} {about}",
                    use.argument,
                    use.target,
                    may_be_idle=verdict.needs_instance and not phases.surely_exists(node, repeated),
                )


@cached_on_owner
def _wrong_uses(module: Module, holder: Name, placed: NestedArgument) -> list[tuple[Use, _Verdict]]:
    verdicts = ((use, (_of_target if use.target else _of_built_in)(module, holder, use)) for use in placed.uses)
    return [(use, verdict) for use, verdict in verdicts if verdict]


def _may_lack_quotes(use: Use) -> bool:
    return not use.target and use.steps[0] not in (*_ATTRIBUTES, *_NOUNS, "self", "data") and not _in_text(use)


def _in_text(use: Use) -> bool:
    """Whether it is the one word of a `${…}` within other text, as a shell's variable would be."""
    parts = [use.argument.expression]
    for part in parts:
        parts += children(part)
    words = (word for part in parts if isinstance(part, Template) for word in part.parts)
    return any(isinstance(word, Variable) and (word.name,) == use.steps for word in words)


def _of_target(module: Module, holder: Name, use: Use) -> _Verdict | None:
    assert use.target
    kind = use.target.kind
    target = module.declarations.get(use.target) if kind not in (OUTPUT, CHECK) else None
    if not target:
        # A generated file spells what cannot be computed as a reference.
        is_placeholder = kind == "unknown" and use.argument.file.generated_at
        if (
            is_placeholder
            or use.target in module.actions
            or (holder.kind == CHECK and use.target in module.scoped_data)
        ):
            return None
        title = f"Reference to undeclared {_NOUNS.get(kind, 'resource')}"
        return _Verdict(
            title,
            "{1} refers to {2}, which is not declared.",
            "Declare {2}, or change what refers to it.",
            FaultKind.UNDECLARED,
        )
    if isinstance(target, Repeatable) and target.repetition and [*map(type, use.rest[:2])] == [Key, Key]:
        title = "Invalid reference" if kind == MODULE else "Invalid index operation"
        return _Verdict(
            title, "{1} reads {0}, and an instance has attributes, not indexes.", "Write the name after a dot."
        )
    if not isinstance(target, Resource):
        return None
    return _of_key(module, holder, use, target) if use.rest else _of_whole(use, target)


def _of_whole(use: Use, target: Resource) -> _Verdict | None:
    """A loop over one instance meets its attributes, of which `id` is a string."""
    if target.repetition or use.placed.name in REFERENCE_LISTS or not is_managed(target.name.kind):
        return None
    parts = [use.argument.expression]
    for part in parts:
        parts += children(part)
        if isinstance(part, For) and traversal(part.collection) == use.steps and not part.condition:
            is_read = any(steps[0] == part.value_name and len(steps) > 1 for steps in unconditional(part.value))
            if is_read and use.steps in unconditional(use.argument.expression):
                text = "{1} loops over the instances of {2}, which has neither `count` nor `for_each`."
                return _Verdict(
                    "Unsupported attribute", text, "Read it directly, or put it in a list.", needs_instance=True
                )
    return None


def _of_key(module: Module, holder: Name, use: Use, target: Resource) -> _Verdict | None:
    step = use.rest[0]
    keyword = next((keyword for keyword in target.repetitions if keyword != "enabled"), None)
    if keyword and isinstance(step, str):
        index = "`[0]`, or read all with `[*]`" if keyword == "count" else "its key, or loop over all with `for`"
        text = f"{{1}} reads {{0}} with no instance key, and {{2}} has `{keyword}`."
        return _Verdict("Missing resource instance key", text, f"Pick an instance with {index}.")
    needless = "{1} reads {0}, and {2} has neither `count` nor `for_each`.", "Delete the instance key."
    if not keyword and isinstance(step, Key):
        return _Verdict("Unexpected resource instance key", *needless)
    if use.placed.name in REFERENCE_LISTS or not any(isinstance(step, str) for step in use.rest[:2]):
        return None
    holding = module.block(holder)
    if not keyword and step is Dynamic.INDEX and holding and holding.repetition:
        verdict = _Verdict("Invalid index", *needless, needs_instance=True)
    elif keyword == "for_each" and step is Dynamic.SPLAT:
        text = "{1} reads {0}, and {2} has `for_each`, so it is a map and no list."
        verdict = _Verdict("Unsupported attribute", text, "Write `values(…)[*]`.", needs_instance=True)
    else:
        return None
    return verdict if use.steps in unconditional(use.argument.expression) else None


def _of_built_in(module: Module, holder: Name, use: Use) -> _Verdict | None:
    name, attribute = str(use.steps[0]), next(iter(use.steps[1:]), None)
    placed = use.placed
    if name == "self":
        if placed.is_in("provisioner", "connection") or any(b.block.type == "postcondition" for b in placed.within):
            return None
        text = "{1} reads {0}, and `self` exists only in a provisioner, a connection and a postcondition."
        return _Verdict('Invalid "self" reference', text, "Take the value from where the resource gets it.")
    if name not in _ATTRIBUTES or not isinstance(attribute, str):
        text = "{1} reads {0}, which is no complete reference."
        cure = "If it is meant for a script, write {3}." if _in_text(use) else "Put it in quotes if it is text."
        return _Verdict("Invalid reference", text, f"{cure} Otherwise write all of the address.")
    if attribute not in _ATTRIBUTES[name]:
        known = " or ".join(f"`{name}.{known}`" for known in _ATTRIBUTES[name])
        return _Verdict(f'Invalid "{name}" attribute', "{1} reads {0}, which does not exist.", f"Write {known}.")
    if not (title := _OUT_OF_PLACE.get((name, attribute))):
        return None
    keyword = "count" if name == "count" else "for_each"
    block = module.declarations[holder]
    if holder.kind == CHECK or (
        isinstance(block, Declaration) and block.arguments.get(keyword) not in (None, use.argument)
    ):
        return None
    text = f"{{1}} reads {{0}}, which exists only in the other arguments of a block with `{keyword}`."
    cure = f"Give the block `{keyword}`, or take the value from elsewhere."
    return _Verdict(title, text, cure, needs_instance=holder.kind == MODULE)
