"""Edits to references, module interfaces and expressions. Each is sometimes sound and sometimes breaks the plan."""

from __future__ import annotations

from dataclasses import replace

from tests.differential.refactorings import links, render
from tests.differential.refactorings.editor import Editor
from tests.differential.refactorings.model import Call, Link, Module, Resource

# In the name of a resource whose count or for_each hangs on an id, and gives no instance.
GATE = "gate_"

_TYPES = [
    "string", "number", "bool", "any", "list(string)", "set(number)", "map(string)", "list(any)",
    "object({ name = string, size = optional(number, 1) })", "map(object({ name = string }))",
    "tuple([string, number])",
]  # fmt: skip
_VALUES = [
    '"a"', '"7"', "7", "true", "null", "[]", "{}", '["a", 1]', "[1, 2]", '[["a"], "b"]', '{ name = "a" }',
    '{ size = 2 }', '{ name = "a", size = "big" }', '{ one = { name = "a" } }', "var.prefix", "[var.prefix]",
]  # fmt: skip
# LIST stands for a list of strings.
_EXPRESSIONS = [
    "LIST[0]", "LIST[1]", "LIST[2]", 'try(LIST[2], "none")', "element(LIST, 3)", "one(LIST)", "LIST.first",
    'length(LIST) > 1 ? LIST[1] : "none"', 'length(LIST) > 0 ? LIST[1] : "none"', '"all-${LIST}"', "upper(LIST)",
    "{ for item in LIST : length(item) => item }", "{ for item in LIST : length(item) => item... }",
    "[for item in LIST : item.name]", "[for item in LIST : item + 1]", 'index(LIST, "east")', "slice(LIST, 0, 2)",
    '{ east = 1, west = 2, blue = 3, ann = 4 }[try(LIST[0], "east")]', 'lookup({ a = 1 }, var.prefix, 0)',
    'lookup({ acme = 1 }, var.prefix)', "var.prefix.name", "var.prefix[0]", "var.prefix * 2", "can(var.prefix * 2)",
    'join(var.prefix, LIST)', 'join(LIST, var.prefix)', "each.key", "count.index", "lenght(LIST)", "local.absent",
    'length(LIST) > 5 ? var.absent : "none"', "coalesce(LIST...)", 'regex("^acme$", var.prefix)',
]  # fmt: skip
# ID stands for a string that may be known only after the apply.
_GATES = [
    'count = ID == "never" ? 1 : 0', "count = length(ID) > 999 ? 1 : 0", "count = length([ID]) - 1",
    'for_each = { for one in [ID] : one => one if one == "never" }', 'count = false && ID == "never" ? 1 : 0',
    'for_each = toset([for one in compact([ID]) : one if one == "never"])', 'count = contains([ID], "never") ? 1 : 0',
    'for_each = { for name, one in { a = ID } : name => one if name == "never" }',
    'for_each = setintersection([ID], ["never"])', 'for_each = ID == "never" ? { a = 1 } : {}',
]  # fmt: skip


def add_reference(editor: Editor) -> None:
    """To any block beside it, so that it may close a cycle."""
    module, block = editor.pick(links.takes_id)
    block.link = links.new_link(editor.grower, editor.grower.pick([*filter(links.has_id, module.blocks)]))


def add_depends_on(editor: Editor) -> None:
    module, block = editor.pick(links.may_wait)
    block.depends_on = Link(editor.grower.pick(module.blocks), 0)


def feed_each_other(editor: Editor) -> None:
    grower = editor.grower
    pairs = [
        (one, other)
        for module in editor.root.tree()
        for one in module.calls
        for other in module.blocks
        if one is not other and all(links.has_id(block) and links.takes_id(block) for block in (one, other))
    ]
    one, other = grower.pick(pairs)
    one.link, other.link = links.new_link(grower, other), links.new_link(grower, one)


def rename_variable(editor: Editor) -> None:
    module = editor.grower.pick([module for module in editor.root.tree() if module.peer])
    for call in editor.root.calls_of(module):
        call.stale_peer = module.peer if editor.grower.chance(0.35) else ""
    module.peer = editor.grower.name()


def change_output(editor: Editor) -> None:
    grower = editor.grower
    module = grower.pick([module for module in editor.root.tree() if module.output])
    if grower.chance(0.4):
        module.has_secret_output = True
    else:
        module.output = grower.pick(["", grower.name()])


def _child(editor: Editor) -> Module:
    return editor.grower.pick(editor.root.tree()[1:])


def add_variable(editor: Editor) -> None:
    grower, module = editor.grower, _child(editor)
    name = f"{grower.name()}_option"
    lines = [f"type = {grower.pick(_TYPES)}", *grower.pick([[], ["default = null"], ["nullable = false"]])]
    module.extras.append(render.block(f'variable "{name}"', lines))
    for call in editor.root.calls_of(module):
        call.extras += [f"{name} = {grower.pick(_VALUES)}"] if grower.chance(0.8) else []


def add_validation(editor: Editor) -> None:
    grower = editor.grower
    condition = grower.pick(
        [f"length(var.prefix) < {grower.pick([10, 20, 99])}", 'can(regex("^[a-z-]+$", var.prefix))']
    )
    lines = [f"condition = {condition}", 'error_message = "The prefix is not allowed."']
    grower.pick(editor.root.tree()).variable_lines.setdefault("prefix", []).append(render.block("validation", lines))


def mark_sensitive(editor: Editor) -> None:
    module, block = editor.pick(lambda b: b.repeat and b.repeat.origin in ("default", "input", "tfvars"))
    assert block.repeat
    module.variable_lines[block.repeat.name] = ["sensitive = true"]


def add_expression(editor: Editor) -> None:
    grower = editor.grower
    module, block = editor.pick(lambda b: b.repeat and b.repeat.style in ("count", "set", "map"))
    assert block.repeat
    expression = grower.pick(_EXPRESSIONS).replace("LIST", render.source_of(block.repeat))
    place = grower.pick(["local", "output", "condition", "no instance"])
    holders = [resource for resource in module.resources if not resource.lifecycle]
    if place == "condition" and holders:
        test = f"length(jsonencode({expression})) > {grower.pick([0, 0, 6])}"
        lines = [f"condition = {test}", 'error_message = "It is too short."']
        grower.pick(holders).lifecycle.append(render.block("precondition", lines))
    elif place == "no instance":
        header = f'resource "terraform_data" "{grower.name()}"'
        module.extras.append(render.block(header, ["count = 0", f"input = {expression}"]))
    elif place == "output":
        module.extras.append(render.block(f'output "{grower.name()}"', [f"value = {expression}"]))
    else:
        module.extras.append(render.block("locals", [f"{grower.name()}_value = {expression}"]))


def drop_toset(editor: Editor) -> None:
    _, block = editor.pick(lambda b: b.repeat and b.repeat.style == "set")
    assert block.repeat
    block.repeat = replace(block.repeat, lacks_toset=True)


def add_gate(editor: Editor) -> None:
    """Instances that hang on an id, which is known if its object exists and stays."""
    grower = editor.grower
    module, block = editor.pick(links.has_id)
    if grower.chance(0.35) and isinstance(block, Resource):
        block.size += 1
    elif grower.chance(0.15):
        module.resources.append(block := grower.resource(module))
    link = Link(None if module.peer and grower.chance(0.3) else block, grower.dice.randrange(links.SPELLINGS))
    repetition = grower.pick(_GATES).replace("ID", f"({links.expression(link, module)})")
    module.extras.append(render.block(f'resource "terraform_data" "{GATE}{grower.name()}"', [repetition]))


def resize(editor: Editor) -> None:
    """Replaces the block's objects, and with them whatever holds their ids."""
    _, block = editor.pick(lambda b: not isinstance(b, Call))
    assert isinstance(block, Resource)
    block.size += 1
