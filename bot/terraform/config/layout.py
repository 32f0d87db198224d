"""Who calls and reads what in one commit, found by a cheap search and confirmed by parsing only where it matters."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from bot import shortcuts
from bot.caching import cached_on_owner
from bot.hcl.syntax import Expression, HclSyntaxError, Literal
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.providers.catalogue import FILE_SOURCES
from bot.sources.trees.base import SKIPPED_DIRECTORIES
from bot.sources.trees.tree import Tree, Unavailable
from bot.terraform.config.declarations import literal_of
from bot.terraform.config.files import CONFIG_SUFFIXES, ancestors, file_at, is_config_name, is_within, join, parent_of
from bot.terraform.config.inputs import TFVARS_SUFFIXES
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import Code, Modules
from bot.terraform.config.words import has_word

# A local path, or the start of a computed source. The word comes first, as a literal start is found fastest.
_LOCAL_SOURCE = deferred(
    rb'source(?<![\w-]source)"?\s*(?:/\*|[=:]\s*(?:"\.\.?[/\\][^"\n]*"|"\$\{(?=var\.|local\.|\w+\(|")'
    rb"|var\.|local\.|\w*\(|/\*))"
)
_SEPARATORS = deferred(r"[\\/]+")
# Finds every file.
START = deferred(rb"\A")
STACK_SUFFIXES = tuple(f".tf{kind}.{syntax}" for kind in ("component", "stack", "deploy") for syntax in ("hcl", "json"))
_FILE_SOURCE = "|".join(f'(?<=data "{kind}")' for kind in FILE_SOURCES).encode()
_FILE_READ = deferred(rb'file(?:(?:set|exists|base64\w*|md5|sha\d+)?\s*(?:\(|/[/*]|#)|"(?:%b))' % _FILE_SOURCE)
_OWN_PLACE = deferred(rb"path(?:\.(?:module|root|cwd)|(?<=abspath)\()")
_ABSOLUTE_PLACE = deferred(rb"path(?:\.cwd|(?<=abspath)\()")
# The fewer the characters that its branches start with, the faster it is found.
_UPWARD_PATH = deferred(
    rb'source\s*=\s*"\.\./[\w./-]*|dirname\((?:\w+\))?'
    # These go up from a computed directory, or cut an absolute path short.
    rb"|\.\.(?<=\}/\.\.)(?<!path\.module\}/\.\.)(?<!path\.root\}/\.\.)(?<!path\.cwd\}/\.\.)"
    rb'|\.(?<=path\.)(?:(?:root|module)\)|cwd)(?:\)\[|,\s*")'
    rb'|\.\./[\w./-]*|\.\.(?<=["/]\.\.)"'
)


class Layout:
    """Answers which directories call, link to or read which others, without loading every module."""

    def __init__(self, tree: Tree, modules: Modules) -> None:
        self.tree = tree
        self._modules = modules
        self.cache = modules.fetcher.cache

    def has_config(self, directory: str) -> bool:
        return not is_tool_data(directory) and any(map(is_config_name, self.tree.entries(directory)))

    @cached_property
    def directories(self) -> list[str]:
        """Every directory with configuration."""
        return sorted(self.configured)

    @cached_property
    def configured(self) -> set[str]:
        """The same as a set. Unlike `has_config`, this lists no directory, so no verdict rests on their other files."""
        return set(map(parent_of, self._hits(START, CONFIG_SUFFIXES)))

    def callers(self, directory: str, but: Container[str] = ()) -> Iterator[str]:
        """The directories with a module call to this one."""
        for caller, source, path in sorted(self._mentions.get(directory, ())):
            if caller in but:
                continue
            modules = (self._modules.at(Code(self.tree, caller), tofu) for tofu in (True, False))
            # The one file mostly settles it, which leaves the others to be read where the work is shared out.
            if (shortcuts.ENABLED and self._surely_calls(path, source)) or any(
                _may_call(module, source) for module in modules
            ):
                yield caller

    def _surely_calls(self, path: str, source: str) -> bool:
        names = self.tree.entries(parent_of(path))
        if not is_config_name(posixpath.basename(path)) or any("override" in name for name in names):
            return False
        return any(_spelling(literal_of(written)) == source for written in self._sources_in(path) or ())

    def possible_callers(self, directory: str) -> set[str]:
        """Those whose text has its path as a source. This parses nothing."""
        return {caller for caller, *_ in self._mentions.get(directory, ())}

    @cached_property
    def components(self) -> set[str]:
        """The directories that a Terraform stack names as a source."""
        written = self.search(_LOCAL_SOURCE, STACK_SUFFIXES)
        return {join(stack, text.split('"')[-2]) for stack, text in written if text.endswith('"')}

    def called_within(self, directory: str) -> list[str]:
        return [called for called in self._mentions if is_within(called, directory)]

    @cached_property
    def computing_sources(self) -> set[str]:
        """The directories that may compute a module's source, and so may call anything."""
        found = self._hits(_LOCAL_SOURCE, CONFIG_SUFFIXES)
        paths = (path for path, texts in found.items() if any("${" in text or not _is_plain(text) for text in texts))
        # Resources have arguments of that name too, and each root that is named here is loaded for every change.
        return {parent_of(path) for path in paths if self._computes_a_source(path)}

    def _computes_a_source(self, path: str) -> bool:
        sources = self._sources_in(path) if shortcuts.ENABLED else None
        return sources is None or not all(isinstance(source, Literal) for source in sources)

    @cached_on_owner
    def _sources_in(self, path: str) -> list[Expression] | None:
        """None if the file cannot be read."""
        try:
            blocks = self._modules.prepared(file).body().blocks if (file := file_at(self.tree, path)) else ()
            written = (block.body.attributes.get("source") for block in blocks if block.type == "module")
            return [source.expression for source in written if source]
        except (HclSyntaxError, LimitExceeded, Unavailable, FileNotFoundError):
            return None

    def links_to(self, path: str) -> Iterator[str]:
        """The other paths under which a file is seen."""
        for link, target in self.tree.symlinks().items():
            if is_within(path, target):
                yield link if path == target else join(link, path.removeprefix(f"{target}/"))

    @cached_property
    def readers(self) -> set[str]:
        """The directories that call a file function, or have a data source that reads a file."""
        return {directory for directory, _ in self.search(_FILE_READ)}

    @cached_property
    def upward_paths(self) -> Mapping[str | None, set[str]]:
        """The `../` paths written in each directory, through which it may read files that are not below it.

        Each may be only the start of a path, whose rest is computed. Those of a variable file count for the
        configuration above it. If there is none they stand under None, as any root may be given them.
        """
        found: dict[str | None, set[str]] = {}
        for directory, path in self.search(_UPWARD_PATH, CONFIG_SUFFIXES + TFVARS_SUFFIXES):
            if path.startswith("source"):
                path = path.partition('"')[2]
                # A module's source names no file to read.
                if self.has_config(join(directory, path)):
                    continue
            if path.startswith("dirname(") and path.endswith(")") and not self._may_loop_over_its_place(directory):
                continue
            home = next((folder for folder in (directory, *ancestors(directory)) if folder in self.configured), None)
            # One that only goes up is the start of another, which may go further.
            if path.startswith("../") and (path.strip("./") or not home):
                found.setdefault(home, set()).add(path)
            elif home:
                # A path that is put together may lead anywhere.
                found.setdefault(home, set()).add(posixpath.relpath("/", f"/{home}"))
        return found

    def _may_loop_over_its_place(self, directory: str) -> bool:
        """Otherwise a loop's variable holds a name below it, such as `fileset` gives, whose `dirname` stays there."""
        if not shortcuts.ENABLED or any(map(_OWN_PLACE.search, self._own_texts(directory))):
            return True
        above = [directory]
        for called in above:
            above += self.possible_callers(called).difference(above)
        return any(_ABSOLUTE_PLACE.search(text) for caller in above[1:] for text in self._own_texts(caller))

    def may_hand_over(self, directory: str, names: Collection[str] = ()) -> bool:
        """Whether it calls a remote module, which no search sees, and spells one of the names, if any, in a path."""
        if names:
            spelled = re.compile(rb'["/](?:%b)["/]' % b"|".join(re.escape(name.encode()) for name in names))
            if not any(map(spelled.search, self._own_texts(directory))):
                return False
        calls = self._modules.at(Code(self.tree, directory), True).calls.values()
        try:
            return any(
                not str(call.arguments["source"].literal).startswith(".")
                for call in calls
                if "source" in call.arguments
            )
        except (LimitExceeded, HclSyntaxError):
            return True

    def _own_texts(self, directory: str) -> Iterator[bytes]:
        for name in self.tree.entries(directory):
            if name.endswith(CONFIG_SUFFIXES + TFVARS_SUFFIXES):
                with suppress(OSError, LimitExceeded, Unavailable):
                    yield self.tree.read(join(directory, name))

    def gives_its_path(self, directory: str) -> bool:
        """Whether it is a module with an output through which its callers may read its files."""
        if not self.possible_callers(directory):
            return False
        outputs = self._modules.at(Code(self.tree, directory), True).outputs.values()
        return any(
            has_word(argument, "path") and has_word(argument, "module")
            for each in outputs
            for argument in each.arguments.values()
        )

    def is_only_linked(self, directory: str) -> bool:
        """Whether each of its configuration files is there for other directories to link to."""
        linked = self._linked_from_elsewhere.get(directory, ())
        names = [name for name in self.tree.entries(directory) if is_config_name(name)] if linked else []
        return bool(names) and all(join(directory, name) in linked for name in names)

    @cached_property
    def _linked_from_elsewhere(self) -> Mapping[str, set[str]]:
        """By directory, its files to which a link in another leads."""
        found: dict[str, set[str]] = {}
        for link, target in self.tree.symlinks().items():
            if parent_of(link) != parent_of(target):
                found.setdefault(parent_of(target), set()).add(target)
        return found

    @cached_property
    def _mentions(self) -> Mapping[str, set[tuple[str, str, str]]]:
        """By the directory that a source names: the directory that has it, its spelling, and the file."""
        found: dict[str, set[tuple[str, str, str]]] = {}
        links = self.tree.symlinks()
        for path, texts in self._hits(_LOCAL_SOURCE, CONFIG_SUFFIXES).items():
            caller = parent_of(path)
            written: list[object] = [text.split('"')[-2] for text in texts if _is_plain(text)]
            # Brackets or a comment may stand around a path, which only parsing shows.
            written += map(literal_of, self._sources_in(path) or ()) if len(written) < len(texts) else ()
            for source in {_spelling(each) for each in written if str(each).startswith(".")}:
                called = join(caller, source)
                is_linked = links and not links.keys().isdisjoint((called, *ancestors(called)))
                found.setdefault(self.tree.real_path(called) if is_linked else called, set()).add(
                    (caller, source, path)
                )
        return found

    def search(
        self, pattern: re.Pattern[bytes], suffixes: tuple[str, ...] = CONFIG_SUFFIXES
    ) -> Iterator[tuple[str, str]]:
        """Each match, with the directory that has the file or a link to it."""
        for path, matches in self._hits(pattern, suffixes).items():
            directory = parent_of(path)
            yield from ((directory, match) for match in matches)

    @cached_on_owner
    def _hits(self, pattern: re.Pattern[bytes], suffixes: tuple[str, ...]) -> dict[str, Sequence[str]]:
        found = self.tree.search(pattern, suffixes)
        linked = {link: found[target] for link, target in self.tree.symlinks().items() if target in found}
        return {path: matches for path, matches in {**found, **linked}.items() if not is_tool_data(path)}


def is_tool_data(path: str) -> bool:
    return ".terra" in path and not SKIPPED_DIRECTORIES.isdisjoint(path.split("/"))


def _is_plain(hit: str) -> bool:
    return hit.endswith('"')


def _may_call(module: Module, source: str) -> bool:
    written = (call.arguments.get("source") for call in module.calls.values())
    try:
        return bool(module.unread) or any(argument and _spelling(argument.literal) == source for argument in written)
    except (LimitExceeded, HclSyntaxError):
        return True


def _spelling(source: object) -> str:
    return _SEPARATORS.sub("/", str(source))
