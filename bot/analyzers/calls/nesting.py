"""The arguments of a module call under which Terraform allows no provider block."""

from __future__ import annotations

from msgspec import Struct

from bot.terraform.config.declarations import Argument
from bot.terraform.config.module_tree import ModuleNode


class Ban(Struct, frozen=True):
    call: ModuleNode
    argument: Argument


def forbidding(node: ModuleNode) -> list[Ban]:
    """The arguments, on this call or one above it, under which no provider may be configured."""
    bans = []
    for caller in node.lineage():
        if call := caller.call:
            written = (call.repetition[1] if call.repetition else None, call.arguments.get("depends_on"))
            bans += [Ban(caller, argument) for argument in written if argument]
    return bans
