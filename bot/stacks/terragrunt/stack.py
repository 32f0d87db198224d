"""The units that `terragrunt.stack.hcl` files generate."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from bot.hcl.functions import OutOfReach
from bot.hcl.syntax import Block, HclSyntaxError
from bot.hcl.values import Value
from bot.limits import LimitExceeded
from bot.sources.address import InvalidSource, parse_source
from bot.sources.modules.fetcher import Fetcher, NoSuchVersion
from bot.sources.trees.tree import Tree, Unavailable
from bot.stacks.terragrunt.components import autoinclude_of, components
from bot.stacks.terragrunt.config import Config, Library
from bot.stacks.terragrunt.forcing import force
from bot.stacks.terragrunt.mounts import Mount, Mounted
from bot.stacks.terragrunt.names import COMPONENTS, STACK_FILE
from bot.stacks.terragrunt.session import Session, absolute
from bot.stacks.terragrunt.source import local_module, spelled_out
from bot.terraform.config.description import SetupError
from bot.terraform.config.files import is_within, join, leaves_tree

MAX_STACK_DEPTH = 16
MAX_GENERATED = 20_000

_GENERATED = ".terragrunt-stack"


class Stacks:
    """Generates the stacks of one commit into `tree`."""

    def __init__(
        self, below: Tree, directories: Iterable[str], fetcher: Fetcher | None, was_unit: Callable[[str], bool]
    ) -> None:
        self.tree = Mounted(below)
        self._fetcher = fetcher
        # The repository's directories that a block copies. They are patterns, and have no state of their own.
        self.sources: set[str] = set()
        generated = {}
        for directory in directories:
            if directory not in self.tree.mounts:
                generated[directory] = self._generate(directory, 0)
        # Each generated unit. A stack that cannot be worked out stands as one, with its errors.
        self.units = {
            unit
            for directory, units in generated.items()
            for unit in units
            if directory not in self.sources or was_unit(unit)
        }

    def _generate(self, directory: str, depth: int) -> list[str]:
        path = join(directory, STACK_FILE)
        session = Session(self.tree, directory)
        whole = session.site(path, 1, 1)
        blocks: dict[str, tuple[str, Mount]] = {}
        try:
            if depth > MAX_STACK_DEPTH or len(self.tree.mounts) > MAX_GENERATED:
                raise LimitExceeded(f"stacks nest over {MAX_STACK_DEPTH} deep, or make over {MAX_GENERATED:,} units")
            if config := Library(session).standalone(path, whole):
                blocks = session.budget.run(self._blocks, config)
        except (LimitExceeded, HclSyntaxError) as error:
            session.errors.append(SetupError(whole, str(error)))
        # What stops the stack's file stops each of its units.
        read = Mount(
            whole,
            trail=(whole,),
            asked=frozenset(session.asked),
            listed=frozenset(session.listed),
            patterns=frozenset(session.patterns),
            lacking=tuple(session.lacking),
            mistakes=tuple(session.mistakes),
            opaque=frozenset(session.opaque),
        )
        units = []
        for place, (kind, mount) in blocks.items():
            self.tree.mounts[place] = replace(
                mount,
                asked=mount.asked | read.asked,
                listed=mount.listed | read.listed,
                patterns=read.patterns,
                lacking=read.lacking,
                mistakes=read.mistakes,
                opaque=read.opaque,
            )
            units += self._generate(place, depth + 1) if kind == "stack" and mount.tree else [place]
        if session.errors:
            own = self.tree.mounts.get(directory, read)
            self.tree.mounts[directory] = replace(
                own, errors=tuple(session.errors), asked=read.asked, lacking=read.lacking, mistakes=read.mistakes
            )
            units.append(directory)
        return units

    def _blocks(self, config: Config) -> dict[str, tuple[str, Mount]]:
        session, found = config.session, dict[str, tuple[str, Mount]]()
        inherited = list(session.trail)
        force(config.locals)
        shared = session.trail[len(inherited) :]
        placed = [(owner, block, self._place(owner, block)) for owner, block in components(config)]
        for kind in COMPONENTS:
            paths: dict[str, Value] = {
                block.labels[0]: {"path": absolute(place), "name": block.labels[0]}
                for _, block, place in placed
                if place and block.type == kind and block.labels
            }
            for owner, _, _ in placed:
                owner.variables.setdefault(kind, paths)
        for owner, block, place in placed:
            if place in found:
                session.errors.append(SetupError(owner.site(block), "two blocks have the same path", True))
            if place:
                start = len(session.trail)
                mount = self._mount(owner, block)
                trail = (*session.trail[start:], owner.site(block), *shared, *inherited)
                found[place] = block.type, replace(mount, trail=trail)
        return found

    @staticmethod
    def _place(config: Config, block: Block) -> str | None:
        session, written = config.session, block.body.attributes
        if "path" not in written or "source" not in written:
            session.errors.append(SetupError(config.site(block), f"a {block.type} needs a source and a path", True))
            return None
        if not (path := config.required_text(written["path"], f"the path of a {block.type}")):
            return None
        is_bare = config.attributes(block.body).get("no_dot_terragrunt_stack") in (True, "true")
        place = join(session.unit if is_bare else join(session.unit, _GENERATED), path)
        if leaves_tree(place) or place == session.unit or not is_within(place, session.unit):
            session.errors.append(SetupError(config.site(block), f"the path of a {block.type} leaves its stack"))
            return None
        return place

    def _mount(self, config: Config, block: Block) -> Mount:
        session, site = config.session, config.site(block)
        values = config.attributes(block.body).get("values")
        force(values)
        # A source that cannot be worked out is the gap of this block alone.
        earlier = len(session.errors)
        source = config.required_text(block.body.attributes["source"], f"the source of a {block.type}")
        mount = Mount(
            site,
            values,
            source or "",
            errors=tuple(session.errors[earlier:]),
            is_private=bool(session.mount and session.mount.is_private),
        )
        del session.errors[earlier:]
        for nested in block.body.blocks:
            if nested.type != "autoinclude":
                reason = f"the block {nested.type} is not followed"
                return replace(mount, errors=(SetupError(config.site(nested), reason),))
            mount = replace(mount, autoinclude=autoinclude_of(config, nested))
        try:
            return self._with_files(session, mount) if source else mount
        except (OutOfReach, InvalidSource, LimitExceeded, NoSuchVersion) as error:
            return replace(mount, errors=(SetupError(site, f"the source of a {block.type} cannot be read: {error}"),))
        except Unavailable as error:
            return replace(mount, unavailable=error)

    def _with_files(self, session: Session, mount: Mount) -> Mount:
        directory, ref = local_module(session, mount.source) or (None, None)
        if directory and not ref:
            tree, inside = self.tree.origin(directory)
            if tree is self.tree.below:
                self.sources.add(inside)
            return replace(mount, tree=tree, directory=inside, listed=frozenset({inside}))
        if not self._fetcher:
            raise Unavailable("nothing can be fetched")
        if directory and ref:
            return replace(mount, tree=self._fetcher.own_ref(ref), directory=directory)
        package = self._fetcher.module(parse_source(spelled_out(mount.source)))
        return replace(
            mount, tree=package.tree, directory=package.directory, is_private=mount.is_private or package.is_private
        )
