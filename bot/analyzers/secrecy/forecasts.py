"""A root's forecast for readers who may not read all its modules."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from bot.analyzers.secrecy.privacy import Privacy
from bot.forecasts import ADDRESS_LISTS, AFTER_APPLY, InstanceChange, ModuleUpgrade, RootForecast, ValueChange
from bot.redaction import MASK


def concealed_forecast(root: RootForecast, privacy: Privacy, shown: Callable[[str], str]) -> RootForecast:
    """`shown` gives an address, or what stands in for it."""
    lists: dict[str, Any] = {name: tuple(map(shown, getattr(root, name))) for name in ADDRESS_LISTS}
    return replace(
        root,
        moved=tuple((shown(source), shown(target)) for source, target in root.moved),
        changes=tuple(_change(change, privacy, shown) for change in root.changes),
        upgrades=tuple(_upgrade(each, privacy) for each in root.upgrades if shown(each.call) == each.call),
        deployments=tuple(concealed_forecast(each, privacy, shown) for each in root.deployments),
        **lists,
    )


def _change(change: InstanceChange, privacy: Privacy, shown: Callable[[str], str]) -> InstanceChange:
    cause, address = change.cause, shown(change.address)
    is_inside = address != change.address
    call, follows, origin, moved_from = (
        other and shown(other) for other in (cause.call, cause.follows, cause.origin, change.moved_from)
    )
    cause = replace(
        cause,
        argument="" if is_inside and change.arguments else cause.argument,
        call=call,
        follows=follows,
        origin=origin,
        waits_for=tuple(name for name in cause.waits_for if shown(name) == name and privacy.is_public(name)),
    )
    arguments = () if is_inside else _values(change.arguments, privacy)
    return replace(change, address=address, cause=cause, arguments=arguments, moved_from=moved_from)


def _values(values: Iterable[ValueChange], privacy: Privacy) -> tuple[ValueChange, ...]:
    """Any value may have come out of a private module."""

    def public(text: str | None) -> str | None:
        return text if text in (None, AFTER_APPLY) or privacy.is_public(text or "") else MASK

    def cleared(value: ValueChange) -> ValueChange:
        texts = (text for grant in value.grants for text in (*grant.actions, *grant.resources, *grant.principals))
        grants = value.grants if all(map(privacy.is_public, texts)) else ()
        return replace(value, old=public(value.old), new=public(value.new), grants=grants)

    return tuple(map(cleared, values))


def _upgrade(upgrade: ModuleUpgrade, privacy: Privacy) -> ModuleUpgrade:
    if upgrade.call not in privacy.calls:
        return upgrade
    old, new = (release if privacy.is_public(release) else MASK for release in (upgrade.old, upgrade.new))
    return ModuleUpgrade(upgrade.call, old, new)
