"""Which open pull requests a push to their target can affect, for a CI job, which remembers no earlier review."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bot.forges.base import Forge, Pull
from bot.forges.job import MovedBranch
from bot.limits import LimitExceeded
from bot.policy import PolicyError, Trust
from bot.review.assessment import fetched, login_for
from bot.review.moves import Move, trace_move
from bot.review.request import Options, Request, trace
from bot.sources.access import Access
from bot.sources.trees.tree import SourceError


def affected_pulls(forge: Forge, branch: MovedBranch, options: Options) -> Sequence[Pull]:
    """It is decided from one fetch, since a workflow's token has too few calls to review them all at each push."""
    pulls = list(forge.open_pulls(branch.repository, branch.ref))
    if not pulls or not branch.before:
        return pulls
    remote = forge.remote(branch.repository)
    refs = [branch.ref, *(pull.head_ref for pull in pulls)]
    with fetched(options, remote.url, login_for(forge, remote), refs) as clone:
        git_dir, offline = clone.repository.git_dir, replace(options, offline=True)
        # A forced push may have taken the old tip away.
        if not clone.repository.has_commit(branch.before):
            return pulls
        try:
            move = trace_move(Move(git_dir, branch.before, clone.commits[branch.ref], options.cache))
        except (PolicyError, LimitExceeded, SourceError):
            return pulls

        def is_affected(pull: Pull) -> bool:
            head = clone.commits[pull.head_ref]
            try:
                traced = trace(Request(git_dir, remote.url, branch.before, head, Trust(), Access(), offline))
            except (PolicyError, LimitExceeded, SourceError):
                return True
            return not traced.footprint or move.meets(traced.footprint)

        return list(filter(is_affected, pulls))
