"""GitLab.com and self-managed GitLab."""

from bot.forges.gitlab.client import GitLab

__all__ = ["GitLab"]
