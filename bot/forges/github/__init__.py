"""GitHub and GitHub Enterprise Server, with a token or as an App."""

from bot.forges.github.client import GitHub
from bot.forges.github.statuses import ref_of_check_run

__all__ = ["GitHub", "ref_of_check_run"]
