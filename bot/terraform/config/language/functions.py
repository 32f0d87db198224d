"""Calls of functions that a module does not have, whatever their arguments."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from bot.caching import cached_on_owner
from bot.hcl.functions import FILE_FUNCTIONS, FORMS, STANDARD
from bot.hcl.syntax import Block, Call, HclSyntaxError
from bot.limits import LimitExceeded
from bot.terraform.config.declarations import Doubt, Problem
from bot.terraform.config.files import File
from bot.terraform.config.guards import parts
from bot.terraform.config.language.parts import top_level
from bot.terraform.config.language.releases import FUNCTIONS
from bot.terraform.config.language.schema import near_miss
from bot.terraform.config.module import Module

UNDECLARED_PROVIDER = "undeclared-provider"
KNOWN_FUNCTIONS = frozenset({*STANDARD, *FILE_FUNCTIONS, *FORMS, *FUNCTIONS})
_OF_TYPES = ("list", "map", "object", "optional", "set", "tuple")


@cached_on_owner
def call_problems(module: Module, file: File, block: Block) -> tuple[Problem, ...]:
    with suppress(HclSyntaxError, LimitExceeded):
        return tuple(_problems(module, file, block))
    return ()


def _problems(module: Module, file: File, block: Block) -> Iterator[Problem]:
    for part in top_level(file, block).walk():
        for attribute in part.attributes.values():
            if attribute.name == "type" and block.type in ("variable", "output"):
                continue
            for node, is_guarded in parts(attribute.expression):
                if not isinstance(node, Call) or is_guarded:
                    continue
                match node.name.removeprefix("core::").split("::"):
                    case "provider", provider, _ if provider not in module.requirements:
                        text = "{part} calls {}, and the module's `required_providers` does not name {}."
                        cure = "Add that provider there. Using its resources is not enough."
                        problem = part.refusal("", text, node.name, provider, cure=cure, at=attribute, command="plan")
                        yield replace(problem, code=UNDECLARED_PROVIDER)
                    # The evaluator tells of a slip.
                    case [name] if (
                        name not in KNOWN_FUNCTIONS and name not in _OF_TYPES and not near_miss(name, KNOWN_FUNCTIONS)
                    ):
                        text, cure = "{part} calls {}, and there is no such function.", "Correct the name."
                        title = "Call to unknown function"
                        problem = part.refusal(title, text, name, cure=cure, at=attribute, command="plan")
                        yield replace(problem, doubt=Doubt.NEW_BLOCK)
