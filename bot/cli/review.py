"""`foreshock review`."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from bot.cli import CannotRun
from bot.report import FORMATS, render

if TYPE_CHECKING:
    from bot.forges.base import Connection
    from bot.review import Options, ReviewResult
    from bot.review.locating import Located
    from bot.server.settings import Settings

# The waits between attempts, as multiples of FORESHOCK_RETRY_SECONDS.
BACK_OFF = (1, 3, 10, 20)
MAX_RATE_LIMIT_WAIT_SECONDS = 120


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
def review(url: str | None, post: bool, format_: str, output: IO[str] | None, offline: bool) -> None:
    """Review one pull request or merge request. In a CI job, URL defaults to the job's own.

    It needs no checkout. The token comes from FORESHOCK_GITHUB_TOKEN, GITHUB_TOKEN or GH_TOKEN, or from
    FORESHOCK_GITLAB_TOKEN or GITLAB_TOKEN.
    """
    # `foreshock --help` imports this module, and should not wait for the forge clients.
    from bot.forges.base import ForgeError, State
    from bot.limits import LimitExceeded
    from bot.policy import PolicyError
    from bot.review import Options
    from bot.review.locating import NotLocated, from_job, from_url
    from bot.server.settings import Settings, SettingsError
    from bot.sources.trees.tree import SourceError

    try:
        settings = Settings.load()
        known = _connections(settings)
        located = from_url(url, known) if url else from_job(os.environ, known)
        options = Options(settings.cache_dir, settings.cache_dir, settings.allowed_hosts, offline or settings.offline)
        outcome = _review(located, options, settings.retry_seconds, post, in_job=not url)
        if outcome.status is None:
            click.echo("The pull request is closed, so nothing was posted.", err=True)
            return
        _show(outcome, format_, output, annotate=not post or bool(outcome.refusal))
    except (SettingsError, NotLocated, ForgeError, PolicyError, LimitExceeded, SourceError) as error:
        raise CannotRun(str(error)) from None
    if outcome.status.state is State.ERROR:
        raise CannotRun(outcome.status.title)
    raise SystemExit(1 if outcome.status.state is State.FAILURE else 0)


def _connections(settings: Settings) -> list[Connection]:
    """Each token with the one forge that it is for."""
    from bot.forges.base import Connection

    variables = os.environ
    job_urls = {"github": variables.get("GITHUB_API_URL"), "gitlab": variables.get("CI_SERVER_URL")}
    known = []
    for forge, connection in settings.connections().items():
        fixed = f"{forge}_url" in settings.model_fields_set or (forge == "github" and settings.stored_app())
        known.append(connection if fixed else replace(connection, url=job_urls[forge] or connection.url))
    if token := (variables.get("GITHUB_TOKEN") or variables.get("GH_TOKEN") or "").strip():
        url = job_urls["github"] or settings.github_url
        known.append(Connection("github", url, token, pauses=settings.github_pauses))
    if token := variables.get("GITLAB_TOKEN", "").strip():
        known.append(Connection("gitlab", job_urls["gitlab"] or settings.gitlab_url, token))
    return known


def _review(located: Located, options: Options, pause: float, post: bool, in_job: bool) -> ReviewResult:
    from bot.forges.base import ForgeError, Refused
    from bot.review import reviewing
    from bot.review.ci import review_with_job_token

    connection, ref = located.connection, located.ref
    anonymous = not (connection.token or connection.app_id)
    prefix = f"FORESHOCK_{connection.forge.upper()}"
    advice = f"set {prefix}_TOKEN, and {prefix}_URL if the forge is self-hosted"
    if anonymous and in_job:
        if post:
            click.echo(f"Nothing will be posted, since a job's own token cannot: set {prefix}_TOKEN.", err=True)
        try:
            return _with_retries(lambda _: review_with_job_token(os.environ, options), pause)
        except KeyError as error:
            raise CannotRun(f"the job lacks the variable {error}") from None
    if anonymous and post:
        raise CannotRun(f"--post needs a token for this forge: {advice}")
    try:
        return _with_retries(
            lambda last: reviewing.review(connection, ref, options, post=post, last_attempt=last), pause
        )
    except reviewing.NoStatus as error:
        if not in_job:
            _show(error.outcome, "text", None, annotate=False)
            raise CannotRun(f"the status could not be set: {error}") from None
        return replace(error.outcome, refusal=error.outcome.refusal or str(error))
    except BaseException as error:
        # Also on an interrupt, which is how a job is cancelled: a status left pending would hang the pull request.
        if post:
            with suppress(ForgeError):
                reason = str(error) if isinstance(error, ForgeError) else f"it stopped with {type(error).__name__}"
                reviewing.report_failure(connection, ref, reason)
        if anonymous and isinstance(error, Refused):
            raise CannotRun(f"{error}. If the repository is private, {advice}") from None
        if isinstance(error, ForgeError):
            raise
        # Python's own exit status for a crash, and click's for an interrupt, is the one that means findings.
        raise CannotRun(f"the review stopped with {error!r}") from error


def _with_retries(attempt: Callable[[bool], ReviewResult], pause: float) -> ReviewResult:
    from bot.forges.base import RateLimited, Temporary

    for factor in BACK_OFF:
        try:
            if (outcome := attempt(False)).kind != "superseded":
                return outcome
        except Temporary as error:
            if isinstance(error, RateLimited) and error.wait > MAX_RATE_LIMIT_WAIT_SECONDS:
                raise RateLimited(f"{error}; the limit ends in {error.wait / 60:.0f} minutes") from None
            wait = error.wait if isinstance(error, RateLimited) else factor * pause
            click.echo(f"{error}; trying again in {wait:.0f} s", err=True)
            time.sleep(wait)
    if (outcome := attempt(True)).kind == "superseded":
        raise Temporary("the pull request kept changing during the review")
    return outcome


def _show(outcome: ReviewResult, format_: str, output: IO[str] | None, annotate: bool) -> None:
    from bot.review.ci import inert_in_workflow, workflow_annotations
    from bot.review.request import compared

    in_workflow = os.environ.get("GITHUB_ACTIONS") == "true"
    if outcome.refusal:
        click.echo(f"Not everything could be posted: {outcome.refusal}", err=True)
    if outcome.report and outcome.request:
        with compared(outcome.request) as comparison:
            if output:
                output.write(render(outcome.report, format_, comparison))
                format_ = "text"
            text = render(
                outcome.report, format_, comparison, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")
            )
        for_people = format_ in ("text", "markdown")
        click.echo(inert_in_workflow(text) if in_workflow and for_people else text, nl=False)
        if in_workflow and annotate:
            # The runner reads both streams, and a machine format's is usually sent to a file.
            for line in workflow_annotations(outcome.report):
                click.echo(line, file=sys.stdout if for_people else sys.stderr)
    if outcome.status and in_workflow and (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        with Path(path).open("a", encoding="utf-8") as summary:
            summary.write(f"{outcome.status.details}\n")
