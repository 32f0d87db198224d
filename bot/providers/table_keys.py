"""A DynamoDB table must declare just the attributes that its keys use. The provider checks that only as it plans."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from bot.hcl.values import Value
from bot.hcl.values.marks import reveal
from bot.providers.checking import UNKNOWN_NAMES, Body, Cause, Check, Refusal
from bot.providers.history import Attribute

TABLE, DECLARING = "aws_dynamodb_table", "attribute"
_USES = (
    ("hash_key",),
    ("range_key",),
    ("local_secondary_index", "range_key"),
    ("global_secondary_index", "hash_key"),
    ("global_secondary_index", "range_key"),
    ("global_secondary_index", "key_schema", "attribute_name"),
)
# The arguments and blocks that have a part in the check.
INVOLVED = frozenset({DECLARING, *(path[0] for path in _USES)})


def key_refusals(table: Body, schema: Attribute | None) -> Iterator[Refusal]:
    declared = list(_values_at(table, (DECLARING, "name")))
    used = {path: [name for name in _values_at(table, path) if name != ""] for path in _USES}
    keys = [name for names in used.values() for name in names]
    # A table that is restored takes from its source what it leaves out.
    if not declared or not used["hash_key",] or not all(isinstance(name, str) for name in (*declared, *keys)):
        return
    if set(declared) == set(keys):
        return
    # A later release may have another way to name a key.
    involved = Check(TABLE, table, [name for name in table.names if name in INVOLVED], is_plan=True)
    if any(refusal.cause in UNKNOWN_NAMES for refusal in involved.against_schema(schema)):
        return
    yield from (Refusal(Cause.UNUSED_KEY, (DECLARING,), table, value=name) for name in declared if name not in keys)
    for path, names in used.items():
        yield from (Refusal(Cause.UNDECLARED_KEY, path, table, value=name) for name in names if name not in declared)


def declares(attributes: Value, name: Value) -> bool:
    """Whether the evaluated `attribute` blocks of a table may have the name."""
    if not isinstance(blocks := reveal(attributes), tuple):
        return True
    names = (each.get("name") if isinstance(each, Mapping) else None for each in blocks)
    return any(not isinstance(each, str) or each == name for each in names)


def _values_at(body: Body, path: Sequence[str]) -> Iterator[Value]:
    """Gives None for what may be there and cannot be seen."""
    name, *rest = path
    if not body.is_whole or (rest and name in body.arguments):
        yield None
    elif not rest:
        yield from (value for value in [reveal(body.arguments.get(name))] if value is not None)
    elif name in body.blocks:
        blocks = body.blocks[name]
        yield from (value for inner in blocks.bodies for value in _values_at(inner, rest))
        yield from () if blocks.is_counted else [None]
