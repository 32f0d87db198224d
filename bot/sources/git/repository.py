"""A git repository, read straight from its objects and never written to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from msgspec import Struct

from bot.patterns import deferred
from bot.sources.cache import Cache, is_clone
from bot.sources.git import cli as git
from bot.sources.git.damage import watched
from bot.sources.git.objects import Objects
from bot.sources.git.search_index import SearchIndex
from bot.sources.trees.base import BaseTree, GitEntry, decode, join
from bot.sources.trees.tree import SourceError

_DEEPEN = "run `git fetch --unshallow`, or check out with `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)"
# It can be taken neither for an option nor for a range.
_PLAIN_REVISION = deferred(r"\w[\w/~-]*(?:\.[\w/~-]+)*")
_USUAL_BRANCHES = ("main", "master", "trunk", "develop")


class NotARepository(SourceError):
    pass


class NoSharedHistory(SourceError):
    pass


class Commit(Struct, frozen=True):
    id: str
    parents: tuple[str, ...]
    subject: str


class GitTree(BaseTree):
    """Reads only the directories that are asked for."""

    def __init__(self, objects: Objects, index: SearchIndex, id: str, anchor: str) -> None:
        super().__init__()
        self.id = id
        self._anchor = anchor
        self._objects = objects
        self._index = index
        self._directories = {".": id}

    def listing(self, directory: str) -> Mapping[str, GitEntry]:
        return self._objects.listing(self._directory_id(directory))

    def blob(self, id: str) -> bytes:
        return self._objects.read(id)

    def walk(self, directory: str = ".") -> Iterator[tuple[str, GitEntry]]:
        nodes = self._objects.walk(self._directory_id(directory))
        return ((join(directory, path), node) for path, node in nodes.items())

    def search(self, pattern: re.Pattern[bytes], suffixes: tuple[str, ...]) -> Mapping[str, Sequence[str]]:
        return self._index.search(self.id, self._anchor, pattern, suffixes)

    def _link_paths(self) -> Sequence[str]:
        return self._index.link_paths(self.id, self._anchor)

    def _directory_id(self, directory: str) -> str:
        if directory not in self._directories:
            parent, _, name = directory.rpartition("/")
            self._directories[directory] = self.listing(parent or ".")[name].id
        return self._directories[directory]


class Repository:
    """A git repository: its refs, commits and trees."""

    def __init__(
        self, git_dir: Path, common_dir: Path, work_tree: Path | None, algorithm: str, cache_dir: Path | None
    ) -> None:
        self.git_dir = git_dir
        # Differs from git_dir in a linked work tree.
        self.common_dir = common_dir
        self.work_tree = work_tree
        self.objects = Objects(common_dir, algorithm)
        self._index = SearchIndex(self.objects, common_dir, Cache(cache_dir) if cache_dir else None)
        self._env = git.environment() | {"GIT_DIR": str(git_dir), "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
        self._merge_bases: dict[tuple[str, str], str] = {}

    @classmethod
    def open(cls, path: Path, cache_dir: Path | None = None) -> Repository:
        """The repository at or above `path`. With `cache_dir`, searches of its trees are kept between runs."""
        questions = ["--git-dir", "--git-common-dir", "--show-object-format", "--is-inside-work-tree", "--show-cdup"]
        # Git would look past a damaged clone, and open whichever repository the cache lies in.
        place = "--git-dir" if is_clone(path) else "-C"
        result = git.run([place, str(path), "rev-parse", "--path-format=absolute", *questions], git.environment())
        watched(path, result)
        if "not a git repository" in result.errors:
            raise NotARepository(f"{path} is not in a git repository")
        git_dir, common_dir, algorithm, in_work_tree, *up = result.checked().text.split("\n")
        if git_dir.startswith("--"):
            raise SourceError("this git is too old; foreshock needs git 2.38 or newer")
        work_tree = (path.resolve() / up[0]).resolve() if in_work_tree == "true" else None
        return cls(Path(git_dir), Path(common_dir), work_tree, algorithm, cache_dir)

    def close(self) -> None:
        self.objects.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()

    @property
    def unsearched(self) -> list[str]:
        """The files that searches of its trees have had to pass over: missing from a partial clone, or too large."""
        return sorted(self._index.unsearched)

    def find(self, revision: str) -> str | None:
        """The commit that `revision` names."""
        if "\0" in revision or revision.startswith("^"):
            return None
        result = self._run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return None if result.status else result.text

    def has_commit(self, commit: str) -> bool:
        return self.find(commit) is not None

    def resolve(self, revision: str) -> str:
        """Works as `find`, but also takes a branch that was fetched and never checked out, as in CI."""
        if commit := self.find(revision) or self.find(f"refs/remotes/origin/{revision}"):
            return commit
        if revision == "HEAD":
            raise SourceError("the current branch has no commits yet; commit first, or give --base a directory")
        cure = "check its spelling, or fetch it"
        if self.is_shallow:
            cure = f"this clone is shallow, so fetch that revision and {_DEEPEN}"
        raise SourceError(f'unknown revision "{revision}": {cure}')

    def resolve_all(self, *revisions: str) -> list[str]:
        """Works as `resolve`, and mostly needs one process for them all."""
        if all(map(_PLAIN_REVISION.fullmatch, revisions)):
            # An unknown name is fatal here, so only `resolve` can tell it from damage.
            result = git.run(["rev-parse", *(f"{revision}^{{commit}}" for revision in revisions), "--"], self._env)
            if not result.status and not result.errors:
                return result.text.split("\n")[: len(revisions)]
        return [*map(self.resolve, revisions)]

    def default_branch(self) -> str:
        """The full name of the branch that pull requests usually target."""
        refs = self._run("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes").checked().text.split("\n")
        branches = [ref for ref in refs if ref.startswith("refs/heads/")]
        candidates = ["refs/remotes/origin/HEAD", *(ref for ref in refs if re.fullmatch("refs/remotes/.*/HEAD", ref))]
        if self.work_tree is None:
            candidates.insert(0, self._run("symbolic-ref", "--quiet", "HEAD").text)
        candidates += [f"refs/{place}/{name}" for name in _USUAL_BRANCHES for place in ("remotes/origin", "heads")]
        # A clone of a single branch is no evidence: that branch is likely to be the pull request itself.
        if len(branches) == 1 and not self.remote_urls():
            candidates += branches
        for candidate in candidates:
            if candidate in refs:
                return candidate
        if not any(refs):
            self.resolve("HEAD")
        cure = f"; this clone is shallow, so also {_DEEPEN}" if self.is_shallow else ""
        raise SourceError(f"cannot tell the default branch: fetch the target branch and name it with --base{cure}")

    def branch_named(self, revision: str) -> str | None:
        """The full name of the branch, here or fetched, that a revision names."""
        for name in (revision, f"refs/remotes/origin/{revision}") if _PLAIN_REVISION.fullmatch(revision) else ():
            found = self._run("rev-parse", "--verify", "--quiet", "--symbolic-full-name", name).text
            if found.startswith(("refs/heads/", "refs/remotes/")):
                return found
        return None

    def tags(self, commit: str) -> list[str]:
        """The names of the tags on a commit and on its ancestors."""
        return self._run("for-each-ref", f"--merged={commit}", "--format=%(refname:strip=2)", "refs/tags").text.split()

    def tree(self, revision: str) -> GitTree:
        return self.tree_by_id(self.objects.tree_of(self.resolve(revision)))

    def tree_by_id(self, id: str, near: GitTree | None = None) -> GitTree:
        """Searches start from the answer for `near`, which must be the tree of a real commit."""
        return GitTree(self.objects, self._index, id, near.id if near else id)

    def merge_base(self, first: str, second: str) -> str:
        if (first, second) not in self._merge_bases:
            result = self._run("merge-base", "--end-of-options", first, second)
            if result.status == 1 and self.is_shallow:
                raise SourceError(f"this clone is too shallow to hold the merge base: {_DEEPEN}")
            if result.status == 1:
                raise NoSharedHistory("the base and the head share no history; name the target branch with --base")
            self._merge_bases[first, second] = result.checked().text
        return self._merge_bases[first, second]

    def merge(self, target: str, head: str) -> str | None:
        """The id of the tree that merging the commits gives, or None on a conflict."""
        result = self.objects.run("merge-tree", "--write-tree", "--no-messages", target, head)
        if result.status == 129:
            raise SourceError("this git cannot merge without a work tree; foreshock needs git 2.38 or newer")
        if result.status == 1 and result.output:
            return None
        if result.status and "unable to read" in result.errors:
            raise SourceError("this partial clone lacks files that the merge needs; clone it again without --filter")
        return result.checked().text

    def history(self, revision: str = "HEAD", limit: int | None = None) -> list[Commit]:
        """Along first parents, newest first. `revision` may be a range."""
        options = ["--first-parent", "--no-commit-header", "--format=%H %P%x00%s", f"--max-count={limit or -1}"]
        result = self._run("rev-list", *options, "--end-of-options", revision, "--")
        if result.status:
            for end in filter(None, re.split(r"\.{2,3}", revision)):
                self.resolve(end)
        commits = []
        for line in decode(result.checked().output).split("\n")[:-1]:
            ids, _, subject = line.partition("\0")
            id, *parents = ids.split()
            commits.append(Commit(id, tuple(parents), subject))
        return commits

    def remote_urls(self) -> list[str]:
        """The remotes' addresses, that of `origin` first. They may hold credentials."""
        records = self._run("config", "-z", "--get-regexp", r"^remote\..*\.url$").text.split("\0")[:-1]
        records.sort(key=lambda record: not record.startswith("remote.origin.url\n"))
        return [record.partition("\n")[2] for record in records]

    def _run(self, *arguments: str) -> git.Result:
        return watched(self.git_dir, git.run(arguments, self._env))
