"""foreshock, called in-process on a case."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from bot.findings import Report
from bot.pipeline import analyse, cure
from bot.report import FORMATS, render
from bot.sources.git.comparison import Comparison, compare_trees
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree
from tests.oracle import registry
from tests.oracle.casefile import Case, Tree


def _bytes(tree: Tree) -> dict[str, bytes]:
    return {path: text.encode(errors="surrogateescape") for path, text in tree.items()}


def _comparison(case: Case, head: Tree) -> Comparison:
    return compare_trees(*(MemoryTree(_bytes(tree)) for tree in (case.base, head)))


@contextmanager
def _fetcher(case: Case, cache: Path) -> Iterator[Fetcher]:
    """Points foreshock at the case's registry as a user would, through the CLI configuration."""
    with registry.serve(case) as hosts, tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "cli.tfrc")
        config.write_text(hosts)
        with mock.patch.dict(os.environ, TF_CLI_CONFIG_FILE=str(config)):
            yield Fetcher(cache, offline=not case.judged)


def report(case: Case, head: Tree, cache: Path) -> Report:
    with _fetcher(case, cache) as fetcher:
        return analyse(_comparison(case, head), fetcher)


def printed(case: Case, report: Report) -> dict[str, str]:
    """The report in each format."""
    comparison = _comparison(case, case.head_tree)
    return {style: render(report, style, comparison) for style in FORMATS}


def cured(case: Case, cache: Path, unsafe: bool = False) -> Tree:
    """The head as `foreshock fix` would leave it."""
    with _fetcher(case, cache) as fetcher:
        written, *_ = cure(_comparison(case, case.head_tree), fetcher, unsafe=unsafe)
    return case.head_tree | {path: content.decode(errors="surrogateescape") for path, content in written.items()}
