"""The command line. Each command lives in the module of its name, which is imported only when it runs."""

from __future__ import annotations

import importlib
import os
import sys

import click

COMMANDS = ("init", "check", "fix", "why", "review", "replay", "roots", "learn", "explain", "serve", "worker", "doctor")


class CannotRun(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            # Python's own status for a crash is 1, which would read as "has findings".
            if os.environ.get("FORESHOCK_DEBUG"):
                sys.excepthook(type(error), error, error.__traceback__)
            raise CannotRun(f"a fault in foreshock: {error!r}. FORESHOCK_DEBUG=1 shows where.") from error


@click.group(cls=_Commands)
@click.version_option(package_name="foreshock")
def main() -> None:
    """Tell what Terraform or OpenTofu will do with a change, from its two commits alone."""
