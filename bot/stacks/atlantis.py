"""The projects in a repository's atlantis.yaml, and the variable files that their workflows pass."""

from __future__ import annotations

import posixpath
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from msgspec import Struct

from bot import bounded_yaml
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.sources.trees.tree import Tree, Unavailable
from bot.stacks.flags import flag_values
from bot.terraform.config.description import Assignment
from bot.terraform.config.files import CHECKOUT, Site, join, leaves_tree

ATLANTIS_FILES = ("atlantis.yaml", "atlantis.yml")
MAX_YAML_DEPTH = 64

_SHELL_VARIABLE = deferred(r"\$(?:\{(\w+)\}|(\w+))")

_Shape = TypeVar("_Shape", dict[Any, Any], list[Any])


class BrokenAtlantisFile(Exception):
    pass


class Project(Struct, frozen=True):
    name: str
    workspace: str
    var_files: tuple[str, ...]
    # The name of its workflow, if only the Atlantis server has that.
    server_workflow: str
    assignments: tuple[Assignment, ...] = ()
    backend_files: tuple[str, ...] = ()
    backend_settings: tuple[Assignment, ...] = ()


class _Plan(Struct, frozen=True):
    """What a workflow does up to and in its plan."""

    var_files: list[str]
    environment: dict[str, str]
    is_built_in: bool
    flags: tuple[str, ...] = ()
    backend: tuple[str, ...] = ()


def read_projects(tree: Tree) -> dict[str, list[Project]]:
    """The projects by directory. Raises BrokenAtlantisFile."""
    for name in ATLANTIS_FILES:
        try:
            data = tree.read(name)
            return _projects(tree, _expect(_load(data), dict, "the top level"), Site(name, 1, data.count(b"\n") + 1))
        except FileNotFoundError:
            continue
        except (BrokenAtlantisFile, Unavailable, LimitExceeded) as error:
            raise BrokenAtlantisFile(f"{name} cannot be read: {error}") from None
    return {}


def _load(data: bytes) -> object:
    import yaml

    try:
        deque(bounded_yaml.events(data, MAX_YAML_DEPTH, "it"), maxlen=0)
        return yaml.load(data, yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise BrokenAtlantisFile(f"it is not valid YAML{f' at line {mark.line + 1}' if mark else ''}") from None


def _projects(tree: Tree, top: Mapping[str, object], site: Site) -> dict[str, list[Project]]:
    workflows = _expect(top.get("workflows"), dict, "`workflows`")
    plans = {_text(name): _plan(_expect(workflow, dict, "a workflow")) for name, workflow in workflows.items()}
    found: dict[str, list[Project]] = {}
    for entry in _expect(top.get("projects"), list, "`projects`"):
        project = _expect(entry, dict, "a project")
        if not _text(project.get("dir")):
            raise BrokenAtlantisFile("a project has no `dir`")
        directory = posixpath.normpath(_text(project["dir"]).lstrip("/"))
        name, workflow = _text(project.get("name")), _text(project.get("workflow"))
        workspace = _text(project.get("workspace")) or "default"
        plan = plans.get(workflow or "default", _Plan([], {}, True))
        shell = {
            "WORKSPACE": workspace,
            "PROJECT_NAME": name,
            "REPO_REL_DIR": directory,
            "DIR": join(CHECKOUT, directory),
        }
        for variable, value in plan.environment.items():
            shell[variable] = _expand(value, shell)
        paths = _paths(plan.var_files, shell)
        if plan.is_built_in and tree.entry(own := join(directory, f"env/{workspace}.tfvars")):
            paths.append(own)
        hidden = "" if workflow in plans else workflow
        last_uses = tuple(reversed(dict.fromkeys(reversed(paths))))
        exported = (f"{name[7:]}={shell[name]}" for name in plan.environment if name.startswith("TF_VAR_"))
        assignments = (*_assignments(exported, shell, site), *_assignments(plan.flags, shell, site, is_flag=True))
        backend_files = tuple(_paths((text for text in plan.backend if "=" not in text), shell))
        settings = _assignments(plan.backend, shell, site)
        found.setdefault(directory, []).append(
            Project(name, workspace, last_uses, hidden, assignments, backend_files, settings)
        )
    return found


def _paths(written: Iterable[str], shell: Mapping[str, str]) -> list[str]:
    paths = (posixpath.relpath(join(shell["DIR"], _expand(path, shell)), CHECKOUT) for path in written)
    return [path for path in paths if not leaves_tree(path)]


def _assignments(
    written: Iterable[str], shell: Mapping[str, str], site: Site, is_flag: bool = False
) -> tuple[Assignment, ...]:
    parts = (_expand(text, shell).partition("=") for text in written)
    return tuple(
        Assignment(name, None if "$" in text else text, site, is_flag) for name, equals, text in parts if equals
    )


def _plan(workflow: Mapping[str, object]) -> _Plan:
    stage = _expect(workflow.get("plan"), dict, "a workflow's `plan`")
    words: list[str] = []
    init: list[str] = []
    environment: dict[str, str] = {}
    is_built_in = False
    for step in _expect(stage.get("steps", ["plan"]), list, "`steps`"):
        for kind, settings in ({step: None} if isinstance(step, str) else _expect(step, dict, "a step")).items():
            if kind in ("plan", "init"):
                is_built_in |= kind == "plan"
                arguments = _expect(_expect(settings, dict, f"the {kind} step").get("extra_args"), list, "`extra_args`")
                # Atlantis hands them to a shell, so one may hold several words.
                (words if kind == "plan" else init).extend(_shell_words(" ".join(map(_text, arguments))))
            elif kind == "run":
                script = _text(settings.get("command") if isinstance(settings, dict) else settings)
                words += _commands(script, "plan")
                init += _commands(script, "init")
            elif kind == "env" and "value" in (variable := _expect(settings, dict, "an env step")):
                environment[_text(variable.get("name"))] = _text(variable["value"])
    implied = _shell_words(" ".join(environment.get(name, "") for name in ("TF_CLI_ARGS", "TF_CLI_ARGS_plan")))
    words[:0] = implied
    flags, backend = tuple(flag_values(words, "var")), tuple(flag_values(init, "backend-config"))
    return _Plan(list(flag_values(words, "var-file")), environment, is_built_in, flags, backend)


def _commands(script: str, verb: str) -> Iterator[str]:
    for command in re.split(r"[\n;|&]", re.sub(r"\\\r?\n", " ", script)):
        if verb in (words := _shell_words(command)):
            yield from words


def _shell_words(command: str) -> list[str]:
    # Imported late, for a quick start.
    import shlex

    try:
        return shlex.split(command, comments=True)
    except ValueError:
        return command.split()


def _expand(text: str, shell: Mapping[str, str]) -> str:
    """A variable that is not known stays, and gives the path of a file that is missing."""
    expanded = _SHELL_VARIABLE.sub(lambda match: shell.get(match[1] or match[2], match[0]), text)
    # Variables that double each other must not grow without bound, and no path is longer.
    return expanded[:4096]


def _expect(value: object, shape: type[_Shape], what: str) -> _Shape:
    if value is None:
        return shape()
    if not isinstance(value, shape):
        raise BrokenAtlantisFile(f"{what} is not a {'list' if shape is list else 'mapping'}")
    return value


def _text(value: object) -> str:
    if isinstance(value, dict | list):
        raise BrokenAtlantisFile("a list or a mapping stands where text belongs")
    return "" if value is None else str(value)
