"""Refactorings that change which addresses exist."""

from __future__ import annotations

from dataclasses import replace

from tests.differential.refactorings import render
from tests.differential.refactorings.editor import Editor, is_free
from tests.differential.refactorings.grow import pass_defaults
from tests.differential.refactorings.model import (
    ITEM,
    Block,
    Call,
    Label,
    Module,
    Repeat,
    Resource,
    Style,
    indexes,
    instances,
)


def _relabel(block: Block, item: str) -> None:
    if isinstance(block, Resource):
        block.label = block.label.fixed(item)
    else:
        block.inputs = {name: label.fixed(item) for name, label in block.inputs.items()}


def _maybe_rename(editor: Editor, block: Block) -> None:
    if editor.grower.chance(0.3):
        block.name = editor.grower.name()


def _set_repeat(editor: Editor, module: Module, block: Block, repeat: Repeat | None) -> None:
    before = [block.address + index for index in indexes(block.repeat).values()]
    block.repeat = repeat
    _maybe_rename(editor, block)
    editor.declare(module, list(zip(before, [block.address + i for i in indexes(repeat).values()], strict=False)))


def rename(editor: Editor) -> None:
    module, block = editor.pick(lambda _: True)
    before, block.name = block.address, editor.grower.name()
    whole = editor.grower.chance(0.75)
    suffixes = [""] if whole else indexes(block.repeat).values()
    editor.declare(module, [(before + index, block.address + index) for index in suffixes])


def rekey(editor: Editor) -> None:
    module, block = editor.pick_to_rekey(lambda repeat: repeat)
    assert block.repeat
    grower = editor.grower
    styles: list[Style] = ["set", grower.switch_style()] if block.repeat.is_switch else ["count", "set", "map", "map"]
    _set_repeat(editor, module, block, grower.repeat(grower.pick(styles), block.repeat.items))


def gain_repetition(editor: Editor) -> None:
    module, block = editor.pick_to_rekey(lambda repeat: repeat is None)
    grower = editor.grower
    style: Style = grower.pick([grower.switch_style(), grower.switch_style(), "number", "set"])
    _set_repeat(editor, module, block, grower.repeat(style, ["0" if style == "number" else "main"]))


def lose_repetition(editor: Editor) -> None:
    module, block = editor.pick_to_rekey(lambda repeat: repeat and repeat.items)
    assert block.repeat
    _relabel(block, block.repeat.items[0])
    _set_repeat(editor, module, block, None)


def shrink(editor: Editor) -> None:
    _, block = editor.pick(lambda b: b.repeat and b.repeat.items)
    assert block.repeat
    items = block.repeat.items
    gone = editor.grower.pick(items) if block.repeat.style in ("set", "map") else items[-1]
    block.repeat = replace(block.repeat, items=tuple(item for item in items if item != gone))
    editor.rekeyed.add(block.birth)


def fold(editor: Editor) -> None:
    def foldable(one: Block, other: Block) -> bool:
        if one is other or one.repeat or other.repeat or {one.birth, other.birth} & editor.rekeyed:
            return False
        if isinstance(one, Resource) and isinstance(other, Resource):
            return (one.type, one.size, one.label.variable) == (other.type, other.size, other.label.variable)
        if isinstance(one, Call) and isinstance(other, Call):
            return one.module is other.module and one.module.variables == ["prefix"]
        return False

    def item(block: Block) -> str:
        return "-".join((block.label if isinstance(block, Resource) else block.inputs["prefix"]).words)

    grower = editor.grower
    pairs = [(m, a, b) for m in editor.root.tree() for a in m.blocks for b in m.blocks if foldable(a, b)]
    module, kept, other = grower.pick([(m, a, b) for m, a, b in pairs if item(a) and item(b)])
    before = [kept.address, other.address]
    kept.repeat = grower.repeat(grower.pick(["set", "map", "count"]), [item(kept), item(other)])
    if isinstance(kept, Resource):
        kept.label = Label(kept.label.variable, (ITEM,))
    else:
        kept.inputs = {"prefix": Label(kept.inputs["prefix"].variable, (ITEM,))}
    module.remove(other)
    kept.name = grower.name()
    editor.rekeyed.add(kept.birth)
    editor.declare(module, list(zip(before, [kept.address + i for i in indexes(kept.repeat).values()], strict=True)))


def extract(editor: Editor) -> None:
    """Put a resource or a call into a new module, whose call may take over its repetition."""
    grower = editor.grower
    parent, block = editor.pick(is_free)
    name = grower.name()
    module = Module(f"modules/{grower.name()}", variables=list(parent.variables))
    call = Call(name, name, module, {variable: Label(variable, ()) for variable in parent.variables})
    before = block.address
    parent.remove(block)
    parent.calls.append(call)
    _maybe_rename(editor, block)
    moves = [(before, f"{call.address}.{block.address}")]
    if isinstance(block, Call):
        module.calls.append(block)
        outer = {used: grower.name() for used in block.providers.values() if used}
        module.configuration_aliases = list(outer.values())
        call.providers = {"": "", **{alias: used for used, alias in outer.items()}} if outer else {}
        block.providers = {inner: outer.get(used, "") for inner, used in block.providers.items()}
    else:
        module.resources.append(block)
        call.providers, block.provider = {"": block.provider} if block.provider else {}, ""
        if block.repeat and grower.chance(0.5):
            call.inputs[block.label.variable], block.label = block.label, Label(block.label.variable, ())
            call.repeat, block.repeat = block.repeat, None
            moves = [(before + i, f"{call.address}{i}.{block.address}") for i in indexes(call.repeat).values()]
    pass_defaults(editor.root)
    editor.declare(parent, moves)


def relocate(editor: Editor) -> None:
    """Move a resource out of a module to its caller, from a caller into a module, or between two modules."""
    grower, root = editor.grower, editor.root
    routes = [
        (parent, source, resource, target)
        for parent in root.tree()
        for source in (None, *parent.calls)
        for resource in (source.module if source else parent).resources
        for target in (None, *parent.calls)
        if source is not target and is_free(resource) and not (source and source.repeat and resource.repeat)
        if target is None or (target.repeat is None and len(root.calls_of(target.module)) == 1)
    ]
    parent, source, resource, target = grower.pick(routes)
    (source.module if source else parent).remove(resource)
    before = {"": f"{source.address}.{resource.address}" if source else resource.address}
    if source:
        outer = source.inputs[resource.label.variable]
        resource.label = Label(outer.variable, outer.words + resource.label.words)
        if source.repeat:
            before = {i: f"{source.address}{i}.{resource.address}" for i in indexes(source.repeat).values()}
            resource.repeat = replace(source.repeat, name=f"{grower.name()}_setting")
    if target:
        variable = f"{grower.name()}_prefix"
        target.module.variables.append(variable)
        target.inputs[variable] = Label(resource.label.variable, ())
        resource.label = Label(variable, resource.label.words)
    home = target.module if target else parent
    home.resources.append(resource)
    resource.provider = grower.pick(home.configurations())
    _maybe_rename(editor, resource)
    after = f"{target.address}.{resource.address}" if target else resource.address
    editor.declare(parent, [(address, after + index) for index, address in before.items()])


def delete(editor: Editor) -> None:
    module, block = editor.pick(lambda _: True)
    module.remove(block)
    if editor.grower.chance(0.4):
        module.resources.append(editor.grower.resource(module))
        editor.notes[-1] += " (and add another)"


def _removed(address: str, destroy: bool | None) -> str:
    lifecycle = [] if destroy is None else [render.block("lifecycle", [f"destroy = {str(destroy).lower()}"])]
    return render.block("removed", [f"from = {address}", *lifecycle])


def remove(editor: Editor) -> None:
    """A removed block, in the module or in a caller; now and then the block that it names is left in place."""
    grower = editor.grower
    module, block = editor.pick(lambda _: True)
    if not grower.chance(0.12):
        module.remove(block)
    address = block.address
    callers = [(parent, call) for parent in editor.root.tree() for call in parent.calls if call.module is module]
    if callers and grower.chance(0.4):
        module, call = grower.pick(callers)
        address = f"{call.address}.{address}"
    module.statements.append(_removed(address, grower.pick([False, False, False, True, None])))


def reimport(editor: Editor) -> None:
    """A rename by removed and import blocks, some of which may be forgotten."""
    grower = editor.grower
    module, block = editor.pick(lambda b: isinstance(b, Resource) and b.type == "terraform_data")
    if grower.chance(0.8):
        module.statements.append(_removed(block.address, destroy=False))
    block.name = grower.name()
    for instance in instances(editor.root):
        if instance.block is block and grower.chance(0.85):
            lines = [f"to = {instance.address}", f'id = "{instance.identity.split()[1]}"']
            editor.root.statements.append(render.block("import", lines))
