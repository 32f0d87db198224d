"""Blocks and arguments that stand where the language has none, or are missing where it needs one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from bot.hcl.messages import Raw
from bot.hcl.syntax import Attribute
from bot.terraform.config.declarations import Doubt, Problem
from bot.terraform.config.language.parts import Part
from bot.terraform.config.language.schema import (
    DYNAMIC,
    FILE,
    KNOWN_NAMES,
    OPEN,
    ArgumentSchema,
    BlockSchema,
    Rest,
    near_miss,
)

UNSUPPORTED_BLOCK = "Unsupported block type"
UNSUPPORTED_ARGUMENT = "Unsupported argument"


def structure_problems(part: Part, tofu: bool) -> Iterator[Problem]:
    if not (schema := part.schema):
        yield _unknown_block(part)
        return
    if not schema.since.release(tofu):
        yield _of_other_tool(part, None, tofu)
        return
    yield from _labels(part, schema)
    for again in part.block.body.duplicates:
        yield part.refusal("Attribute redefined", "{part} sets {} twice.", again.name, cure="Keep one.", at=again)
    for attribute in part.attributes.values():
        yield from _argument(part, schema, attribute, tofu)
    if not part.file.is_override:
        yield from _missing(part, schema)
    for name, nested in schema.blocks.items():
        if nested.is_single and len(found := part.nested(name)) > 1:
            text, cure = "{} has more than one {} block.", "Merge them into one."
            problem = found[1].refusal(_duplicate_error(name), text, part.title, name, cure=cure)
            yield replace(problem, related=(part.file.site_of(found[0].block),))
    if schema is DYNAMIC:
        yield from _dynamic(part)
    # The escaping block `_` may hold any of its arguments.
    if (own := schema.built_in.get("".join(part.block.labels))) and "_" not in part.attributes and not part.nested("_"):
        yield from built_in_problems(part, own, tofu)


def built_in_problems(part: Part, arguments: Mapping[str, ArgumentSchema], tofu: bool) -> Iterator[Problem]:
    """For a block that takes any argument while it is loaded, and only these in a plan."""
    schema = part.schema
    assert schema
    closed = replace(part, schema=replace(schema, arguments={**schema.arguments, **arguments}, rest=Rest.NOTHING))
    return (replace(problem, command="plan") for problem in _of_built_in(closed, schema, tofu))


def _of_built_in(part: Part, general: BlockSchema, tofu: bool) -> Iterator[Problem]:
    """What its type refuses, beyond what all types do."""
    assert part.schema
    for attribute in part.attributes.values():
        if attribute.name not in general.names:
            yield from _argument(part, part.schema, attribute, tofu)
    yield from _missing(part, part.schema)
    for inner in part.walk():
        if inner.parent is part and not inner.schema and inner.block.type not in general.reserved_blocks:
            yield _unknown_block(inner)


def _missing(part: Part, schema: BlockSchema) -> Iterator[Problem]:
    for name, argument in schema.arguments.items():
        if argument.is_required and name not in part.attributes:
            yield part.refusal("Missing required argument", "{part} lacks {}.", name, cure="Add the argument.")


def _duplicate_error(block_type: str) -> str:
    others = {"content": "Extraneous dynamic content block", "data": "Multiple data resource blocks"}
    return others.get(block_type, f"Duplicate {block_type} block" if block_type != "_" else "")


def _unknown_block(part: Part) -> Problem:
    name = part.block.type
    around = part.parent.schema if part.parent and part.parent.schema else FILE
    where, words = ("in {}", (name, part.parent.title)) if part.parent else ("at the top of a file", (name,))
    error, doubt, cure = UNSUPPORTED_BLOCK, None, "Move the block to where it belongs, or delete it."
    if name in around.reserved_blocks and name not in around.arguments:
        error = ""
    elif name in around.arguments or around.rest is Rest.ARGUMENTS:
        cure = "Write an argument instead, with `=` after its name."
        error = "" if around.rest is Rest.ARGUMENTS else error
    elif name == "postcondition" and part.top.block.type == "output":
        error, cure = "Postconditions are not allowed", "Make it a `precondition`."
    elif name not in KNOWN_NAMES and (meant := near_miss(name, around.names)):
        cure = f"Did you mean `{meant}`?"
    elif name not in KNOWN_NAMES:
        doubt = Doubt.NEW_BLOCK
    elif name == "required_providers" and not part.parent:
        error, cure = "Invalid required_providers block", "Put it inside a `terraform` block."
    # The body of a call is read only once the module's variables are known.
    is_in_call = around is FILE.blocks["module"] and name not in around.reserved_blocks
    is_late = is_in_call or (around.rest is Rest.ANYTHING and name in around.arguments)
    text, command = f"The language has no {{}} block {where}.", "plan" if is_late else "init"
    return replace(part.refusal(error, text, *words, cure=cure, command=command), doubt=doubt)


def _of_other_tool(part: Part, attribute: Attribute | None, tofu: bool) -> Problem:
    has, lacks = ("Terraform", "OpenTofu") if tofu else ("OpenTofu", "Terraform")
    text = f"{{part}} {'sets {}, which' if attribute else 'is a block that'} {has} has and {lacks} lacks."
    error, words = (UNSUPPORTED_ARGUMENT, (attribute.name,)) if attribute else (UNSUPPORTED_BLOCK, ())
    if part.block.type == "provider":
        error = "Reserved argument name in provider block"
    elif (part.parent or part).block.type == "module":
        error = "Reserved block type name in module block"
    cure = f"Do without it. If {has} runs this root, commit the lock file that it writes."
    return replace(part.refusal(error, text, *words, cure=cure, at=attribute), doubt=Doubt.TOOL)


def _labels(part: Part, schema: BlockSchema) -> Iterator[Problem]:
    kind, wanted, given = part.block.type, schema.labels, part.block.labels
    if schema is not OPEN and len(given) != len(wanted):
        error = (
            f"Missing {wanted[len(given)]} for {kind}" if len(given) < len(wanted) else f"Extraneous label for {kind}"
        )
        text = f"A {{}} block takes {len(wanted)} label(s), and {{part}} has {len(given)}."
        yield part.refusal(error, text, kind, cure="Correct the block's first line.")


def _argument(part: Part, schema: BlockSchema, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
    name = attribute.name
    if known := schema.arguments.get(name):
        if not known.since.release(tofu):
            yield _of_other_tool(part, attribute, tofu)
    elif name in schema.reserved_arguments:
        yield part.refusal("", "{part} cannot take {}.", name, cure="Delete the argument.", at=attribute)
    elif name in schema.blocks and part.is_json:
        return
    elif name in schema.blocks and (schema.rest is Rest.NOTHING or name == "lifecycle"):
        text, cure = "{part} has {} as an argument, and it is a block.", "Delete the `=` after its name."
        command = "plan" if schema.rest is Rest.ANYTHING else "init"
        yield part.refusal(UNSUPPORTED_ARGUMENT, text, name, cure=cure, at=attribute, command=command)
    elif schema.rest is Rest.NOTHING:
        meant = near_miss(name, schema.names)
        takes = ", ".join(f"`{name}`" for name, known in schema.arguments.items() if known.since.release(tofu))
        cure = f"Did you mean `{meant}`?" if meant else f"The block takes only {takes}." if takes else "Delete it."
        text = "{part} sets {}, which the language lacks there."
        error = "" if part.top.block.type in ("data", "ephemeral") else UNSUPPORTED_ARGUMENT
        problem = part.refusal(error, text, Raw.undeclared(name), cure=cure, at=attribute)
        yield replace(problem, doubt=Doubt.NEW_BLOCK if part.is_json and not meant else Doubt.NEW_NAME)


def _dynamic(part: Part) -> Iterator[Problem]:
    if not part.nested("content"):
        cure = "Put the arguments of the blocks that it makes inside `content { … }`."
        yield part.refusal("Missing dynamic content block", "{part} has no `content` block.", cure=cure)
    around = part.parent.schema if part.parent else None
    if around and part.block.labels in (("lifecycle",), ("provisioner",)) and part.block.labels[0] in around.blocks:
        text = "{part} would make a block that is read before anything has a value."
        yield part.refusal(UNSUPPORTED_BLOCK, text, cure="Write the block out, without `dynamic`.")
