"""`foreshock why`: the way from a changed line to what the plan does with one instance."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import click
from msgspec.structs import replace

from bot.analyzers.fixes.source import source_of
from bot.analyzers.secrecy.masking import masked_lines
from bot.cli.options import (
    base_option,
    head_option,
    offline_option,
    opened,
    path_argument,
    policy_option,
)
from bot.cli.running import RunOptions, run_options
from bot.diff.actions import Action
from bot.diff.lines import TreeDiff
from bot.forecasts import CauseKind, InstanceChange, Place, RootForecast
from bot.forecasts.reasons import difference, reason
from bot.pipeline import analyse
from bot.pipeline.parallel import PROCESSES
from bot.policy import Policy
from bot.report.text import plain
from bot.sources.git.comparison import Comparison
from bot.spelling import closest

_DONE = {
    Action.DELETE: "destroyed",
    Action.REPLACE: "replaced",
    Action.FORGET: "forgotten",
    Action.UPDATE: "updated in place",
    Action.CREATE: "created",
    Action.IMPORT: "imported",
    Action.MOVE: "moved",
    Action.READ: "read during the apply",
}
_KEY = r'\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]'


@click.command()
@click.argument("address")
@path_argument
@base_option
@head_option
@run_options
@policy_option
@offline_option
def why(
    address: str, path: Path, base: str | None, head: str | None, run: RunOptions, policy: Policy | None, offline: bool
) -> None:
    """Show why an instance changes, or why that is not sure, from the changed line on.

    ADDRESS names an instance, a resource or a module call. The exit status is 1 if the plan has no such line.
    """
    with opened(path, base, head, offline) as (comparison, fetcher):
        comparison, overrides = run.applied(comparison, path)
        report = analyse(comparison, fetcher, processes=PROCESSES, policy=policy, overrides=overrides)
        forecasts = [each for root in report.roots for each in root.deployments or (root,)]
        found = [(each, line) for each in forecasts for line in each.changes if _is_named(line, address.strip())]
        stories = ["\n".join(map(plain, _story(forecast, line, comparison))) for forecast, line in found]
    if stories:
        click.echo("\n\n".join(stories))
        return
    close = closest(address, {line.address for each in forecasts for line in each.changes})
    hint = f" Did you mean {plain(close)}?" if close else ""
    click.echo(f"The plan has no change to {plain(address)}.{hint}", err=True)
    for gap in report.unchecked:
        click.echo(plain(f"Not checked: {gap.path}: {gap.reason}"), err=True)
    sys.exit(1)


def _is_named(line: InstanceChange, wanted: str) -> bool:
    """An address without keys names every instance, and that of a call all that is in it."""
    spellings = (line.address, re.sub(_KEY, "", line.address), line.moved_from)
    return any(each == wanted or each.startswith((f"{wanted}.", f"{wanted}[")) for each in spellings if each)


def _story(forecast: RootForecast, last: InstanceChange, comparison: Comparison) -> Iterator[str]:
    by_address = {line.address: line for line in reversed(forecast.changes)}
    chain = {last.address: last}
    line: InstanceChange | None = last
    while line and (line := by_address.get(line.cause.follows)) and line.address not in chain:
        chain[line.address] = line
    first, *others = reversed(chain.values())
    where = f"{forecast.path} ({forecast.deployment})" if forecast.deployment else forecast.path
    yield f"{_headline(last)} in {'the root module' if where == '.' else where}."
    yield ""
    for place in (first.cause.place, *reversed(first.cause.through)):
        yield f"  {place.path}:{place.line}{' (before the change)' if place.side == 'base' else ''}"
        yield from (f"    {text.strip()}" for text in _source(place, comparison))
    yield ""
    for link in (first, *others):
        yield f"  {_headline(link)}"
        is_by_arguments = link.cause.kind is CauseKind.ARGUMENT
        yield from [] if is_by_arguments else [f"    {reason(link)}"]
        for argument in link.arguments:
            lines = [difference(replace(argument, grants=(grant,))) for grant in argument.grants]
            for text in lines or [difference(argument)]:
                yield f"    {text}{' (forces replacement)' if argument.forces_replacement else ''}"
        if is_by_arguments and link.cause.waits_for:
            yield f"    depends on {', '.join(link.cause.waits_for)}"
    if any(
        name.startswith(("var.", "terraform.workspace")) for link in chain.values() for name in link.cause.waits_for
    ):
        yield ""
        yield "Give such values with --var, --var-file or --workspace."


def _headline(line: InstanceChange) -> str:
    return f"{line.address} {'is' if line.sure else 'may be'} {_DONE[line.action]}"


def _source(place: Place, comparison: Comparison) -> list[str]:
    tree = comparison.shown_base if place.side == "base" else comparison.shown_head
    source = source_of(TreeDiff(tree, tree).file(place.path).new)
    return (masked_lines(place.path, source, place.line, 1) or []) if place.line <= len(source.lines) else []
