"""Which verdicts a move of the target branch can have outdated."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bot.forges.base import Forge
from bot.limits import LimitExceeded
from bot.pipeline import analyse
from bot.policy import PolicyError
from bot.review.assessment import fetched, login_for
from bot.review.basis import Basis
from bot.review.footprint import Footprint, Recorder
from bot.review.request import Options
from bot.sources.access import Access
from bot.sources.git.comparison import Comparison
from bot.sources.git.repository import Repository
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import SourceError


@dataclass(frozen=True)
class Move:
    git_dir: Path
    old: str
    new: str
    cache: Path


def trace_move(move: Move) -> Footprint:
    """Analyses the move as if it were a pull request. Remote modules read nothing of this tree, so none is fetched."""
    with (
        Repository.open(move.git_dir, move.cache) as repository,
        Fetcher(move.cache, offline=True, access=Access()) as fetcher,
    ):
        old = repository.tree(move.old)
        new = repository.tree_by_id(repository.objects.tree_of(move.new), near=old)
        changed = frozenset(repository.objects.difference(old.id, new.id))
        recorder = Recorder(Comparison(old, old, new, old, new, changed, repository))
        return recorder.footprint(root.path for root in analyse(recorder.comparison, fetcher).roots)


def outdated(
    forge: Forge, repository: str, bases: Sequence[Basis], options: Options, trace: Callable[[Move], Footprint]
) -> tuple[str, list[Basis]]:
    """The tip of the one branch that all of `bases` target, and those of them that may not hold at that tip."""
    base_ref, remote = bases[0].position.base_ref, forge.remote(repository)
    with fetched(options, remote.url, login_for(forge, remote), [base_ref]) as clone:
        tip = clone.commits[base_ref]

        @cache
        def since(old: str) -> Footprint | None:
            # A forced push may have taken the old tip away.
            if not clone.repository.has_commit(old):
                return None
            try:
                return trace(Move(clone.repository.git_dir, old, tip, options.cache))
            except (PolicyError, LimitExceeded, SourceError):
                return None

        def holds(basis: Basis) -> bool:
            if basis.base_sha == tip:
                return True
            return bool(basis.footprint and (move := since(basis.base_sha)) and not move.meets(basis.footprint))

        return tip, [basis for basis in bases if not holds(basis)]
