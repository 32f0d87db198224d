"""foreshock, called in-process on a case."""

from __future__ import annotations

from pathlib import Path

from bot.pipeline import analyse, cured_files
from bot.sources.fetcher import Fetcher

from bot.findings import Report
from bot.sources.comparison import Comparison, compare_trees
from bot.sources.memory import MemoryTree
from tests.oracle.casefile import Case, Tree


def _comparison(case: Case, head: Tree) -> Comparison:
    return compare_trees(MemoryTree(case.base), MemoryTree(head))


def report(case: Case, head: Tree, cache: Path, offline: bool = True) -> Report:
    return analyse(_comparison(case, head), Fetcher(cache, offline=offline))


def cured(case: Case, cache: Path, offline: bool = True) -> Tree:
    """The head as `foreshock fix` would leave it."""
    written = cured_files(_comparison(case, case.head_tree), Fetcher(cache, offline=offline))
    return case.head_tree | {path: content.decode() for path, content in written.items()}
