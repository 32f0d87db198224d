"""One review from start to end: fetch, analyse, comment and set the status."""

from bot.review.request import Options, Traced, trace
from bot.review.reviewing import NoStatus, ReviewResult, report_failure, review

__all__ = ["NoStatus", "Options", "ReviewResult", "Traced", "report_failure", "review", "trace"]
