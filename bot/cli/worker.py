"""`foreshock worker`."""

from __future__ import annotations

import click

from bot.cli import CannotRun


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on, with --port.")
@click.option("--port", type=click.IntRange(0, 65535), help="Serve /healthz and /metrics on this port.")
def worker(host: str, port: int | None) -> None:
    """Review the pull requests that a server has queued.

    It takes the same FORESHOCK_* environment variables as serve.
    """
    from bot.server import service
    from bot.server.database import QueueError
    from bot.server.settings import SettingsError

    try:
        service.work(host, port)
    except (SettingsError, QueueError) as error:
        raise CannotRun(str(error)) from None
