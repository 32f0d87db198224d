"""What the tools demand of particular kinds of block, beyond the names and forms of their arguments."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from bot.hcl.syntax import Literal, ObjectOf
from bot.hcl.syntax.traversals import calls, traversals
from bot.hcl.values import EvaluationError
from bot.terraform.addresses import MODULE, LocalProvider, Name
from bot.terraform.config.declarations import Doubt, InputVariable, Problem, provider_reference
from bot.terraform.config.language.backends import remote_state_problems
from bot.terraform.config.language.forms import (
    NAME_CURE,
    is_identifier,
    keyword,
    not_constant,
    provider_name_problems,
)
from bot.terraform.config.language.parts import Part
from bot.terraform.config.language.schema import (
    CONNECTION_SETTINGS,
    KNOWN_EARLY,
    PROVISIONERS,
    RESERVED_VARIABLES,
    near_miss,
)
from bot.terraform.config.language.structure import built_in_problems
from bot.terraform.config.module import Module

_NAMED = ("resource", "data", "ephemeral", "action", "module", "variable", "output", "check")
_REMOVED_PROVISIONERS = ("chef", "habitat", "puppet", "salt-masterless")
_OVERLAID_SETTINGS = {name: replace(setting, is_required=False) for name, setting in CONNECTION_SETTINGS.items()}
_SEEN_AT_DESTROY = {("self",), ("path",), ("terraform",), ("tofu",), ("count", "index"), ("each", "key")}


def block_problems(part: Part, module: Module, tofu: bool) -> Iterator[Problem]:
    """For a top-level block that has the labels of its type."""
    kind, labels = part.block.type, part.block.labels
    for label in labels if kind in _NAMED else ():
        if not is_identifier(label):
            yield part.refusal("", "{} in {part} is not a valid name.", label, cure=NAME_CURE)
    deprecated = part.attributes.get("deprecated") if kind in ("variable", "output") else None
    if tofu and deprecated and deprecated.expression == Literal(""):
        yield part.refusal("", "The `deprecated` of {part} is empty.", cure="Say what to use instead.", at=deprecated)
    if part.file.is_override:
        yield from _override(part)
    match kind:
        case "variable":
            yield from _variable(part, module.variables.get(labels[0]))
        case "resource" | "removed":
            yield from _provisioners(part)
            yield from _connections(part, tofu) if kind == "resource" else ()
        case "data" if labels[0] == "terraform_remote_state":
            yield from remote_state_problems(part)
        case "module":
            yield from _selection(part, module, tofu)
        case "provider":
            yield from provider_name_problems(part, labels[0])
            if tofu and "for_each" in part.attributes and "alias" not in part.attributes:
                yield part.refusal("", "{part} has `for_each` and no `alias`.", cure="Give it an alias.")
        case "check" if not part.nested("assert") and "assert" not in part.attributes:
            yield part.refusal("Zero assert blocks", "{part} has no `assert` block.", cure="Add one.")
        case "import":
            yield from _import(part, module)
        case "terraform":
            yield from _settings(part)


def _override(part: Part) -> Iterator[Problem]:
    cure = "Change it in the file that declares the block."
    written = part.attributes.get("depends_on")
    if written and traversals(written.static_expression):
        text = "An override file cannot set the `depends_on` of {part}."
        yield part.refusal("Unsupported override", text, cure=cure, at=written)
    for inner in part.walk():
        if (kind := inner.block.type) in ("check", "validation", "precondition", "postcondition") and (
            inner.schema and (inner is part or "condition" in inner.schema.arguments)
        ):
            yield inner.refusal(f"Can't override {kind} blocks", "An override file cannot hold {part}.", cure=cure)


def _selection(part: Part, module: Module, tofu: bool) -> Iterator[Problem]:
    """A module is chosen before anything is planned. Terraform then knows only the variables that are `const`."""
    for attribute in filter(None, map(part.attributes.get, ("source", "version"))):
        for used in traversals(attribute.expression):
            text = "The {} of {part} refers to {}, which has no value yet when modules are installed."
            words = attribute.name, ".".join(map(str, used[:2]))
            if len(used) > 1 and used[0] not in KNOWN_EARLY:
                yield part.refusal("", text, *words, cure="Write it out.", at=attribute)
            elif not tofu and module.is_late_variable(used):
                cure = "Write it out or, from Terraform 1.15 on, give the variable `const = true`."
                yield replace(part.refusal("", text, *words, cure=cure, at=attribute), doubt=Doubt.TOOL)


def _variable(part: Part, variable: InputVariable | None) -> Iterator[Problem]:
    if (name := part.block.labels[0]) in RESERVED_VARIABLES:
        text = "{} has a meaning of its own in a `module` block, so no variable may have that name."
        yield part.refusal("Invalid variable name", text, name, cure="Rename the variable.")
    written_type, default = part.attributes.get("type"), part.attributes.get("default")
    if written_type and not part.is_json and isinstance(quoted := written_type.expression, Literal):
        problem = part.refusal(
            "Invalid quoted type constraints" if quoted.value in ("string", "list", "map") else "",
            "The `type` of {part} is a value, and must be a type.",
            cure="Write it without quotes, such as `string` or `list(string)`.",
            at=written_type,
        )
        yield replace(problem, refused_from="0.15")
    elif default and (computed := not_constant(part, default, "Write the value out, or compute it in `locals`.")):
        yield computed
    elif variable:
        yield from _type_and_default(part, variable)
    flags = {name for name, written in part.attributes.items() if name != "default" and _is_true(written.expression)}
    for flag in ("sensitive", "ephemeral"):
        if {"const", flag} <= flags:
            text = "{part} is both `const` and {}."
            yield part.refusal(f"Const variable cannot be {flag}", text, flag, cure="Keep one of them.")


def _is_true(expression: object) -> bool:
    return isinstance(expression, Literal) and expression.value is True


def _type_and_default(part: Part, variable: InputVariable) -> Iterator[Problem]:
    try:
        _ = variable.type
    except EvaluationError:
        cure = (
            "Use `string`, `number`, `bool` or `any`, or `list`, `set`, `map`, `tuple` or `object` with the types of "
            "their parts. Only an object's attribute can be `optional`, with a constant default of its type."
        )
        text = "The `type` of {part} is not valid."
        yield part.refusal("Invalid type specification", text, cure=cure, at=part.attributes.get("type"))
        return
    error, cure = "Invalid default value for variable", "Change the default, or what the variable allows."
    try:
        default = variable.default
    except EvaluationError:
        yield part.refusal(error, "The default of {part} does not fit its type.", cure=cure)
        return
    if default == (None,) and not variable.is_nullable:
        yield part.refusal(error, "{part} is not nullable, and its default is `null`.", cure=cure)


def _provisioners(part: Part) -> Iterator[Problem]:
    for provisioner in part.nested("provisioner"):
        if (kind := "".join(provisioner.block.labels)) in _REMOVED_PROVISIONERS:
            error, text = f'The "{kind}" provisioner has been removed', "{part} is no longer part of Terraform."
            yield replace(provisioner.refusal(error, text, cure="Use `remote-exec`."), refused_from="0.15")
        elif kind not in PROVISIONERS and (meant := near_miss(kind, PROVISIONERS)):
            text, cure = "There is no provisioner {}.", f"Did you mean `{meant}`?"
            yield provisioner.refusal("Missing required provisioner plugin", text, kind, cure=cure, command="plan")
        if keyword(provisioner.attributes.get("when")) == "destroy":
            for inner in (*provisioner.walk(), *part.nested("connection")):
                yield from _at_destroy(inner)
        elif part.block.type == "removed":
            text = "{part} would run at creation, and a `removed` block creates nothing."
            yield provisioner.refusal("", text, cure="Add `when = destroy`.")


def _connections(part: Part, tofu: bool) -> Iterator[Problem]:
    """A provisioner's own connection is laid over that of its resource, and then needs no `host`."""
    provisioners = part.nested("provisioner")
    shared = part.nested("connection") if provisioners else []
    for connection in (*shared, *(own for provisioner in provisioners for own in provisioner.nested("connection"))):
        is_laid_over = part.file.is_override or (shared and connection.parent is not part)
        yield from built_in_problems(connection, _OVERLAID_SETTINGS if is_laid_over else CONNECTION_SETTINGS, tofu)


def _at_destroy(part: Part) -> Iterator[Problem]:
    for name, attribute in part.attributes.items():
        for reference in traversals(attribute.expression) if name not in ("when", "on_failure") else ():
            if _SEEN_AT_DESTROY.isdisjoint((reference[:1], reference[:2])):
                problem = part.refusal(
                    "Invalid reference from destroy provisioner",
                    "{part} is used at destruction, when it cannot see {}.",
                    ".".join(map(str, reference[:2])),
                    cure="Keep the value in an argument of the resource, such as `input`, and read it from `self`.",
                    at=attribute,
                )
                yield replace(problem, refused_from="0.13")


def _import(part: Part, module: Module) -> Iterator[Problem]:
    if ("id" in part.attributes) == ("identity" in part.attributes):
        text = "This `import` block needs exactly one of `id` and `identity`."
        yield part.refusal("", text, cure="Say in one of them which object to import.")
    written = part.attributes.get("provider")
    block = next((block for block in module.imports if block.declaration.block is part.block), None)
    if not written or not block or not (reference := provider_reference(written.static_expression)):
        return
    target: Name = block.target[0]
    resource = module.resources.get(target)
    declared: LocalProvider | None = resource.provider if resource and "provider" in resource.arguments else None
    if target.kind == MODULE or (resource and declared != reference.local):
        text = "The `import` block for {} names a provider that the resource's own block does not name."
        cure = "Delete `provider` here: the resource's configuration decides which provider imports it."
        yield part.refusal("Invalid import provider argument", text, target, cure=cure, at=written)


def _settings(part: Part) -> Iterator[Problem]:
    for required in part.nested("required_providers"):
        for name, entry in required.attributes.items():
            yield from provider_name_problems(required, name, entry)
            written = entry.expression
            values = [written]
            if isinstance(written, ObjectOf):
                values = [item.value for item in written.items if item.key != Literal("configuration_aliases")]
            if not part.is_json and any(traversals(value) or calls(value) for value in values):
                text = "The requirement for {} is computed, and its `source` and `version` must be strings."
                yield required.refusal("", text, name, cure="Write the values out, in quotes.", at=entry)
    for meta in part.nested("provider_meta"):
        yield from provider_name_problems(meta, "".join(meta.block.labels))
        yield from filter(None, (not_constant(meta, attribute) for attribute in meta.attributes.values()))
