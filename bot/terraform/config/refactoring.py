"""The moved, removed and import blocks of a module."""

from __future__ import annotations

from msgspec import Struct

from bot.hcl.messages import Message
from bot.hcl.syntax import Expression, GetAttr, Index, Literal
from bot.hcl.syntax.traversals import traversal, traversals
from bot.terraform.addresses import (
    MODULE,
    Address,
    BlockPath,
    InvalidAddress,
    block_path,
    is_managed,
    parse_address,
    spelled,
)
from bot.terraform.config.declarations import Argument, Declaration, Problem
from bot.terraform.config.files import Site


class Moved(Struct, frozen=True, eq=False):
    source: Address
    target: Address
    declaration: Declaration

    @property
    def site(self) -> Site:
        return self.declaration.site

    @property
    def ends(self) -> tuple[Address, Address]:
        return self.source, self.target


class Removed(Struct, frozen=True, eq=False):
    source: BlockPath
    # None if the block does not say: Terraform then destroys, and OpenTofu forgets.
    destroy: bool | None
    site: Site


class Import(Struct, frozen=True, eq=False):
    target: BlockPath
    declaration: Declaration

    @property
    def to(self) -> Argument:
        return self.declaration.arguments["to"]


class Rejected(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


def read_moved(block: Declaration) -> Moved:
    source, target = _address(block, "from"), _address(block, "to")
    ends = (spelled(source), spelled(target))
    if (source[-1].kind == MODULE) != (target[-1].kind == MODULE):
        text = "The `moved` block from {} to {} has a module at one end and a resource at the other."
        raise _rejected(
            block,
            "ends",
            Message(text, *ends),
            "Name a resource inside the module, or a module at both ends.",
        )
    if is_managed(source[-1].kind) != is_managed(target[-1].kind):
        text = "The `moved` block from {} to {} mixes a managed resource with another kind."
        raise _rejected(block, "kinds", Message(text, *ends), "Use a `removed` or an `import` block instead.")
    return Moved(source, target, block)


def read_removed(block: Declaration) -> Removed:
    source = _address(block, "from")
    if any(step.key is not None for step in source):
        cure = "Name the whole block. To forget one instance, first move it to a name of its own and remove that."
        text = "A `removed` block takes no instance key, and this one names {}."
        raise _rejected(block, "keyed", Message(text, spelled(source)), cure)
    if source[-1].kind != MODULE and not is_managed(source[-1].kind):
        text = "A `removed` block cannot name {}, which is not managed."
        raise _rejected(block, "unmanaged", Message(text, spelled(source)), "Delete the `removed` block.")
    destroy = block.nested_argument("lifecycle", "destroy")
    if destroy and traversals(destroy.expression):
        text = "The `destroy` of the `removed` block for {} is not a constant."
        raise _rejected(block, "destroy", Message(text, spelled(source)), "Write `true` or `false`.")
    return Removed(block_path(source), destroy.literal not in (False, "false") if destroy else None, block.site)


def read_import(block: Declaration) -> Import:
    target = _address(block, "to")
    if not is_managed(target[-1].kind):
        text = "An `import` block cannot target {}, which is not a managed resource."
        raise _rejected(block, "unmanaged", Message(text, spelled(target)), "Name a resource.")
    return Import(block_path(target), block)


def _address(block: Declaration, name: str) -> Address:
    kind = block.block.type
    if not (argument := block.arguments.get(name)):
        raise _rejected(block, "lacks", Message("This {} block lacks {}.", kind, name), "Add the argument.")
    expression = argument.attribute.static_expression
    try:
        return parse_address(traversal(_without_keys(expression) if kind == "import" else expression))
    except InvalidAddress as error:
        message = Message("The {} of this {} block is not valid: {}.", name, kind, error)
        raise _rejected(block, "address", message, "Write the address as `terraform state list` prints it.") from None


def _without_keys(expression: Expression) -> Expression:
    """An import may compute its keys."""
    if isinstance(expression, GetAttr):
        return GetAttr(_without_keys(expression.target), expression.name)
    return Index(_without_keys(expression.target), Literal(0)) if isinstance(expression, Index) else expression


def _rejected(block: Declaration, code: str, message: Message, cure: str) -> Rejected:
    return Rejected(Problem(f"{block.block.type} {code}", block.site, message, cure, block.block.type))
