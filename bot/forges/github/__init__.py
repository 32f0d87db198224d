"""GitHub and GitHub Enterprise Server, with a token or as an App."""

from __future__ import annotations

from bot.forges.base import Connection, Forge, WriteGuard
from bot.forges.github import addresses, events
from bot.forges.github.settings import GitHubSettings
from bot.forges.kind import ForgeKind, SetupPage
from bot.forges.webhooks import verify_hub_signature


def _connect(connection: Connection, before_write: WriteGuard) -> Forge:
    from bot.forges.github.client import GitHub

    return GitHub(connection, before_write)


def _setup_page(settings: GitHubSettings) -> SetupPage:
    from bot.forges.github.setup import Setup

    return Setup(settings)


KIND = ForgeKind(
    name="github",
    connect=_connect,
    variables={
        "GitHub App": "FORESHOCK_GITHUB_APP_ID, FORESHOCK_GITHUB_PRIVATE_KEY_FILE, FORESHOCK_GITHUB_WEBHOOK_SECRET",
        "GitHub token": "FORESHOCK_GITHUB_TOKEN, FORESHOCK_GITHUB_WEBHOOK_SECRET",
    },
    verify=verify_hub_signature,
    targets=events.targets,
    repository_field=events.REPOSITORY,
    delivery_headers=("X-GitHub-Delivery",),
    reports_withdrawals=True,
    web_url=addresses.web_url,
    connection_url=addresses.api_url,
    pull_path=addresses.PULL_PATH,
    example_url="https://github.com/OWNER/NAME/pull/7",
    webhook_steps="In the settings of the App or the repository, add one for https://SERVER/webhooks/github.",
    require_steps="Under Settings → Rules or Settings → Branches, require the status check foreshock.",
    writers_steps="Give the bot write access to the repository, and let its token read the metadata.",
    setup_page=_setup_page,
)
