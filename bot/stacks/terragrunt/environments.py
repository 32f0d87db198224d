"""A unit once for each file or generated text that `get_env` can choose for it."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from bot.sources.trees.tree import Tree
from bot.stacks.blanks import Filling
from bot.stacks.file_names import is_sample_file, is_shared
from bot.stacks.terragrunt.load import load_unit
from bot.stacks.terragrunt.names import CONFIG_NAMES, OTHERWISE, STACK_FILE
from bot.stacks.terragrunt.session import Session
from bot.terraform.config.description import RootDescription

# A unit with more is evaluated once, with the environment unknown.
MAX_ENVIRONMENTS = 64


def loaded_in(tree: Tree, directory: str, environment: Filling) -> tuple[Session, RootDescription]:
    session = Session(tree, directory, environment)
    return session, replace(load_unit(session), has_own_backend=bool(environment))


def in_each_environment(session: Session, unit: RootDescription) -> list[tuple[Session, RootDescription]]:
    """Takes the unit as it is with no variable known."""
    found = list(islice(_expanded(session, unit), MAX_ENVIRONMENTS + 1))
    return found if len(found) <= MAX_ENVIRONMENTS else [(session, unit)]


def _expanded(session: Session, unit: RootDescription) -> Iterator[tuple[Session, RootDescription]]:
    fillings = next(filter(None, (_fillings(session, choice) for choice in session.choices)), None)
    for name, values in () if fillings else islice(session.tested.items(), 1):
        fillings = _near(session, [{name: value} for value in (*values, OTHERWISE)])
    if not fillings:
        yield session, unit
    for filling in fillings or ():
        yield from _expanded(*loaded_in(session.tree, session.unit, {**session.environment, **filling}))


def _fillings(session: Session, choice: dict[str, Filling]) -> list[Filling]:
    """A file that the unit reads anyway is no environment's."""
    fillings = [
        filling
        for path, filling in choice.items()
        if path not in session.configs and posixpath.basename(path) not in (*CONFIG_NAMES, STACK_FILE)
        if session.environment.keys().isdisjoint(filling)
        if not any(is_shared(value) or is_sample_file(value) for value in filling.values())
    ]
    return _near(session, fillings)


def _near(session: Session, fillings: list[Filling]) -> list[Filling]:
    """A unit below `prod/` is not run as `dev`."""
    steps = set(session.unit.split("/"))
    return [filling for filling in fillings if not steps.isdisjoint(filling.values())] or fillings
