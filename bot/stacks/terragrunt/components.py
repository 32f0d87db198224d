"""The `unit` and `stack` blocks of a stack: its own, those that it includes, and those injected into it."""

from __future__ import annotations

from collections.abc import Iterator

from bot.hcl.functions import OutOfReach
from bot.hcl.syntax import Block
from bot.stacks.terragrunt.config import Config
from bot.stacks.terragrunt.mounts import Autoinclude
from bot.stacks.terragrunt.names import COMPONENTS, STACK_AUTOINCLUDE_FILE
from bot.stacks.terragrunt.session import locate
from bot.terraform.config.description import SetupError
from bot.terraform.config.files import Site, join


def components(stack: Config) -> list[tuple[Config, Block]]:
    """Each block, with the file that evaluates it. An injected one takes the place of one with its name."""
    session = stack.session
    found = [*_blocks(stack, "locals", "include")]
    for block in stack.blocks("include"):
        found += _blocks(included) if (included := _included(stack, block)) else ()
    if session.mount and session.mount.autoinclude:
        injected = [*_blocks(stack.library.injected(session.mount.autoinclude))]
    else:
        path = join(session.unit, STACK_AUTOINCLUDE_FILE)
        committed = _as_part_of(stack, path, Site(path, 1, 1)) if session.kind(path) else None
        injected = [*_blocks(committed)] if committed else []
    taken = {(block.type, block.labels) for _, block in injected}
    return [*(each for each in found if (each[1].type, each[1].labels) not in taken), *injected]


def autoinclude_of(config: Config, block: Block) -> Autoinclude:
    variables = {"local": config.locals, "values": config.values, **config.variables}
    return Autoinclude(config.path, config.data, block.body, config.directory, variables)


def _blocks(config: Config, *others: str) -> Iterator[tuple[Config, Block]]:
    for block in config.body.blocks:
        if block.type in COMPONENTS:
            yield config, block
        elif block.type not in others:
            reason = f"the block {block.type} is not followed in this part of a stack"
            config.session.errors.append(SetupError(config.site(block), reason))


def _included(stack: Config, block: Block) -> Config | None:
    site, path = stack.site(block), block.body.attributes.get("path")
    if not path:
        stack.session.errors.append(SetupError(site, "an include has no path"))
    elif written := stack.required_text(path, "the path of an include"):
        try:
            return _as_part_of(stack, locate(stack.directory, written), site)
        except OutOfReach as error:
            stack.session.errors.append(SetupError(site, f"an included file cannot be read: {error}"))
    return None


def _as_part_of(stack: Config, path: str, wanted_at: Site) -> Config | None:
    if config := stack.library.open(path, wanted_at, None):
        config.directory = stack.directory
        config.variables = {"local": stack.locals, "values": stack.values}
    return config
