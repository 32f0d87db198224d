"""Where provider data is found: what is shipped, and what `foreshock learn` wrote."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeAlias, TypeVar

from msgspec import Struct

from bot.providers.history import History, Release
from bot.providers.releases import DIRECTORY, HISTORY_SUFFIX, Table, tables_of
from bot.versions import InvalidVersion, Version

# A provider's host, namespace and type. The host is empty for the public registries.
Source: TypeAlias = tuple[str, str, str]

# The namespaces in which the public registries serve the shipped providers. Any other holds a fork.
_NAMESPACES = {
    "azuredevops": ("microsoft",),
    "digitalocean": ("digitalocean",),
    "docker": ("kreuzwerker",),
    "github": ("integrations", "hashicorp", "opentofu"),
    "gitlab": ("gitlabhq",),
    "grafana": ("grafana",),
    "keycloak": ("keycloak", "mrparkers"),
    "kubectl": ("alekc",),
    "oci": ("oracle", "hashicorp"),
    "pagerduty": ("pagerduty",),
    "postgresql": ("cyrilgdn",),
    "rancher2": ("rancher",),
    "restapi": ("mastercard",),
    "terraform": ("builtin",),
}
_USUAL_NAMESPACES = ("hashicorp", "opentofu")
# Each shares its source with a shipped provider, and has types or arguments that this lacks.
_SUPERSETS = {
    **{("", namespace, "google-beta"): "google" for namespace in _USUAL_NAMESPACES},
    ("", "gavinbunney", "kubectl"): "kubectl",
}

_Versioned = TypeVar("_Versioned", Table, Release)


class ProviderData(Struct, frozen=True):
    """All that is known of one provider, oldest first."""

    tables: tuple[Table, ...] = ()
    releases: tuple[Release, ...] = ()
    # The releases that were read from a provider which has only a part of this one.
    borrowed: frozenset[Release] = frozenset()


def data_on(source: Source, directories: Iterable[Path] = ()) -> ProviderData:
    """What was learned of a release takes the place of what is shipped."""
    found = (path for directory in directories for path in _home(directory, source).glob(f"*{HISTORY_SUFFIX}"))
    return _data_on(source, tuple((path, path.stat().st_mtime_ns) for path in sorted(found)))


@lru_cache(maxsize=256)
def _data_on(source: Source, learned: Sequence[tuple[Path, int]]) -> ProviderData:
    name = shipped_name(source)
    original = _SUPERSETS.get(source, name)
    tables = [*tables_of(original)] if original else []
    history = history_of(original) if original else None
    shipped = history.releases if history else []
    releases = [*shipped]
    for path, _ in learned:
        if release := _sole_release(path, history):
            releases.append(release)
            table = path.with_name(f"{release.version}.zip")
            tables += [Table(table, release.version)] if table.exists() else []
    return ProviderData(_in_order(tables), _in_order(releases), frozenset(shipped if original != name else ()))


def _sole_release(path: Path, shipped: History | None) -> Release | None:
    """A file that is damaged, or of another format, is learned again."""
    from lzma import LZMAError
    from zipfile import BadZipFile

    try:
        (release,) = History(path, shipped).releases
    except (OSError, BadZipFile, LZMAError, LookupError, InvalidVersion, ValueError):
        return None
    return release


def _in_order(items: Iterable[_Versioned]) -> tuple[_Versioned, ...]:
    by_version = {item.version: item for item in items}
    return tuple(by_version[version] for version in sorted(by_version))


def learned_paths(directory: Path, source: Source, version: Version) -> tuple[Path, Path]:
    """Those of a release's table and of its schema. Only the second says that the release was learned."""
    home = _home(directory, source)
    return home / f"{version}.zip", home / f"{version}{HISTORY_SUFFIX}"


def _home(directory: Path, source: Source) -> Path:
    host, namespace, name = source
    return directory / (host.replace(":", "_") or "public") / namespace / name


def shipped_name(source: Source) -> str | None:
    """The name under which a provider's data would be shipped."""
    host, namespace, name = source
    is_builtin = (host, namespace) == ("terraform.io", "builtin")
    is_original = (not host or is_builtin) and namespace in _NAMESPACES.get(name, _USUAL_NAMESPACES)
    return name if is_original else None


@cache
def history_of(name: str) -> History | None:
    path = DIRECTORY / f"{name}{HISTORY_SUFFIX}"
    return History(path) if path.exists() else None
