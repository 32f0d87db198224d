"""The lines that an argument's value comes from, through locals, variables, outputs and data sources."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from bot.hcl.references import Reference, calls, references
from bot.hcl.syntax import HclSyntaxError
from bot.terraform.addresses import Name
from bot.terraform.declarations import Argument, Declaration
from bot.terraform.files import Site
from bot.terraform.root import Root
from bot.terraform.tree import Node


@dataclass
class Trace:
    # Nearest first.
    sites: list[Site] = field(default_factory=list)
    # Whether the value may be a secret, which must never be quoted.
    sensitive: bool = False


def trace(root: Root, node: Node, arguments: Iterable[Argument]) -> Trace:
    found = Trace()
    pending = deque((node, argument) for argument in arguments)
    seen = set(pending)
    while pending:
        node, argument = pending.popleft()
        found.sites += node.sites(argument.site)
        try:
            expression = argument.expression
        except HclSyntaxError:
            continue
        found.sensitive |= "sensitive" in calls(expression)
        for reference in references(expression):
            for step in _sources(root, node, reference, found):
                if step not in seen:
                    seen.add(step)
                    pending.append(step)
    return found


def _sources(root: Root, node: Node, reference: Reference, found: Trace) -> Iterator[tuple[Node, Argument]]:
    if not (module := node.module):
        return
    match [step for step in reference if isinstance(step, str)]:
        case ["local", name, *_] if name in module.locals:
            yield node, module.locals[name]
        case ["var", name, *_] if name in module.variables:
            found.sensitive |= _is_sensitive(module.variables[name])
            if node.call and node.parent and name in node.call.arguments:
                yield node.parent, node.call.arguments[name]
                yield from ((node.parent, repeated) for repeated in node.call.repetitions.values())
            elif not node.parent and (given := root.inputs.given.get(name)):
                found.sites += node.sites(given.site) if given.site else []
            elif default := module.variables[name].arguments.get("default"):
                yield node, default
        case ["module", name, *rest] if name in node.children and (child := node.children[name]).module:
            outputs = child.module.outputs
            for output in [outputs[step] for step in rest if step in outputs][:1] or outputs.values():
                found.sensitive |= _is_sensitive(output)
                yield from ((child, value) for key, value in output.arguments.items() if key == "value")
        case ["data", kind, name, *_] if source := module.resources.get(Name(f"data.{kind}", name)):
            yield from ((node, argument) for argument in source.all_arguments())
        case [kind, name, *_] if resource := module.resources.get(Name(kind, name)):
            yield from ((node, repeated) for repeated in resource.repetitions.values())


def _is_sensitive(block: Declaration) -> bool:
    marks = (block.arguments.get(name) for name in ("sensitive", "ephemeral"))
    return any(mark and mark.literal not in (False, "false") for mark in marks)
