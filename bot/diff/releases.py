"""Questions that only a registry or a module's repository can answer."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable

from msgspec.structs import replace

from bot.hcl.values import Unknown
from bot.patterns import deferred
from bot.sources.address import OPENTOFU_REGISTRY, TERRAFORM_REGISTRY, GitSource, RegistrySource
from bot.sources.trees.tree import Unavailable
from bot.terraform.addresses import BUILT_IN, Provider
from bot.terraform.config.module_tree import ModuleNode, Modules
from bot.versions import Constraint, Dialect, InvalidVersion, Version

_TAG = deferred(r"(?:[A-Za-z][\w./-]*?[/_-])?v?(?P<version>\d+(?:\.\d+)+(?:[-+][\w.+-]+)?|(?<=v)\d+)")


class Releases:
    """Looks up the releases of providers and modules for one root."""

    def __init__(self, modules: Modules, tofu: bool) -> None:
        self._modules = modules
        self._tofu = tofu

    def none_fits(self, provider: Provider, constraint: Constraint) -> bool:
        """Whether even a fresh list of the provider's releases has none that fits. Raises Unavailable."""
        if provider == BUILT_IN:
            return False
        host, releases = self._host(provider), self._modules.fetcher.provider_releases
        lists = (releases(host, provider.namespace, provider.type, fresh=fresh) for fresh in (False, True))
        return not any(map(constraint.select, lists))

    def newest(self, provider: Provider, constraint: Constraint) -> Version | None:
        """The release that `init` takes today. Raises Unavailable."""
        if provider == BUILT_IN:
            return None
        fetcher = self._modules.fetcher
        return constraint.select(fetcher.provider_releases(self._host(provider), *provider[1:], fresh=True))

    def is_missing(self, provider: Provider) -> bool:
        """Whether its registry says that there is no such provider. Raises Unavailable."""
        registry = self._modules.fetcher.provider_registry(self._host(provider), provider.namespace, provider.type)
        return registry.lacks_provider(f"{provider.namespace}/{provider.type}")

    def _host(self, provider: Provider) -> str:
        return provider.host or (OPENTOFU_REGISTRY if self._tofu else TERRAFORM_REGISTRY)

    def oldest_newer(
        self, node: ModuleNode, is_new_enough: Callable[[ModuleNode], bool]
    ) -> tuple[str, ModuleNode] | None:
        """The first release after the node's that is new enough, with its tree. Later ones are taken to be so too."""
        try:
            newer = self._newer(node)
            trees: dict[str, ModuleNode] = {}

            def passes(release: str) -> bool:
                trees[release] = self._load(node, release)
                return is_new_enough(trees[release])

            index = bisect_left(newer, True, key=passes)
        except Unavailable:
            return None
        # A part that is missing could still stand in the way.
        is_whole = index < len(newer) and all(inner.module for inner in trees[newer[index]].walk())
        return (newer[index], trees[newer[index]]) if is_whole else None

    def _newer(self, node: ModuleNode) -> list[str]:
        current = release_of(node)
        if current is None:
            return []
        if isinstance(node.source, RegistrySource):
            names = [str(release) for release in self._modules.fetcher.module_releases(node.source, tofu=self._tofu)]
        else:
            names = self._modules.fetcher.tags(node.source) if isinstance(node.source, GitSource) else []
        by_version = {version: name for name in names if (version := version_in(name)) and not version.prerelease}
        return [by_version[version] for version in sorted(by_version) if version > current]

    def _load(self, node: ModuleNode, release: str) -> ModuleNode:
        if isinstance(node.source, GitSource):
            other = ModuleNode(source=replace(node.source, ref=release))
        else:
            other = ModuleNode(source=node.source, constraint=Constraint.parse(release, Dialect.MODULE))
        self._modules.locate(other, self._tofu)
        if not other.code:
            raise Unavailable(f"release {release} cannot be had")
        other.module = self._modules.at(other.code)
        self._modules.grow(other, lambda *_: Unknown("unavailable", ()), self._tofu)
        return other


def release_of(node: ModuleNode) -> Version | None:
    """The version of a remote module, as far as its call or its registry tells."""
    if isinstance(node.source, GitSource):
        return version_in(node.source.ref or "")
    return node.version or (node.constraint.exact if node.constraint else None)


def version_in(ref: str) -> Version | None:
    """The version in a tag such as `v1.2.0`, `tags/1.2.0` or `vpc/v1.2.0`."""
    match = _TAG.fullmatch(ref.removeprefix("refs/").removeprefix("tags/"))
    try:
        return Version.parse(match["version"]) if match else None
    except InvalidVersion:
        return None


def same_series(old: ModuleNode, new: ModuleNode) -> bool:
    """A repository of several modules may number each one's tags by itself."""
    refs = (node.source.ref or "" if isinstance(node.source, GitSource) else "" for node in (old, new))
    return len({re.split(r"v?\d", ref.removeprefix("refs/").removeprefix("tags/"), maxsplit=1)[0] for ref in refs}) == 1
