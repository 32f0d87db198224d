"""The options that say how Terraform is run: `--var`, `--var-file`, `--workspace` and `--root`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from functools import reduce, wraps
from pathlib import Path
from typing import Any

import click
from msgspec import Struct
from msgspec.structs import replace

from bot.policy.overrides import Overrides
from bot.sources.git.comparison import Comparison
from bot.sources.trees.base import MAX_FILE_BYTES
from bot.sources.trees.memory import Overlay
from bot.sources.trees.tree import EntryKind, SourceError
from bot.terraform.config.description import Assignment

# Where a variable file that the repository lacks is taken to lie.
_OUTSIDE = ".var-file"
_OPTIONS = (
    click.option("--var", "variables", metavar="NAME=VALUE", multiple=True, help="Set a variable. Repeatable."),
    click.option("--var-file", "var_files", metavar="FILE", multiple=True, help="Read a variable file. Repeatable."),
    click.option("--workspace", metavar="NAME", help="The workspace that is planned."),
    click.option("--root", "roots", metavar="DIR", multiple=True, help="Check only this root. Repeatable."),
)


class RunOptions(Struct, frozen=True):
    variables: tuple[str, ...]
    var_files: tuple[str, ...]
    workspace: str | None
    roots: tuple[str, ...]

    def applied(self, comparison: Comparison, path: Path) -> tuple[Comparison, Overrides]:
        """A variable file that neither commit has is read from the disk, and holds for both."""
        top = (comparison.work_tree or path).resolve()
        roots = frozenset(_root(written, top, comparison) for written in self.roots)
        files: list[str] = []
        outside = {}
        for written in self.var_files:
            if not (found := _in_repository(written, top, comparison, *sorted(roots))):
                found = f"{_OUTSIDE}/{len(files) + 1}/{Path(written).name}"
                outside[found] = _read(Path(written))
            files.append(found)
        if outside:
            trees = {name: getattr(comparison, name) for name in ("base", "head", "shown_base", "shown_head")}
            # Equal trees must stay the same object.
            laid_over = {id(tree): Overlay(tree, outside) for tree in trees.values()}
            sides: dict[str, Any] = {name: laid_over[id(tree)] for name, tree in trees.items()}
            comparison = replace(comparison, **sides)
        variables = tuple(map(_assignment, self.variables))
        return comparison, Overrides(variables, tuple(files), (self.workspace or "").strip() or None, roots)


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as one argument, `run`."""

    @wraps(command)
    def gathering(**given: Any) -> None:
        run = RunOptions(*map(given.pop, RunOptions.__struct_fields__))
        command(run=run, **given)

    decorated: Callable[..., None] = gathering
    return reduce(lambda inner, option: option(inner), reversed(_OPTIONS), decorated)


def _assignment(written: str) -> Assignment:
    name, equals, text = written.partition("=")
    if not equals or not re.fullmatch(r"[^\W\d][\w-]*", name.strip()):
        # What was given may be the secret itself.
        raise click.BadParameter("it must have the form NAME=VALUE", param_hint="--var")
    return Assignment(name.strip(), text, is_flag=True)


def _root(written: str, top: Path, comparison: Comparison) -> str:
    found = _in_repository(written, top, comparison)
    entries = (tree.entry(found) for tree in (comparison.base, comparison.head)) if found and found != "." else ()
    if not found or any(entry and entry.kind is EntryKind.FILE for entry in entries):
        raise click.BadParameter(f"neither commit has a directory {written}", param_hint="--root")
    return found


def _in_repository(written: str, top: Path, comparison: Comparison, *roots: str) -> str | None:
    """A path is read from the current directory, or else from a root or from the top of the repository."""
    on_disk = Path(written).resolve()
    candidates = [on_disk.relative_to(top).as_posix()] if on_disk.is_relative_to(top) else []
    if not Path(written).is_absolute() and not on_disk.is_file():
        candidates += [posixpath.normpath(posixpath.join(start, written)) for start in (*roots, ".")]
    inside = (path for path in candidates if path.split("/")[0] != "..")
    return next(
        (path for path in inside if path == "." or comparison.head.entry(path) or comparison.base.entry(path)), None
    )


def _read(path: Path) -> bytes:
    if not path.exists() or path.is_dir():
        raise click.BadParameter(f"there is no file {path}", param_hint="--var-file")
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise SourceError(f"{path} is larger than {MAX_FILE_BYTES:,} bytes")
    return content
