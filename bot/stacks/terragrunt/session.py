"""What the files of one unit share while they are evaluated, and their view of the repository."""

from __future__ import annotations

import glob
import posixpath
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache

from msgspec import Struct, field

from bot.encryption import why_withheld
from bot.hcl.functions import OutOfReach
from bot.hcl.syntax import Attribute, BlockShape, Body, HclSyntaxError
from bot.hcl.syntax.parse import parse, parse_json
from bot.hcl.values import Unknown, Value
from bot.hcl.values.budget import Budget
from bot.sources.trees.tree import EntryKind, Tree, Unavailable
from bot.stacks.blanks import BLANK, Filling, blank, files_named, filled
from bot.stacks.terragrunt.mounts import Mount, Mounted
from bot.stacks.terragrunt.names import CONFIG_NAMES
from bot.terraform.config.description import Lacking, Mistake, Opaque, SetupError
from bot.terraform.config.files import CHECKOUT, Site, is_within, join, leaves_tree
from bot.terraform.config.guards import may_fail_quietly
from bot.terraform.eval.workdir import MAY_BE_NAMED, pattern_of

MAX_UNIT_STEPS = 1_000_000

_PARSES_KEPT = 8192
_PLAIN, _NAMED = BlockShape(), BlockShape(1)
_BLOCKS = {
    "terraform": BlockShape(0, {"extra_arguments": _NAMED}),
    "locals": _PLAIN,
    "remote_state": _PLAIN,
    "generate": _NAMED,
    "dependency": _NAMED,
    "feature": _NAMED,
}


class Session(Struct):
    """Reads the repository for one unit, and records what was read and what failed."""

    tree: Tree
    unit: str
    # The environment variables that are taken to be set.
    environment: Filling = field(default_factory=dict)
    budget: Budget = field(default_factory=lambda: Budget(MAX_UNIT_STEPS))
    # The paths that were read or looked for, and the directories that were listed.
    asked: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)
    # For the paths that were only partly known.
    patterns: set[str] = field(default_factory=set)
    included: list[str] = field(default_factory=list)
    # The files that were read as Terragrunt's configuration.
    configs: set[str] = field(default_factory=set)
    # For each path that the environment chooses, the files that it can name.
    choices: list[dict[str, Filling]] = field(default_factory=list)
    # For each environment variable that chooses what is generated, the values that it is tested for.
    tested: dict[str, dict[str, None]] = field(default_factory=dict)
    # Each attribute evaluated and each file read, in order.
    trail: list[Site] = field(default_factory=list)
    errors: list[SetupError] = field(default_factory=list)
    opaque: set[Opaque] = field(default_factory=set)
    # Whether the unit's source is a remote one, at a ref or a version that cannot be computed.
    has_unknown_release: bool = False
    # Whether it reads `values`, which neither a stack nor a file gives it.
    lacks_values: bool = False
    # Why expressions could not be evaluated, in order.
    failures: list[str] = field(default_factory=list)

    # The attributes that are being evaluated, innermost last.
    evaluating: list[tuple[Attribute, Site]] = field(default_factory=list)
    lacking: list[Lacking] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)

    def __post_init__(self) -> None:
        if mount := self.mount:
            self.asked |= mount.asked
            self.listed |= mount.listed
            self.patterns |= mount.patterns
            self.trail += mount.trail
            self.lacking += mount.lacking
            self.mistakes += mount.mistakes
            self.opaque |= mount.opaque

    @property
    def mount(self) -> Mount | None:
        """How a stack generates the unit, if one does."""
        return self.tree.mounts.get(self.unit) if isinstance(self.tree, Mounted) else None

    def site(self, path: str, line: int, end_line: int) -> Site:
        fetched_by = self.tree.fetched_by(path) if isinstance(self.tree, Mounted) else None
        return fetched_by or Site(self.tree.real_path(path), line, end_line)

    def lacks(self, *paths: str) -> None:
        """Notes that the attribute in hand needs one of these files, unless it may do without."""
        if self.evaluating and not self.may_do_without:
            self.lacking.append(Lacking(self.evaluating[-1][1], paths))

    @property
    def may_do_without(self) -> bool:
        """Whether the attribute in hand provides for a file that is missing, as `try(file(…), "")` does."""
        return any(may_fail_quietly(attribute.expression) for attribute, _ in self.evaluating[-1:])

    def kind(self, path: str) -> EntryKind | None:
        self.asked.update((path, self.tree.real_path(path)))
        entry = self.tree.entry(path)
        return entry.kind if entry else None

    def may_read(self, pattern: str) -> None:
        """Notes the files to which a path may lead, taking each unknown part of it to lie within one name."""
        self.patterns.add(pattern)
        for path in matching(self.tree, pattern):
            if entry := self.tree.entry(path):
                self.opaque.add(Opaque(self.tree.real_path(path), MAY_BE_NAMED, entry.id, if_edited=True))

    def offer(self, path: Value, directories: Iterable[str], prefix: str = "") -> None:
        """Notes the files that a path can name from the first directory that has any, if only `get_env` is unknown."""
        text = _with_blanks(path)
        if not text or not text.startswith(prefix) or not BLANK.sub("", text := text.removeprefix(prefix)).strip("/."):
            return
        for directory in directories:
            with suppress(OutOfReach):
                inside = locate(directory, text)
                self.may_read(BLANK.sub("*", glob.escape(inside)))
                if found := self._files_named(inside, path):
                    self.choices.append(found)
                    return

    def _files_named(self, text: str, path: Value) -> dict[str, Filling]:
        """A variable that is the whole name of the file says nothing of it, but its default shows what its kin are."""
        folder, name = posixpath.split(text)
        if not (whole := BLANK.fullmatch(name)):
            return dict(files_named(self.tree, text))
        match path:
            case Unknown(args=(*_, Unknown(op="get_env", args=(_, str(default))))) if default:
                like = posixpath.join(posixpath.dirname(default), name + posixpath.splitext(default)[1])
                kin = files_named(self.tree, join(folder or ".", like))
                return {file: {**filling, whole[1]: filled(like, filling)} for file, filling in kin}
        return {}

    def config_in(self, directory: str) -> str | None:
        paths = (join(directory, name) for name in CONFIG_NAMES)
        return next((path for path in paths if self.kind(path) in (EntryKind.FILE, EntryKind.BROKEN_LINK)), None)

    def read(self, path: str) -> bytes | None:
        """Raises OutOfReach or LimitExceeded."""
        self.kind(path)
        try:
            data = self.tree.read(path)
        except FileNotFoundError:
            return None
        except Unavailable as error:
            raise OutOfReach(str(error)) from None
        if reason := why_withheld(data):
            raise OutOfReach(reason)
        return data

    def whole(self, path: str, data: bytes) -> Site:
        return self.site(path, 1, data.rstrip(b"\n").count(b"\n") + 1)


class FilesFrom(Struct, frozen=True):
    """The repository as `file` and its kin see it from one directory."""

    session: Session
    directory: str

    def read(self, path: str) -> bytes | None:
        inside = locate(self.directory, path)
        try:
            data = self.session.read(inside)
        except OutOfReach as error:
            entry = self.session.tree.entry(inside)
            self.session.opaque.add(Opaque(self.session.tree.real_path(inside), str(error), entry.id if entry else ""))
            raise
        if data is not None:
            self.session.trail.append(self.session.whole(inside, data))
        return data

    def list(self, directory: str) -> Sequence[str]:
        inside = locate(self.directory, directory)
        self.session.listed.update((inside, self.session.tree.real_path(inside)))
        return [path.removeprefix(f"{inside}/") for path in self.session.tree.files(inside)]

    def may_read(self, path: Value) -> None:
        if pattern := pattern_of(path):
            self.session.may_read(locate(glob.escape(self.directory), pattern))


def matching(tree: Tree, pattern: str) -> list[str]:
    """The files that fit a shell pattern, whose wildcards each lie within one name."""
    paths = ["."]
    for step in pattern.split("/"):
        paths = [join(at, name) for at in paths for name in sorted(tree.entries(at)) if fnmatchcase(name, step)]
    return [path for path in paths if (entry := tree.entry(path)) and entry.kind is EntryKind.FILE]


def _with_blanks(path: Value) -> str | None:
    if not isinstance(path, Unknown) or path.op != "template":
        return None
    texts = []
    for part in path.args:
        is_variable = isinstance(part, Unknown) and part.op == "get_env" and part.args and isinstance(part.args[0], str)
        if not is_variable and not isinstance(part, str):
            return None
        texts.append(blank(str(part.args[0])) if isinstance(part, Unknown) else str(part))
    return "".join(texts)


def absolute(path: str) -> str:
    return join(CHECKOUT, path)


def relative(path: str, start: str) -> str:
    return posixpath.relpath(absolute(path), absolute(start))


def locate(directory: str, written: str) -> str:
    """The repository's path for one written in `directory`. Raises OutOfReach."""
    path = join(directory, written)
    if is_within(path, CHECKOUT):
        return posixpath.relpath(path, CHECKOUT)
    if leaves_tree(path) or written.startswith("~"):
        raise OutOfReach("it lies outside the repository")
    return path


@lru_cache(maxsize=_PARSES_KEPT)
def parse_config(data: bytes, is_json: bool) -> Body:
    if not is_json:
        return parse(data)
    try:
        return parse_json(data, BlockShape(0, {**_BLOCKS, "include": _NAMED}))
    except HclSyntaxError:
        # The label of an include is optional.
        return parse_json(data, BlockShape(0, {**_BLOCKS, "include": _PLAIN}))
