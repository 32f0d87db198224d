"""What would settle a value that cannot be computed, by the names that Terraform's users know."""

from __future__ import annotations

from collections.abc import Iterator

from bot.diff.outcome import Pending
from bot.diff.plan.attributes import traversed
from bot.diff.plan.lifecycle import IGNORED
from bot.hcl.values import SCALAR_TYPES, Fold, Unknown, Value
from bot.hcl.values.traits import traits_of
from bot.providers.answers import ArgumentPath
from bot.providers.releases import tables_of
from bot.terraform.addresses import Address, show
from bot.terraform.config.inputs import Input
from bot.terraform.eval.symbols import DataSource, Managed

_UNREAD = "a file that could not be read"


class Doubts(Fold[frozenset[str]]):
    """Names what values wait for. The instances of a root share most of their terms, so each is looked at once."""

    def awaited(self, old: Value, new: Value) -> list[str]:
        """Those that only one of the values has come first, as they are the likeliest to decide."""
        before, after = self(old), self(new)
        return [*sorted(before ^ after), *sorted(before & after)]

    def _at_once(self, value: Value) -> frozenset[str] | None:
        if type(value) in SCALAR_TYPES:
            return frozenset()
        if id(value) not in self._done and (name := reference_to(value)):
            self._done[id(value)] = value, frozenset({name})
        return self._done[id(value)][1] if id(value) in self._done else None

    def _combine(self, value: Value, parts: list[frozenset[str]]) -> frozenset[str]:
        return frozenset(_outside_sources(value.op) if isinstance(value, Unknown) else ()).union(*parts)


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


def _outside_sources(op: str) -> Iterator[str]:
    if op in ("unread", "decrypted"):
        yield _UNREAD
    elif op == "invalid":
        yield "an expression that fails"
    elif op == IGNORED:
        yield "what ignore_changes has hidden so far"
    elif op == "dependency":
        yield "the outputs of a Terragrunt dependency"
    elif op in ("get_env", "run_cmd") or traits_of(op).is_impure or "::" in op:
        yield f"{op}()"
