"""`foreshock fix`: writing the fixes."""

from __future__ import annotations

import difflib
import io
import os
import shutil
import sys
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path

import click

from bot.cli import CannotRun
from bot.cli.options import base_option, offline_option, opened, path_argument
from bot.cli.running import RunOptions, run_options
from bot.findings import Finding, Severity, code, counted
from bot.pipeline import cure
from bot.pipeline.parallel import PROCESSES
from bot.sources.trees.tree import Tree, text_of


@click.command()
@path_argument
@base_option
@run_options
@click.option("--diff", is_flag=True, help="Show the fixes and write nothing.")
@click.option("--unsafe", is_flag=True, help="Also write the fixes that are guesses. Read them before you commit.")
@offline_option
def fix(path: Path, base: str | None, run: RunOptions, diff: bool, unsafe: bool, offline: bool) -> None:
    """Write the fixes that the files prove right into the working tree.

    The exit status is 1 if findings at the failing level are left that no edit fixes.
    """
    with opened(path, base, None, offline) as (comparison, fetcher):
        if comparison.work_tree is None:
            raise CannotRun(f"{path} has no working tree to write to")
        with_values, overrides = run.applied(comparison, path)
        files, cured, left = cure(with_values, fetcher, PROCESSES, overrides, unsafe)
        writes = [_as_on_disk(comparison.work_tree, comparison.shown_head, *file) for file in sorted(files.items())]
        if diff:
            click.echo(b"".join(line for write in writes for line in _patch(*write)), nl=False)
        else:
            _write({(comparison.work_tree / name).resolve(): new for name, _, new in writes})
    for finding in cured:
        click.echo(f"{'would fix' if diff else 'fixed'}  {_line(finding)}", err=True)
    for finding in left.findings:
        if finding.severity is not Severity.NOTE:
            click.echo(f"left   {_line(finding)}", err=True)
    if guesses := sum(bool(finding.edits) for finding in left.findings if finding.fix_is_guess and not unsafe):
        click.echo(f"Not written: {counted(guesses, 'guess', 'guesses')}. `--unsafe --diff` shows them.", err=True)
    elif not cured:
        click.echo("Nothing to write.", err=True)
    sys.exit(int(left.fails))


def _as_on_disk(top: Path, analysed: Tree, name: str, new: bytes) -> tuple[str, bytes | None, bytes]:
    """git may have read a file with other line ends than it has on the disk, or not at all."""
    old = (top / name).read_bytes() if (top / name).exists() else None
    if (old or b"").replace(b"\r\n", b"\n") != text_of(analysed, name).replace(b"\r\n", b"\n"):
        raise CannotRun(f"{code(name)} is ignored by git or has just changed, so nothing was written")
    return name, old, new.replace(b"\n", b"\r\n") if old and b"\r\n" in old and b"\r\n" not in new else new


def _write(files: Mapping[Path, bytes]) -> None:
    """Every file is written in full beside its place before any takes it, so that a full disk loses nothing."""
    drafts = {path: path.with_name(f".foreshock-{uuid.uuid4().hex}") for path in files}
    try:
        for path, draft in drafts.items():
            with draft.open("xb") as file:
                if path.exists():
                    shutil.copymode(path, draft)
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise CannotRun(f"{code(path)} could not be written, and is as it was: {error.strerror}") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _line(finding: Finding) -> str:
    return f"{finding.rule} in {code(finding.place.path)}: {finding.consequence}"


def _patch(name: str, old: bytes | None, new: bytes) -> Iterator[bytes]:
    """The change as a patch that `git apply` takes."""
    titles = b"/dev/null" if old is None else f"a/{name}".encode(), f"b/{name}".encode()
    sides = (io.BytesIO(data).readlines() for data in (old or b"", new))
    for line in difflib.diff_bytes(difflib.unified_diff, next(sides), next(sides), *titles):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
