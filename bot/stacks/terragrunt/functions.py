"""Terragrunt's own functions."""

from __future__ import annotations

import glob
import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial

from msgspec import Struct

from bot.hcl.evaluation import Function, Scope, evaluate
from bot.hcl.functions import STANDARD, OutOfReach, functions_for
from bot.hcl.functions.signature import Family, Reader, Undetermined, anything, text
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.syntax.parse import parse, parse_json_values
from bot.hcl.values import EvaluationError, ListValue, Unknown, Value
from bot.hcl.values.budget import Budget
from bot.sources.trees.tree import EntryKind
from bot.stacks.terragrunt.mistakes import NoFunction, function_meant
from bot.stacks.terragrunt.names import OTHERWISE
from bot.stacks.terragrunt.session import MAX_UNIT_STEPS, FilesFrom, Session, absolute, locate, relative
from bot.terraform.config.description import Opaque
from bot.terraform.config.files import ancestors, join, parent_of
from bot.terraform.eval.workdir import pattern_of

_DECODINGS_KEPT = 256
_NOT_COMPUTED = (
    *("get_aws_account_alias", "get_aws_account_id", "get_aws_caller_identity_arn", "get_aws_caller_identity_user_id"),
    *("get_platform", "get_terraform_cli_args", "get_terraform_command", "get_terragrunt_source_cli_flag"),
    *("constraint_check", "deep_merge", "get_default_retryable_errors", "get_working_dir", "mark_glob_as_read"),
)
_COMMANDS_THAT_NEED = {
    "vars": ("apply", "console", "destroy", "import", "plan", "push", "refresh"),
    "locking": ("apply", "destroy", "import", "plan", "refresh", "taint", "untaint"),
    "input": ("apply", "import", "init", "plan", "refresh"),
    "parallelism": ("apply", "plan", "destroy"),
}


class EvaluationContext(Struct, frozen=True):
    """Where an expression is evaluated."""

    session: Session
    # Of the file that holds it. Terraform's file functions start here.
    own: str
    # Of the file that includes that one, if any does. Terragrunt's functions start here.
    directory: str
    # The directories of the included files, by label.
    parents: Callable[[], Mapping[str, str]]
    # Null if there is no such file.
    read_config: Callable[[str], Value]


class Functions(Mapping[str, Function]):
    """Bound to the place on use: every unit has several files, and most of them call next to nothing."""

    def __init__(self, place: EvaluationContext) -> None:
        self._place = place

    def __getitem__(self, name: str) -> Function:
        if name in _PLACED:
            body, readers, rest = _PLACED[name]
            function = _declared(name, partial(body, self._place), readers, rest)
            if body is _find_in_parent_folders:
                return partial(_finding_by_pattern, self._place, function)
            return partial(_choosing, self._place, function) if name.startswith("read_") else function
        if name == "get_env":
            return partial(_get_env, self._place)
        if name in ("file", "templatefile"):
            return partial(_needing_a_file, self._place, self._with_files[name])
        known = _PLACELESS.get(name) or STANDARD.get(name) or self._with_files.get(name)
        return known or partial(self._call_unknown, name)

    def _call_unknown(self, name: str, *arguments: Value) -> Value:
        if name not in _NOT_COMPUTED:
            if meant := function_meant(name, [*self, *_NOT_COMPUTED]):
                raise NoFunction(name, meant)
            session = self._place.session
            for _, site in session.evaluating[-1:]:
                session.opaque.add(Opaque(site.path, f"it calls {name}, which Terragrunt 1.1 does not have", name))
        return Unknown(name, arguments)

    def __iter__(self) -> Iterator[str]:
        return iter({**self._with_files, **_PLACELESS, **_PLACED, "get_env": None})

    def __len__(self) -> int:
        return len([*self.__iter__()])

    @cached_property
    def _with_files(self) -> Mapping[str, Function]:
        session = self._place.session
        return functions_for(FilesFrom(session, self._place.own), lambda *_: session.may_do_without)


def _needing_a_file(place: EvaluationContext, function: Function, *arguments: Value) -> Value:
    with suppress(OutOfReach):
        path = locate(place.own, arguments[0]) if arguments and isinstance(arguments[0], str) else None
        if path and not place.session.kind(path):
            place.session.lacks(path)
        elif arguments and (pattern := pattern_of(arguments[0])):
            place.session.may_read(locate(glob.escape(place.own), pattern))
            place.session.offer(arguments[0], [place.own])
    return function(*arguments)


def _parent(place: EvaluationContext, *label: str) -> str:
    parents = place.parents()
    if len(parents) < 2:
        return next(iter(parents.values()), place.directory)
    if len(label) != 1 or label[0] not in parents:
        raise EvaluationError("with several includes, a path function needs the label of one")
    return parents[label[0]]


def _find_in_parent_folders(place: EvaluationContext, *arguments: Value) -> Value:
    name = text(arguments[0]) if arguments else ""
    directory = place.directory
    while directory != ".":
        directory = parent_of(directory)
        if not name:
            if found := place.session.config_in(directory):
                return absolute(found)
        elif place.session.kind(found := join(directory, name.lstrip("/"))):
            return absolute(found)
    if len(arguments) > 1:
        return arguments[1]
    wanted = name.lstrip("/") or "terragrunt.hcl"
    place.session.lacks(*(join(folder, wanted) for folder in ancestors(place.directory)))
    raise EvaluationError(f"no parent folder holds {name or 'terragrunt.hcl'}")


def _finding_by_pattern(place: EvaluationContext, function: Function, *arguments: Value) -> Value:
    if arguments and (pattern := pattern_of(arguments[0])):
        for folder in ancestors(place.directory):
            place.session.may_read(join(glob.escape(folder), pattern.lstrip("/")))
        place.session.offer(arguments[0], ancestors(place.directory))
    return function(*arguments)


def _choosing(place: EvaluationContext, function: Function, *arguments: Value) -> Value:
    for path in arguments[:1]:
        place.session.offer(path, [place.directory])
    return function(*arguments)


def _get_env(place: EvaluationContext, *arguments: Value) -> Value:
    """Its default is not taken, as the pipeline may well set the variable."""
    name = arguments[0] if arguments else None
    known = place.session.environment.get(name) if isinstance(name, str) else None
    return Unknown("get_env", arguments) if known in (None, OTHERWISE) else known


def _inside(place: EvaluationContext, written: str) -> str:
    try:
        return locate(place.directory, written)
    except OutOfReach:
        raise Undetermined from None


def _read_terragrunt_config(place: EvaluationContext, written: str, *default: Value) -> Value:
    path = _inside(place, written)
    if (config := place.read_config(path)) is not None:
        return config
    if not default:
        place.session.lacks(path)
        raise EvaluationError(f"there is no file {path}")
    return default[0]


def _read_tfvars_file(place: EvaluationContext, written: str) -> Value:
    path = _inside(place, written)
    try:
        data = FilesFrom(place.session, ".").read(path)
        if data is None:
            place.session.lacks(path)
            raise EvaluationError(f"there is no file {path}")
        return _as_json(data, path.endswith(".json"))
    except OutOfReach:
        return _secret(place, written)
    except HclSyntaxError as error:
        raise EvaluationError(f"{path} does not parse ({error})") from None


@lru_cache(maxsize=_DECODINGS_KEPT)
def _as_json(variable_file: bytes, is_json: bool) -> Value:
    """Every unit reads the same shared files."""
    attributes = (parse_json_values if is_json else parse)(variable_file).attributes
    scope = Scope(_no_variables, {}, Budget(MAX_UNIT_STEPS))
    return STANDARD["jsonencode"]({name: evaluate(each.expression, scope) for name, each in attributes.items()})


def _no_variables(name: str) -> Value:
    raise EvaluationError("a variable file cannot refer to anything")


def _secret(place: EvaluationContext, written: str) -> Value:
    """The same for as long as the encrypted file is."""
    path = _inside(place, written)
    place.session.kind(path)
    entry = place.session.tree.entry(path)
    if entry:
        reason = "it is encrypted, so the values in it are unknown"
        place.session.opaque.add(Opaque(place.session.tree.real_path(path), reason, entry.id, if_edited=True))
    return Unknown("decrypted", (entry.id if entry else path,))


def _run_cmd(place: EvaluationContext, *words: Value) -> Value:
    """Runs nothing, but notes the repository's files that the command names."""
    session = place.session
    for word in words:
        with suppress(OutOfReach):
            path = locate(place.directory, word) if isinstance(word, str) else None
            if path and session.kind(path) is EntryKind.FILE and (entry := session.tree.entry(path)):
                reason = "run_cmd is given this file, and no command is ever run"
                session.opaque.add(Opaque(session.tree.real_path(path), reason, entry.id))
    return Unknown("run_cmd", words)


def _abspath(place: EvaluationContext, path: str) -> Value:
    return posixpath.normpath(posixpath.join(absolute(place.session.unit), path))


@lru_cache(maxsize=_DECODINGS_KEPT)
def _decoded(function: str, source: str) -> Value:
    """Every unit decodes the same shared files."""
    return STANDARD[function](source)


def _declared(name: str, body: Callable[..., Value], readers: Sequence[Reader], rest: Reader | None = None) -> Function:
    family = Family()
    family.define(name, *readers, rest=rest)(body)
    return family[name]


_PLACED: dict[str, tuple[Callable[..., Value], tuple[Reader, ...], Reader | None]] = {
    "abspath": (_abspath, (text,), None),
    "find_in_parent_folders": (_find_in_parent_folders, (), anything),
    "get_original_terragrunt_dir": (lambda place: absolute(place.session.unit), (), None),
    "get_parent_terragrunt_dir": (lambda place, *label: absolute(_parent(place, *label)), (), text),
    "get_path_from_repo_root": (lambda place: place.directory, (), None),
    "get_path_to_repo_root": (lambda place: relative(".", place.directory), (), None),
    "get_repo_root": (lambda place: absolute("."), (), None),
    "get_terragrunt_dir": (lambda place: absolute(place.directory), (), None),
    "path_relative_from_include": (lambda place, *label: relative(_parent(place, *label), place.directory), (), text),
    "path_relative_to_include": (lambda place, *label: relative(place.directory, _parent(place, *label)), (), text),
    "read_terragrunt_config": (_read_terragrunt_config, (text,), anything),
    "read_tfvars_file": (_read_tfvars_file, (text,), None),
    "run_cmd": (_run_cmd, (), anything),
    "sops_decrypt_file": (_secret, (text,), None),
}
_PLACELESS: dict[str, Function] = {
    "mark_as_read": _declared("mark_as_read", anything, (anything,)),
    **{name: _declared(name, partial(_decoded, name), (text,)) for name in ("jsondecode", "yamldecode")},
    **{
        f"get_terraform_commands_that_need_{need}": _declared(need, partial(ListValue, commands), ())
        for need, commands in _COMMANDS_THAT_NEED.items()
    },
}
