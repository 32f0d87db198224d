"""One review from start to end: fetch, analyse, comment and set the status."""

from bot.review.request import Options, Request, Traced, run, trace
from bot.review.reviewing import NoStatus, ReviewResult, report_failure, review

__all__ = ["NoStatus", "Options", "Request", "ReviewResult", "Traced", "report_failure", "review", "run", "trace"]
