"""Fetches a pull request and analyses it, with the acceptances in its comments. It writes nothing to the forge."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from bot.commenter.commands import Decisions, People, decide
from bot.commenter.markers import Memory, recall
from bot.commenter.positions import Diff, diff_of
from bot.findings import Place, Report
from bot.forges import KINDS
from bot.forges.base import CloneAccess, Forge, MergeGroupRef, NotReady, Pull, Status, Temporary, TrainCar, Visibility
from bot.limits import LimitExceeded
from bot.policy import PolicyError, Trust, with_acceptances, with_known_ids
from bot.report.markdown_finding import Linker
from bot.review.callers import named_callers
from bot.review.readers import Readers, is_house_bot
from bot.review.request import Options, Request, Traced
from bot.review.verdict import failure, status_of
from bot.sources.access import Access, Login
from bot.sources.git.mirror import Mirror, mirror
from bot.sources.git.repository import Repository
from bot.sources.trees.tree import NoSuchRef, SourceError, Unavailable

Analyse = Callable[[Request], Traced]


@dataclass(frozen=True)
class Assessment:
    request: Request
    traced: Traced
    # With the acceptances applied.
    report: Report
    memory: Memory
    decisions: Decisions
    diff: Diff
    link: Linker


@dataclass(frozen=True)
class Verdict:
    status: Status
    # The tip of the target branch. Empty where the verdict is owed to a fault that may pass.
    base_sha: str
    # None when the pull request itself stops the analysis; the status then says why.
    assessment: Assessment | None = None


@dataclass(frozen=True)
class Assessor:
    """Works out the status that a pull request deserves, without writing to the forge."""

    forge: Forge
    options: Options
    analyse: Analyse
    last_attempt: bool

    def verdict(self, pull: Pull, group: MergeGroupRef | TrainCar | None = None) -> Verdict:
        remote, base = self.forge.remote(pull.ref.repository), ""
        refs = [group.base_sha or pull.base_ref, group.head_sha] if group else [pull.base_ref, pull.head_ref]
        try:
            with fetched(self.options, remote.url, login_for(self.forge, remote), refs) as clone:
                base = clone.commits[refs[0]]
                head = group.head_sha if group else pull.head_sha
                if not clone.repository.has_commit(head):
                    raise NotReady(f"{pull.head_ref} does not yet hold the newest commit")
                assessment = self._assess(pull, clone.repository, base, head)
        except (PolicyError, LimitExceeded, SourceError) as error:
            return Verdict(failure(str(error)), base)
        outage = next((gap for gap in assessment.report.unchecked if gap.temporary), None)
        if outage and not self.last_attempt:
            raise Temporary(f"{outage.path}: {outage.reason}")
        return Verdict(status_of(assessment.report, assessment.link), "" if outage else base, assessment)

    def _assess(self, pull: Pull, clone: Repository, base: str, head: str) -> Assessment:
        forge, repository = self.forge, pull.ref.repository
        can_write = functools.cache(functools.partial(forge.can_write, repository))
        request = request_for(forge, self.options, pull, clone, base, head, bool(can_write(pull.author)))
        traced = self.analyse(request)

        # Comments are read after the slow part, so that what is written next rests on a fresh view of them.
        memory = recall(forge.comments(pull))
        known = {*memory.ledger.shown, *(each.finding for each in memory.ledger.granted)}
        known.update(marker.finding for _, marker in memory.threads)
        traced = dataclasses.replace(traced, report=with_known_ids(traced.report, known))
        steps = KINDS[forge.connection.forge].writers_steps
        people = People(can_write, functools.partial(forge.was_edited, pull), steps)
        decisions = decide(memory, traced.report, people)
        report = with_acceptances(traced.report, pull.author.login, decisions.acceptances)

        commits = {"head": head, "base": clone.merge_base(base, head)}
        paths = {finding.place.path for finding in report.findings if finding.severity in report.inline}

        def link(place: Place) -> str:
            return forge.file_url(repository, commits[place.side], place.path, place.line)

        return Assessment(
            request, traced, report, memory, decisions, diff_of(clone, commits["base"], head, paths), link
        )


def request_for(
    forge: Forge, options: Options, pull: Pull, clone: Repository, base: str, head: str, is_writer: bool
) -> Request:
    repository = pull.ref.repository
    remote = forge.remote(repository)
    trust = Trust(pull.author.login, is_writer)
    connection = replace(forge.connection, token=remote.password, app_id="", private_key="")
    readers = Readers(connection, pull, forge.visibility(repository))
    is_public, login = readers.visibility is not Visibility.PRIVATE, login_for(forge, remote)
    access = Access(
        options.allowed_hosts,
        [login] if login else [],
        may_read=readers.may_read,
        opened=readers.opened,
        may_show=readers.may_show,
        private_registries=trust.author_can_write or not is_public or is_house_bot(forge, pull),
        is_public=is_public,
    )
    callers = named_callers(forge, pull, clone.tree(base), options.callers)
    return Request(clone.git_dir, remote.url, base, head, trust, access, options, readers, callers)


def login_for(forge: Forge, remote: CloneAccess) -> Login | None:
    return Login(forge.web_url, remote.username, remote.password) if remote.password else None


@contextmanager
def fetched(options: Options, url: str, login: Login | None, refs: list[str]) -> Iterator[Mirror]:
    try:
        with mirror(options.mirrors, url, refs, login) as clone:
            yield clone
    except Unavailable as error:
        # A new pull request's ref can come later than its webhook. And the API has just opened this repository to
        # the same credentials, so what looks like a refusal is likely a rate limit, which can be a 403 too.
        kind = NotReady if isinstance(error, NoSuchRef) else Temporary
        raise kind(f"git could not fetch the commits: {error}") from None
