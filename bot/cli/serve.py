"""`foreshock serve`."""

from __future__ import annotations

import click

from bot.cli import CannotRun


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on; 0.0.0.0 for all.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one.")
@click.option("--worker/--no-worker", default=True, show_default=True, help="Also do the reviews in this process.")
def serve(host: str, port: int, worker: bool) -> None:
    """Receive webhooks and review pull requests.

    Settings come from FORESHOCK_* environment variables. With none, it prints how to set it up.
    """
    from bot.server import service
    from bot.server.database import QueueError
    from bot.server.settings import SettingsError

    try:
        service.serve(host, port, worker)
    except (SettingsError, QueueError) as error:
        raise CannotRun(str(error)) from None
