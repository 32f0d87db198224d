"""Finding the directories of another repository that reach the module."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from bot.diff.roles import Roles
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import Unknown
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.pipeline.callers.publication import Publication
from bot.sources.address import InvalidSource, LocalSource, RegistrySource, Source, parse_source
from bot.sources.trees.tree import Unavailable
from bot.stacks.checkout import Checkout
from bot.terraform.config.declarations import literal_of
from bot.terraform.config.files import CONFIG_SUFFIXES, file_at, parent_of
from bot.terraform.config.layout import is_tool_data
from bot.terraform.config.module_tree import Gap, ModuleNode
from bot.versions import Constraint, Dialect, InvalidConstraint

_REMOTE_SOURCE = deferred(rb'source(?<![\w-]source)"?\s*[=:]\s*"([^."\n][^"\n]*)"')


class Search:
    """A search of the text finds the addresses. Only files with that of another module are parsed."""

    def __init__(self, checkout: Checkout, roles: Roles, publication: Publication) -> None:
        self._checkout, self._roles, self._publication = checkout, roles, publication
        self._reaches: dict[tuple[Source, Constraint | None], bool] = {}
        # The modules that could not be loaded, any of which may call this one.
        self.unseen: dict[str, Gap] = {}

    def candidates(self) -> list[str]:
        """Loading each tells whether it does: the address may stand in a comment, or be computed."""
        found = {*self._naming(), *self._checkout.layout.computing_sources, *self._wrapped()}
        return sorted({*found, *self._roles.all_callers(found, [self._checkout])})

    def _naming(self) -> Iterator[str]:
        layout = self._checkout.layout
        for path, texts in self._checkout.tree.search(_REMOTE_SOURCE, CONFIG_SUFFIXES).items():
            if not is_tool_data(path) and any(self._leads_here(path, text) for text in dict.fromkeys(texts)):
                yield from map(parent_of, (path, *layout.links_to(path)))

    def _leads_here(self, path: str, text: str) -> bool:
        if "${" in text or not (source := _remote(text)):
            return False
        if self._publication.is_named_by(source):
            return True
        if (source, None) in self._reaches and not isinstance(source, RegistrySource):
            return self._reaches[source, None]
        # Nothing is fetched for an address that is no module call's.
        return any(self._reaches_here(source, constraint) for constraint in self._versions(path, text))

    def _versions(self, path: str, source: str) -> list[Constraint | None]:
        """One for each call in the file that has the source."""
        found: list[Constraint | None] = []
        with suppress(HclSyntaxError, LimitExceeded, Unavailable, FileNotFoundError, InvalidConstraint):
            file = file_at(self._checkout.tree, path)
            for block in self._checkout.modules.prepared(file).body().blocks if file else ():
                written = block.body.attributes if block.type == "module" else {}
                if "source" in written and literal_of(written["source"].expression) == source:
                    version = literal_of(written["version"].expression) if "version" in written else None
                    found.append(Constraint.parse(str(version), Dialect.MODULE) if version else None)
        return found

    def _wrapped(self) -> Iterator[str]:
        """A unit's source is mostly put together from other files, so each unit is evaluated."""
        checkout = self._checkout
        for directory in checkout.wrapper.directories():
            for unit in (checkout.describe(directory, each) for each in checkout.deployments_of(directory)):
                if unit.module_directory is None and not unit.source:
                    self.unseen[directory] = Gap("a Terragrunt unit's source cannot be computed from the files")
                source = _remote(unit.source or "") if unit.module_directory is None else None
                if unit.own_ref or unit.generated or (source and self._reaches_here(source, None)):
                    yield directory

    def _reaches_here(self, source: Source, constraint: Constraint | None) -> bool:
        if self._publication.is_named_by(source):
            return True
        if (source, constraint) not in self._reaches:
            nodes = [*self._loaded(source, constraint).walk()]
            self._reaches[source, constraint] = any(self._publication.is_named_by(node.source) for node in nodes)
            if not self._reaches[source, constraint]:
                self.unseen |= {node.origin: node.gap for node in nodes if node.gap and not node.gap.absent}
        return self._reaches[source, constraint]

    def _loaded(self, source: Source, constraint: Constraint | None) -> ModuleNode:
        modules, top = self._checkout.modules, ModuleNode(source=source, constraint=constraint)
        modules.locate(top, tofu=False)
        try:
            top.module = modules.at(top.code) if top.code else None
            modules.grow(top, lambda *_: Unknown("unavailable", ()), tofu=False)
        except (LimitExceeded, HclSyntaxError) as error:
            top.gap = Gap(str(error))
        return top


def _remote(text: str) -> Source | None:
    try:
        source = parse_source(text)
    except InvalidSource:
        return None
    return None if isinstance(source, LocalSource) else source
