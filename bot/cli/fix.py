from __future__ import annotations

import difflib
import io
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from bot.cli import CannotRun
from bot.cli.options import base_option, offline_option, opened, path_argument
from bot.findings import Finding, Severity, code
from bot.pipeline import cure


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
        for name, new in sorted(files.items()):
            file = comparison.work_tree / name
            old = file.read_bytes() if file.exists() else b""
            # git may have read the file with other line ends than it has on the disk.
            if b"\r\n" in old and b"\r\n" not in new:
                new = new.replace(b"\n", b"\r\n")
            if diff:
                click.echo(b"".join(_patch(name, old if file.exists() else None, new)), nl=False)
            else:
                file.write_bytes(new)
    for finding in cured:
        click.echo(f"{'would cure' if diff else 'cured'}  {_line(finding)}", err=True)
    for finding in left.findings:
        if finding.severity is not Severity.NOTE:
            click.echo(f"left   {_line(finding)}", err=True)
    if not cured:
        click.echo("Nothing to write.", err=True)
    sys.exit(int(left.fails))


def _line(finding: Finding) -> str:
    return f"{finding.rule} in {code(finding.place.path)}: {finding.consequence}"


def _patch(name: str, old: bytes | None, new: bytes) -> Iterator[bytes]:
    """As `git apply` takes it."""
    titles = b"/dev/null" if old is None else f"a/{name}".encode(), f"b/{name}".encode()
    sides = (io.BytesIO(data).readlines() for data in (old or b"", new))
    for line in difflib.diff_bytes(difflib.unified_diff, next(sides), next(sides), *titles):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
