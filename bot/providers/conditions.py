"""Conditions for a replacement that probing one argument at a time cannot find."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from bot.hcl.values import Unknown
from bot.providers.answers import Answer
from bot.providers.comparison import converted
from bot.providers.edits import Arguments, Edit

# Takes the edit, and all the resource's arguments before and after. None leaves the answer to the table.
Condition = Callable[[Edit, Arguments, Arguments], Answer | None]


def _if_flag(name: str) -> Condition:
    def condition(edit: Edit, before: Arguments, after: Arguments) -> Answer:
        flag = converted(after.get(name), "bool")
        return Answer.MAYBE if isinstance(flag, Unknown) else Answer.of(flag is True)

    return condition


# By type and argument. Each entry has a test against the real provider.
CONDITIONS: Mapping[tuple[str, str], Condition] = {
    ("aws_instance", "user_data"): _if_flag("user_data_replace_on_change"),
    ("aws_instance", "user_data_base64"): _if_flag("user_data_replace_on_change"),
}
