"""Sharing a module's callers among a server's workers: one job for each repository, and none for one that is no caller.

The index says which modules a repository calls. An entry counts only while its commit is the repository's tip, so one
that is out of date or lost costs a fetch, and never a caller.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from bot.findings import PRIVATE, Unchecked
from bot.limits import LimitExceeded
from bot.pipeline.callers import Survey
from bot.pipeline.callers.publication import Publication
from bot.pipeline.callers.search import Leads, remote, remote_calls
from bot.policy import PolicyError, load_policy
from bot.redaction import redact
from bot.sources.access import Access, Login
from bot.sources.address import GitSource
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import Unavailable
from bot.stacks.checkout import Checkout
from bot.terraform.config.module_tree import Modules


class Entry(msgspec.Struct, frozen=True):
    """What one repository calls, as the index stores it."""

    commit: str
    # Each source with its version. None where that does not tell all.
    calls: tuple[tuple[str, str], ...] | None


class Postponed(Exception):
    """The review waits for other jobs. Its argument has each new repository, with its survey if it needs no job."""


@dataclass(frozen=True)
class Shared:
    """What the server has stored, by repository. The texts are JSON."""

    surveys: Mapping[str, str]
    index: Mapping[str, str]

    def survey(self, repository: str) -> Survey:
        try:
            return msgspec.json.decode(self.surveys[repository], type=Survey)
        except msgspec.DecodeError:
            return unfinished("a worker of another release checked them")

    def is_no_caller(self, repository: str, source: GitSource, publication: Publication, fetcher: Fetcher) -> bool:
        entry, leads = _entry(self.index.get(repository.lower())), Leads(Modules(fetcher, lambda _: None), publication)
        if not entry or entry.calls is None:
            return False
        sources = [(called, version) for text, version in entry.calls if (called := remote(text))]
        if any(leads.reaches(*call) for call in sources) or leads.unseen:
            return False
        with suppress(Unavailable):
            return fetcher.tip(source) == entry.commit
        return False


def stored(survey: Survey) -> str:
    return msgspec.json.encode(survey).decode()


def unfinished(reason: str) -> Survey:
    return Survey(gaps=[Unchecked(f"<{PRIVATE}>", f"the callers in one repository were not checked: {reason}")])


@dataclass(frozen=True)
class Indexing:
    """One repository to index, as plain data that can be handed to another process."""

    repository: str
    login: Login
    cache: Path
    earlier: str | None

    def may_read(self, host: str, repository: str) -> bool:
        return repository.lower() == self.repository.lower()


def index(job: Indexing) -> str | None:
    """Its entry, or None if it cannot be read."""
    source, earlier = GitSource(f"{job.login.base_url}/{job.repository}.git"), _entry(job.earlier)
    with Fetcher(job.cache, access=Access(logins=[job.login], may_read=job.may_read)) as fetcher, suppress(Unavailable):
        if (commit := fetcher.tip(source)) == (earlier and earlier.commit):
            return job.earlier
        package, calls = fetcher.module(source), None
        with suppress(PolicyError, LimitExceeded):
            calls = remote_calls(Checkout(package.tree, fetcher, load_policy(package.tree)))
        # An address with a password is not to be stored.
        is_whole = package.identity.endswith(commit) and all(redact(text, ()) == text for text, _ in calls or ())
        entry = Entry(commit, tuple(sorted(calls)) if calls is not None and is_whole else None)
        return msgspec.json.encode(entry).decode()
    return None


def _entry(text: str | None) -> Entry | None:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(text or "", type=Entry)
    return None
