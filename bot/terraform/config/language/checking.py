"""All that the language refuses in one top-level block."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from bot.caching import cached_on_owner
from bot.hcl.syntax import Block, HclSyntaxError
from bot.limits import LimitExceeded
from bot.terraform.config.declarations import Problem, syntax_problem
from bot.terraform.config.files import File
from bot.terraform.config.language.backends import backend_problems
from bot.terraform.config.language.blocks import block_problems
from bot.terraform.config.language.forms import form_problems
from bot.terraform.config.language.parts import Part, top_level
from bot.terraform.config.language.structure import structure_problems
from bot.terraform.config.module import Module


@cached_on_owner
def problems_in(module: Module, file: File, block: Block, tofu: bool, is_root: bool) -> tuple[Problem, ...]:
    found: list[Problem] = []
    try:
        with suppress(LimitExceeded):
            found += _problems(top_level(file, block), module, tofu, is_root)
    except HclSyntaxError as error:
        found.append(syntax_problem(file, error))
    return tuple(found)


def _problems(top: Part, module: Module, tofu: bool, is_root: bool) -> Iterator[Problem]:
    if top.schema and len(top.block.labels) != len(top.schema.labels):
        return  # The loader refuses it.
    for part in top.walk():
        yield from structure_problems(part, tofu)
        yield from form_problems(part, tofu)
    if top.schema:
        yield from block_problems(top, module, tofu)
    # The backend of a module that is called is ignored.
    if top.block.type == "terraform" and is_root:
        yield from backend_problems(top, tofu)
