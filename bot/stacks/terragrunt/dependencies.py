"""The outputs that a unit reads from other units."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from bot.hcl.functions import OutOfReach
from bot.hcl.syntax import Attribute, Body
from bot.hcl.syntax.traversals import Key, traversal
from bot.hcl.values import Value
from bot.stacks.terragrunt.config import Config, Section, setting
from bot.stacks.terragrunt.session import locate
from bot.terraform.config.description import Dependency, Lacking
from bot.terraform.config.files import Site, join, parent_of
from bot.terraform.config.guards import parts


def dependencies(config: Config) -> Iterator[Dependency]:
    sections = config.labelled("dependency")
    directories = {label: _directory(config, section) for label, section in sections.items()}
    for layer in config.layers if any(directories.values()) else ():
        for attribute in _attributes(layer.body):
            for label, output in _reads(attribute):
                if (directory := directories.get(label)) and not _is_mocked(sections[label].value(), output):
                    yield Dependency(directory, output, _line_of(layer, attribute, output))


def _directory(config: Config, section: Section) -> str | None:
    """None unless its real outputs are surely fetched."""
    session, settings = config.session, section.value()
    path = setting(settings, "config_path")
    if not isinstance(path, str) or setting(settings, "enabled") not in (None, True):
        return None
    with suppress(OutOfReach):
        directory = locate(parent_of(config.path), path)
        directory = parent_of(directory) if directory.endswith((".hcl", ".hcl.json")) else directory
        if not session.config_in(directory):
            session.lacking.append(Lacking(section.site, (join(directory, "terragrunt.hcl"),)))
        elif setting(settings, "skip_outputs") in (None, False):
            return session.tree.real_path(directory)
    return None


def _is_mocked(settings: Value, output: str) -> bool:
    """A mock stands in for one missing output only if it is merged with the state."""
    mocks, commands = setting(settings, "mock_outputs"), setting(settings, "mock_outputs_allowed_terraform_commands")
    is_merged = setting(settings, "mock_outputs_merge_with_state") not in (None, False)
    is_merged |= setting(settings, "mock_outputs_merge_strategy_with_state") not in (None, "no_merge")
    is_allowed = not isinstance(commands, tuple) or "plan" in commands
    return is_merged and is_allowed and mocks is not None and (not isinstance(mocks, Mapping) or output in mocks)


def _attributes(body: Body) -> Iterator[Attribute]:
    yield from body.attributes.values()
    for block in body.blocks:
        yield from _attributes(block.body) if block.type in ("generate", "remote_state", "terraform") else ()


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
