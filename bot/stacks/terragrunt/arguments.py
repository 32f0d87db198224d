"""The variables and variable files that `extra_arguments` passes to a plan."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, field

from bot.hcl.functions import OutOfReach
from bot.hcl.syntax import Block
from bot.hcl.values import SetValue, Unknown, Value, fingerprint
from bot.stacks.flags import flag_values
from bot.stacks.terragrunt.config import Config, Section, setting
from bot.stacks.terragrunt.inputs import InputTable
from bot.stacks.terragrunt.session import locate
from bot.terraform.config.description import Lacking, Opaque

# Stands for the part of a word that is unknown. No path holds it.
_GAP = "\0"


class Arguments(Struct):
    environment: InputTable = field(default_factory=InputTable)
    flags: InputTable = field(default_factory=InputTable)
    var_files: list[str] = field(default_factory=list)
    # Variable files that are named, but cannot be found.
    unknown_files: list[Value] = field(default_factory=list)


def extra_arguments(config: Config, directories: Sequence[str]) -> Arguments:
    """A relative path is looked for in `directories`, whose files make up the working directory."""
    result = Arguments()
    for section in _blocks(config):
        settings = section.value()
        commands = _items(setting(settings, "commands"))
        if not any(isinstance(command, Unknown) or command in ("plan", "apply") for command in commands):
            continue
        variables = setting(settings, "env_vars")
        for name in variables if isinstance(variables, Mapping) else ():
            if name.startswith("TF_VAR_"):
                _set(result.environment, name.removeprefix("TF_VAR_"), setting(variables, name), section)
            elif name == "TF_WORKSPACE" or not name.startswith(("TF_", "TG_", "TERRAGRUNT_")):
                _not_followed(
                    section, "it sets a variable of the environment for the plan", (name, setting(variables, name))
                )
        words = _items(setting(settings, "arguments"))
        for word in words:
            config.session.offer(word, directories, "-var-file=")
        if forced := (*_flag_values(words, "replace"), *(word for word in words if word in ("-destroy", "--destroy"))):
            _not_followed(section, "it gives the plan -replace or -destroy", forced)
        for assignment in _flag_values(words, "var"):
            name, equals, value = _spelled(assignment).partition("=")
            if equals:
                _set(result.flags, name, assignment if _GAP in value else value, section)
        required = [*_flag_values(words, "var-file"), *_items(setting(settings, "required_var_files"))]
        for paths, is_optional in ((required, False), (_items(setting(settings, "optional_var_files")), True)):
            for path in paths:
                _add_file(result, section, directories, path, is_optional)
    return result


def _not_followed(section: Section, what: str, value: Value) -> None:
    reason, digest = f"{what}, which is not followed", fingerprint(value).hex()
    section.config.session.opaque.add(Opaque(section.site.path, reason, digest, hides_values=False))


def _blocks(config: Config) -> list[Section]:
    """One of the same name takes the place of an included one."""
    named = {}
    for owner, node in config.sections("terraform"):
        for block in node.body.blocks if isinstance(node, Block) else ():
            if block.type == "extra_arguments":
                named[block.labels] = Section(owner, block)
    return list(named.values())


def _items(value: Value) -> Sequence[Value]:
    if isinstance(value, Unknown):
        return (value,)
    return tuple(value) if isinstance(value, tuple | SetValue) else ()


def _spelled(word: Value) -> str:
    parts = word.args if isinstance(word, Unknown) and word.op == "template" else (word,)
    return "".join(part if isinstance(part, str) else _GAP for part in parts)


def _flag_values(words: Sequence[Value], flag: str) -> Iterator[Value]:
    unknown = tuple(word for word in words if isinstance(word, Unknown))
    for value in flag_values(map(_spelled, words), flag):
        known, gap, _ = value.partition(_GAP)
        yield Unknown("template", (known, Unknown("argument", (value, *unknown)))) if gap else value


def _set(table: InputTable, name: str, value: Value, section: Section) -> None:
    table.values[name] = value
    table.sites[name] = section.site


def _add_file(result: Arguments, section: Section, directories: Sequence[str], path: Value, is_optional: bool) -> None:
    session = section.config.session
    session.offer(path, directories)
    try:
        if isinstance(path, str):
            places = tuple(locate(directory, path) for directory in directories)
            if found := next(filter(session.kind, places), None):
                result.var_files.append(found)
            if found or is_optional:
                return
            session.lacking.append(Lacking(section.site, places))
    except OutOfReach:
        pass
    result.unknown_files.append(path)
