"""Turns `count = length(list)` into a `for_each` over that list, with a moved block for each item that stays."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from bot.analyzers.fixes.editor import Editor, is_editable
from bot.analyzers.fixes.edits import insert_block, moved_block
from bot.diff.change import Change
from bot.findings import Edit, Move
from bot.hcl.evaluation import evaluate
from bot.hcl.syntax import Call, Expression, GetAttr, HclSyntaxError, Index, Variable
from bot.hcl.syntax.traversals import children
from bot.hcl.values import EvaluationError, Value
from bot.redaction import MASK, safe_text
from bot.terraform.addresses import show, with_key
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.uses import uses_by_target

_INDEX = GetAttr(Variable("count"), "index")
# Of a list of objects, the attributes that may serve as keys.
_KEY_ATTRIBUTES = ("name", "key", "id")


class Rekeying(Struct, frozen=True):
    moves: tuple[Move, ...] = ()
    edits: tuple[Edit, ...] = ()


def rekeying(change: Change, counted: Instance) -> Rekeying:
    """Nothing, unless the block is the root's own, uses its index only to take its item, and has no readers."""
    block, node = counted.block, counted.scope.node
    old = change.base.instances.get(with_key(counted.address, 0))
    if node.parent or not node.module or node.directory is None or not old or not is_editable(block.site):
        return Rekeying()
    items, before = _list_of(counted), _list_of(old)
    is_read = any(use.placed.name != "depends_on" for _, use in uses_by_target(node.module, block.name))
    if not items or not before or is_read or len(block.layers) > 1:
        return Rekeying()
    attribute = next(
        (name for name in ("", *_KEY_ATTRIBUTES) if _keys(items[1], name) and _keys(before[1], name)), None
    )
    written = block.arguments["count"]
    editor = Editor(change, block.site)
    source = editor.value(written.site.line, "count").partition("(")[2].removesuffix(")").strip()
    forms: dict[Expression, str] = {
        Index(items[0], _INDEX): f"{source}[count.index]",
        Call("element", (items[0], _INDEX)): f"element({source}, count.index)",
    }
    uses = [use for argument in block.all_arguments() for use in _index_uses(argument.expression, forms)]
    if attribute is None or _INDEX in uses:
        return Rekeying()

    collection = f"{{ for item in {source} : item.{attribute} => item }}" if attribute else f"toset({source})"
    editor.rename(written.site.line, "count", "for_each").set_value(written.site.line, "count", collection)
    for use in set(uses):
        editor.substitute(block.site, forms[use], "each.value")
    kept = set(_keys(items[1], attribute))
    moves = [
        (with_key(counted.address, index), with_key(counted.address, key))
        for index, key in enumerate(_keys(before[1], attribute))
        if key in kept
    ]
    if not (edits := editor.edits()):
        return Rekeying()
    blocks = [insert_block(change, node, block.name, moved_block(*move)) for move in moves]
    if not _are_names(counted, kept):
        hidden = with_key(counted.address, MASK)
        masks = (insert_block(change, node, block.name, moved_block(source, hidden)).lines for source, _ in moves)
        return Rekeying((), (*(replace(new, masked=mask) for new, mask in zip(blocks, masks, strict=True)), *edits))
    return Rekeying(tuple(Move(node.directory, *map(show, move)) for move in moves), (*blocks, *edits))


def _are_names(counted: Instance, keys: Collection[str]) -> bool:
    """The items are no addresses yet, so they are shown only if they go into a setting that names the object."""
    names = () if counted.is_module else (safe_text(value, name) for name, value in counted.arguments.items())
    is_named = any(key in name for name in filter(None, names) for key in keys)
    return all(safe_text(key, "name" if is_named else "") for key in keys)


def _list_of(instance: Instance) -> tuple[Expression, Value] | None:
    """What `count` is the length of, as it is written and as it is computed."""
    with suppress(EvaluationError, HclSyntaxError):
        match instance.block.arguments["count"].expression:
            case Call("length", (listed,), False):
                return listed, evaluate(listed, instance.scope.hcl)
    return None


def _keys(items: Value, attribute: str) -> list[str]:
    """Empty unless every item gives a known string of its own."""
    if not isinstance(items, tuple):
        return []
    values = [item.get(attribute) if isinstance(item, Mapping) else None if attribute else item for item in items]
    keys = [value for value in values if isinstance(value, str)]
    return keys if len(set(keys)) == len(items) else []


def _index_uses(expression: Expression, forms: Mapping[Expression, str]) -> Iterator[Expression]:
    if expression == _INDEX or expression in forms:
        yield expression
    else:
        yield from (use for part in children(expression) for use in _index_uses(part, forms))
