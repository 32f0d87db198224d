"""Edits to HCL text that leave it as `terraform fmt` would."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from bot.diff.change import Change
from bot.diff.proposals import Proposal
from bot.findings import Edit, Move
from bot.terraform.addresses import Address, Name, quote, show
from bot.terraform.config.declarations import Declaration
from bot.terraform.config.files import Site, join, parent_of
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.config.refactoring import Moved

_ASSIGNMENT = re.compile(r"(\s*)([\w-]+)\s*= (.*)")
_COMMENTED = re.compile(r'(\s*[^\s"#/](?:[^"#/]|/(?!/)|"(?:[^"\\]|\\.)*")*+)((?:#|//).*)')


def head_lines(change: Change, path: str) -> Sequence[str]:
    return change.head_file(path).new_text


def base_lines(change: Change, site: Site) -> list[str]:
    return [line.decode(errors="replace") for line in change.base_file(site.path).old[site.line - 1 : site.end_line]]


def is_editable(site: Site) -> bool:
    return site.local and site.path.endswith((".tf", ".tofu", ".lock.hcl"))


def moves_of(proposal: Proposal) -> tuple[Move, ...]:
    directory = proposal.node.directory
    return tuple(Move(directory, show(source), show(target)) for source, target in proposal.moves) if directory else ()


def write_moves(change: Change, proposal: Proposal) -> tuple[Edit, ...]:
    node = proposal.node
    if node.directory is None or not node.module:
        return ()
    edits: list[Edit] = []
    for source, target in proposal.moves:
        by_target = node.module.moved_to
        if (reverse := by_target.get(source)) and reverse.source == target:
            edits += _rewrite(change, reverse, source, target)
        elif rival := by_target.get(target):
            # Two moves may not share a target: correct a new one, and join the chain of an old one.
            edits += (
                _rewrite(change, rival, source, target)
                if is_new_move(change, node, rival)
                else [insert_block(change, node, target[0].block, _moved_block(source, rival.source))]
            )
        elif (wrong := by_target.get(source)) and is_new_move(change, node, wrong):
            edits += _rewrite(change, wrong, wrong.source, target)
        else:
            edits.append(insert_block(change, node, target[0].block, _moved_block(source, target)))
    return tuple(edits)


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
        text, line = head_lines(change, block.site.path), block.site.line
        while line > 1 and text[line - 2].startswith(("#", "//")) and "*/" not in text[line - 2]:
            line -= 1
        return Edit(block.site.path, line, 0, (*lines, ""))
    name = "moved.tf" if lines[0].startswith("moved") else "providers.tf"
    return append_block(change, join(node.directory, name), lines)


def append_block(change: Change, path: str, lines: Sequence[str]) -> Edit:
    return Edit(path, len(head_lines(change, path)) + 1, 0, ("", *lines))


def replace_string(change: Change, site: Site, old: str, new: str) -> tuple[Edit, ...]:
    """Replaces a string literal, if it stands just once within the site."""
    lines = head_lines(change, site.path)[site.line - 1 : site.end_line] if site.local else []
    pattern = re.compile(rf'"\s*{re.escape(quote(old.strip())[1:-1])}\s*"')
    found = [(number, line) for number, line in enumerate(lines, site.line) for _ in pattern.findall(line)]
    if len(found) != 1:
        return ()
    number, line = found[0]
    changed = pattern.sub(lambda _: quote(new), line)
    if is_editable(site) and _COMMENTED.fullmatch(line):
        return replace_lines(change, site.path, number, 1, [changed])
    return (Edit(site.path, number, 1, (changed,)),)


def replace_lines(change: Change, path: str, line: int, count: int, new: Iterable[str]) -> tuple[Edit, ...]:
    """The edit also realigns the equals signs and the comments of the lines around."""
    before = head_lines(change, path)
    after = [*before[: line - 1], *new, *before[line - 1 + count :]]
    start, end = line - 1, line - 1 + count + len(after) - len(before)
    while start > 0 and _is_aligned(after[start - 1]):
        start -= 1
    while end < len(after) and _is_aligned(after[end]):
        end += 1
    return (
        Edit(
            path,
            start + 1,
            end - start + len(before) - len(after),
            tuple(_comments_aligned([*_aligned(after[start:end])])),
        ),
    )


def _aligned(lines: Sequence[str]) -> Iterator[str]:
    for aligns, run in groupby(lines, _is_aligned):
        if not aligns:
            yield from run
            continue
        parts = [match.groups() for match in map(_ASSIGNMENT.fullmatch, run) if match]
        width = max(len(indent + name) for indent, name, _ in parts)
        yield from (f"{indent + name:<{width}} = {value}" for indent, name, value in parts)


def _comments_aligned(lines: Sequence[str]) -> Iterator[str]:
    for is_commented, run in groupby(lines, lambda line: bool(_COMMENTED.fullmatch(line))):
        if not is_commented:
            yield from run
            continue
        parts = [(match[1].rstrip(), match[2]) for match in map(_COMMENTED.fullmatch, run) if match]
        width = max(len(text) for text, _ in parts)
        yield from (f"{text:<{width}} {comment}" for text, comment in parts)


def _is_aligned(line: str) -> bool:
    """A line that opens a bracket stands apart."""
    bare = re.sub(r'"(?:[^"\\]|\\.)*"', "", line)
    return bool(_ASSIGNMENT.fullmatch(line)) and sum(map(bare.count, "{[(")) == sum(map(bare.count, "}])"))


def _rewrite(change: Change, moved: Moved, source: Address, target: Address) -> list[Edit]:
    edits = []
    for name, old, new in zip(("from", "to"), moved.ends, (source, target), strict=True):
        site = moved.declaration.arguments[name].site
        if old != new and is_editable(site):
            line = head_lines(change, site.path)[site.line - 1]
            match = re.search(rf'\b{name}\s*=\s*((?:[^\s"#]|"(?:[^"\\]|\\.)*")+)', line)
            if match:
                edits.append(
                    Edit(site.path, site.line, 1, (line[: match.start(1)] + show(new) + line[match.end(1) :],))
                )
    return edits


def _moved_block(source: Address, target: Address) -> tuple[str, ...]:
    return "moved {", f"  from = {show(source)}", f"  to   = {show(target)}", "}"
