"""What the diff does not show of a deletion: how the object's settings make it go, and what still names the object."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from bot.analyzers.drafts.drafting import code, listing, with_proviso
from bot.analyzers.losses.stakes import has_state, holds_data
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.diff.pairing.profile import Profile
from bot.diff.plan.comparing import tables_describing
from bot.findings import Finding
from bot.hcl.values import Unknown, Value, fingerprint, symbols
from bot.providers.catalogue import DATA_HOLDERS
from bot.providers.deletion import ANY_KIND, EFFECTS, FEATURES_SINCE, OF_PROVIDER, SET, Course, Effect
from bot.redaction import safe_text
from bot.sources.trees.tree import Tree, text_of
from bot.terraform.addresses import Address, block_path, show
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.symbols import Managed

_MOST_TOLD = 3
_UNKNOWN = Unknown("setting", ())
# A shorter name, or one of a single word, would be met by chance.
_TELLING_NAME = re.compile(r"(?=.{10,200}$)[A-Za-z0-9]+(?:[-_./][A-Za-z0-9]+)+")
_NO_CONTAINERS = ("key", "backup")
_NAMING_FILES = (".tf", ".tofu", ".yaml", ".yml", ".sh", ".py")


def is_abandoned(change: Change, instance: Instance) -> bool:
    return any(effect.course is Course.LEFT for effect in _effects(change, instance))


def how_it_goes(change: Change, instances: Sequence[Instance]) -> str:
    """By the settings of the base, since a provider deletes an object as the state has it."""
    told: dict[str, tuple[Effect, Instance]] = {}
    for instance in instances:
        if effect := min(_effects(change, instance), key=lambda each: each.course, default=None):
            told.setdefault(effect.words, (effect, instance))
    ordered = sorted(told.values(), key=lambda each: each[0].course)
    return " ".join(_sentence(change, *each) for each in ordered[:_MOST_TOLD])


def _effects(change: Change, instance: Instance) -> Iterator[Effect]:
    for effect in (*EFFECTS[ANY_KIND], *EFFECTS.get(instance.block.name.kind, ())):
        if all(_is_among(_setting(change, instance, path), values) for path, values in effect.when.items()):
            yield effect


def _is_among(value: Value, values: Sequence[Value]) -> bool:
    return value in values or (SET in values and bool(value) and not isinstance(value, Unknown))


def _setting(change: Change, instance: Instance, path: str) -> Value:
    """As it is written, or else the default on which the releases that may be in use agree."""
    if (value := _written(change, instance, path)) is not None:
        return {"true": True, "false": False, "0": 0}.get(value, value) if isinstance(value, str) else value
    tables = tables_describing(change.base, instance)
    if not tables.tables or tables.is_distant:
        return _UNKNOWN
    if path.startswith(OF_PROVIDER):
        return None if tables.tables[0].version.major >= FEATURES_SINCE else _UNKNOWN
    fields = [schema.at(tuple(path.split("."))) for schema in tables.schemas(instance.block.name.kind)]
    if "." in path and all(fields):
        return None
    # Without a default, the cloud chooses the value of a computed argument.
    defaults = {each.default if each and (each.use == "optional" or each.default) else _UNKNOWN for each in fields}
    return defaults.pop() if len(defaults) == 1 else _UNKNOWN


def _written(change: Change, instance: Instance, path: str) -> Value:
    first, *rest = path.split(".")
    if path.startswith(OF_PROVIDER):
        # It is the provider as the head configures it that deletes the object.
        old = change.base.binding_of(instance)
        node = change.head.nodes.get(old.node.path)
        new = change.head.binding(node, old.block.local) if node and node.module and old.block else None
        value = change.head.settings(new).get(first) if new and new.block else _UNKNOWN
    else:
        value = instance.argument(first)
    for name in rest:
        value = (value[0] if value else None) if isinstance(value, tuple) else value
        value = value.get(name) if isinstance(value, Mapping) else None if value is None else _UNKNOWN
    return value


def _sentence(change: Change, effect: Effect, instance: Instance) -> str:
    path = next(iter(effect.when))
    value, name = _setting(change, instance, path), path.rpartition(".")[2] if path.startswith(OF_PROVIDER) else path
    holder = f"{'The provider of ' * path.startswith(OF_PROVIDER)}{code(show(instance.address))}"
    is_listed = isinstance(value, str) and value in effect.when[path]
    text = str(value) if is_listed else None if isinstance(value, str) else safe_text(value, name)
    if value is None:
        fact = f"does not set `{name}`"
    elif text is None:
        fact = f"sets `{name}`"
    else:
        fact = f"has `{name} = {text}`{' by default' * (_written(change, instance, path) is None)}"
    return f"{holder} {fact}, so {effect.words.format(text or 'some')}."


def containers(change: Change, instance: Instance) -> Iterator[Address]:
    """The objects that it lies in, which are those that it names and cannot leave. A key only encrypts it."""
    for name in tables_describing(change.base, instance).replacing_arguments(instance.block.name.kind):
        for symbol in symbols(instance.argument(name)):
            if isinstance(symbol, Managed) and DATA_HOLDERS.get(symbol.address[-1].kind) not in _NO_CONTAINERS:
                yield symbol.address


def real_names(change: Change, outcomes: Sequence[Outcome]) -> tuple[tuple[str, str], ...]:
    """A draft's `real_names`."""
    found = []
    for instance in (outcome.old for outcome in outcomes if has_state(change) and holds_data(outcome.old)):
        profile = Profile(change.base, instance, instance.address, fingerprint)
        name = profile.leaves[profile.naming[0]].value if profile.naming else None
        # A block that stays may make an object of the same name in each of the other deployments.
        own = change.head.deployment if change.head.block_at(block_path(instance.address)) else ""
        if isinstance(name, str) and _TELLING_NAME.fullmatch(name) and own in name:
            found.append((instance.block.name.kind, name))
    return tuple(found)


def with_remaining_users(findings: Sequence[Finding], head: Tree, changed: Collection[str]) -> list[Finding]:
    """One search serves all roots. It passes over what the change writes, with which a fork could probe for a name."""
    names = sorted({re.escape(name) for finding in findings for _, name in finding.real_names})
    if not names:
        return list(findings)
    # A pattern that starts with the name is searched for far more quickly.
    pattern = "|".join(rf"{name}(?<![\w-]{name})(?![\w-])" for name in names)
    hits = head.search(re.compile(pattern.encode()), _NAMING_FILES)

    def told(finding: Finding) -> Finding:
        paths = [
            path
            for kind, name in finding.real_names
            for path, found in hits.items()
            if name in found and path not in changed and _may_use(head, path, kind)
        ]
        finding = replace(finding, real_names=())
        return (
            with_proviso(finding, f"The name of what goes is still in {listing(sorted(paths))}.") if paths else finding
        )

    return [told(finding) if finding.real_names else finding for finding in findings]


def _may_use(head: Tree, path: str, kind: str) -> bool:
    """Configuration that does not look such an object up is more likely to make another of that name."""
    return not path.endswith((".tf", ".tofu")) or bool(re.search(rf'data\s+"?{kind}'.encode(), text_of(head, path)))
