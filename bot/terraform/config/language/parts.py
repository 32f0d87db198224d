"""A block as it is written, together with what the language says of it."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from bot.hcl.messages import Message
from bot.hcl.syntax import Attribute, Block
from bot.terraform.config.declarations import Problem
from bot.terraform.config.files import File
from bot.terraform.config.language.schema import DYNAMIC, FILE, OPEN, BlockSchema, Rest


class Part(Struct, frozen=True):
    """A top-level or a nested block. It has no schema if the language has no such block there."""

    file: File
    block: Block
    schema: BlockSchema | None
    parent: Part | None = None

    @property
    def top(self) -> Part:
        return self.parent.top if self.parent else self

    @property
    def title(self) -> str:
        own = ".".join((self.block.type, *self.block.labels))
        return f"{self.parent.title}.{own}" if self.parent else own.removeprefix("resource.")

    @property
    def is_json(self) -> bool:
        return self.file.name.endswith(".json")

    @property
    def attributes(self) -> dict[str, Attribute]:
        return self.block.body.attributes

    def nested(self, block_type: str) -> list[Part]:
        return [self._child(block) for block in self.block.body.blocks if block.type == block_type]

    def walk(self) -> Iterator[Part]:
        pending = [self]
        while pending:
            yield (part := pending.pop())
            if part.schema:
                pending += map(part._child, reversed(part.block.body.blocks))

    def _child(self, block: Block) -> Part:
        assert self.schema
        schema = self.schema.blocks.get(block.type)
        if not schema and self.schema.rest is Rest.ANYTHING and block.type not in self.schema.reserved_blocks:
            schema = DYNAMIC if block.type == "dynamic" else OPEN
        return Part(self.file, block, schema, self)

    def refusal(
        self, error: str, text: str, *parts: object, cure: str, at: Attribute | None = None, command: str = "init"
    ) -> Problem:
        """The text's `{part}` stands for this block. The fault is in the argument `at`, or in the block as a whole."""
        text = text.replace("{part}", f"{{{len(parts)}}}")
        for number in range(len(parts)):
            text = text.replace("{}", f"{{{number}}}", 1)
        # A `dynamic` block is expanded only when the provider's schema is at hand.
        late = "plan" if self._is_left_to_provider else command
        site = self.file.site_of(at or self.block)
        code, message = f"{error} at {at.name if at else 'block'}", Message(text, *parts, self.title)
        return Problem(code, site, message, cure, self.top.block.type, error=error, command=late)

    @property
    def _is_left_to_provider(self) -> bool:
        return self.schema is DYNAMIC or bool(self.parent and self.parent._is_left_to_provider)


def top_level(file: File, block: Block) -> Part:
    return Part(file, block, FILE.blocks.get(block.type))
