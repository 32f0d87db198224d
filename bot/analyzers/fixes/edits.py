"""The edits that several rules make: new blocks, moves and strings."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from bot.analyzers.fixes.editor import Editor, is_editable
from bot.analyzers.fixes.source import Source, source_of
from bot.analyzers.fixes.tokens import TokenKind
from bot.caching import cached_on_owner
from bot.diff.change import Change
from bot.diff.proposals import Proposal
from bot.findings import Edit, Move
from bot.terraform.addresses import Address, Name, quote, show, spelled
from bot.terraform.config.constraints import combined, core_constraints
from bot.terraform.config.declarations import Declaration
from bot.terraform.config.files import Site, join, parent_of
from bot.terraform.config.language.schema import FILE
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.config.refactoring import Moved
from bot.terraform.eval.root import Root
from bot.terraform.references import VARIABLE
from bot.versions import Constraint, Dialect

# Where a new block goes if it has no neighbour.
_HOMES = {"moved": "moved.tf", "removed": "removed.tf", "import": "imports.tf", "provider": "providers.tf"}


def base_lines(change: Change, site: Site) -> list[str]:
    lines = change.base_file(site.path).old[site.line - 1 : site.end_line]
    return [line.decode(errors="surrogateescape") for line in lines]


def block_lines(header: str, arguments: Mapping[str, str], *nested: Sequence[str]) -> tuple[str, ...]:
    """A new block as `terraform fmt` writes it. The values are HCL, and `nested` are blocks from this function."""
    width = max(map(len, arguments), default=0)
    body = [f"{name:<{width}} = {value}" for name, value in arguments.items()]
    for block in nested:
        body += ["", *block] if body else block
    return f"{header} {{", *(f"  {line}" if line else "" for line in body), "}"


def moves_of(proposal: Proposal) -> tuple[Move, ...]:
    directory = proposal.node.directory
    return tuple(Move(directory, show(source), show(target)) for source, target in proposal.moves) if directory else ()


def write_moves(change: Change, proposal: Proposal) -> tuple[Edit, ...]:
    node = proposal.node
    if node.directory is None or not node.module or not _may_have_moves(change.head):
        return ()
    edits: list[Edit] = []
    for source, target in proposal.moves:
        by_target = node.module.moved_to
        if (reverse := by_target.get(source)) and reverse.source == target:
            edits += _rewrite(change, reverse, source, target)
        elif (rival := by_target.get(target)) and is_new_move(change, node, rival):
            # Two moves may not share a target.
            edits += _rewrite(change, rival, source, target)
        elif (wrong := by_target.get(source)) and is_new_move(change, node, wrong):
            edits += _rewrite(change, wrong, wrong.source, target)
        else:
            end = free_target(change, node, source, target)
            edits.append(insert_block(change, node, target[0].block, moved_block(source, end)))
    return tuple(edits)


@cached_on_owner
def _may_have_moves(root: Root) -> bool:
    first = FILE.blocks["moved"].since.release(root.tofu)
    return not (combined(core_constraints(root.top)) & Constraint.parse(f">= {first}", Dialect.CORE)).is_empty


def free_target(change: Change, node: ModuleNode, source: Address, target: Address) -> Address:
    """Where a new move must end. Two may not share a target, so it joins the start of a chain that leads there."""
    seen = {source, target}
    while node.module and (earlier := node.module.moved_to.get(target)) and earlier.source not in seen:
        if is_new_move(change, node, earlier):
            break
        seen.add(target := earlier.source)
    return target


def is_new_move(change: Change, node: ModuleNode, moved: Moved) -> bool:
    before = change.predecessors.get(node)
    if before and before.module:
        return moved.ends not in before.module.moved_ends
    # A new call to an old module brings no new block.
    return (
        moved.site.local
        and moved.site.path in change.changed
        and bool(change.head_file(moved.site.path).first_added(moved.site.line, moved.site.end_line))
    )


def insert_block(change: Change, node: ModuleNode, near: Name | Declaration | None, lines: Sequence[str]) -> Edit:
    """The new block goes above `near` and its comments, which keeps it in the diff, or else in a file of its own."""
    assert node.module and node.directory
    block = node.module.block(near) if isinstance(near, Name) else near
    # A file behind a link, or an override, is no place for it.
    if (
        block
        and is_editable(block.site)
        and parent_of(block.site.path) == node.directory
        and not block.file.is_override
    ):
        source = source_of(change.head_file(block.site.path).new)
        line = source.around(block.site.line, 1).start
        while line > 1 and _is_comment(source, above := source.around(line - 1, 1)):
            line = above.start
        return Edit(block.site.path, line, 0, (*lines, ""))
    block_type = lines[0].split()[0].removesuffix("{")
    return append_block(change, join(node.directory, _HOMES.get(block_type, "main.tf")), lines)


def _is_comment(source: Source, lines: range) -> bool:
    return {token.kind for token in source.tokens_in(lines.start, lines.stop - 1)} == {
        TokenKind.COMMENT,
        TokenKind.NEWLINE,
    }


def append_block(change: Change, path: str, lines: Sequence[str]) -> Edit:
    return Edit(path, len(change.head_file(path).new) + 1, 0, ("", *lines))


def renamed_input(change: Change, old: Name, new: Name) -> tuple[Edit, ...]:
    """Follows the rename of a root's variable in the file that sets it."""
    given = change.head.inputs.given
    site = given[old.name].site if old.kind == VARIABLE and old.name in given and new.name not in given else None
    is_own = site and site.local and site.path.endswith((".tfvars", ".hcl"))
    return Editor(change, site).rename(site.line, old.name, new.name).edits() if site and is_own else ()


def replace_string(change: Change, site: Site, old: str, new: str) -> tuple[Edit, ...]:
    """Replaces a string literal, if it stands just once within the site."""
    tokens = source_of(change.head_file(site.path).new).tokens_in(site.line, site.end_line) if site.local else []
    found = [token for token in tokens if token.kind is TokenKind.STRING and token.text[1:-1].strip() == _inner(old)]
    editor = Editor(change, site)
    if not found:
        return editor.replace_text(site, re.compile(rf'"\s*{re.escape(_inner(old))}\s*"'), quote(new)).edits()
    return editor.substitute(site, found[0].text, quote(new)).edits() if len(found) == 1 else ()


def _inner(text: str) -> str:
    return quote(text.strip())[1:-1]


def _rewrite(change: Change, moved: Moved, source: Address, target: Address) -> tuple[Edit, ...]:
    editor = Editor(change, moved.site)
    for name, old, new in zip(("from", "to"), moved.ends, (source, target), strict=True):
        if old != new:
            editor.set_value(moved.declaration.arguments[name].site.line, name, spelled(new).text)
    return editor.edits() if is_editable(moved.site) else ()


def moved_block(source: Address, target: Address) -> tuple[str, ...]:
    return block_lines("moved", {"from": spelled(source).text, "to": spelled(target).text})
