"""What the settings of every forge are made of."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field

from bot.forges.base import Connection

PREFIX = "FORESHOCK_"


def _address(value: str) -> str:
    if "@" in value:
        raise ValueError("must not hold credentials; the token has a variable of its own")
    if not re.fullmatch(r"(?i)https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[^\s?#]*)?", value):
        raise ValueError("must be an address that starts with https://")
    url = urlsplit(value)
    return f"{url.scheme}://{url.netloc.lower()}{url.path.rstrip('/')}"


def _token(value: str) -> str:
    if not re.fullmatch(r"[!-~]*", value):
        raise ValueError("holds a space, a line break or another character that no token has")
    return value


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "foreshock")


Secret = Annotated[str, Field(repr=False)]
Token = Annotated[Secret, AfterValidator(_token)]
Address = Annotated[str, AfterValidator(_address)]


@dataclass(frozen=True)
class Account:
    """The bot on one forge."""

    connection: Connection
    webhook_secrets: tuple[str, ...] = field(repr=False)
    # The file that its secrets were read from, if the bot itself stored them.
    file: Path | None = None


class AccountSettings(BaseModel):
    """Each forge's settings derive from this, and add their account to the list."""

    data_dir: Path = Field(default_factory=_default_data_dir)

    def accounts(self) -> list[Account]:
        return []

    def known_connections(self, environment: Mapping[str, str]) -> list[Connection]:
        """For a terminal or a CI job, where a forge's own variables may give a token or say which host it is for."""
        return [account.connection for account in self.accounts()]
