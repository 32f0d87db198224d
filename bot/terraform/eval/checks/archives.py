"""Archives whose source the change takes away, or no longer finds. The provider makes them during the plan."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from bot.hcl.functions import OutOfReach
from bot.hcl.functions.strings import clean_path
from bot.hcl.messages import Raw
from bot.hcl.values import Unknown
from bot.providers.catalogue import FILE_SOURCES
from bot.terraform.addresses import is_managed
from bot.terraform.config.declarations import Argument, Resource
from bot.terraform.eval.checks.fault import Fault, FaultKind
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.local_files import ARCHIVE
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import Settings

_WAITS = "That holds unless a resource that it waits for writes its source first."


def archive_faults(phases: Phases, vertex: Vertex, _: Settings) -> Iterator[Fault]:
    block = vertex.declared
    if vertex.name.kind != ARCHIVE or not isinstance(block, Resource):
        return
    refers = any(use.target and is_managed(use.target.kind) for _, placed in vertex.arguments() for use in placed.uses)
    for context in phases.planned(vertex.node, block):
        match context.module.instance(block, context.key):
            case Unknown(args=(dict(arguments), _, awaited)):
                for name in FILE_SOURCES[ARCHIVE.removeprefix("data.")]:
                    if fault := _if_taken_away(phases, vertex, block.arguments.get(name), arguments.get(name), name):
                        yield replace(
                            fault, may_be_idle=not context.is_sure, proviso=_WAITS if refers or awaited else ""
                        )


def _if_taken_away(phases: Phases, vertex: Vertex, argument: Argument | None, given: object, name: str) -> Fault | None:
    """A source that neither commit has, or that git is now told to ignore, is most likely built by the pipeline."""
    if not (argument and isinstance(given, str) and phases.state and phases.is_missed):
        return None
    path, before = clean_path(given), phases.state.environment.workdir
    with suppress(OutOfReach):
        if phases.root.environment.workdir.has(path):
            return None
        was_there = before.has(path)
        if (was_there or _was_found_from_elsewhere(phases.state, vertex, name)) and phases.is_missed(
            path, not was_there
        ):
            return Fault(
                FaultKind.EXPRESSION,
                vertex,
                vertex.node,
                argument.site,
                "Archive creation error",
                "{0} is made from {1}, which is not there.",
                f"Correct its `{name}`, or put back what it names.",
                (vertex.name, next(iter(before.places_of(path)), None) or Raw.of(path, "file.path")),
                f"no file {path}",
                argument,
                needs_values=True,
                missing_file=path,
            )
    return None


def _was_found_from_elsewhere(base: Root, vertex: Vertex, name: str) -> bool:
    """Whether the archive's module has moved, away from a committed source."""
    node, old = base.nodes.get(vertex.node.path), vertex.declared_among(base.nodes)
    if not node or not node.moved_to or not isinstance(old, Resource):
        return False
    scope = base.scope_of(node)
    sources = (scope.arguments(old, key).get(name) for key in scope.expansion(old))
    return any(isinstance(source, str) and base.environment.workdir.has(source) for source in sources)
