"""The Terraform commands in a YAML pipeline of any CI system, each with the directory and variables around it."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Mapping

import yaml
from msgspec.structs import replace

from bot import bounded_yaml
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.stacks.blanks import blank
from bot.stacks.scripts.commands import Command, Option
from bot.stacks.scripts.shell import Shell, lines_of, variables_of, with_blanks
from bot.terraform.config.files import Site

_MAX_DEPTH = 64
# Keys are compared in lower case, without their dashes and underscores.
_VARIABLES = ("env", "variables", "environment")
_STEPS = ("steps", "script", "commands", "cmds")
_PROSE = ("name", "displayname", "description", "desc", "if", "condition", "body")
_DIRECTORY = deferred(r"(?:\w*(?:working|work|ch)|tf|terraform|tofu)?dir(?:ectory)?")
# The inputs of actions and templates that stand for an option.
_INPUTS = {"var-file": deferred(r"\w*vars?files?"), "backend-config": deferred(r"backendconfig(?:file)?s?")}


def commands_of_pipeline(text: str, start: Site) -> list[Command]:
    """A file that is no valid YAML starts no pipeline."""
    try:
        deque(bounded_yaml.events(text, _MAX_DEPTH, "it"), maxlen=0)
        documents = list(yaml.compose_all(text, yaml.CSafeLoader))
    except (yaml.YAMLError, LimitExceeded):
        return []
    seen: set[int] = set()
    return [command for node in documents for command in _commands(node, Shell(0, {}), start.path, seen)]


def _commands(node: yaml.Node, outer: Shell, path: str, above: set[int]) -> Iterator[Command]:
    # An alias may lead back to a node that holds it.
    if isinstance(node, yaml.ScalarNode) or id(node) in above or len(above) > _MAX_DEPTH:
        return
    above = above | {id(node)}
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _commands(item, outer, path, above)
    entries = _entries(node)
    inputs = [
        (option, scalar)
        for key, value in entries.items()
        for option, pattern in _INPUTS.items()
        if pattern.fullmatch(key)
        for scalar in _scalars(value)
    ]
    shell = _shell(node, entries, outer, path, has_inputs=bool(inputs))
    words = [f"-{option}={word}" for option, each in inputs for word in _words(shell.expanded(each.value))]
    if words and (command := shell.command(words, _site(inputs[0][1], path))):
        yield command
    scripts = (value for key, value in entries.items() if key not in (*_PROSE, *_VARIABLES))
    lines = [line for value in scripts for each in _scalars(value) for line in lines_of(each.value, _site(each, path))]
    running = replace(shell, variables={**shell.variables, **variables_of(lines)})
    for line, site in lines:
        yield from running.commands(line, site)
    for key, value in entries.items():
        yield from () if key in _VARIABLES else _commands(value, shell, path, above)


def _shell(node: yaml.Node, entries: Mapping[str, yaml.Node], outer: Shell, path: str, has_inputs: bool) -> Shell:
    variables = dict(outer.variables)
    for key in _VARIABLES:
        for name, value in _pairs(entries.get(key)):
            text = with_blanks(value.value) if isinstance(value, yaml.ScalarNode) else blank(name)
            variables[name] = Option(name, text, _site(value, path))
    is_job = any(key in entries for key in _STEPS)
    shell = replace(outer, variables=variables, block=node.start_mark.line if is_job else outer.block)
    defaults = _entries(_entries(entries.get("defaults")).get("run"))
    for key, value in (*defaults.items(), *entries.items()):
        if isinstance(value, yaml.ScalarNode) and (_DIRECTORY.fullmatch(key) or (has_inputs and key == "path")):
            shell.directory = shell.expanded(value.value)
    return shell


def _pairs(node: yaml.Node | None) -> Iterator[tuple[str, yaml.Node]]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return ((key.value, value) for key, value in pairs if isinstance(key, yaml.ScalarNode))


def _entries(node: yaml.Node | None) -> dict[str, yaml.Node]:
    return {re.sub("[-_]", "", key.lower()): value for key, value in _pairs(node)}


def _scalars(node: yaml.Node) -> list[yaml.ScalarNode]:
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    return [item for item in items if isinstance(item, yaml.ScalarNode)]


def _words(text: str) -> list[str]:
    return [word for word in re.split(r"[\s,]+", text) if word and not word.startswith("-")]


def _site(node: yaml.Node, path: str) -> Site:
    """The text of a block starts on the line after its mark."""
    line = node.start_mark.line + 1 + (getattr(node, "style", "") in ("|", ">"))
    return Site(path, line, line)
