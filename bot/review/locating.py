"""The pull request that an address names, and the connection to its forge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from bot.forges import KINDS
from bot.forges.base import Connection, PullRef, Ref


class NotLocated(Exception):
    """The text says what to give instead."""


@dataclass(frozen=True)
class Located:
    connection: Connection
    ref: Ref


def from_url(url: str, known: Sequence[Connection]) -> Located:
    """Credentials go only to the forge that they were given for. Any other is asked without."""
    text = url.strip()
    try:
        parts = urlsplit(text if "://" in text else f"https://{text}")
    except ValueError:
        parts = urlsplit("")
    host = parts.netloc.rpartition("@")[2].lower().removeprefix("www.")
    origin = f"{parts.scheme}://{host}"
    kinds = KINDS.values() if parts.scheme in ("http", "https") else ()
    for connection in (*known, *(Connection(kind.name, kind.connection_url(origin)) for kind in kinds)):
        kind = KINDS[connection.forge]
        home = urlsplit(kind.web_url(connection.url))
        on_it = (home.scheme, home.netloc.lower()) == (parts.scheme, host) and parts.path.startswith(f"{home.path}/")
        if on_it and (found := kind.pull_path.fullmatch(parts.path.removeprefix(home.path))):
            return Located(connection, PullRef(found[1], int(found[2])))
    examples = " or ".join(kind.example_url for kind in KINDS.values())
    raise NotLocated(f"that is not the address of a pull request, such as {examples}")
