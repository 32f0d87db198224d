from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from bot.analyzers.registry import RULES
from bot.cli import CannotRun
from bot.cli.options import explained_errors, job_access, offline_option, path_argument, policy_option, progress_bar
from bot.findings import Severity
from bot.pipeline.replay import Replayed, replay_commits
from bot.policy import Policy
from bot.report.json import render_json
from bot.report.text import plain
from bot.sources.cache import default_cache_dir
from bot.sources.git.repository import Repository


@click.command()
@path_argument
@click.option("-n", "--last", type=click.IntRange(min=1), default=100, show_default=True, help="How many changes.")
@click.option("--branch", metavar="REV", help="Whose history to replay.  [default: the default branch]")
@click.option("--format", "form", type=click.Choice(["text", "json"], case_sensitive=False), default="text")
@policy_option
@offline_option
def replay(path: Path, last: int, branch: str | None, form: str, policy: Policy | None, offline: bool) -> None:
    """Show what would have been said and blocked in a repository's last merged changes.

    A change is a commit on the branch's first-parent line: a merge, a squashed pull request or a direct push.
    """
    if not (results := replayed(path, last, branch, policy, offline)):
        raise CannotRun("there is no change to replay: the history has one commit, or the clone is shallow")
    click.echo(_as_json(results) if form == "json" else "\n".join(map(plain, _as_text(results))))
    sys.exit(2 if any(result.error for result in results) else 0)


def replayed(path: Path, last: int, branch: str | None, policy: Policy | None, offline: bool) -> list[Replayed]:
    with explained_errors():
        cache = default_cache_dir()
        with Repository.open(path, cache) as repository:
            history = repository.history(branch or repository.default_branch(), last)
        commits = [commit for commit in history if commit.parents]
        results = []
        with progress_bar("Changes") as progress:
            for result in replay_commits(path, commits, cache, offline, job_access(), policy):
                results.append(result)
                progress(len(results), len(commits))
    return results


def _as_json(results: Sequence[Replayed]) -> str:
    changes = [
        {
            "commit": result.commit.id,
            "subject": result.commit.subject,
            "blocked": bool(result.report and result.report.would_fail),
            "report": json.loads(render_json(result.report)) if result.report else None,
            "error": result.error or None,
        }
        for result in results
    ]
    return json.dumps({"version": 1, "changes": changes}, indent=2)


def _as_text(results: Sequence[Replayed]) -> Iterator[str]:
    reports = [result.report for result in results if result.report]
    for commit, report, error in ((result.commit, result.report, result.error) for result in results):
        if error or (report and report.findings):
            verdict = "not checked" if not report else "BLOCKED" if report.would_fail else "passed"
            yield f"{commit.id[:10]}  {verdict}  {commit.subject}"
            for finding in report.findings if report else ():
                yield f"    {finding.severity} {finding.rule}  {finding.place.path}:{finding.place.line}"
                yield f"        {finding.consequence}"
            yield from [f"    {error}", ""] if error else [""]

    counts = Counter((finding.rule, finding.severity) for report in reports for finding in report.findings)
    changes = Counter(rule for report in reports for rule in {finding.rule for finding in report.findings})
    if counts:
        yield f"{'rule':<26}{'changes':>8}" + "".join(f"{f'{severity}s':>10}" for severity in Severity)
        for rule in filter(changes.__contains__, RULES):
            yield f"{rule:<26}{changes[rule]:>8}" + "".join(f"{counts[rule, severity]:>10}" for severity in Severity)
        yield ""
    yield (
        f"Of {len(results)} changes, {sum(bool(report.roots) for report in reports)} reached a root, "
        f"{sum(report.would_fail for report in reports)} would have been blocked, "
        f"{sum(bool(report.unchecked) for report in reports)} left something unchecked, "
        f"and {len(results) - len(reports)} could not be checked."
    )
