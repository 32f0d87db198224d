"""Choosing the two sides of a change."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from bot.sources.git.repository import GitTree, NotARepository, Repository
from bot.sources.git.worktree import commit_work_tree
from bot.sources.trees.base import BaseTree
from bot.sources.trees.directory import DirectoryTree
from bot.sources.trees.tree import SourceError, Tree


class Comparison(Struct, frozen=True):
    # The tip of the target branch.
    target: Tree
    # The two that are analysed: the tip and the result of the merge, or on a conflict the two that are shown.
    base: Tree
    head: Tree
    # The sides of the pull request's own diff. Equal trees are the same object.
    shown_base: Tree
    shown_head: Tree
    # The files, symlinks and submodules that differ between base and head.
    changed: frozenset[str]
    repository: Repository | None = None
    # The directory that shown_head was read from, if it was.
    work_tree: Path | None = None


def compare_trees(base: BaseTree, head: BaseTree) -> Comparison:
    changed = frozenset(path for path, _ in set(base.walk()) ^ set(head.walk()))
    return Comparison(base, base, head, base, head, changed)


@contextmanager
def compare_commits(repository: Repository, base: str, head: str) -> Iterator[Comparison]:
    """`base` is the tip of the target branch."""
    target, commit = repository.resolve_all(base, head)
    is_parent = target in repository.objects.parents_of(commit)
    yield _merged(repository, target, commit, target if is_parent else repository.merge_base(target, commit))


@contextmanager
def compare(path: Path, base: str | None, head: str | None, cache_dir: Path) -> Iterator[Comparison]:
    """`base` is a revision or else a directory, by default the default branch; `head` defaults to what is on disk."""
    if not path.is_dir():
        raise SourceError(f"{path} is not a directory")
    base_is_directory = base is not None and base != "" and Path(base).is_dir()
    with ExitStack() as stack:
        try:
            repository = stack.enter_context(Repository.open(path, cache_dir))
        except SourceError as error:
            if not base_is_directory or head is not None:
                if isinstance(error, NotARepository):
                    raise NotARepository(f"{error}; {_cure_without_git(base, head)}") from None
                raise
            repository = None
        if base and base_is_directory and not (repository and _names_revision(repository, base)):
            if repository and head is not None:
                yield replace(compare_trees(DirectoryTree(Path(base)), repository.tree(head)), repository=repository)
            else:
                yield replace(compare_trees(DirectoryTree(Path(base)), DirectoryTree(path)), work_tree=path.resolve())
            return
        assert repository
        if head is None and base is None and repository.work_tree is None:
            raise SourceError(f"{path} has no work tree; name the commit to check with --head")
        base = repository.default_branch() if base is None else base
        if head is None and repository.work_tree:
            yield _with_work_tree(repository, repository.work_tree, repository.resolve(base))
        else:
            yield stack.enter_context(compare_commits(repository, base, "HEAD" if head is None else head))


def _cure_without_git(base: str | None, head: str | None) -> str:
    if head is not None:
        return "--head needs one"
    if base is not None:
        return f'--base must then be a directory, and "{base}" is none'
    return "name the directory to compare it with: --base DIR"


def _names_revision(repository: Repository, name: str) -> bool:
    return bool(repository.find(name) or repository.find(f"refs/remotes/origin/{name}"))


def _with_work_tree(repository: Repository, top: Path, target: str) -> Comparison:
    parents = [repository.resolve("HEAD")]
    # In the middle of a merge, what is on disk already holds the other branch.
    if (repository.git_dir / "MERGE_HEAD").exists():
        parents.append(repository.resolve("MERGE_HEAD"))
    commit = commit_work_tree(top, repository.objects, parents)
    if len(parents) > 1:
        merge_base = repository.objects.run("merge-base", target, commit).checked().text
    else:
        merge_base = target if target == parents[0] else repository.merge_base(target, parents[0])
    return replace(_merged(repository, target, commit, merge_base), work_tree=top)


def _merged(repository: Repository, target: str, head: str, merge_base: str) -> Comparison:
    objects = repository.objects
    tip = repository.tree_by_id(objects.tree_of(target))
    trees = {tip.id: tip}

    def tree(id: str) -> GitTree:
        return trees.setdefault(id, repository.tree_by_id(id, near=tip))

    shown_base, shown_head = tree(objects.tree_of(merge_base)), tree(objects.tree_of(head))
    merged = shown_head.id if merge_base == target else repository.merge(target, head)
    old, new = (tip, tree(merged)) if merged else (shown_base, shown_head)
    changed = frozenset(objects.difference(old.id, new.id))
    return Comparison(tip, old, new, shown_base, shown_head, changed, repository)
