"""What a forge's package tells the rest of the bot about that forge."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from bot.forges.base import Connection, Forge, ForgeName, WriteGuard
from bot.forges.targets import Target
from bot.forges.webhooks import Delivery

if TYPE_CHECKING:
    from flask import Blueprint

# One segment of a repository's name in an address.
NAME = r"(?!\.+/)[\w.-]+"


class SetupPage(Protocol):
    """A page that creates the bot's account on a forge, for a server that has none."""

    blueprint: Blueprint
    link: str
    # Completes "To …, open this link".
    purpose: str


@dataclass(frozen=True)
class ForgeKind:
    name: ForgeName
    # It imports the client, since each library takes a good part of a second to load and most users have one forge.
    connect: Callable[[Connection, WriteGuard], Forge]
    # Each way to connect, with the variables that it takes.
    variables: Mapping[str, str]

    # Raises Unverified unless the delivery was made with one of the secrets.
    verify: Callable[[Delivery, Sequence[str]], None]
    # What a delivery asks for. The function tells whether a comment's text holds a command.
    targets: Callable[[Delivery, Callable[[str], bool]], list[Target]]
    # Where a payload names its repository, and the headers that may hold the delivery's id.
    repository_field: str
    delivery_headers: tuple[str, ...]
    # Whether every edit and deletion of a comment sends a webhook.
    reports_withdrawals: bool

    # The web address that goes with a connection's, and the connection's that goes with a web origin.
    web_url: Callable[[str], str]
    connection_url: Callable[[str], str]
    # What follows the web address in that of a pull request. Its groups are the repository and the number.
    pull_path: re.Pattern[str]
    example_url: str

    # What to do to add the webhook, to require the check, and to let the bot see who has write access.
    webhook_steps: str
    require_steps: str
    writers_steps: str

    # It takes the settings.
    setup_page: Callable[[Any], SetupPage] | None = None
