"""Conditions for a replacement that probing one argument at a time cannot find."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from bot.hcl.values import Unknown, Value
from bot.providers.answers import Answer
from bot.providers.comparison import converted


class Edited(NamedTuple):
    """An argument that changes, with all the arguments of its resource on both sides."""

    old: Value
    new: Value
    before: Mapping[str, Value]
    after: Mapping[str, Value]


# None leaves the answer to the table.
Condition = Callable[[Edited], Answer | None]


def _if_flag(name: str) -> Condition:
    def condition(edited: Edited) -> Answer:
        flag = converted(edited.after.get(name), "bool")
        return Answer.MAYBE if isinstance(flag, Unknown) else Answer.of(flag is True)

    return condition


# By type and argument. Each entry has a test against the real provider.
CONDITIONS: Mapping[tuple[str, str], Condition] = {
    ("aws_instance", "user_data"): _if_flag("user_data_replace_on_change"),
    ("aws_instance", "user_data_base64"): _if_flag("user_data_replace_on_change"),
}
