"""`foreshock review`."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

import click

from bot.cli import CannotRun
from bot.report import FORMATS, render

if TYPE_CHECKING:
    from bot.forges.job import Job
    from bot.review import ReviewResult


@click.command()
@click.argument("url", required=False)
@click.option("--post", is_flag=True, help="Write the comments and the status to the pull request.")
@click.option("--format", "format_", type=click.Choice(FORMATS, case_sensitive=False), default="text")
@click.option(
    "--output",
    type=click.File("w", encoding="utf-8", lazy=True),
    help="Write that format to a file, and print the review as text.",
)
@click.option("--offline", is_flag=True, help="Fetch the pull request, but no remote module.")
@click.option("--exit-zero", is_flag=True, help="Exit with 0 despite findings. A review that fails still gives 2.")
@click.option(
    "--callers",
    metavar="OWNER/NAME",
    multiple=True,
    envvar="FORESHOCK_CALLERS",
    help="A repository that calls this module, or OWNER/*, besides those in the policy. Repeatable.",
)
def review(
    url: str | None,
    post: bool,
    format_: str,
    output: IO[str] | None,
    offline: bool,
    exit_zero: bool,
    callers: tuple[str, ...],
) -> None:
    """Review one pull request or merge request. In a CI job, URL defaults to the job's own.

    It needs no checkout. The token comes from FORESHOCK_<FORGE>_TOKEN, or from the variable that the forge's own
    command line reads.
    """
    # `foreshock --help` imports this module, and should not wait for the forge clients.
    from bot.forges.base import ForgeError, State
    from bot.forges.job import current_job
    from bot.limits import LimitExceeded
    from bot.policy import PolicyError
    from bot.review import NoStatus, Options
    from bot.review.ci import Reviewer
    from bot.review.learning import Learner
    from bot.review.locating import NotLocated, from_url
    from bot.server.settings import Settings, SettingsError
    from bot.sources.trees.tree import SourceError

    job = current_job(os.environ)
    try:
        with _cancellable():
            settings = Settings.load()
            known = settings.known_connections(os.environ)
            located = from_url(url, known) if url else None
            connection = located.connection if located else job.connection(known)
            cache, entries = settings.cache_dir, _entries(callers)
            options = Options(cache, cache, settings.allowed_hosts, offline or settings.offline, callers=entries)
            reviewer = Reviewer(connection, options, settings.retry_seconds, post, None if url else job, _tell)
            subjects = [located.ref] if located else reviewer.retrying(lambda _: job.subjects(connection))
            outcome = reviewer.worst_of(subjects)
            if Learner(settings.learn, options, _tell).now(outcome):
                outcome = reviewer.worst_of(subjects)
            _show(outcome, format_, output, job, annotate=not post or bool(outcome and outcome.refusal))
    except NoStatus as error:
        _show(error.outcome, "text", None, job, annotate=False)
        raise CannotRun(f"the status could not be set: {error}") from None
    except (SettingsError, NotLocated, ForgeError, PolicyError, LimitExceeded, SourceError) as error:
        raise CannotRun(str(error)) from None
    except KeyboardInterrupt:
        # Click's own exit status for an interrupt is the one that means findings.
        raise CannotRun("the review was cancelled") from None
    status = outcome.status if outcome else None
    if status and status.state is State.ERROR:
        raise CannotRun(status.title)
    raise SystemExit(1 if status and status.state is State.FAILURE and not exit_zero else 0)


def _entries(callers: tuple[str, ...]) -> tuple[str, ...]:
    from bot.policy import PolicyError
    from bot.policy.loading import callers_entry

    try:
        return tuple(callers_entry(text) for each in callers for text in each.replace(",", " ").split())
    except PolicyError as error:
        raise click.BadParameter(error.reason, param_hint="--callers") from None


@contextmanager
def _cancellable() -> Iterator[None]:
    """A runner cancels with either signal, or both in turn. The second must not cut short the ending of the status."""
    signals = signal.SIGINT, signal.SIGTERM

    def cancel(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    before = {number: signal.signal(number, cancel) for number in signals}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _tell(text: str) -> None:
    click.echo(text, err=True)


def _show(outcome: ReviewResult | None, format_: str, output: IO[str] | None, job: Job, annotate: bool) -> None:
    from bot.findings import Report
    from bot.review.request import compared
    from bot.sources.git.comparison import compare_trees
    from bot.sources.trees.memory import MemoryTree

    if outcome is None:
        # A forge shows a pull request's report only beside one from the target branch, where nothing is new.
        if output:
            output.write(render(Report(()), format_, compare_trees(MemoryTree({}), MemoryTree({}))))
        return
    if outcome.refusal:
        _tell(f"Not everything could be posted: {outcome.refusal}")
    if outcome.report and outcome.request:
        with compared(outcome.request) as comparison:
            if output:
                output.write(render(outcome.report, format_, comparison))
                format_ = "text"
            text = render(
                outcome.report, format_, comparison, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")
            )
        for_people = format_ in ("text", "markdown")
        click.echo(job.inert(text) if for_people else text, nl=False)
        # The runner reads both streams, and a machine format's is usually sent to a file.
        for line in job.annotations(outcome.report) if annotate else ():
            click.echo(line, file=sys.stdout if for_people else sys.stderr)
    if outcome.status:
        job.summarise(outcome.status.details)
