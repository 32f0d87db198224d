"""Functions on lists and maps. They keep what is known of a value whose leaves are unknown."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from bot.hcl.functions.signature import (
    Family,
    Undetermined,
    any_list,
    anything,
    determined,
    integer,
    known,
    mapping,
    maybe_mapping,
    ordered,
    present,
    sequence,
    taking,
    text,
    text_list,
)
from bot.hcl.functions.strings import characters
from bot.hcl.values import (
    FAILURE,
    EvaluationError,
    LazyObject,
    ListValue,
    MapValue,
    SetValue,
    Unknown,
    Value,
    describe,
    fingerprint,
    is_known,
    operators,
    terms,
)
from bot.hcl.values.budget import spend
from bot.hcl.values.conversion import convert, element_type, is_settled, type_of, unify_values
from bot.hcl.values.marks import Mark, mark, unmark
from bot.hcl.values.narrowing import narrowed, without_attributes
from bot.hcl.values.traits import Takes
from bot.hcl.values.types import (
    ANY,
    ANY_LIST,
    ANY_MAP,
    BOOL,
    NUMBER,
    STRING,
    ListType,
    MapType,
    describe_type,
)

FUNCTIONS = Family()
define = FUNCTIONS.define


def _like(model: Value, items: Sequence[Value]) -> Value:
    return ListValue(items) if isinstance(model, ListValue) else tuple(items)


@define("length", anything, is_never_null=True, is_structural=True, marked_by_parts=0, blames_call=True)
def length(value: Value) -> Value:
    if isinstance(value, Unknown):
        return _length_of_unknown(value)
    if isinstance(value, str):
        return len(characters(text(value)))
    if not isinstance(value, tuple | dict | SetValue | LazyObject):
        raise EvaluationError(f"{describe(value)} has no length")
    if isinstance(value, SetValue) and not is_settled(value):
        spend(len(value) ** 2 // 2)
        if any(operators.equal(*pair) is not False for pair in itertools.combinations(value, 2)):
            return Unknown("length", (value,))
    return len(value)


def _length_of_unknown(term: Unknown) -> Value:
    if term.type in (NUMBER, BOOL):
        raise EvaluationError(f"{describe_type(term.type)} has no length")
    match term.op, term.args:
        case "for", (Unknown(args=(collection, _)), True, None, *_):
            return length(collection)
        case (("keys" | "values" | "tolist"), (collection,)):
            return length(collection)
    outline = terms.shape(without_attributes(term), sequences=True)
    return terms.through_choice(length, "length", (outline,)) if isinstance(outline, Unknown) else length(outline)


@define("keys", maybe_mapping, of=STRING, returns=ANY_LIST, is_never_null=True, is_structural=True, marked_by_parts=0)
def keys(value: Value) -> Value:
    if isinstance(value, Unknown) and not terms.is_choice(value):
        return Unknown("keys", (terms.shape(value),))
    names = sorted(mapping(value))
    return ListValue(names) if isinstance(value, MapValue) else tuple(names)


@define(
    "values",
    mapping,
    returns=ANY_LIST,
    is_never_null=True,
    is_structural=True,
    marked_by_parts=0,
    blames_call=True,
    takes=Takes.MEMBERS,
)
def values(value: Mapping[str, Value]) -> Value:
    items = [value[key] for key in sorted(value)]
    return ListValue(items) if isinstance(value, MapValue) else tuple(items)


@taking(STRING)
def _key(value: Value) -> Value:
    """An unknown key is kept, since it may pick one of a few rows."""
    with suppress(Undetermined):
        return text(value)
    return value


@define(
    "lookup",
    mapping,
    _key,
    rest=anything,
    is_structural=True,
    waits_for=2,
    marked_by_parts=0,
    marked_by=2,
    takes=Takes.MEMBER,
)
def lookup(table: Mapping[str, Value], given: Value, *default: Value) -> Value:
    if len(default) > 1:
        raise EvaluationError("lookup takes two or three arguments")
    if isinstance(given, Unknown) and not operators.is_table(table, given):
        raise Undetermined
    fallback = default[0] if default else None
    if isinstance(table, MapValue) and fallback is not None:
        # One string shows the type of them all, which spares reading the whole map.
        of_strings = isinstance(next(iter(table.values()), None), str)
        try:
            fallback = convert(fallback, STRING if of_strings else element_type(table))
        except EvaluationError:
            if is_known(table):  # Otherwise an unknown element may be what makes this a map of strings.
                raise
    if isinstance(given, Unknown):
        return operators.row_of(table, given, fallback if default else FAILURE)
    if (key := text(given)) in table:
        return table[key]
    if not default:
        raise EvaluationError("lookup found no such key")
    return fallback


@define(
    "merge",
    rest=maybe_mapping,
    returns=ANY_MAP,
    is_structural=True,
    marked_by_parts=0,
    blames_call=True,
    takes=Takes.MEMBERS,
)
def merge(*arguments: Value) -> Value:
    given = [*_merged_tables(arguments)]
    tables = [mapping(argument) for argument in given if not isinstance(argument, Unknown)]
    if len(tables) < len(given):
        return _merge_unknown(given)
    if any(isinstance(table, LazyObject) for table in tables):
        owners = {key: table for table in tables for key in table}
        spend(len(owners))
        return LazyObject(owners, lambda key: owners[key][key])
    all_maps = bool(tables) and all(isinstance(table, MapValue) for table in tables)
    merged: dict[str, Value] = MapValue() if all_maps and _of_one_type(given) else {}
    for table in tables:
        merged.update(table)
    return merged


def _merged_tables(arguments: Sequence[Value]) -> Iterator[Value]:
    """Terraform checks no type after that of a bare null, and an empty list then adds nothing."""
    is_checked = True
    for argument in arguments:
        if argument is None or (type(argument) is Unknown and not argument.type):
            is_checked = False
        if argument is not None and (is_checked or argument or not isinstance(argument, tuple)):
            yield argument


def _of_one_type(maps: Sequence[Value]) -> bool:
    types = [type_of(each) for each in maps]
    return all(each == types[0] for each in types)


def _merge_unknown(given: Sequence[Value]) -> Value:
    term = terms.through_choice(FUNCTIONS["merge"], "merge", [each for each in given if each])

    def element(key: Value) -> Value:
        for table in reversed(given):
            if not isinstance(table, dict | LazyObject) or not isinstance(key, str):
                break
            if key in table:
                return table[key]
        return Unknown("get", (narrowed(term, key) if isinstance(key, str) else term, key))

    if isinstance(term, Unknown) and term.op == "merge" and not isinstance(given[-1], Unknown):
        return Unknown("merge", term.args, element)
    return term


@define(
    "zipmap",
    text_list,
    sequence,
    of=ANY,
    returns=ANY_MAP,
    is_never_null=True,
    marked_by_parts=1,
    blames_call=True,
    takes=Takes.MEMBERS,
)
def zipmap(names: Sequence[Value], items: Sequence[Value]) -> Value:
    if len(names) != len(items):
        raise EvaluationError("zipmap needs as many keys as values")
    pairs = zip(map(text, names), items, strict=True)
    return MapValue(pairs) if isinstance(items, ListValue) else dict(pairs)


@define("transpose", known, of=ListType(STRING))
def transpose(table: Value) -> Value:
    lists = mapping(convert(table, MapType(ListType(STRING))))
    result: dict[str, list[Value]] = {}
    for key in sorted(lists):
        for item in sequence(lists[key]):
            result.setdefault(text(item), []).append(key)
    return MapValue({key: ListValue(owners) for key, owners in result.items()})


@define("concat", sequence, rest=sequence, returns=ANY_LIST, is_never_null=True, marked_by_parts=0, takes=Takes.MEMBERS)
def concat(*sequences: tuple[Value, ...]) -> Value:
    spend(sum(map(len, sequences)))
    if all(isinstance(each, ListValue) for each in sequences):
        try:
            lists = unify_values(sequences)
            return ListValue(item for each in lists for item in sequence(each)) or lists[0]
        except EvaluationError:
            pass  # Lists with no type in common make a tuple.
    return tuple(itertools.chain.from_iterable(sequences))


@define(
    "flatten",
    ordered,
    returns=ANY_LIST,
    is_never_null=True,
    is_structural=True,
    marked_by_parts=0,
    blames_call=True,
    takes=Takes.MEMBERS,
)
def flatten(items: Sequence[Value]) -> Value:
    marks: set[Mark] = set()
    return mark(tuple(_leaves(items, marks)), frozenset(marks))


def _leaves(items: Sequence[Value], marks: set[Mark]) -> Iterator[Value]:
    spend(len(items))
    for item in items:
        plain, own = unmark(item)
        if isinstance(plain, tuple | SetValue):
            marks |= own
            yield from _leaves(ordered(plain), marks)
        elif isinstance(plain, Unknown) and plain.op != "template" and plain.type not in (STRING, NUMBER, BOOL):
            raise Undetermined  # Any other unknown could be a list.
        else:
            yield item


@define("element", sequence, integer, is_structural=True, marked_by_parts=0, blames_call=True, takes=Takes.MEMBER)
def element(items: Sequence[Value], position: int) -> Value:
    if not items:
        raise EvaluationError("element cannot take from an empty list")
    return items[position % len(items)]


@define("slice", sequence, integer, integer, is_structural=True, marked_by_parts=0, takes=Takes.MEMBERS)
def slice_(items: tuple[Value, ...], start: int, end: int) -> Value:
    if not 0 <= start <= end <= len(items):
        raise EvaluationError("the bounds of slice are out of range")
    return _like(items, items[start:end])


@define("reverse", ordered, is_structural=True, marked_by_parts=0, takes=Takes.MEMBERS)
def reverse(items: tuple[Value, ...]) -> Value:
    return _like(items, items[::-1])


@define("chunklist", any_list, integer, of=ListType(ANY), marked_by_parts=0)
def chunklist(items: Sequence[Value], size: int) -> Value:
    if size < 0:
        raise EvaluationError("the size of a chunk must not be negative")
    size = size or len(items) or 1
    return ListValue(ListValue(items[start : start + size]) for start in range(0, len(items), size))


@define("one", ordered, is_structural=True, takes=Takes.MEMBER)
def one(items: Sequence[Value]) -> Value:
    if len(items) > 1:
        raise EvaluationError("one takes a collection of at most one element")
    return items[0] if items else None


def _is_blank(value: Value) -> bool:
    verdicts = (operators.equal(value, None), operators.equal(value, ""))
    if True not in verdicts and None in verdicts:
        raise Undetermined
    return True in verdicts


@define("compact", text_list, of=STRING, returns=ANY_LIST, is_never_null=True, waits_for_parts=True)
def compact(items: Sequence[Value]) -> Value:
    return ListValue([item for item in items if not _is_blank(item)])


@define(
    "coalesce", rest=anything, is_never_null=True, waits_for=1, blames_call=True, skips_nulls=True, takes=Takes.MEMBERS
)
def coalesce(*candidates: Value) -> Value:
    try:
        unified = unify_values(candidates)
    except EvaluationError:
        if not any(each is None or isinstance(each, Unknown) for each in candidates):
            raise
        unified = candidates  # A bare null lets any types stand together.
    for candidate in unified:
        if not _is_blank(candidate):
            return candidate
    raise EvaluationError("every argument of coalesce is null or empty")


@define(
    "coalescelist",
    rest=anything,
    is_structural=True,
    waits_for=1,
    blames_call=True,
    skips_nulls=True,
    takes=Takes.MEMBERS,
)
def coalescelist(*candidates: Value) -> Value:
    for candidate in candidates:
        if candidate is not None and not isinstance(candidate, Unknown):
            sequence(candidate)
    for candidate in candidates:
        if determined(candidate):
            return candidate
    raise EvaluationError("every argument of coalescelist is null or empty")


@define("distinct", any_list, returns=ANY_LIST, is_never_null=True, waits_for_parts=True, takes=Takes.MEMBERS)
def distinct(items: tuple[Value, ...]) -> Value:
    if len(items) > 1:
        known(items)
    return ListValue({item if isinstance(item, str) else fingerprint(item): item for item in items}.values())


@define("sort", text_list, of=STRING, returns=ANY_LIST)
def sort(items: Sequence[Value]) -> Value:
    return ListValue(sorted(map(text, items)))


@define("contains", present, anything, returns=BOOL, is_never_null=True, blames_call=True)
def contains(items: Value, wanted: Value) -> Value:
    members = items.members if isinstance(items, SetValue) else sequence(items)
    spend(len(members) >> 3)
    if isinstance(wanted, str) and wanted in members:
        return True
    if isinstance(wanted, str) and Unknown not in map(type, members):
        return False
    spend(len(members))
    verdicts = [operators.equal(member, wanted) for member in members]
    if True not in verdicts and None in verdicts:
        raise Undetermined
    return True in verdicts


@define("index", sequence, present, blames_call=True)
def index(items: Sequence[Value], wanted: Value) -> Value:
    spend(len(items))
    for position, item in enumerate(items):
        verdict = operators.equal(item, wanted)
        if verdict is None:
            raise Undetermined
        if verdict:
            return position
    raise EvaluationError("index found no such item")


@define("matchkeys", any_list, any_list, any_list, waits_for_parts=True)
def matchkeys(items: Sequence[Value], names: tuple[Value, ...], wanted: tuple[Value, ...]) -> Value:
    if len(items) != len(names):
        raise EvaluationError("matchkeys needs as many keys as values")
    names, wanted = map(sequence, unify_values((known(names), known(wanted))))
    sought = set(map(fingerprint, wanted))
    return ListValue(item for item, name in zip(items, names, strict=True) if fingerprint(name) in sought)


def _verdicts(items: Value) -> Sequence[Value]:
    members = items.members if isinstance(items, SetValue) else items
    return sequence(convert(members, ListType(BOOL)))


@define("alltrue", _verdicts, returns=BOOL, is_never_null=True)
def alltrue(items: tuple[Value, ...]) -> Value:
    if False in items or None in items:
        return False
    known(items)
    return True


@define("anytrue", _verdicts, returns=BOOL, is_never_null=True)
def anytrue(items: tuple[Value, ...]) -> Value:
    if True in items:
        return True
    known(items)
    return False
