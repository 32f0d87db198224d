from __future__ import annotations

import os
import sys
from pathlib import Path

import click
from msgspec.structs import replace

from bot.cli.callers import callers_of, callers_option, source_option
from bot.cli.options import (
    base_option,
    head_option,
    offline_option,
    opened,
    path_argument,
    policy_option,
    progress_bar,
)
from bot.cli.running import RunOptions, run_options
from bot.findings import Severity
from bot.pipeline import analyse
from bot.pipeline.parallel import PROCESSES
from bot.policy import Policy
from bot.report import FORMATS, render

_NEVER = "never"


@click.command()
@path_argument
@base_option
@head_option
@run_options
@callers_option
@source_option
@click.option("--format", "form", type=click.Choice(FORMATS, case_sensitive=False), default="text", show_default=True)
@click.option(
    "--fail-on",
    type=click.Choice([*map(str, Severity), _NEVER], case_sensitive=False),
    help="The lowest severity that fails.  [default: the policy's, or error]",
)
@policy_option
@offline_option
def check(
    path: Path,
    base: str | None,
    head: str | None,
    run: RunOptions,
    places: tuple[str, ...],
    sources: tuple[str, ...],
    form: str,
    fail_on: str | None,
    policy: Policy | None,
    offline: bool,
) -> None:
    """Report what a change will do to existing infrastructure.

    PATH is a work tree, a bare repository or a plain directory. The exit status is 0 if the change passes, 1 if it
    has findings at the failing level, and 2 if it could not be checked.
    """
    with opened(path, base, head, offline) as (comparison, fetcher):
        comparison, overrides = run.applied(comparison, path)
        with progress_bar("Roots") as progress, progress_bar("Callers") as among_callers:
            callers = callers_of(places, sources, comparison, base, among_callers)
            report = analyse(
                comparison,
                fetcher,
                progress=progress,
                processes=PROCESSES,
                policy=policy,
                overrides=overrides,
                callers=callers,
            )
        if fail_on:
            level = None if fail_on == _NEVER else Severity(fail_on)
            report = replace(report, gate=replace(report.gate, fail_on=level, advisory=False))
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        click.echo(render(report, form, comparison, colour=colour).removesuffix("\n"), color=colour)
    sys.exit(int(report.fails))
