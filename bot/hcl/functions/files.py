"""Functions that read files or render templates."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import Protocol, TypeAlias

from bot.encryption import hides_values
from bot.hcl import syntax
from bot.hcl.evaluation import evaluate
from bot.hcl.evaluation.scope import Function, Scope
from bot.hcl.functions.encoding import DIGESTS, base64_text, clean_text, utf8_text
from bot.hcl.functions.patterns import compiled
from bot.hcl.functions.signature import Family, Undetermined, anything, mapping, text
from bot.hcl.functions.strings import clean_path
from bot.hcl.messages import Message
from bot.hcl.syntax.traversals import traversals
from bot.hcl.values import EvaluationError, SetValue, Unknown, Value, terms
from bot.hcl.values.budget import active_budget, spend, spend_on_text
from bot.hcl.values.types import STRING
from bot.limits import LimitExceeded
from bot.patterns import deferred

MAX_TEMPLATE_DEPTH = 16
_GLOB_TOKEN = deferred(r"(?<![^/{,])\*\*/|(?<![^/{,])\*\*(?![^},])|\\.|\[[^\]]+\]|.", re.DOTALL)
_GLOB_SYNTAX = deferred(r"[][*?{}\\]")
_ANY_TEXT = Unknown("unread", ())
_IN_ARGUMENT, _IN_CALL = "Invalid function argument", "Error in function call"
_LFS_POINTER = b"version https://git-lfs"
_WILDCARDS = {"**/": "(?:[^/]+/)*", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_template_depth: ContextVar[int] = ContextVar("template_depth", default=0)


class OutOfReach(Exception):
    """The path lies where foreshock does not look, so nothing is known of it."""


class Files(Protocol):
    """Paths are as the configuration wrote them, but cleaned. Each method may raise OutOfReach."""

    def read(self, path: str) -> bytes | None:
        """None if there is no such file."""

    def list(self, directory: str) -> Sequence[str]:
        """Every file below the directory, relative to it."""

    def may_read(self, path: Value) -> None:
        """Is told of each path that cannot be computed."""


class MissingVariable(EvaluationError):
    def __init__(self, name: str) -> None:
        super().__init__(Message("the template needs the variable {}", name), _IN_ARGUMENT)


class MissingFile(EvaluationError):
    def __init__(self, path: str, title: str) -> None:
        super().__init__("there is no such file", title)
        self.path = path


# Given a path and whether a template is wanted there, says if a file that the commit lacks is surely not there.
IsMissed: TypeAlias = Callable[[str, bool], bool]


def file_functions(files: Files, in_templates: Mapping[str, Function], is_missed: IsMissed | None = None) -> Family:
    def read(path: str, title: str = _IN_CALL) -> bytes | None:
        try:
            content = files.read(_reachable(path))
            # An empty name comes from a variable that the pipeline fills in.
            has_name = posixpath.basename(path).strip(".")
            if content is None and is_missed and has_name and files.list(_reachable(path)):
                raise EvaluationError("that is a directory, and not a file", title)
            return content
        except OutOfReach:
            raise Undetermined from None

    def of_content(operation: Callable[[bytes], Value], title: str, path: str, is_template: bool = False) -> Value:
        content = read(path, title)
        if content is None and is_missed and is_missed(clean_path(path), is_template):
            raise MissingFile(clean_path(path), title)
        # A pipeline may write the file, decrypt it or fetch it from Git LFS before Terraform runs.
        if content is None or (is_missed and (hides_values(content) or content.startswith(_LFS_POINTER))):
            raise Undetermined
        spend_on_text(len(content))
        return operation(content)

    def templatefile(path: str, variables: Mapping[str, Value] | Unknown) -> Value:
        return of_content(lambda data: _render(in_templates, utf8_text(data), variables), _IN_ARGUMENT, path, True)

    def file(path: Value) -> str:
        _note_if_unknown(files, path, path)
        return text(path)

    family = Family()
    rendering = {"renders": True, "marked_by_parts": 1}
    family.define("fileexists", file, reads_file=True)(lambda path: read(path) is not None)
    family.define("fileset", anything, anything, of=STRING, reads_file=True)(partial(_fileset, files))
    family.define("templatefile", file, _variables, reads_file=True, **rendering)(templatefile)
    family.define("templatestring", text, _variables, **rendering)(partial(_render, in_templates))
    for name, operation in {"": utf8_text, "base64": base64_text, **DIGESTS}.items():
        title = _IN_CALL if name in DIGESTS else _IN_ARGUMENT
        family.define(f"file{name}", file, reads_file=True)(partial(of_content, operation, title))
    return family


def _variables(value: Value) -> Mapping[str, Value] | Unknown:
    try:
        return mapping(value)
    except Undetermined:
        assert isinstance(value, Unknown)
        return value


def _reachable(path: str) -> str:
    if path.startswith("~"):
        raise OutOfReach(path)
    return clean_path(path)


def _note_if_unknown(files: Files, argument: Value, *path: Value) -> None:
    if isinstance(argument, Unknown) and not terms.is_choice(argument):
        with suppress(OutOfReach):
            files.may_read(terms.template(path))


def fixed_ends(pattern: Value) -> tuple[str, str]:
    """How each name that `fileset` finds with the pattern starts, and how it ends."""
    parts = pattern.args if isinstance(pattern, Unknown) and pattern.op == "template" else (pattern,)
    first, last = (part if isinstance(part, str) else "" for part in (parts[0], parts[-1]))
    return _GLOB_SYNTAX.split(first)[0], _GLOB_SYNTAX.split(last)[-1].lstrip("/")


def _fileset(files: Files, folder: Value, given: Value) -> Value:
    start, end = fixed_ends(given)
    for argument in (folder, given):
        _note_if_unknown(files, argument, folder, "/", start, _ANY_TEXT, "" if end == given else end)
    directory, pattern = text(folder), text(given)
    # Listing from below the pattern's fixed directories keeps unrelated files out of it, and allows "../".
    segments = clean_path(pattern.lstrip("/")).split("/")
    fixed = next((at for at, segment in enumerate(segments) if set(segment) & set("*?[{\\")), len(segments) - 1)
    prefix = "/".join(segments[:fixed])
    try:
        names = files.list(_reachable(posixpath.join(directory, prefix)))
    except OutOfReach:
        raise Undetermined from None
    found = matching("/".join(segments[fixed:]), [*map(clean_text, names)])
    return SetValue(posixpath.join(prefix, name) for name in found)


def matching(pattern: str, names: Collection[str]) -> list[str]:
    """By the doublestar syntax of `fileset`."""
    expression = compiled(_glob_as_regex(pattern))
    spend(len(names) * (1 + (expression.programsize >> 6)))
    return [*filter(expression.fullmatch, names)]


def _glob_as_regex(pattern: str) -> str:
    pieces, depth = ["(?s)"], 0
    for token in _GLOB_TOKEN.findall(pattern):
        if token in _WILDCARDS:
            pieces.append(_WILDCARDS[token])
        elif token == "{" or (depth and token in ",}"):
            depth += {"{": 1, ",": 0, "}": -1}[token]
            pieces.append({"{": "(?:", ",": "|", "}": ")"}[token])
        elif token.startswith("["):
            pieces.append("[^" + token[2:] if token.startswith("[!") else token)
        else:
            pieces.append(f"\\x{{{ord(token[-1]):x}}}")
    return "".join(pieces)


@lru_cache(maxsize=64)
def _parsed(source: str) -> tuple[syntax.Expression, list[str]]:
    """The template, and the variables that it names."""
    from bot.hcl.syntax.parse import parse_template

    template = parse_template(source)
    return template, [str(reference[0]) for reference in traversals(template)]


def _render(functions: Mapping[str, Function], source: str, variables: Mapping[str, Value] | Unknown) -> Value:
    if isinstance(variables, Unknown):
        return _with_unknown_variables(partial(_render, functions, source), source, variables)
    if _template_depth.get() >= MAX_TEMPLATE_DEPTH:
        raise LimitExceeded(f"templates are nested more than {MAX_TEMPLATE_DEPTH} deep")
    try:
        template, names = _parsed(source)
    except syntax.HclSyntaxError as error:
        raise EvaluationError(f"the template is not valid: {error}", _IN_CALL) from None
    for name in names:
        if name not in variables:
            raise MissingVariable(name)
    token = _template_depth.set(_template_depth.get() + 1)
    try:
        return evaluate(template, Scope(variables.__getitem__, functions, active_budget()))
    except EvaluationError as error:
        error.title = _IN_CALL
        raise
    finally:
        _template_depth.reset(token)


def _with_unknown_variables(render: Callable[..., Value], source: str, variables: Unknown) -> Value:
    """The term holds the text and what that reads, so that an edit to either is seen."""
    if terms.is_choice(variables):
        return terms.on_branches(variables, lambda branch: render(_variables(branch)))
    names: list[str] = []
    with suppress(syntax.HclSyntaxError):
        names = _parsed(source)[1]
    rendered = terms.or_failure(render, {name: Unknown("get", (variables, name)) for name in names})
    return Unknown("templatestring", (source, variables, rendered))
