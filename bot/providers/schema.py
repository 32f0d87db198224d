"""One type in one release of a provider, as its table describes it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct, field

from bot.providers.answers import Answer, ArgumentPath

# A block takes "more" and "fewer" where an argument takes "change" and "unknown".
EditKind = Literal["change", "set", "unset", "unknown", "more", "fewer"]

# These stand among the sources of a type's moves where it may take any type, or one that its release does not have.
ANY_TYPE, FOREIGN_TYPE = "*", "?"

_ANSWERS = {"yes": Answer.YES, "no": Answer.NO}


class Field(Struct, dict=True):
    """An argument, an attribute or a nested block. docs/contributing/provider-data.md describes each part."""

    type: str = "object"
    use: Literal["required", "optional", "computed", "output"] = "optional"
    default: Any = None
    replaces: Mapping[str, str] = field(default_factory=dict)
    # The changes from one listed value to another that replace, where the others do not.
    values: list[Any] = field(default_factory=list)
    pairs: list[list[int]] = field(default_factory=list)
    ignores: list[str] = field(default_factory=list)
    known: bool = False
    recomputed: bool = False
    sensitive: bool = False
    # None for what is no block, and for a block that lies deeper than the table goes.
    nested: Mapping[str, Any] | None = None

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {name: Field(**entry) for name, entry in (self.nested or {}).items()}

    def answer(self, edit: EditKind) -> Answer:
        """What could not be probed may replace, unless a change of the value does not."""
        verdict = self.replaces.get(edit) or ("no" if self.replaces.get("change") == "no" else "")
        return _ANSWERS.get(verdict, Answer.MAYBE)

    def takes(self, name: str) -> bool:
        return name in self.fields and self.fields[name].use != "output"

    def at(self, path: ArgumentPath) -> Field | None:
        """The field that holds what the path leads to, which may be an element of its value."""
        found = self
        for step in path:
            if found.nested is None:
                break
            if isinstance(step, str):
                if step not in found.fields:
                    return None
                found = found.fields[step]
        return found


class Schema(Field):
    """A whole resource type or data source."""

    name: str = ""
    # The older plugin SDK cannot tell null from false, zero, or an empty string or collection.
    legacy: bool = False
    # The types from which a moved block may lead here.
    moves: list[str] = field(default_factory=list)
