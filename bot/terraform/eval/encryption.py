"""How OpenTofu encrypts a root's state."""

from __future__ import annotations

from typing import NamedTuple

from bot.hcl.syntax.traversals import traversal
from bot.terraform.config.declarations import Declaration
from bot.terraform.config.files import Site
from bot.terraform.eval.root import Root

PLAIN = "unencrypted"


class Encryption(NamedTuple):
    """Each method is known by the name under which the state keeps the data of its key provider."""

    writes: str
    reads: list[str]
    site: Site


def encryption_of(root: Root) -> Encryption | None:
    """None unless the files spell all of it out."""
    settings = root.top.module.tofu_settings if root.top.module else []
    block = next((each for each in settings if each.block.type == "encryption"), None)
    users = list(block.blocks.get("state", ())) if block else []
    for user in users:
        users += user.blocks.get("fallback", ())
    names = [_name(block, user) for user in users if block]
    return Encryption(names[0], names, block.site) if block and names and all(names) else None


def _name(encryption: Declaration, user: Declaration) -> str:
    method = _target(encryption, user, "method")
    if method and method.block.labels[0] == PLAIN:
        return PLAIN
    if not (provider := method and _target(encryption, method, "keys")):
        return ""
    alias = provider.arguments.get("encrypted_metadata_alias")
    return str(alias.literal or "") if alias else ".".join((provider.block.type, *provider.block.labels))


def _target(encryption: Declaration, block: Declaration, argument: str) -> Declaration | None:
    written = block.arguments.get(argument)
    steps = traversal(written.expression) if written else None
    candidates = encryption.blocks.get(str(steps[0]), ()) if steps else ()
    return next((each for each in candidates if (each.block.type, *each.block.labels) == steps), None)
