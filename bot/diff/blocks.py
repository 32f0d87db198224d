"""The top-level blocks that a change writes or edits, told by their text."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from bot.hcl.syntax import Block
from bot.terraform.config.files import File
from bot.terraform.config.module import Module


def all_blocks(module: Module) -> Iterator[tuple[File, Block]]:
    return ((file, block) for file in module.parsed for block in file.body().blocks)


def new_blocks(module: Module, before: Module | None) -> Iterator[tuple[File, Block]]:
    if module is before:
        return
    old, new = (
        [file for file in one.parsed if not other or (file.name, file.id) not in other.file_ids] if one else []
        for one, other in ((before, module), (module, before))
    )
    known = {(file.is_override, text) for file in old for _, text in _with_text(file)} if new else set()
    yield from (
        (file, block) for file in new for block, text in _with_text(file) if (file.is_override, text) not in known
    )


@lru_cache(maxsize=256)
def _with_text(file: File) -> list[tuple[Block, bytes]]:
    return [(block, b"\n".join(file.lines_of(block))) for block in file.body().blocks]
