"""The deployments that the names and places of variable files suggest."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from bot.encryption import hides_values
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.sources.trees.tree import EntryKind, Tree, Unavailable
from bot.stacks.terragrunt.names import CONFIG_NAMES
from bot.terraform.config.description import Deployment
from bot.terraform.config.files import file_at, is_config_name, join, parent_of
from bot.terraform.config.inputs import TFVARS_SUFFIXES, is_automatic_name

FOLDER = deferred(
    r"[._]?((tf|env)[_-]?)?(env|environment|var|variable|config|configuration|workspace|stage|deployment|account)s?",
    re.IGNORECASE,
)
# Enough for env/ACCOUNT/REGION/STAGE/terraform.tfvars.
_FOLDER_DEPTH = 4
_SAMPLE_WORDS = frozenset({"example", "examples", "sample", "samples", "template", "templates", "dist", "fixtures"})
_SHARED_WORDS = frozenset({"common", "global", "globals", "shared", "defaults", "base", "all"})
# They say what a file is, and not where it applies: prod.secrets.tfvars goes with prod.tfvars.
_SECRET_WORDS = frozenset({"secret", "secrets", "enc", "encrypted", "sops"})
_NEUTRAL_WORDS = _SECRET_WORDS | {"terraform", "vars", "variables", "inputs"}
_BACKEND_SETTINGS = frozenset(
    {"bucket", "key", "prefix", "region", "profile", "role_arn", "encrypt", "kms_key_id", "dynamodb_table"}
    | {"use_lockfile", "workspace_key_prefix", "resource_group_name", "storage_account_name", "container_name"}
    | {"subscription_id", "tenant_id", "use_azuread_auth"}
)


class _VarFile(Struct, frozen=True):
    path: str
    # Of the deployment; empty for a file that applies to all beside and below it.
    label: str
    is_secret: bool
    # None if the file cannot be read.
    names: frozenset[str] | None


class FileLayout:
    """The variable files in and below one root."""

    def __init__(self, tree: Tree, root: str, variables: Collection[str]) -> None:
        self._tree = tree
        self._root = root
        self._variables = variables

    @cached_property
    def deployments(self) -> list[Deployment]:
        files = self._files(self._root)
        shared = tuple(file.path for file in files if not file.label)
        found = [Deployment(label, None, paths) for label, paths in _by_label(files).items()]
        for name in self._folders(self._root):
            if FOLDER.fullmatch(name):
                found += self._below(join(self._root, name), (), ())
        # One name in several places is one deployment: prod.tfvars with vars/prod.tfvars.
        merged: dict[str, tuple[str, ...]] = {}
        for deployment in found:
            merged[deployment.name] = merged.get(deployment.name, ()) + deployment.var_files
        shared += merged.pop("", ())
        named = [Deployment(name, None, tuple(dict.fromkeys(shared + merged[name]))) for name in sorted(merged)]
        return named or [Deployment(var_files=shared)]

    def _below(self, directory: str, trail: tuple[str, ...], inherited: tuple[str, ...]) -> list[Deployment]:
        """`trail` is the way from the folder of all environments. A nameless result applies to every deployment."""
        if any(is_config_name(name) or name in CONFIG_NAMES for name in self._tree.entries(directory)):
            return []
        files = self._files(directory)
        labelled = _by_label(files)
        # In an environment's own directory, files are parts of one whole unless they set the same variables.
        if trail and not _overlap([file for file in files if file.label and not file.is_secret]):
            labelled = {}
        shared = inherited + tuple(file.path for file in files if file.label not in labelled)
        # Going on from a link would let a few links multiply into millions of directories.
        is_link = trail and self._tree.real_path(directory) != join(
            self._tree.real_path(parent_of(directory)), trail[-1]
        )
        folders = self._folders(directory) if len(trail) + 1 < _FOLDER_DEPTH and not is_link else []
        for name in filter(is_shared, folders):
            shared += tuple(file.path for file in self._files(join(directory, name)))
        found = [Deployment("/".join((*trail, label)), None, shared + paths) for label, paths in labelled.items()]
        for name in folders:
            if not is_shared(name):
                found += self._below(join(directory, name), (*trail, name), shared)
        return found or ([Deployment("/".join(trail), None, shared)] if shared != inherited else [])

    def _folders(self, directory: str) -> list[str]:
        entries = self._tree.entries(directory)
        names = (name for name, entry in entries.items() if entry.kind is EntryKind.DIRECTORY)
        return sorted(name for name in names if _SAMPLE_WORDS.isdisjoint(words_of(name)))

    def _files(self, directory: str) -> list[_VarFile]:
        """Shared files first, and secrets after the plain files that they complete."""
        return sorted(self._candidates(directory), key=lambda file: (bool(file.label), file.is_secret, file.path))

    def _candidates(self, directory: str) -> Iterator[_VarFile]:
        for name in self._tree.entries(directory):
            if not name.endswith(TFVARS_SUFFIXES):
                continue
            stem = stem_of(name)
            if directory == self._root and is_automatic_name(name):
                continue
            path, words = join(directory, name), words_of(stem)
            names = names_in(self._tree, path)
            if _SAMPLE_WORDS.isdisjoint(words) and self._is_for_root(names, path):
                yield _VarFile(path, _label(stem), not _SECRET_WORDS.isdisjoint(words), names)

    def _is_for_root(self, names: frozenset[str] | None, path: str) -> bool:
        """An empty file is: it is a deployment that takes every default."""
        named_backend = "backend" in words_of(posixpath.relpath(f"/{path}", f"/{self._root}"))
        if not names:
            return not named_backend
        own = sum(name in self._variables for name in names)
        return own == len(names) or (own > 0 and not named_backend and not names <= _BACKEND_SETTINGS)


def names_in(tree: Tree, path: str) -> frozenset[str] | None:
    """The variables that a file sets, or None if it cannot be read."""
    if not (file := file_at(tree, path)):
        return frozenset()
    try:
        return None if hides_values(file.read()) else frozenset(file.body().attributes)
    except (HclSyntaxError, Unavailable, LimitExceeded):
        return None


def stem_of(path: str) -> str:
    return posixpath.basename(path).removesuffix(".json").removesuffix(".tfvars").removesuffix(".auto")


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def is_shared(name: str) -> bool:
    return set(words_of(name)) <= _SHARED_WORDS | _NEUTRAL_WORDS


def _label(stem: str) -> str:
    if is_shared(stem):
        return ""
    pieces = re.findall(r"([._-]*)([^._-]+)", stem)
    return "".join(mark + word for mark, word in pieces if word.lower() not in _NEUTRAL_WORDS).lstrip("._-")


def _by_label(files: Sequence[_VarFile]) -> dict[str, tuple[str, ...]]:
    grouped: dict[str, tuple[str, ...]] = {}
    for file in files:
        if file.label:
            grouped[file.label] = (*grouped.get(file.label, ()), file.path)
    return grouped


def _overlap(files: Sequence[_VarFile]) -> bool:
    names = [name for file in files for name in file.names or ()]
    return len(names) != len(set(names))


def roots_beside(path: str) -> set[str]:
    """The directories whose own variable files may include `path`."""
    directory = parent_of(path)
    found = {directory}
    for _ in range(_FOLDER_DEPTH):
        if FOLDER.fullmatch(posixpath.basename(directory)):
            found.add(parent_of(directory))
        directory = parent_of(directory)
    return found


def is_surely_a_sample(path: str) -> bool:
    """`email-templates` and `prod-dist` may be live, unlike `templates/` and `prod.dist.tfvars`."""
    return any(word.startswith(("example", "sample")) for word in _SAMPLE_WORDS.intersection(words_of(path))) or any(
        name.strip("_") in _SAMPLE_WORDS for name in re.split(r"[/.]", path.lower())
    )


def is_sample_file(path: str) -> bool:
    return not _SAMPLE_WORDS.isdisjoint(words_of(path))
