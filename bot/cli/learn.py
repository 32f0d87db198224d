from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from bot.cli import CannotRun
from bot.cli.options import base_option, opened, path_argument
from bot.learning.running import DEFAULT_SECONDS
from bot.learning.running import learn as learn_release
from bot.learning.wanted import CannotLearn, Wanted, entries_in, is_listed, locked_in
from bot.providers.library import history_of, shipped_name
from bot.report.text import plain
from bot.sources.address import TERRAFORM_REGISTRY
from bot.sources.git.comparison import Comparison
from bot.sources.learned import learned_directories
from bot.terraform.addresses import InvalidAddress, Provider
from bot.terraform.config.files import LOCK_FILE, parent_of
from bot.versions import InvalidVersion, Version


@click.command()
@path_argument
@base_option
@click.option(
    "--provider",
    "names",
    metavar="SOURCE[@VERSION]",
    multiple=True,
    help="Learn only this provider or namespace. With a version, it needs no lock file. Repeatable.",
)
@click.option(
    "--mirror",
    "mirrors",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    help="A directory of provider packages, in either of Terraform's layouts. Repeatable.",
)
@click.option("--offline", is_flag=True, help="Take providers only from the plugin cache and local mirrors.")
@click.option("--again", is_flag=True, help="Learn also the releases that are known already.")
@click.option(
    "--timeout",
    type=click.IntRange(min=1),
    default=DEFAULT_SECONDS,
    show_default=True,
    help="The seconds that one release may take.",
)
def learn(
    path: Path,
    base: str | None,
    names: Sequence[str],
    mirrors: Sequence[Path],
    offline: bool,
    again: bool,
    timeout: int,
) -> None:
    """Run the providers that the lock files name, to learn what they accept and what forces a replacement.

    The data goes to FORESHOCK_PROVIDER_DATA, or else to the cache. A provider that the target branch does not lock is
    run only if --provider names it.
    """
    with opened(path, base, None, offline) as (comparison, fetcher):
        releases, failed = list(_releases(comparison, names)), 0
        for wanted in releases:
            if wanted.is_known and not again:
                _say(f"{wanted} is known already.")
                continue
            _say(f"Learning {wanted}. A large provider takes several minutes.")
            try:
                learned = learn_release(wanted, fetcher, learned_directories()[-1], mirrors, timeout)
            except CannotLearn as error:
                click.echo(plain(f"Error: {wanted} was not learned: {error}"), err=True)
                failed += 1
                continue
            if not learned.was_isolated:
                _say("This system allows no network namespace, so the provider was not configured.")
            lacking = "" if learned.has_table else " It could not plan, so what forces a replacement stays unknown."
            _say(f"Wrote {learned.path}.{lacking}")
    if failed:
        raise SystemExit(CannotRun.exit_code)
    if not releases:
        _say(f"There is nothing to learn. Commit {LOCK_FILE}, or give --provider SOURCE@VERSION.")


def _releases(comparison: Comparison, names: Sequence[str]) -> Iterator[Wanted]:
    directories = [parent_of(path) for path in comparison.head.files() if posixpath.basename(path) == LOCK_FILE]
    locked = locked_in(comparison.head, comparison.target, directories)
    pinned = [_pinned(name) for name in names if "@" in name]
    by_release = {(each.provider, each.version): each for each in locked}
    yield from (by_release.get((each.provider, each.version), each) for each in pinned)
    for name in (name for name in names if "@" not in name):
        if not (listed := [each for each in locked if is_listed(each.provider, [name])]):
            raise CannotRun(f"no lock file has {name}. Give its release too, as in {name}@1.2.3")
        yield from listed
    trusted = {each.provider for each in entries_in(comparison.target, directories)}
    for each in () if names else locked:
        if each.provider in trusted or history_of(shipped_name(each.provider) or ""):
            yield each
        else:
            _say(f"The target branch does not lock {each.provider}. To run it, give --provider {each.provider}.")


def _pinned(name: str) -> Wanted:
    source, _, version = name.strip().lower().partition("@")
    try:
        host = source.partition("/")[0] if source.count("/") == 2 else TERRAFORM_REGISTRY
        return Wanted(Provider.parse(source), Version.parse(version), host)
    except (InvalidAddress, InvalidVersion) as error:
        raise CannotRun(f"--provider {name}: {error}") from None


def _say(text: str) -> None:
    click.echo(plain(text))
