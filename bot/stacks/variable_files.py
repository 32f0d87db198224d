"""The deployments that the variable files in and below one directory make, by what they set and where they lie."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property
from itertools import chain, permutations

from msgspec import Struct

from bot.caching import cached_on_owner
from bot.sources.trees.tree import EntryKind, Tree
from bot.stacks.backend_files import reads_as_backend
from bot.stacks.evidence import VARIABLE_SUFFIXES, Evidence, Needs, mostly_within, names_in
from bot.stacks.file_names import is_for_all, is_sample_file, is_secret, is_shared, label_of, stem_of, words_of
from bot.terraform.config.description import Deployment
from bot.terraform.config.files import join, parent_of
from bot.terraform.config.inputs import TFVARS_SUFFIXES, is_automatic_name

# Enough for env/ACCOUNT/REGION/STAGE/terraform.tfvars.
_FOLDER_DEPTH = 4


class _VarFile(Struct, dict=True):
    path: str
    # Of the deployment; empty for a file that applies to all beside and below it.
    label: str
    is_secret: bool
    tree: Tree

    @cached_property
    def names(self) -> frozenset[str] | None:
        """None if the file cannot be read."""
        return names_in(self.tree, self.path)


class FileLayout:
    """The variable files in and below `top` that suit one root, of those that `admits` leaves to it."""

    def __init__(self, evidence: Evidence, top: str, needs: Needs, admits: Callable[[str], bool]) -> None:
        self._evidence = evidence
        self._tree = evidence.tree
        self._top = top
        self._needs = needs
        self._admits = admits

    @cached_property
    def deployments(self) -> list[Deployment]:
        files = self._files(self._top)
        labelled = self._alternatives(files)
        shared = tuple(file.path for file in files if file.label not in labelled)
        found = [Deployment(label, None, paths) for label, paths in labelled.items()]
        folders = {name: self._below(join(self._top, name), (), ()) for name in _folders_in(self._evidence, self._top)}
        environments = self._environments(folders)
        for name, inside in folders.items():
            if name in environments:
                found += self._below(join(self._top, name), (name,), ())
            # Terraform keeps its own tests there, though it is also a usual name for an environment.
            elif name not in ("test", "tests") or any(each.name == name for each in inside):
                found += inside
        # One name in several places is one deployment: prod.tfvars with vars/prod.tfvars.
        merged: dict[str, tuple[str, ...]] = {}
        for deployment in found:
            merged[deployment.name] = merged.get(deployment.name, ()) + deployment.var_files
        shared += merged.pop("", ())
        named = [Deployment(name, None, tuple(dict.fromkeys(shared + merged[name]))) for name in sorted(merged)]
        return named or [Deployment(var_files=shared)]

    def _environments(self, folders: dict[str, list[Deployment]]) -> set[str]:
        """The folders that are each an environment, and not a place for all: their files give rival values."""
        found = [(name, each) for name, inside in folders.items() if not is_shared(name) for each in inside]
        names = {each: self._names(each.var_files) for _, each in found} if len(folders) > 1 else {}
        return {
            folder
            for (folder, one), (elsewhere, other) in (permutations(found, 2) if names else ())
            if folder != elsewhere and (one.name == other.name or not one.name)
            if one.name or not any(is_for_all(stem_of(path)) for path in one.var_files)
            if not (names[one] and names[other]) or not names[one].isdisjoint(names[other])
        }

    def _below(self, directory: str, trail: tuple[str, ...], inherited: tuple[str, ...]) -> list[Deployment]:
        """`trail` is the way from the folder of all environments. A nameless result applies to every deployment."""
        if self._evidence.is_home(directory):
            return []
        files = self._files(directory)
        labelled = self._alternatives(files)
        # In an environment's own directory, files are parts of one whole unless they set the same variables.
        if trail and not _overlap([file for file in files if file.label and not file.is_secret]):
            labelled = {}
        shared = inherited + tuple(file.path for file in files if file.label not in labelled)
        # Going on from a link would let a few links multiply into millions of directories.
        is_link = trail and _is_link(self._evidence, directory)
        folders = _folders_in(self._evidence, directory) if len(trail) + 1 < _FOLDER_DEPTH and not is_link else []
        for name in filter(is_shared, folders):
            shared += tuple(file.path for file in self._files(join(directory, name)))
        found = [Deployment("/".join((*trail, label)), None, shared + paths) for label, paths in labelled.items()]
        for name in folders:
            if not is_shared(name):
                found += self._below(join(directory, name), (*trail, name), shared)
        return found or ([Deployment("/".join(trail), None, shared)] if shared != inherited else [])

    def _alternatives(self, files: Sequence[_VarFile]) -> dict[str, tuple[str, ...]]:
        """The files by label, but for one that alone sets its variables, and that no deployment can do without."""
        grouped: dict[str, tuple[str, ...]] = {}
        for file in files:
            if file.label:
                grouped[file.label] = (*grouped.get(file.label, ()), file.path)
        names = {label: self._names(paths) for label, paths in grouped.items()}

        def is_part(label: str) -> bool:
            others = [each for other, each in names.items() if other != label]
            is_alone = bool(others) and all(each and each.isdisjoint(names[label]) for each in others)
            return is_alone and not self._needs.required.isdisjoint(names[label])

        stems = {label: _extended(label, grouped) for label in grouped}
        plain = [names[label] for label, stem in stems.items() if not stem]
        usual = {name for name, count in Counter(chain(*plain)).items() if count > max(1, len(plain) / 2)}

        def below(label: str) -> tuple[str, ...]:
            """`prod-extra` is laid over `prod` if it leaves to that what each environment must say."""
            core = (self._needs.required | usual) & names.get(stems[label], frozenset())
            return grouped[stems[label]] if core and names[label] and core.isdisjoint(names[label]) else ()

        return {label: below(label) + paths for label, paths in grouped.items() if not is_part(label)}

    def _names(self, paths: Iterable[str]) -> frozenset[str]:
        return frozenset(name for path in paths for name in names_in(self._tree, path) or ())

    def _files(self, directory: str) -> list[_VarFile]:
        is_root = directory == self._needs.root
        return [
            file
            for file in _files_in(self._evidence, directory)
            if not (is_root and is_automatic_name(posixpath.basename(file.path)))
            if self._admits(file.path) and suits(self._needs, file.path, file.names)
        ]


@cached_on_owner
def _folders_in(evidence: Evidence, directory: str) -> list[str]:
    names = (name for name, entry in evidence.tree.entries(directory).items() if entry.kind is EntryKind.DIRECTORY)
    return sorted(name for name in names if not is_sample_file(name) and evidence.leads_to_files(join(directory, name)))


@cached_on_owner
def _files_in(evidence: Evidence, directory: str) -> list[_VarFile]:
    """Shared files first, and secrets after the plain files that they complete."""
    names = (name for name in evidence.tree.entries(directory) if name.endswith(VARIABLE_SUFFIXES))
    stems = {join(directory, name): stem for name in names if not is_sample_file(stem := stem_of(name))}
    files = (_VarFile(path, label_of(stem), is_secret(stem), evidence.tree) for path, stem in stems.items())
    return sorted(files, key=lambda file: (bool(file.label), file.is_secret, file.path))


@cached_on_owner
def _is_link(evidence: Evidence, directory: str) -> bool:
    real_path = evidence.tree.real_path
    return real_path(directory) != join(real_path(parent_of(directory)), posixpath.basename(directory))


def suits(needs: Needs, path: str, names: frozenset[str] | None) -> bool:
    """Whether a file that sets these variables may be the root's. An empty one is a deployment of all defaults."""
    if not path.endswith(TFVARS_SUFFIXES):
        return bool(names) and mostly_within(names or (), needs.declared)
    from_root = posixpath.relpath(f"/{path}", f"/{needs.root}") if "backend" in path.lower() else ""
    named_backend = "backend" in words_of(from_root)
    if not names:
        return not named_backend
    own = sum(name in needs.declared for name in names)
    return own == len(names) or (own > 0 and not named_backend and not reads_as_backend(names))


def _extended(label: str, labels: Container[str]) -> str:
    """The longest other label that it starts with, up to the end of a word."""
    starts = (label[:end] for end in range(len(label) - 1, 0, -1) if not label[end].isalnum())
    return next((start for start in starts if start in labels), "")


def _overlap(files: Sequence[_VarFile]) -> bool:
    names = [name for file in files for name in file.names or ()]
    return len(names) != len(set(names))
