"""What an address, as Terraform prints it, tells of its object."""

from __future__ import annotations

from bot.findings import PRIVATE
from bot.patterns import deferred
from bot.providers.catalogue import DATA_HOLDERS, HARD_TO_REBUILD

_KEY = r'\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]'
_ANY_KEY = deferred(_KEY)
_LAST_KEY = deferred(rf'(?s)((?:[^"\[]|{_KEY})*?)(?:{_KEY})?')
_CALL = deferred(rf"(?:module\.[^.\[]+(?:{_KEY})?\.)*")
_PRIVATE = deferred(rf"<{PRIVATE} \d+>\Z")


def kind_of(address: str) -> str:
    return _ANY_KEY.sub("", address).rpartition(".")[0].rpartition(".")[2]


def call_of(address: str) -> str:
    """The module calls that it is in, with a dot at the end."""
    found = _CALL.match(address)
    return found[0] if found else ""


def siblings_of(address: str) -> str:
    """One address for all instances of its block, or for all that is inside its private module."""
    found = _LAST_KEY.fullmatch(address)
    return f"{found[1]}[*]" if found and found[1] != address else _PRIVATE.sub(f"<{PRIVATE}>", address)


def is_private(address: str) -> bool:
    return _PRIVATE.search(address) is not None


def weight(address: str) -> int:
    """What holds data weighs most, and then what is hard to rebuild."""
    kind = kind_of(address)
    return 2 if kind in DATA_HOLDERS else int(kind in HARD_TO_REBUILD)
