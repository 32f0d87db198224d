"""GitHub and GitLab behind one protocol."""

from __future__ import annotations

from bot.forges.base import Connection, Forge


def connect(connection: Connection) -> Forge:
    """A client for one job. Making it calls nothing."""
    # Each library takes a good part of a second to import, and most users have one forge.
    if connection.forge == "github":
        from bot.forges.github import GitHub

        return GitHub(connection)
    from bot.forges.gitlab import GitLab

    return GitLab(connection)
