"""From what a pull request shows now, and a report, to the fewest writes."""

from bot.commenter.analysis import Options, Request, run
from bot.commenter.commands import is_command
from bot.commenter.reviewing import NoStatus, Outcome, report_failure, review

__all__ = ["NoStatus", "Options", "Outcome", "Request", "is_command", "report_failure", "review", "run"]
