"""Finding out which reviews a job that names no single one stands for. A verdict that still holds costs no review."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from bot.commenter.commands import NO_COMMANDS, commands_digest
from bot.commenter.markers import recall
from bot.forges import KINDS
from bot.forges.base import Forge, Pull, PullRef
from bot.forges.targets import (
    BranchTarget,
    CommandsTarget,
    CommitTarget,
    IndexTarget,
    Lookup,
    MergeQueueTarget,
    PipelineTarget,
    StatusTarget,
    SweepTarget,
    Target,
    target_of,
)
from bot.review import Options
from bot.review.basis import Basis, Position
from bot.review.footprint import Footprint
from bot.review.moves import Move, outdated
from bot.server.records import Records
from bot.server.settings import Settings


@dataclass(frozen=True)
class Lookups:
    forge: Forge
    records: Records
    settings: Settings
    options: Options
    trace: Callable[[Move], Footprint]

    def targets(self, target: Lookup) -> list[Target]:
        forge = self.forge
        match target:
            case CommitTarget():
                return [target_of(ref) for ref in forge.pulls_with_head(target.repository, target.sha)]
            case BranchTarget():
                is_indexed = self.records.index(forge.connection.forge, [target.repository])
                indexing = [IndexTarget(repository=target.repository)] if is_indexed else []
                return [*self._after_move(target.repository, target.base_ref), *indexing]
            case StatusTarget():
                return self._status(PullRef(target.repository, target.number), target.sha)
            case CommandsTarget():
                return self._commands(target)
            case MergeQueueTarget():
                groups = forge.merge_groups(target.repository)
                return [target_of(group) for group in groups if forge.status_stage(group, group.head_sha) != "final"]
            case PipelineTarget(repository=repository, sha=sha, number=number):
                refs = [PullRef(repository, number)] if number else forge.pulls_with_head(repository, sha)
                # The bot's own status changes the pipeline, so answering that with a review would never end.
                return [target_of(ref) for ref in refs if forge.status_stage(ref, sha) == "missing"]
            case SweepTarget(repository=str(repository), unheard=True):
                return self._first_reviews(repository)
            case SweepTarget(unheard=True):
                if self.settings.allowed_owners or forge.connection.app_id:
                    return []
                unheard = (name for name in forge.repositories() if not self._is_invited(name))
                return [SweepTarget(repository=name, unheard=True) for name in unheard]
            case SweepTarget(repository=str(repository)):
                return list(self._sweep(repository))
            case SweepTarget():
                return [SweepTarget(repository=name) for name in forge.repositories() if self._is_invited(name)]

    def _is_invited(self, repository: str) -> bool:
        """A token can often write to repositories whose people never asked for a review. An App is installed."""
        if self.settings.allowed_owners:
            return self.settings.serves(repository)
        connection = self.forge.connection
        return bool(connection.app_id) or self.records.is_invited(connection.forge, repository)

    def _first_reviews(self, repository: str) -> list[Target]:
        """A pull request that has a status is left alone, since a CI job may be what reviews this repository."""
        forge = self.forge
        pulls = list(forge.open_pulls(repository))
        if not (pulls and forge.wiring(repository).asks_for_reviews):
            return []
        return [target_of(pull.ref) for pull in pulls if forge.status_stage(pull.ref, pull.head_sha) == "missing"]

    def _bases(self, repository: str) -> dict[int, Basis]:
        return self.records.bases(self.forge.connection.forge, repository)

    def _sweep(self, repository: str) -> Iterator[Target]:
        bases = self._bases(repository)
        pulls = {pull.ref.number: pull for pull in self.forge.open_pulls(repository)}
        self.records.forget(self.forge.connection.forge, repository, bases.keys() - pulls.keys())
        branches = set()
        for number, pull in pulls.items():
            if number in bases and _in_place(bases[number], pulls):
                branches.add(pull.base_ref)
                yield StatusTarget(repository=repository, number=number, sha=pull.head_sha)
            else:
                yield target_of(pull.ref)
        yield from (BranchTarget(repository=repository, base_ref=branch) for branch in sorted(branches))
        # Only an App hears of merge groups.
        if pulls and self.forge.connection.app_id:
            yield MergeQueueTarget(repository=repository)

    def _after_move(self, repository: str, base_ref: str) -> Iterator[Target]:
        pulls, name = list(self.forge.open_pulls(repository, base_ref)), self.forge.connection.forge
        if not pulls:
            return
        bases = self._bases(repository)
        known = [
            basis for pull in pulls if (basis := bases.get(pull.ref.number)) and basis.position == Position.of(pull)
        ]
        tip, stale = outdated(self.forge, repository, known, self.options, self.trace) if known else ("", [])
        holding = {basis.position.number for basis in known} - {basis.position.number for basis in stale}
        for pull in pulls:
            if pull.ref.number not in holding:
                yield target_of(pull.ref)
            elif bases[pull.ref.number].base_sha != tip:
                # So the next move is one analysis for all of them, too.
                self.records.advance(name, repository, bases[pull.ref.number], tip)

    def _status(self, ref: PullRef, sha: str) -> list[Target]:
        basis = self.records.basis(self.forge.connection.forge, ref.repository, ref.number)
        if basis is None:
            return [target_of(ref)]
        # Pull requests that share a status each word it in their own way.
        stands = (
            self.forge.status_stage(ref, sha) == "final" if basis.peers else self.forge.shows(ref, sha, basis.status)
        )
        if not stands:
            return [target_of(ref)]
        return [CommandsTarget(repository=ref.repository, number=ref.number)] if basis.commands else []

    def _commands(self, target: CommandsTarget) -> list[Target]:
        """A target that comes back is to be looked at again later."""
        ref, name = PullRef(target.repository, target.number), self.forge.connection.forge
        basis = self.records.basis(name, ref.repository, ref.number)
        if not (pull := self.forge.pull(ref)).open:
            return []
        if basis is None or (basis.commands or NO_COMMANDS) != commands_digest(recall(self.forge.comments(pull))):
            return [target_of(ref)]
        return [target] if basis.has_acceptances and not KINDS[name].reports_withdrawals else []


def _in_place(basis: Basis, pulls: Mapping[int, Pull]) -> bool:
    """Whether the pull request, and each that shares its status, still has the head and the target that it had."""
    return all(
        each.number in pulls and Position.of(pulls[each.number]) == each for each in (basis.position, *basis.peers)
    )
