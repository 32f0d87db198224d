"""The policy, and who may waive a finding, as plain data."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from bot.diff.protections import AddressPattern, Protections
from bot.findings import Finding, Gate, Report, Severity
from bot.policy.deployments import DeploymentSetting
from bot.policy.globs import covers, matches, specificity
from bot.policy.overrides import Overrides
from bot.sources.address import GitSource, RegistrySource
from bot.sources.trees.tree import Tree
from bot.terraform.config.description import Deployment

POLICY_FILE = ".foreshock.hcl"
# The paths of a setting that names none.
EVERYWHERE = (".",)


class PolicyError(Exception):
    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason, line)
        self.reason = reason
        self.line = line

    def __str__(self) -> str:
        return f"{POLICY_FILE}:{self.line}: {self.reason}"


class RuleSetting(Struct, frozen=True):
    rules: frozenset[str]
    # None turns the rules off.
    severity: Severity | None
    paths: tuple[str, ...] = EVERYWHERE


class ProtectSetting(Struct, frozen=True):
    types: tuple[str, ...]
    addresses: tuple[AddressPattern, ...]
    paths: tuple[str, ...] = EVERYWHERE


class Policy(Struct, frozen=True):
    """The settings of `.foreshock.hcl`."""

    gate: Gate = Report().gate
    inline: frozenset[Severity] = Report().inline
    always_comment: bool = False
    ignored: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    rules: tuple[RuleSetting, ...] = ()
    deployments: tuple[DeploymentSetting, ...] = ()
    author_may_waive: bool = True
    protected: tuple[ProtectSetting, ...] = ()
    max_destroyed: int | None = None
    # The repositories whose roots call this one's modules: `OWNER/NAME`, or `OWNER/*` for all of an owner or a group.
    callers: tuple[str, ...] = ()
    # The addresses by which they call it, besides the repository's own.
    sources: tuple[GitSource | RegistrySource, ...] = ()
    overrides: Overrides = Overrides()

    def role(self, directory: str) -> Literal["root", "module"] | None:
        """Of two patterns that match, the one that spells out more decides."""
        as_root, as_module = (
            max((specificity(pattern) for pattern in patterns if matches(pattern, directory)), default=-1)
            for patterns in (self.roots, self.modules)
        )
        if as_module > as_root:
            return "module"
        return "root" if as_root >= 0 else None

    def ignores(self, path: str) -> bool:
        return any(covers(pattern, path) for pattern in self.ignored)

    def severity(self, finding: Finding, root: str, path: str) -> Severity | None:
        """The finding's severity in one root. The last setting that covers the root or the file decides."""
        for setting in reversed(self.rules):
            if finding.rule in setting.rules and any(
                covers(pattern, root) or covers(pattern, path) for pattern in setting.paths
            ):
                return setting.severity
        return finding.severity

    def protections_of(self, directories: Iterable[str]) -> Protections:
        """A root that moves has those of both its directories."""
        settings = [
            setting
            for directory in directories
            for setting in self.protected
            if any(covers(pattern, directory) for pattern in setting.paths)
        ]
        return Protections(
            tuple(dict.fromkeys(kind for setting in settings for kind in setting.types)),
            tuple(dict.fromkeys(address for setting in settings for address in setting.addresses)),
            self.max_destroyed,
        )

    def deployments_of(self, directory: str, tree: Tree) -> list[Deployment]:
        """Of two with one name, the later stands."""
        settings = (setting for setting in self.deployments if matches(setting.root_glob, directory))
        return list({each.name: each for setting in settings for each in setting.expanded(directory, tree)}.values())

    def may_name(self, path: str) -> bool:
        return any(setting.may_name(path) for setting in self.deployments)


class Acceptance(NamedTuple):
    """An accept command from someone with write access, with what the finding covered at the time."""

    finding_id: str
    reason: str
    by: str
    addresses: tuple[str, ...]
    roots: tuple[str, ...]


class Trust(Struct, frozen=True):
    """The default is a person at their own terminal."""

    author: str | None = None
    author_can_write: bool = True
