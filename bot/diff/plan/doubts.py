"""What would settle a value that cannot be computed, by the names that Terraform's users know."""

from __future__ import annotations

from collections.abc import Iterator

from bot.diff.outcome import Pending
from bot.diff.plan.attributes import traversed
from bot.hcl.values import Unknown, Value, parts_of
from bot.hcl.values.traits import traits_of
from bot.providers.answers import ArgumentPath
from bot.providers.releases import tables_of
from bot.terraform.addresses import Address, show
from bot.terraform.config.inputs import Input
from bot.terraform.eval.symbols import DataSource, Managed

_UNREAD = "a file that could not be read"


def awaited_values(old: Value, new: Value = None) -> list[str]:
    """Those that only one of the values has come first, as they are the likeliest to decide."""
    before, after = (dict.fromkeys(_leaves(value)) for value in (old, new))
    return sorted(after | before, key=lambda name: (name in before and name in after, name))


def reference_to(value: Value) -> str | None:
    """What a value is, if it is no more than a variable or an attribute."""
    if not isinstance(value, Unknown):
        return None
    subject, path = traversed(value)
    match subject.symbol:
        # An undeclared name is an input too, and may be a secret that lacks its quotes.
        case Input(name) if name.startswith(("var.", "whether var.", "terraform.", "path.")):
            return name
        case Pending(address, attribute):
            return _attribute(address, attribute)
        case Managed(address) | DataSource(address):
            return _attribute(address, path)
    return None


def _attribute(address: Address, path: ArgumentPath) -> str:
    """Only a name that the provider has is shown. Any other step is a key, which may be secret."""
    kind = address[-1].kind
    schemas = (table.schema(kind) for table in reversed(tables_of(kind.removeprefix("data.").partition("_")[0])))
    is_attribute = path and any(schema and path[0] in schema.fields for schema in schemas)
    return f"{show(address)}.{path[0]}" if is_attribute else show(address)


def _leaves(value: Value) -> Iterator[str]:
    parts, seen = [value], {id(value)}
    for part in parts:
        if name := reference_to(part):
            yield name
            continue
        if isinstance(part, Unknown) and part.op in ("unread", "decrypted"):
            yield _UNREAD
        elif isinstance(part, Unknown) and part.op == "dependency":
            yield "the outputs of a Terragrunt dependency"
        elif isinstance(part, Unknown) and (
            part.op in ("get_env", "run_cmd") or traits_of(part.op).is_impure or "::" in part.op
        ):
            yield f"{part.op}()"
        for member in parts_of(part):
            if id(member) not in seen:
                seen.add(id(member))
                parts.append(member)
