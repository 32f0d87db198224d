"""From single commands to runs: a plan or an apply, with the `init` and the workspace that go with it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from bot.records import Identified
from bot.terraform.config.files import Site


class Option(NamedTuple):
    """A value that a command is given. The text may have blanks."""

    name: str
    text: str
    site: Site


class Command(Struct, frozen=True):
    # To "write" is to make a variable file. Its `flags` are all that the script assigns, as it may write any of them.
    verb: Literal["init", "workspace", "plan", "apply", "write"]
    site: Site
    # The job, target or function that it stands in.
    block: int | str
    # From where the script starts.
    directory: str
    var_files: tuple[str, ...] = ()
    flags: tuple[Option, ...] = ()
    # From TF_VAR_ variables.
    environment: tuple[Option, ...] = ()
    # An option with no name is a file.
    backend: tuple[Option, ...] = ()
    workspace: str | None = None
    # False where further options may come from elsewhere.
    is_whole: bool = True


class Run(Identified, frozen=True):
    plan: Command
    backend: tuple[Option, ...]
    workspace: str | None

    @property
    def identity(self) -> Hashable:
        """Its lines are no part of it."""
        plan = self.plan
        options = tuple(tuple(option[:2] for option in group) for group in (plan.flags, plan.environment, self.backend))
        return plan.site.path, plan.verb, plan.directory, plan.var_files, plan.is_whole, self.workspace, options


def runs_of(commands: Iterable[Command]) -> list[Run]:
    by_directory: dict[str, list[Command]] = {}
    for command in commands:
        by_directory.setdefault(command.directory, []).append(command)
    runs = []
    for group in by_directory.values():
        runs += [Run(command, (), None) for command in group if command.verb == "write"]
        inits = [command for command in group if command.backend]
        choices = [command for command in group if command.verb == "workspace"]
        # An init alone still tells where the state is.
        for plan in [command for command in group if command.verb in ("plan", "apply")] or inits:
            init, choice = _preparing(plan, inits), _preparing(plan, choices)
            runs.append(
                Run(plan, init.backend if init else (), plan.workspace or (choice.workspace if choice else None))
            )
    return list(dict.fromkeys(runs))


def _preparing(plan: Command, commands: Sequence[Command]) -> Command | None:
    """The last one before it in its block, or else the one on which the whole file agrees."""
    before = [each for each in commands if each.block == plan.block and each.site.line <= plan.site.line]
    kinds = {(each.workspace, *(option[:2] for option in each.backend)) for each in commands}
    return before[-1] if before else commands[0] if len(kinds) == 1 else None
