"""What the analysed repository already holds, and need not be fetched: its own refs and its submodules."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from bot.sources.address import PLAIN_REF, GitSource, InvalidSource, parse_git_url
from bot.sources.git.repository import GitTree, Repository
from bot.sources.trees.tree import SourceError


class OwnRepository:
    def __init__(self, repository: Repository | None, urls: Iterable[str]) -> None:
        self._repository = repository
        self._given_urls = list(urls)
        self._opened: list[Repository] = []

    def close(self) -> None:
        for repository in self._opened:
            repository.close()

    @cached_property
    def addresses(self) -> list[GitSource]:
        found = []
        for url in self._given_urls or (self._repository.remote_urls() if self._repository else []):
            with suppress(InvalidSource):
                found.append(parse_git_url(url))
        return found

    def at(self, ref: str, *, as_published: bool) -> tuple[GitTree, str] | None:
        """The tree and the commit. What was last fetched says more about a published branch than the local one."""
        if not self._repository or not PLAIN_REF.fullmatch(ref):
            return None
        names = [ref, f"refs/remotes/origin/{ref}"]
        if as_published:
            names = [f"refs/tags/{ref}", names[1], *([] if ref == "HEAD" else [ref])]
        for name in names:
            if commit := self._repository.find(name):
                return self._repository.tree(commit), commit
        return None

    def checked_out(self, name: str, path: str, commit: str) -> GitTree | None:
        """A submodule's commit, if `git submodule update` has brought it."""
        if not self._repository or not self._repository.work_tree:
            return None
        modules = self._repository.git_dir / "modules"
        for top, place in ((self._repository.work_tree, f"{path}/.git"), (modules, name)):
            git_dir = (top / place).resolve()
            if git_dir.is_relative_to(top.resolve()) and git_dir.exists():
                with suppress(SourceError):
                    repository = Repository.open(git_dir if git_dir.is_dir() else git_dir.parent)
                    self._opened.append(repository)
                    return repository.tree(commit)
        return None
