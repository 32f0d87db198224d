"""A reason for which Terraform refuses to plan."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto
from typing import TypeVar

from msgspec import Struct

from bot.hcl.messages import Raw
from bot.hcl.syntax.traversals import Dynamic, Key, Traversal
from bot.terraform.addresses import Name, show_key
from bot.terraform.config.declarations import Argument
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.graph import Vertex

LATER = "The plan of this change may still pass on what the state holds. Those after its apply will not."


_Fault = TypeVar("_Fault", bound="Fault")


class FaultKind(Enum):
    UNDECLARED = auto()
    REFERENCE = auto()
    INTERFACE = auto()
    # The plan succeeds, without a value that was given.
    DROPPED = auto()
    EXPRESSION = auto()
    SENSITIVE_KEYS = auto()
    PROVIDER = auto()


class Fault(Struct, frozen=True):
    kind: FaultKind
    vertex: Vertex
    # The module in which `site` is written. For a variable's value that is the caller.
    node: ModuleNode
    site: Site
    # The summary by which Terraform knows it, if we do. It serves as the fault's code.
    title: str
    # The templates of two messages, and the parts of both.
    text: str
    cure: str
    parts: tuple[object, ...]
    # Equal for one fault in both commits, though lines and the names around it change. It holds no prose.
    key: str
    argument: Argument | None = None
    # The name that is referred to, or the variable or output of `callee` that does not fit.
    target: Name | None = None
    callee: ModuleNode | None = None
    # Whether it shows only with the values that the root's variables have.
    needs_values: bool = False
    # Whether it lies in a block that may have no instance.
    may_be_idle: bool = False
    # What else it rests on, as a sentence. It is then a warning.
    proviso: str = ""
    missing_file: str = ""
    # What `key` was in release 0.2.0, if that is different.
    former_key: str = ""

    def repeats(self, old: Fault) -> bool:
        """What becomes sure is a new fault."""
        return self.key == old.key and self.may_be_idle >= old.may_be_idle


def distinct(faults: Iterable[_Fault]) -> list[_Fault]:
    """The first with each key, unless it may be idle and a later one is not."""
    found: dict[str, _Fault] = {}
    for fault in faults:
        if fault.key not in found or found[fault.key].may_be_idle > fault.may_be_idle:
            found[fault.key] = fault
    return list(found.values())


def spell(steps: Traversal) -> Raw:
    def text(masked: bool) -> str:
        parts = (
            "[*]" if step is Dynamic.SPLAT
            else "[…]" if step is Dynamic.INDEX
            else show_key(step.value, masked) if isinstance(step, Key)
            else f".{step}"
            for step in steps
        )  # fmt: skip
        return "".join(parts).removeprefix(".")

    return Raw(text(masked=False), text(masked=True))


def escaped(name: object) -> str:
    """How a template spells a variable of a shell."""
    return f"$${{{name}}}"


def line_of(argument: Argument, *texts: str) -> Site:
    """Within a long argument, the first line with the first of the texts that it has."""
    file, attribute = argument.file, argument.attribute
    if attribute.line < attribute.end_line:
        lines = file.lines_of(attribute)
        for text in texts:
            for number, line in enumerate(lines, attribute.line):
                if text.encode() in line and not line.lstrip().startswith((b"#", b"//")):
                    return file.site(number)
    return argument.site
