"""References between the generator's blocks: weaving them into a tree, and spelling them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tests.differential.refactorings.model import Block, Call, Link, Module, indexes

if TYPE_CHECKING:
    from tests.differential.refactorings.grow import Grower

SPELLINGS = 12


def has_id(block: Block) -> bool:
    return not isinstance(block, Call) or bool(block.module.output and block.module.link)


def takes_id(block: Block) -> bool:
    return bool(block.module.peer) if isinstance(block, Call) else block.type != "tls_private_key"


def may_wait(block: Block) -> bool:
    """Whether it may have depends_on."""
    return not isinstance(block, Call) or not block.module.configures_a_provider()


def new_link(grower: Grower, target: Block | None) -> Link:
    return Link(target, grower.dice.randrange(SPELLINGS), f"{grower.name()}_ref" if grower.chance(0.3) else "")


def weave(grower: Grower, root: Module) -> None:
    """Each block may refer to those before it in a random order, so the base has no cycle."""
    modules = root.tree()
    for module in modules:
        module.peer = "peer" if module is not root and grower.chance(0.6) else ""
        if grower.chance(0.3 if module is root else 0.7):
            module.output, module.link = "id", Link(None, 0)
    for module in modules:
        earlier: list[Block] = []
        for block in grower.dice.sample(module.blocks, len(module.blocks)):
            sources: list[Block | None] = [*filter(has_id, earlier), *[None][: bool(module.peer)]]
            if sources and takes_id(block) and grower.chance(0.55):
                block.link = new_link(grower, grower.pick(sources))
            if earlier and may_wait(block) and grower.chance(0.12):
                block.depends_on = Link(grower.pick(earlier), 0)
            earlier.append(block)
        if module.link:
            module.link = new_link(grower, grower.pick([*filter(has_id, module.blocks)]))
    for module in modules:
        waits = {block.depends_on for block in module.blocks}
        for link in module.links():
            link.written = address(link, module) if link in waits else expression(link, module)


def forget_some(grower: Grower, root: Module) -> None:
    for module in root.tree():
        for link in module.links():
            link.is_forgotten = bool(link.written) and grower.chance(0.3)


def address(link: Link, module: Module) -> str:
    if link.is_forgotten:
        return link.written
    return link.target.address if link.target in module.blocks and link.target else ""


def value(link: Link, module: Module) -> str:
    return f"local.{link.local}" if link.local else expression(link, module)


def expression(link: Link, module: Module) -> str:
    """A string."""
    target = link.target
    if link.is_forgotten:
        return link.written
    if target is None:
        return f"var.{module.peer}" if module.peer else '"none"'
    if target not in module.blocks or not has_id(target):
        return '"none"'
    whole, read = target.address, target.module.output if isinstance(target, Call) else "id"
    if not target.repeat:
        spellings = [f"{whole}.{read}", f"{whole}.{read}", f'"id-${{{whole}.{read}}}"']
    elif target.repeat.style == "enabled":
        # To compare a private key with null gives a sensitive result.
        is_secret = not isinstance(target, Call) and target.type == "tls_private_key"
        spellings = [f'try({whole}.{read}, "none")' if is_secret else f'{whole} != null ? {whole}.{read} : "none"']
    else:
        spellings = [f"{whole}{index}.{read}" for index in indexes(target.repeat).values()][-2:]
        spellings.append(f'join(",", [for one in {whole} : one.{read}])')
        if target.repeat.style not in ("set", "map"):
            spellings += [f'join(",", {whole}[*].{read})', f'try({whole}[0].{read}, "none")']
    return spellings[link.spelling % len(spellings)]
