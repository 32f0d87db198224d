"""The parts of the language that a block uses and that some releases lack."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from bot.caching import cached_on_owner
from bot.hcl.syntax import Attribute, Block, HclSyntaxError, Literal, ObjectOf
from bot.hcl.syntax.traversals import calls, traversals
from bot.limits import LimitExceeded
from bot.terraform.config.files import File, Site
from bot.terraform.config.language.parts import Part, top_level
from bot.terraform.config.language.releases import ALWAYS, FUNCTIONS, Since
from bot.terraform.config.language.schema import OPEN
from bot.terraform.config.module import Module


class Feature(Struct, frozen=True):
    # Our own words, and none of the repository's.
    name: str
    since: Since
    site: Site


@cached_on_owner
def features_in(module: Module, file: File, block: Block) -> tuple[Feature, ...]:
    found: list[Feature] = []
    with suppress(HclSyntaxError, LimitExceeded):
        for part in top_level(file, block).walk():
            found += _of_block(part, module)
            for attribute in part.attributes.values():
                found += (Feature(*use, file.site_of(attribute)) for use in _of_argument(part, attribute))
    return tuple(feature for feature in found if feature.since != ALWAYS)


def _of_block(part: Part, module: Module) -> Iterator[Feature]:
    if not part.schema or part.schema is OPEN:
        return
    block, site = part.block, part.file.site(part.block.line)
    inside = f" in `{part.top.block.type}`" if part.parent else ""
    yield Feature(f"the `{block.type}` block{inside}", part.schema.since, site)
    if block.type == "resource" and block.labels[:1] == ("terraform_data",):
        yield Feature("the `terraform_data` resource", Since("1.4"), site)
    elif block.type == "moved":
        moved = next((moved for moved in module.moved if moved.declaration.block is block), None)
        if moved and moved.source[-1].kind != moved.target[-1].kind:
            is_built_in = moved.target[-1].kind == "terraform_data"
            yield Feature("a move between resource types", Since("1.9" if is_built_in else "1.8", "1.10"), site)


def _of_argument(part: Part, attribute: Attribute) -> Iterator[tuple[str, Since]]:
    if not part.schema:
        return
    kind, name, written = part.block.type, attribute.name, attribute.expression
    if known := part.schema.arguments.get(name):
        yield f"`{name}` in `{kind}` blocks", known.since
    elif name.endswith("_wo") and part.top.block.type == "resource":
        yield "a write-only argument", Since("1.11", "1.11")
    if (part.top.block.type, kind, name) == ("variable", "variable", "type"):
        if "optional" in calls(attribute.static_expression):
            yield "an `optional` attribute", Since("1.3")
        return
    if part.schema is not OPEN:
        yield from _of_own_argument(part, attribute)
    for function in calls(written):
        if function in FUNCTIONS:
            yield f"the function `{function}`", FUNCTIONS[function]
        elif function.startswith("provider::"):
            yield "a provider's function", Since("1.8", "1.7")


def _of_own_argument(part: Part, attribute: Attribute) -> Iterator[tuple[str, Since]]:
    written = attribute.expression
    if isinstance(written, Literal):
        if part.block.type == "backend" and attribute.name == "use_lockfile" and part.block.labels == ("s3",):
            yield "`use_lockfile` in the S3 backend", Since("1.10", "1.10")
        return
    match part.block.type, attribute.name:
        case "validation", name:
            if any(reference[:2] != ("var", *part.top.block.labels) for reference in traversals(written)):
                yield "a validation that refers to more than its own variable", Since("1.9", "1.9")
            elif name == "error_message" and traversals(written):
                yield "an `error_message` that is computed", Since("1.2")
        case "import", "id" if traversals(written):
            yield "an import `id` that is computed", Since("1.6")
        case "module", "source" | "version" if traversals(written):
            yield "a module's `source` or `version` that is computed", Since("1.15", "1.8")
        case "backend" | "cloud", _ if traversals(written):
            yield "a backend setting that is computed", Since(None, "1.8")
        case "lifecycle", "prevent_destroy" if traversals(written):
            yield "a `prevent_destroy` that is computed", Since(None, "1.12")
        case "required_providers", _ if isinstance(written, ObjectOf):
            if any(item.key == Literal("configuration_aliases") for item in written.items):
                yield "`configuration_aliases`", Since("0.15")
