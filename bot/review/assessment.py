"""Fetches a pull request and analyses it, with the acceptances in its comments. It writes nothing to the forge."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from bot.commenter.commands import Decisions, decide
from bot.commenter.markers import Memory, recall
from bot.commenter.positions import Diff, diff_of
from bot.findings import Place, Report
from bot.forges.base import Forge, MergeGroupRef, NotReady, Pull, Status, Temporary
from bot.limits import LimitExceeded
from bot.policy import PolicyError, Trust
from bot.report.markdown_finding import Linker
from bot.review.request import AuthorReads, Options, Request
from bot.review.verdict import failure, status_of
from bot.sources.access import Access, Login
from bot.sources.git.mirror import Mirror, mirror
from bot.sources.trees.tree import NoSuchRef, SourceError, Unavailable

Analyse = Callable[[Request], Report]


@dataclass(frozen=True)
class Assessment:
    request: Request
    report: Report
    memory: Memory
    decisions: Decisions
    diff: Diff
    link: Linker


@dataclass(frozen=True)
class Assessor:
    """Works out the status that a pull request deserves, without writing to the forge."""

    forge: Forge
    options: Options
    analyse: Analyse
    last_attempt: bool

    def verdict(self, pull: Pull, group: MergeGroupRef | None = None) -> tuple[Status, Assessment | None]:
        """There is no assessment when the pull request itself stops the analysis; the status then says why."""
        try:
            assessment = self._assess(pull, group)
        except (PolicyError, LimitExceeded, SourceError) as error:
            return failure(str(error)), None
        outage = next((gap for gap in assessment.report.unchecked if gap.temporary), None)
        if outage and not self.last_attempt:
            raise Temporary(f"{outage.path}: {outage.reason}")
        return status_of(assessment.report, assessment.link), assessment

    def _assess(self, pull: Pull, group: MergeGroupRef | None) -> Assessment:
        forge, repository = self.forge, pull.ref.repository
        can_write = functools.cache(functools.partial(forge.can_write, repository))
        remote = forge.remote(repository)
        login = Login(forge.web_url, remote.username, remote.password) if remote.password else None
        refs = [group.head_sha] if group else [pull.base_ref, pull.head_ref]
        with fetched(self.options, remote.url, login, refs) as clone:
            base, head = (group.base_sha, group.head_sha) if group else (clone.commits[pull.base_ref], pull.head_sha)
            if not clone.repository.has_commit(head):
                raise NotReady(f"{pull.head_ref} does not yet hold the newest commit")
            trust = Trust(pull.author.login, can_write(pull.author))
            reads = AuthorReads(
                replace(forge.connection, token=remote.password, app_id="", private_key=""), pull.author
            )
            insider = trust.author_can_write or forge.is_private(repository)
            access = Access(self.options.allowed_hosts, [login] if login else [], reads, private_registries=insider)
            request = Request(clone.repository.git_dir, remote.url, base, head, trust, access, self.options)
            report = self.analyse(request)

            # Comments are read after the slow part, so that what is written next rests on a fresh view of them.
            memory = recall(forge.comments(pull))
            decisions = decide(memory, report, can_write)
            if {each.finding_id for each in decisions.acceptances} & {finding.id for finding in report.findings}:
                report = self.analyse(replace(request, trust=replace(trust, acceptances=tuple(decisions.acceptances))))

            commits = {"head": head, "base": clone.repository.merge_base(base, head)}
            paths = {finding.place.path for finding in report.findings if finding.severity in report.inline}
            diff = diff_of(clone.repository, commits["base"], head, paths)

        def link(place: Place) -> str:
            return forge.file_url(repository, commits[place.side], place.path, place.line)

        return Assessment(request, report, memory, decisions, diff, link)


@contextmanager
def fetched(options: Options, url: str, login: Login | None, refs: list[str]) -> Iterator[Mirror]:
    with ExitStack() as stack:
        try:
            clone = stack.enter_context(mirror(options.mirrors, url, refs, login))
        except Unavailable as error:
            # A new pull request's ref can come later than its webhook. And the API has just opened this repository to
            # the same credentials, so what looks like a refusal is likely GitHub's rate limit, which is a 403 too.
            kind = NotReady if isinstance(error, NoSuchRef) else Temporary
            raise kind(f"git could not fetch the commits: {error}") from None
        yield clone
