from __future__ import annotations

import difflib
import io
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from bot.cli import CannotRun
from bot.cli.options import base_option, offline_option, opened, path_argument
from bot.diff.lines import text_of
from bot.findings import Finding, Severity, code
from bot.pipeline import cure
from bot.sources.trees.tree import Tree


@click.command()
@path_argument
@base_option
@click.option("--diff", is_flag=True, help="Show the cures and write nothing.")
@offline_option
def fix(path: Path, base: str | None, diff: bool, offline: bool) -> None:
    """Write the cures into the working tree.

    The exit status is 1 if findings at the failing level are left that no edit cures.
    """
    with opened(path, base, None, offline) as (comparison, fetcher):
        if comparison.work_tree is None:
            raise CannotRun(f"{path} has no working tree to write to")
        files, cured, left = cure(comparison, fetcher)
        writes = [_as_on_disk(comparison.work_tree, comparison.shown_head, *file) for file in sorted(files.items())]
        for name, old, new in writes:
            if diff:
                click.echo(b"".join(_patch(name, old, new)), nl=False)
            else:
                (comparison.work_tree / name).write_bytes(new)
    for finding in cured:
        click.echo(f"{'would cure' if diff else 'cured'}  {_line(finding)}", err=True)
    for finding in left.findings:
        if finding.severity is not Severity.NOTE:
            click.echo(f"left   {_line(finding)}", err=True)
    if not cured:
        click.echo("Nothing to write.", err=True)
    sys.exit(int(left.fails))


def _as_on_disk(top: Path, analysed: Tree, name: str, new: bytes) -> tuple[str, bytes | None, bytes]:
    """git may have read a file with other line ends than it has on the disk, or not at all."""
    old = (top / name).read_bytes() if (top / name).exists() else None
    if (old or b"").replace(b"\r\n", b"\n") != text_of(analysed, name).replace(b"\r\n", b"\n"):
        raise CannotRun(f"{code(name)} is ignored by git or has just changed, so nothing was written")
    return name, old, new.replace(b"\n", b"\r\n") if old and b"\r\n" in old and b"\r\n" not in new else new


def _line(finding: Finding) -> str:
    return f"{finding.rule} in {code(finding.place.path)}: {finding.consequence}"


def _patch(name: str, old: bytes | None, new: bytes) -> Iterator[bytes]:
    """The change as a patch that `git apply` takes."""
    titles = b"/dev/null" if old is None else f"a/{name}".encode(), f"b/{name}".encode()
    sides = (io.BytesIO(data).readlines() for data in (old or b"", new))
    for line in difflib.diff_bytes(difflib.unified_diff, next(sides), next(sides), *titles):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
