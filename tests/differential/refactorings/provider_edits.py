"""Refactorings of provider blocks and their wiring."""

from __future__ import annotations

from dataclasses import replace

from tests.differential.refactorings.editor import Editor
from tests.differential.refactorings.grow import pass_defaults
from tests.differential.refactorings.model import (
    Block,
    Call,
    Module,
    ProviderBlock,
)


def _repoint(module: Module, old: str, new: str) -> None:
    def changed(used: str) -> str:
        alias, bracket, key = used.partition("[")
        return used if alias != old else new and new + bracket + key

    for resource in module.resources:
        resource.provider = changed(resource.provider)
    for call in module.calls:
        call.providers = {inner: changed(used) for inner, used in call.providers.items()}


def _maybe_delete_a_user(editor: Editor, module: Module, alias: str) -> None:
    users: list[Block] = [resource for resource in module.resources if resource.provider.split("[")[0] == alias]
    users += [call for call in module.calls if alias in call.providers.values()]
    if users and editor.grower.chance(0.5):
        module.remove(editor.grower.pick(users))
        editor.notes[-1] += " (and delete a user)"


def rename_alias(editor: Editor) -> None:
    grower, root = editor.grower, editor.root
    module, old = grower.pick(
        [(m, a) for m in root.tree() for a in (*m.provider_blocks, *m.configuration_aliases) if a]
    )
    new = grower.name()
    _maybe_delete_a_user(editor, module, old)
    module.provider_blocks = {new if alias == old else alias: block for alias, block in module.provider_blocks.items()}
    module.configuration_aliases = [new if alias == old else alias for alias in module.configuration_aliases]
    if not grower.chance(0.1):
        _repoint(module, old, new)
    for call in root.calls_of(module):
        if not grower.chance(0.1):
            call.providers = {new if inner == old else inner: used for inner, used in call.providers.items()}


def drop_provider_block(editor: Editor) -> None:
    """In the root, its users take the default. In a module, the caller provides instead: the block is hoisted."""
    grower, root = editor.grower, editor.root
    module, alias = grower.pick([(m, alias) for m in root.tree() for alias in m.provider_blocks])
    _maybe_delete_a_user(editor, module, alias)
    del module.provider_blocks[alias]
    if module is root:
        _repoint(root, alias, "")
        return
    if alias:
        module.configuration_aliases.append(alias)
    for caller in root.tree():
        for call in caller.calls:
            if call.module is module:
                call.providers = grower.wiring(caller, module) | call.providers
    pass_defaults(root)


def nest_provider(editor: Editor) -> None:
    grower = editor.grower
    module = grower.pick([module for module in editor.root.tree()[1:] if "" not in module.provider_blocks])
    module.provider_blocks[""] = ProviderBlock(configured=grower.chance(0.7))
    if grower.chance(0.7):
        for call in editor.root.calls_of(module):
            call.providers.pop("", None)


def rewire(editor: Editor) -> None:
    grower = editor.grower
    module, call = editor.pick(lambda block: isinstance(block, Call) and block.providers)
    assert isinstance(call, Call)
    inner = grower.pick(list(call.providers))
    if grower.chance(0.5):
        del call.providers[inner]
    else:
        call.providers[inner] = grower.pick(module.configurations())


def drop_provider_instance(editor: Editor) -> None:
    root = editor.root
    alias, block = editor.grower.pick([(a, b) for a, b in root.provider_blocks.items() if len(b.keys) > 1])
    gone, *kept = block.keys
    block.keys = tuple(kept)
    old, new = f'{alias}["{gone}"]', f'{alias}["{kept[0]}"]'
    for resource in root.resources:
        if resource.provider == f"{alias}[each.key]" and resource.repeat:
            resource.repeat = replace(resource.repeat, items=tuple(i for i in resource.repeat.items if i != gone))
        resource.provider = resource.provider.replace(old, new)
    for call in root.calls:
        call.providers = {inner: used.replace(old, new) for inner, used in call.providers.items()}
