"""Terragrunt evaluates a file's includes, then its locals, and then its dependencies. None can read a later one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from bot.hcl.messages import Message
from bot.hcl.syntax import Attribute, Body
from bot.hcl.syntax.traversals import traversals, unconditional
from bot.stacks.terragrunt.schema import Refusal

_TOO_EARLY = "{} reads {}, which Terragrunt evaluates only later."


def misplaced_references(body: Body) -> Iterator[Refusal]:
    for attribute in body.attributes_in("include").values():
        for name in {steps[0] for steps in unconditional(attribute.expression)} & {"local", "dependency"}:
            yield Refusal(attribute, Message(_TOO_EARLY, "include", name), Message("Write the value out there."))
    written = body.attributes_in("locals")
    # In a local even a branch that is not taken counts, as Terragrunt orders them by all that they name.
    reads = {name: traversals(attribute.expression) for name, attribute in written.items()}
    for name, found in reads.items():
        if any(steps[0] == "dependency" for steps in found):
            fix = Message("Move the expression to where it is used, such as `inputs`.")
            yield Refusal(written[name], Message(_TOO_EARLY, f"local.{name}", "dependency"), fix)
    edges = {name: [steps[1] for steps in found if steps[0] == "local" and steps[1:]] for name, found in reads.items()}
    yield from _cycle(edges, written)
    for attribute in body.attributes.values():
        yield from _of_dependencies(attribute, body)


def _cycle(edges: Mapping[str, Iterable[object]], written: Mapping[str, Attribute]) -> Iterator[Refusal]:
    try:
        TopologicalSorter[object](edges).prepare()
    except CycleError as error:
        name = min(error.args[1])
        yield Refusal(written[name], Message("{} depends on itself.", f"local.{name}"), Message("Break the loop."))


def _of_dependencies(attribute: Attribute, body: Body) -> Iterator[Refusal]:
    """A block with an `expansion` has keys before its outputs."""
    plain = {block.labels for block in body.blocks if block.type == "dependency" and not block.body.blocks}
    for steps in unconditional(attribute.expression):
        match steps:
            case "dependency", str(label), str(part), *_ if (label,) in plain and part not in ("outputs", "inputs"):
                fix = Message("Read {}.", f"dependency.{label}.outputs")
                yield Refusal(attribute, Message("{} has no part {}.", f"dependency.{label}", part), fix)
