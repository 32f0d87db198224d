"""The outputs that a unit reads from other units."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

from bot.caching import cached_on_owner
from bot.hcl.functions import OutOfReach
from bot.hcl.syntax import Attribute, Body
from bot.hcl.syntax.traversals import Key, traversal
from bot.hcl.values import Value
from bot.stacks.terragrunt.config import Config, Section, mocks_for, setting
from bot.stacks.terragrunt.names import STACK_FILE
from bot.stacks.terragrunt.session import locate
from bot.terraform.config.description import Dependency, Lacking, Mistake, MistakeKind
from bot.terraform.config.files import Site, join, parent_of
from bot.terraform.config.guards import parts


def dependencies(config: Config) -> Iterator[Dependency]:
    sections = config.labelled("dependency")
    directories = {label: _directory(config, section) for label, section in sections.items()}
    for layer in config.layers if sections else ():
        for attribute in _attributes(layer.body):
            for label, output in (read for read in _reads(attribute) if read[0] in sections):
                settings = sections[label].value()
                mocks = mocks_for(settings, "plan")
                is_mocked = mocks is not None and (not isinstance(mocks, Mapping) or output in mocks)
                if not is_mocked and config.is_switched_off(label):
                    read, site = f"dependency.{label}.outputs.{output}", _line_of(layer, attribute, output)
                    config.session.mistakes.append(_not_fetched(read, site, sections[label]))
                elif (directory := directories[label]) and not (is_mocked and _merges_mocks(settings)):
                    site = _line_of(layer, attribute, output)
                    yield Dependency(directory, output, site, mocks is not None, is_mocked)


def _not_fetched(read: str, site: Site, block: Section) -> Mistake:
    text = "{0} reads {1}, whose block fetches no outputs and has no mock of it."
    cure = "Add it to `mock_outputs`, or let the block fetch the outputs."
    return Mistake(MistakeKind.REFERENCE, "not fetched", site, text, cure, (read,), block.site.path)


def producers(config: Config) -> frozenset[str]:
    """A unit that two blocks name is left out, as one of them may take mocks in place of its outputs."""
    sections = config.labelled("dependency").values()
    named = Counter(_unit_of(config, section) for section in sections)
    return frozenset(unit for section in sections if (unit := _directory(config, section)) and named[unit] == 1)


def prerequisites(config: Config) -> Iterator[tuple[str, Site]]:
    """The units that surely come before it, each with the line that says so."""
    for section in config.labelled("dependency").values():
        if directory := _unit_of(config, section):
            yield directory, section.site
    for section in config.sections("dependencies"):
        paths = setting(section.value(), "paths")
        for path in paths if isinstance(paths, tuple) else ():
            with suppress(OutOfReach):
                if isinstance(path, str):
                    directory = locate(config.depends_from, path)
                    if not config.session.config_in(directory) and not config.session.kind(directory):
                        config.session.lacking.append(Lacking(section.site, (join(directory, "terragrunt.hcl"),)))
                    yield config.session.tree.real_path(directory), section.site


def _directory(config: Config, section: Section) -> str | None:
    """None unless its real outputs are surely fetched."""
    return _unit_of(config, section) if setting(section.value(), "skip_outputs") in (None, False) else None


def _unit_of(config: Config, section: Section) -> str | None:
    session, settings = config.session, section.value()
    path = setting(settings, "config_path")
    if not isinstance(path, str) or setting(settings, "enabled") not in (None, True):
        return None
    with suppress(OutOfReach):
        directory = locate(config.depends_from, path)
        directory = parent_of(directory) if directory.endswith((".hcl", ".hcl.json")) else directory
        if session.config_in(directory):
            return session.tree.real_path(directory)
        # The outputs of a stack are those of its units, by their names.
        if not session.kind(join(directory, STACK_FILE)):
            session.lacking.append(Lacking(section.site, (join(directory, "terragrunt.hcl"),)))
    return None


def _merges_mocks(settings: Value) -> bool:
    """A mock stands in for one missing output only if it is merged with the state."""
    is_merged = setting(settings, "mock_outputs_merge_with_state") not in (None, False)
    return is_merged or setting(settings, "mock_outputs_merge_strategy_with_state") not in (None, "no_merge")


def _attributes(body: Body) -> Iterator[Attribute]:
    yield from body.attributes.values()
    for block in body.blocks:
        yield from _attributes(block.body) if block.type in ("generate", "remote_state", "terraform") else ()


@cached_on_owner
def _reads(attribute: Attribute) -> set[tuple[str, str]]:
    found = set()
    for part, is_guarded in parts(attribute.expression):
        match [step.value if isinstance(step, Key) else step for step in traversal(part) or ()]:
            case ["dependency", str(label), "outputs", str(output)] if not is_guarded:
                found.add((label, output))
    return found


def _line_of(config: Config, attribute: Attribute, output: str) -> Site:
    lines = enumerate(config.data.split(b"\n")[attribute.line - 1 : attribute.end_line], attribute.line)
    line = next((number for number, text in lines if f"outputs.{output}".encode() in text), None)
    return config.session.site(config.path, line, line) if line else config.site(attribute)
