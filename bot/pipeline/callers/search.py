"""Finding the directories of another repository that reach the module."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from bot.diff.roles import Roles
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import Unknown
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.pipeline.callers.publication import Publication
from bot.sources.address import InvalidSource, LocalSource, RegistrySource, Source, parse_source
from bot.sources.trees.tree import Unavailable
from bot.stacks.checkout import Checkout
from bot.terraform.config.declarations import ModuleCall
from bot.terraform.config.description import RootDescription
from bot.terraform.config.files import CONFIG_SUFFIXES, TOFU_SUFFIXES, file_at, is_config_name, parent_of
from bot.terraform.config.layout import is_tool_data
from bot.terraform.config.module_tree import Gap, ModuleNode, Modules
from bot.versions import Constraint, Dialect, InvalidConstraint

_REMOTE_SOURCE = deferred(rb'source(?<![\w-]source)"?\s*[=:]\s*"([^."\n][^"\n]*)"')
_UNREADABLE = (HclSyntaxError, LimitExceeded, Unavailable, FileNotFoundError)


class Leads:
    """Tells which remote modules are this one, or call it."""

    def __init__(self, modules: Modules, publication: Publication) -> None:
        self._modules, self._publication = modules, publication
        self._reaches: dict[tuple[Source, str], bool] = {}
        # The modules that could not be loaded, any of which may call this one.
        self.unseen: dict[str, Gap] = {}

    def is_known(self, source: Source) -> bool:
        """Whether the answer takes no version and no fetch."""
        is_asked = (source, "") in self._reaches and not isinstance(source, RegistrySource)
        return is_asked or self._publication.is_named_by(source)

    def reaches(self, source: Source, version: str = "") -> bool:
        if self._publication.is_named_by(source):
            return True
        if (source, version) not in self._reaches:
            nodes = [*self._loaded(source, version).walk()]
            self._reaches[source, version] = any(self._publication.is_named_by(node.source) for node in nodes)
            if not self._reaches[source, version]:
                self.unseen |= {node.origin: node.gap for node in nodes if node.gap and not node.gap.absent}
        return self._reaches[source, version]

    def _loaded(self, source: Source, version: str) -> ModuleNode:
        modules, top = self._modules, ModuleNode(source=source)
        try:
            top.constraint = Constraint.parse(version, Dialect.MODULE) if version else None
            modules.locate(top, tofu=False)
            top.module = modules.at(top.code) if top.code else None
            modules.grow(top, lambda *_: Unknown("unavailable", ()), tofu=False)
        except (LimitExceeded, HclSyntaxError, InvalidConstraint) as error:
            top.gap = Gap(str(error))
        return top


class Search:
    """A search of the text finds the addresses. Only files with that of another module are parsed."""

    def __init__(self, checkout: Checkout, roles: Roles, publication: Publication) -> None:
        self._checkout, self._roles, self._publication = checkout, roles, publication
        self._leads = Leads(checkout.modules, publication)
        self.unseen = self._leads.unseen

    def candidates(self) -> list[str]:
        """Loading each tells whether it does: the address may stand in a comment, or be computed."""
        return sorted({*self._naming, *self._indirect})

    def direct_calls(self, directory: str) -> list[tuple[ModuleCall, Source]]:
        """All calls by which a root reaches the module, if only the files with its address need be read for them."""
        checkout, layout = self._checkout, self._checkout.layout
        if directory in self._indirect or checkout.is_wrapped(directory) or checkout.is_template(directory):
            return []
        if any("override" in name or name.endswith(TOFU_SUFFIXES) for name in checkout.tree.entries(directory)):
            return []
        is_called = layout.possible_callers(directory) or any(checkout.wrapped_calling(directory, pinned=True))
        if is_called or checkout.wrapper.is_pattern(directory) or layout.is_only_linked(directory):
            return []
        with suppress(*_UNREADABLE):
            calls = [call for path in self._naming[directory] for call in _calls_in(checkout, path)]
            sources = ((call, remote(str(call.arguments["source"].literal))) for call in calls)
            return [(call, source) for call, source in sources if source and self._publication.is_named_by(source)]
        return []

    @cached_property
    def _naming(self) -> Mapping[str, Mapping[str, list[Source]]]:
        """By directory and file, the sources that lead to the module."""
        found: dict[str, dict[str, list[Source]]] = {}
        for path, text, source in _written(self._checkout):
            # Nothing is fetched for an address that is no module call's.
            versions = [""] if self._leads.is_known(source) else _versions(self._checkout, path, text)
            if any(self._leads.reaches(source, version) for version in versions):
                found.setdefault(parent_of(path), {}).setdefault(path, []).append(source)
        return found

    @cached_property
    def _indirect(self) -> set[str]:
        """The directories that may reach it otherwise than by its address in their own files."""
        layout, found = self._checkout.layout, {*self._checkout.layout.computing_sources, *self._wrapped()}
        for directory, files in self._naming.items():
            found.update(parent_of(link) for path in files for link in layout.links_to(path))
            if not all(self._publication.is_named_by(source) for sources in files.values() for source in sources):
                found.add(directory)
        above = {*self._roles.all_callers({*found, *self._naming}, [self._checkout])}
        # Those above leave out a directory that has the address itself.
        calling = {caller for called in (*found, *above, *self._naming) for caller in layout.possible_callers(called)}
        return found | above | (calling & self._naming.keys())

    def _wrapped(self) -> Iterator[str]:
        for unit in _units(self._checkout):
            if unit.module_directory is None and not unit.source:
                self.unseen[unit.directory] = Gap("a Terragrunt unit's source cannot be computed from the files")
            source = remote(unit.source or "") if unit.module_directory is None else None
            if unit.own_ref or unit.generated or (source and self._leads.reaches(source)):
                yield unit.directory


def remote_calls(checkout: Checkout) -> set[tuple[str, str]] | None:
    """The source and the version of each remote module that is called. None if only loading the roots can tell."""
    found = {(text, version) for path, text, _ in _written(checkout) for version in _versions(checkout, path, text)}
    for unit in _units(checkout):
        if unit.own_ref or unit.generated or (unit.module_directory is None and not unit.source):
            return None
        found |= {(unit.source, "")} if unit.source and unit.module_directory is None else set()
    return None if checkout.layout.computing_sources else found


def remote(text: str) -> Source | None:
    try:
        source = parse_source(text)
    except InvalidSource:
        return None
    return None if isinstance(source, LocalSource) else source


def _written(checkout: Checkout) -> Iterator[tuple[str, str, Source]]:
    """Each text that looks like a remote module's source, after its file."""
    for path, texts in checkout.tree.search(_REMOTE_SOURCE, CONFIG_SUFFIXES).items():
        for text in () if is_tool_data(path) else dict.fromkeys(texts):
            if "${" not in text and (source := remote(text)):
                yield path, text, source


def _versions(checkout: Checkout, path: str, source: str) -> list[str]:
    """One for each call in the file that has the source. A file that cannot be read is taken to have one."""
    try:
        calls = [call.arguments for call in _calls_in(checkout, path) if call.arguments["source"].literal == source]
        return [str(each["version"].literal or "") if "version" in each else "" for each in calls]
    except _UNREADABLE:
        return [""]


def _calls_in(checkout: Checkout, path: str) -> list[ModuleCall]:
    if not (file := file_at(checkout.tree, path)) or not is_config_name(file.name):
        return []
    file = checkout.modules.prepared(file)
    blocks = (block for block in file.body().blocks if block.type == "module" and len(block.labels) == 1)
    return [ModuleCall(file, block) for block in blocks if "source" in block.body.attributes]


def _units(checkout: Checkout) -> Iterator[RootDescription]:
    """A unit's source is mostly put together from other files, so each unit is evaluated."""
    for directory in checkout.wrapper.directories():
        yield from (checkout.describe(directory, each) for each in checkout.deployments_of(directory))
