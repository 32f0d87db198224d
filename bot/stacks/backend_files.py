"""The files that `init -backend-config` is given, and the state that they give each deployment."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from bot.hcl.evaluation import constant
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import EvaluationError, Unknown, Value
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.sources.trees.tree import Tree, Unavailable, text_of
from bot.stacks.evidence import Evidence, Needs, names_in
from bot.stacks.file_names import is_sample_file, label_of, words_of
from bot.terraform.config.description import Deployment
from bot.terraform.config.files import Site, file_at, is_within, parent_of
from bot.terraform.config.layout import is_tool_data
from bot.terraform.eval.states import settings_of_place

_SUFFIXES = (".tfbackend", ".backend", ".hcl", ".conf", ".config", ".cfg", "vars")
# The settings that pick one state among those in a store, and those that pick the store.
_OF_STATE = frozenset({"key", "prefix", "path", "address", "schema_name", "secret_suffix", "workspace_key_prefix"})
_OF_STORE = frozenset({"bucket", "storage_account_name", "container_name", "organization", "conn_str"})
_SETTINGS = (
    _OF_STATE
    | _OF_STORE
    | {"region", "profile", "role_arn", "assume_role", "encrypt", "kms_key_id", "dynamodb_table", "use_lockfile", "acl"}
    | {"endpoint", "endpoints", "resource_group_name", "subscription_id", "tenant_id", "use_azuread_auth", "use_oidc"}
    | {"impersonate_service_account", "hostname", "lock_address", "unlock_address"}
)
_PLACE = deferred(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:%b)[ \t]*=" % "|".join(sorted(_OF_STATE | _OF_STORE)).encode())
_NOISE = ("backend", "backends", "tfbackend", "config", "configs", "conf", "cfg", "hcl", "state", "remote", "init")


class BackendFiles:
    """Pairs the backend files that no command names with roots and their deployments, by place and name."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._tree = evidence.tree

    @cached_property
    def paths(self) -> list[str]:
        found = self._tree.search(_PLACE, _SUFFIXES)
        return [path for path in found if not is_sample_file(path) and is_backend_file(self._tree, path)]

    def may_use(self, path: str) -> set[str]:
        """The directories that the file may be meant for."""
        if not is_backend_file(self._tree, path):
            return set()
        home = self._evidence.home(path)
        return {root for root in self._evidence.layout.directories if self._may_serve(path, home, root)}

    def files_of(self, needs: Needs) -> Collection[str]:
        return self._labels(needs, ())

    def added_to(self, deployments: Sequence[Deployment], needs: Needs) -> Sequence[Deployment]:
        if all(each.backend_files or each.backend_settings for each in deployments):
            return deployments
        labels = self._labels(needs, {path for each in deployments for path in each.var_files})
        if not labels:
            return deployments
        if len(deployments) == 1 and not deployments[0].name and all(labels.values()):
            reason = "this backend file gives it a state"
            return [
                replace(deployments[0], name=label, backend_files=(path,), reason=reason)
                for path, label in labels.items()
            ]
        return [
            replace(each, backend_files=(path,))
            if not (each.backend_files or each.backend_settings) and (path := _file_of(each, labels))
            else each
            for each in deployments
        ]

    def _labels(self, needs: Needs, taken: Collection[str]) -> dict[str, str]:
        """The files that complete the root's backend, each with the environment that it names."""
        if not (backend := needs.module.backend) or not backend.block.labels:
            return {}
        kind, root = backend.block.labels[0], needs.root
        wanted = settings_of_place(kind) or (() if backend.arguments else _OF_STATE | _OF_STORE)
        lacking = set(wanted).difference(backend.arguments)
        paths = [
            path
            for path in (self.paths if lacking else ())
            if path not in taken and not lacking.isdisjoint(names_in(self._tree, path) or ())
            if self._may_serve(path, self._evidence.home(path), root)
        ]
        noise = (*_NOISE, kind, *words_of(posixpath.basename(root)))
        labels = {}
        for path in [path for path in paths if is_within(path, root)] or paths:
            steps = [step for step in path.split("/") if step not in root.split("/")]
            labels[path] = next(filter(None, (label_of(step, *noise) for step in reversed(steps))), "")
        return labels

    def _may_serve(self, path: str, home: str | None, root: str) -> bool:
        if home == root:
            return True
        if not is_within(root, home or "."):
            return False
        # A file that picks one state cannot be for every root.
        is_named = set(words_of(posixpath.basename(root))) <= set(words_of(path))
        is_for_any = _OF_STATE.isdisjoint(names_in(self._tree, path) or ())
        return is_named or (not home and (is_for_any or self._evidence.possible_roots == [root]))


def _file_of(deployment: Deployment, labels: dict[str, str]) -> str | None:
    """Names are compared without their separators, as `preprod` and `pre-prod` often stand side by side."""
    names = ("".join(words_of(name)) for name in (deployment.name, posixpath.basename(deployment.name), ""))
    folders = {parent_of(path) for path in deployment.var_files[-1:]}
    for name in names:
        found = [path for path, label in labels.items() if "".join(words_of(label)) == name]
        if found := [path for path in found if parent_of(path) in folders] or found:
            return found[0] if len(found) == 1 else None
    return None


def reads_as_backend(names: Collection[str]) -> bool:
    return all(name in _SETTINGS for name in names)


def may_be_backend_file(path: str) -> bool:
    """`init` takes a file of any name, and some give it the suffix of configuration."""
    return path.endswith(_SUFFIXES) or (path.endswith(".tf") and "backend" in words_of(posixpath.basename(path)))


def is_backend_file(tree: Tree, path: str) -> bool:
    if not may_be_backend_file(path) or is_tool_data(path) or not tree.entry(path):
        return False
    if path.endswith(".tfbackend"):
        return True
    if not _PLACE.search(text_of(tree, path)) or not (names := names_in(tree, path)):
        return False
    is_named = "backend" in words_of(posixpath.basename(path))
    return not names.isdisjoint(_OF_STATE | _OF_STORE) and (is_named or reads_as_backend(names))


def backend_config(tree: Tree, deployment: Deployment) -> dict[str, tuple[Value, Site]]:
    """The settings that `init` is given. A file that cannot be read gives none."""
    found: dict[str, tuple[Value, Site]] = {}
    for file in filter(None, (file_at(tree, path) for path in deployment.backend_files)):
        with suppress(HclSyntaxError, EvaluationError, LimitExceeded, Unavailable):
            attributes = file.body().attributes
            found |= {name: (constant(each.expression), file.site_of(each)) for name, each in attributes.items()}
    for each in deployment.backend_settings:
        if each.site:
            found[each.name] = Unknown("backend-config", (each.name,)) if each.text is None else each.text, each.site
    return found
