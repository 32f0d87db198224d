"""Existing resources are looked for in another region, account or cluster."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import TypeAlias

from msgspec import Struct

from bot.analyzers.drafts.blame import blame, in_base, in_head, value_of
from bot.analyzers.drafts.drafting import ROOTS, changes, code, draft, listing, provider_home, shown
from bot.diff.change import Change
from bot.diff.partial_strings import differ_in_text
from bot.findings import Finding, GapKind, Rule, Severity, Unchecked
from bot.hcl.values import FAILURE, Unknown, Value, fingerprint, is_known, symbols
from bot.patterns import deferred
from bot.providers.catalogue import OWN_TARGETS, target_settings, targets
from bot.terraform.addresses import ProviderConfig
from bot.terraform.config.declarations import Argument, ProviderBlock
from bot.terraform.config.files import Site
from bot.terraform.eval.bindings import Binding, block_for
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.provider_instances import instance_key, is_repeated, settings_at
from bot.terraform.eval.provider_tables import witnesses_for
from bot.terraform.eval.root import Root
from bot.terraform.eval.symbols import Managed

RULE = Rule(
    "provider-retargeted", Severity.WARNING, "Existing resources are pointed at another region, account or cluster"
)

# Those of the provider's instance at both commits, where it has `for_each`.
_Keys: TypeAlias = tuple[Value, Value]
_ACCOUNT = deferred(r"arn:[\w-]+:iam::\d+:")


class Shift(Struct, frozen=True):
    setting: str
    old: Value
    new: Value
    sure: bool


def check(change: Change) -> Iterator[Finding | Unchecked]:
    retargeted = [*_retargeted(change)]
    yield from _only_read_through(change, {after.config for _, after, *_ in retargeted})
    for before, after, shift, pairs in retargeted:
        if shift.sure:
            yield _finding(change, before, after, shift, pairs)
        elif after.block:
            # Values that change and cannot be computed may well be equal.
            cause = f"whether {after.config} keeps its {shift.setting}: the value changes and cannot be computed"
            yield Unchecked(after.block.site.path if after.block.site.local else change.path, cause, kind=GapKind.VALUE)


def _only_read_through(change: Change, told: Collection[ProviderConfig]) -> Iterator[Unchecked]:
    """The plan takes a data source to find the same wherever its provider points."""
    base, head = change.base, change.head
    for vertex in change.reach.reevaluated:
        block, old = vertex.declared, base.nodes.get(vertex.node.path)
        if isinstance(block, ProviderBlock) and old and vertex.declared_among(base.nodes):
            before, after = base.binding(old, block.local), head.binding(vertex.node, block.local)
            shift = None if after.config in told else next(_shifts(change, before, after), None)
            sources = (
                head.binding(node, each.provider).config
                for node, module in head.loaded
                for each in module.resources.values()
                if each.name.kind.startswith("data.")
            )
            if shift and after.config in sources:
                cause = f"the data sources of {after.config} may find other objects, as its {shift.setting} changes"
                yield Unchecked(block.site.path if block.site.local else change.path, cause, kind=GapKind.VALUE)


def _retargeted(change: Change) -> Iterator[tuple[Binding, Binding, Shift, list[tuple[Instance, Instance]]]]:
    groups: dict[tuple[Binding, Binding, _Keys], list[tuple[Instance, Instance]]] = {}
    for old, new, keys in _with_provider_keys(change):
        before, after = change.base.binding_of(old), change.head.binding_of(new)
        may_differ = before.config != after.config or keys[0] != keys[1] or not change.reach.keeps_settings(after)
        if after.block and may_differ and target_settings(after.config.provider.type):
            groups.setdefault((before, after, keys), []).append((old, new))
    for (before, after, keys), pairs in groups.items():
        for shift in sorted(_shifts(change, before, after, keys), key=lambda shift: not shift.sure):
            if hit := [(old, new) for old, new in pairs if not _sets_it_itself(new, shift.setting)]:
                yield before, after, shift, hit
                break
    # A wrapper configures providers for a module that may not have been fetched.
    base, head = change.base.top, change.head.top
    if head.gap and base.module and head.module:
        for local in sorted(base.module.providers.keys() & head.module.providers.keys()):
            before, after = change.base.binding(base, local), change.head.binding(head, local)
            if not any(group[:2] == (before, after) for group in groups):
                shifts = sorted(_shifts(change, before, after), key=lambda shift: not shift.sure)
                yield from ((before, after, shift, []) for shift in shifts[:1])


def _with_provider_keys(change: Change) -> Iterator[tuple[Instance, Instance, _Keys]]:
    """One instance stands for its block, unless each may have another instance of the provider."""
    base, head, keyed = change.base, change.head, set()
    for old, new in change.survivors:
        if is_repeated(base.binding_of(old)) or is_repeated(head.binding_of(new)):
            keyed.add((new.scope.node, new.block))
        else:
            yield old, new, (None, None)
    for new, outcome in change.forecast.survivors.items() if keyed else ():
        if (new.scope.node, new.block) in keyed:
            old = outcome.old
            keys = instance_key(old, base.binding_of(old)), instance_key(new, head.binding_of(new))
            if all(isinstance(key, str | Unknown | None) and key is not FAILURE for key in keys):
                yield old, new, keys


def _shifts(change: Change, before: Binding, after: Binding, keys: _Keys = (None, None)) -> Iterator[Shift]:
    kind = after.config.provider.type
    old = targets(kind, settings_at(change.base, before, keys[0]))
    new = targets(kind, settings_at(change.head, after, keys[1]))
    # Leaving one configuration for another that stands beside it is a choice of target, whatever the values.
    old_node = change.head.nodes.get(before.config.module)
    switched = before.config != after.config and bool(
        not before.block or (old_node and block_for(old_node, *before.config[1:]))
    )
    # A module that gains a block of its own mostly repeats its caller's.
    switched &= len(after.config.module) <= len(before.config.module)
    for setting, what in target_settings(kind).items():
        was, now = old.get(setting), new.get(setting)
        if not is_known(was) and fingerprint(was, change.respell) == fingerprint(now):
            # It may read an argument of a resource, and that may be what changes.
            was, now = change.base.scope.as_configured(was), change.head.scope.as_configured(now)
        if was is None or now is None:
            # An unset value comes from the environment, and may well be the same.
            if switched and was is not now and what in ("role", "profile", "subscription", "project", "owner"):
                yield Shift(setting, was, now, True)
        elif fingerprint(was, change.respell) != fingerprint(now):
            if is_known(was) and is_known(now):
                if not _is_same_place(setting, was, now):
                    yield Shift(setting, was, now, True)
            elif not change.head.inputs.unread or switched:
                yield Shift(
                    setting, was, now, switched or differ_in_text(was, now) or _from_other_resources(change, was, now)
                )


def _is_same_place(setting: str, was: Value, now: Value) -> bool:
    if isinstance(was, str) and isinstance(now, str):
        # Another role in the same account sees the same resources.
        if (old := _ACCOUNT.match(was)) and (new := _ACCOUNT.match(now)):
            return old[0] == new[0]
        return was.casefold().rstrip("/") == now.casefold().rstrip("/")
    # A list of allowed accounts that keeps one of them may still mean that one.
    return isinstance(was, Collection) and isinstance(now, Collection) and any(member in now for member in was)


def _from_other_resources(change: Change, was: Value, now: Value) -> bool:
    before = {change.respell(symbol) for symbol in symbols(was) if isinstance(symbol, Managed)}
    after = {symbol for symbol in symbols(now) if isinstance(symbol, Managed)}
    return bool(before and after) and before.isdisjoint(after)


def _sets_it_itself(instance: Instance, setting: str) -> bool:
    return setting in OWN_TARGETS and setting in instance.block.arguments and setting in instance.arguments


def _keeps_its_region(root: Root, instance: Instance) -> bool:
    """From release 6 of aws, an object stays in the region that the state has for it."""
    provider = root.binding_of(instance).config.provider
    release = witnesses_for(root, provider, False).nearest if provider.type == "aws" else None
    region = release.attribute(instance.block.name.kind, ("region",)) if release else None
    return region is not None and region.facts.use == "computed"


def _finding(
    change: Change, before: Binding, after: Binding, shift: Shift, pairs: Sequence[tuple[Instance, Instance]]
) -> Finding:
    what = target_settings(after.config.provider.type)[shift.setting]
    addresses = shown(new.address for _, new in pairs)
    place = blame(
        change,
        in_head(site for _, new in pairs[:1] for site in _choice(new, after)),
        value_of(change, change.head, after.node, _written(after, shift.setting)),
        value_of(change, change.base, before.node, _written(before, shift.setting)),
        in_base(site for old, _ in pairs[:1] for site in _choice(old, before)),
        in_head(after.node.sites(after.block.site) if after.block else ()),
    )
    how = changes(shift.old, shift.new, shift.setting)
    if shift.old is None or shift.new is None:
        how = "is no longer left to the environment" if shift.old is None else "is now left to the environment"
    if before.config == after.config:
        cause = f"The {code(shift.setting)} of {code(after.config)} {how}."
    else:
        cause = f"They pass from {code(before.config)} to {code(after.config)}, and so {code(shift.setting)} {how}."
    managed = listing(addresses) or "whatever the module, which could not be loaded, has for it"
    consequence = f"Terraform will look for existing resources of {ROOTS} in another {what}."
    fate = "What Terraform does not find there it plans to create again, and the originals are left behind, unmanaged."
    if shift.setting == "region" and pairs and any(_keeps_its_region(change.head, new) for _, new in pairs):
        consequence = f"Existing resources of {ROOTS} will stay in their region, and new ones be made in another."
        fate = "The state holds the region of each, so the plan moves none of them."
    return draft(
        change,
        RULE,
        f"{provider_home(change, after.node)} {before.config.alias} {after.config.provider} {after.config.alias}",
        place,
        consequence=consequence,
        evidence=f"{cause} It manages {managed}. {fate}",
        cure=(
            "If they should stay where they are, keep the old value. To move them, add the new ones under a second "
            "provider alias, and delete the old ones while their alias is still there."
        ),
        addresses=addresses,
    )


def _choice(instance: Instance, binding: Binding) -> list[Site]:
    """The lines that choose the configuration."""
    written = instance.block.arguments.get("provider")
    return [*(instance.scope.node.sites(written.site) if written else ()), *binding.wiring]


def _written(binding: Binding, setting: str) -> list[Argument]:
    names = setting.split(".")
    return (
        [argument for argument in binding.block.all_arguments() if argument.attribute.name in names]
        if binding.block
        else []
    )
