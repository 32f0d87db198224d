"""GitLab.com and self-managed GitLab."""

from __future__ import annotations

import re

from bot.forges.base import Connection, Forge, WriteGuard
from bot.forges.gitlab import events, signatures
from bot.forges.gitlab.settings import web_url
from bot.forges.kind import NAME, ForgeKind


def _connect(connection: Connection, before_write: WriteGuard) -> Forge:
    from bot.forges.gitlab.client import GitLab

    return GitLab(connection, before_write)


KIND = ForgeKind(
    name="gitlab",
    connect=_connect,
    variables={"GitLab": "FORESHOCK_GITLAB_TOKEN, FORESHOCK_GITLAB_WEBHOOK_SECRET"},
    verify=signatures.verify,
    targets=events.targets,
    repository_field=events.REPOSITORY,
    delivery_headers=("webhook-id", "Idempotency-Key", "X-Gitlab-Event-UUID"),
    reports_withdrawals=False,
    web_url=web_url,
    connection_url=web_url,
    pull_path=re.compile(rf"/({NAME}(?:/{NAME})+?)(?:/-)?/merge_requests/(\d{{1,10}})(?:[/.].*)?", re.ASCII),
    example_url="https://gitlab.com/GROUP/NAME/-/merge_requests/7",
    webhook_steps="Under Settings → Webhooks, add one for https://SERVER/webhooks/gitlab.",
    require_steps="Under Settings → Merge requests, turn on Pipelines must succeed.",
    writers_steps="Give the bot the Developer role, and its token the api scope.",
)
