"""Gitea and Forgejo, with a token."""

from __future__ import annotations

import re

from bot.forges.base import Connection, Forge, WriteGuard
from bot.forges.gitea import events
from bot.forges.gitea.settings import web_url
from bot.forges.kind import NAME, ForgeKind
from bot.forges.webhooks import verify_hub_signature


def _connect(connection: Connection, before_write: WriteGuard) -> Forge:
    from bot.forges.gitea.client import Gitea

    return Gitea(connection, before_write)


KIND = ForgeKind(
    name="gitea",
    connect=_connect,
    variables={"Gitea": "FORESHOCK_GITEA_URL, FORESHOCK_GITEA_TOKEN, FORESHOCK_GITEA_WEBHOOK_SECRET"},
    verify=verify_hub_signature,
    targets=events.targets,
    repository_field=events.REPOSITORY,
    delivery_headers=("X-Gitea-Delivery",),
    reports_withdrawals=False,
    web_url=web_url,
    connection_url=web_url,
    pull_path=re.compile(rf"/({NAME}/{NAME})/pulls/(\d{{1,10}})(?:[/.].*)?", re.ASCII),
    example_url="https://gitea.example.com/OWNER/NAME/pulls/7",
    webhook_steps="Under Settings → Webhooks, add one of the type Gitea for https://SERVER/webhooks/gitea.",
    require_steps="Under Settings → Branches, turn on Enable Status Check with the pattern foreshock.",
    writers_steps="Make the bot an administrator of the repository, and a member of each team that writes.",
)
