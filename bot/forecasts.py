"""What a plan will do in one root, as plain data."""

from __future__ import annotations

from msgspec import Struct


class RootForecast(Struct, frozen=True):
    """Instance addresses as Terraform prints them. A root with several deployments lists their union."""

    path: str
    destroyed: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()
    created: tuple[str, ...] = ()
    moved: tuple[tuple[str, str], ...] = ()
    forgotten: tuple[str, ...] = ()
    imported: tuple[str, ...] = ()
    # Neither is among the destroyed. The second hangs on a value or a condition that the files do not give.
    replaced: tuple[str, ...] = ()
    maybe_replaced: tuple[str, ...] = ()
    published: bool = False
    # The name of a deployment; and in a root that has some, the forecast of each.
    deployment: str = ""
    deployments: tuple[RootForecast, ...] = ()
