"""The options that check a module against the roots that call it: `--callers` and `--source`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bot.cli.options import job_access
from bot.pipeline.analysis import Progress
from bot.pipeline.parallel import PROCESSES
from bot.redaction import public_url
from bot.sources.address import GitSource, InvalidSource, RegistrySource
from bot.sources.git.comparison import Comparison

# This is imported only where there are callers, for a quick start.
if TYPE_CHECKING:
    from bot.pipeline.callers import Callers

callers_option = click.option(
    "--callers",
    "places",
    metavar="PATH",
    multiple=True,
    help="Also check the roots that call this module from a clone, a directory of clones or a git address. Repeatable.",
)
source_option = click.option(
    "--source",
    "sources",
    metavar="ADDRESS",
    multiple=True,
    help="A git or registry address by which they call it, besides those of its remotes. Repeatable.",
)


def callers_of(
    places: Sequence[str], sources: Sequence[str], comparison: Comparison, base: str | None, progress: Progress
) -> Callers | None:
    if not places:
        if sources:
            raise click.UsageError("--source has no use without --callers")
        return None
    from bot.pipeline.callers import Callers
    from bot.pipeline.callers.publication import Publication

    found, addresses = [*map(_place, places)], [*map(_source, sources)]
    return Callers(found, Publication.of(comparison.repository, base, addresses), job_access(), PROCESSES, progress)


def _address(written: str) -> GitSource | RegistrySource | None:
    from bot.pipeline.callers.publication import parse_address

    try:
        return parse_address(written)
    except InvalidSource:
        return None


def _place(written: str) -> Path | GitSource:
    if written and Path(written).is_dir():
        return Path(written)
    if not written.startswith("/") and isinstance(address := _address(written), GitSource):
        return address
    raise click.BadParameter(f"{public_url(written)} is neither a directory nor a git address", param_hint="--callers")


def _source(written: str) -> GitSource | RegistrySource:
    if address := _address(written):
        return address
    forms = "https://HOST/OWNER/NAME.git or [HOST/]NAMESPACE/NAME/SYSTEM"
    raise click.BadParameter(f"it must be a git or a registry address, such as {forms}", param_hint="--source")
