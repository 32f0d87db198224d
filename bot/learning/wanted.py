"""The provider releases that lock files name, and that there is no full data on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec import Struct

from bot.hcl.syntax import HclSyntaxError, TupleOf
from bot.hcl.syntax.parse import parse
from bot.limits import LimitExceeded
from bot.providers.library import data_on
from bot.sources.address import OPENTOFU_REGISTRY, TERRAFORM_REGISTRY
from bot.sources.learned import learned_directories
from bot.sources.trees.tree import Tree, Unavailable
from bot.terraform.addresses import InvalidAddress, Provider
from bot.terraform.config.declarations import literal_of
from bot.terraform.config.files import LOCK_FILE, join
from bot.versions import InvalidVersion, Version


class CannotLearn(Exception):
    """The text names the cause, and is fit for a user."""


class Wanted(Struct, frozen=True):
    provider: Provider
    version: Version
    # The registry that serves it. The two public ones serve different builds.
    host: str
    # Those that the target branch's lock files give. A pull request's own prove nothing.
    hashes: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return f"{self.provider} {self.version}"

    @property
    def is_known(self) -> bool:
        data = data_on(self.provider, learned_directories())
        release = next((each for each in data.releases if each.version == self.version), None)
        if not release or release in data.borrowed or not release.has_rules:
            return False
        return release.history.is_learned or any(each.version == self.version for each in data.tables)


def locked_in(head: Tree, target: Tree, directories: Iterable[str]) -> list[Wanted]:
    directories = list(directories)
    trusted: dict[tuple[str, Provider, Version], frozenset[str]] = {}
    for entry in entries_in(target, directories):
        key = entry.host, entry.provider, entry.version
        trusted[key] = trusted.get(key, frozenset()) | entry.hashes
    found = {
        (each.provider, each.version): Wanted(
            each.provider, each.version, each.host, trusted.get((each.host, each.provider, each.version), frozenset())
        )
        for each in entries_in(head, directories)
    }
    return [found[key] for key in sorted(found)]


def entries_in(tree: Tree, directories: Iterable[str]) -> Iterator[Wanted]:
    """A lock file that cannot be read names nothing. A review says what is wrong with it."""
    for directory in directories:
        with suppress(OSError, Unavailable, LimitExceeded, HclSyntaxError, InvalidAddress, InvalidVersion):
            for block in parse(tree.read(join(directory, LOCK_FILE))).blocks:
                written = {name: attribute.expression for name, attribute in block.body.attributes.items()}
                source = "".join(block.labels).lower()
                if block.type == "provider" and source.count("/") == 2 and "version" in written:
                    hashes = listed.items if isinstance(listed := written.get("hashes"), TupleOf) else ()
                    yield Wanted(
                        Provider.parse(source),
                        Version.parse(str(literal_of(written["version"]))),
                        source.partition("/")[0],
                        frozenset(str(literal_of(each)) for each in hashes),
                    )


def is_listed(provider: Provider, names: Iterable[str]) -> bool:
    """A name is a namespace or a provider, as `acme` or `acme/dns`, after its host unless that is a public one."""
    return any(len(given) > 1 and provider[: len(given)] == given for given in map(_parts, names))


def _parts(name: str) -> tuple[str, ...]:
    first, *rest = name.strip().lower().split("/")
    if first in (TERRAFORM_REGISTRY, OPENTOFU_REGISTRY):
        return "", *rest
    return (first, *rest) if "." in first or ":" in first else ("", first, *rest)
