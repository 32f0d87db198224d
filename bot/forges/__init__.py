"""The forges behind one protocol. Each is a package, and this file is the only one that lists them."""

from __future__ import annotations

from collections.abc import Mapping

from bot.forges import gitea, github, gitlab
from bot.forges.base import Connection, Forge, ForgeName, WriteGuard, unguarded
from bot.forges.gitea.settings import GiteaSettings
from bot.forges.github.settings import GitHubSettings
from bot.forges.gitlab.settings import GitLabSettings
from bot.forges.kind import ForgeKind

KINDS: Mapping[ForgeName, ForgeKind] = {kind.name: kind for kind in (github.KIND, gitlab.KIND, gitea.KIND)}


class ForgeSettings(GitHubSettings, GitLabSettings, GiteaSettings):
    """The settings of every forge."""


def connect(connection: Connection, before_write: WriteGuard = unguarded) -> Forge:
    """A client for one job. Making it calls nothing."""
    return KINDS[connection.forge].connect(connection, before_write)
