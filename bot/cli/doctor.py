"""`foreshock doctor`."""

from __future__ import annotations

import click

from bot.cli import CannotRun
from bot.redaction import redact

_COLOURS = {"ok": "green", "warning": "yellow", "error": "red"}


@click.command()
def doctor() -> None:
    """Check the server's settings, credentials and queue, and each repository's webhook and required check.

    It exits with 1 if something must be changed, and writes nothing to a forge.
    """
    from bot.server import logs
    from bot.server.diagnosis import diagnose
    from bot.server.settings import Settings, SettingsError

    try:
        settings = Settings.load()
    except SettingsError as error:
        raise CannotRun(str(error)) from None
    secrets = settings.secrets()
    logs.configure(secrets)
    failed = False
    for part, fact in diagnose(settings):
        click.secho(f"{fact.level:8}", fg=_COLOURS[fact.level], nl=False)
        click.echo(f"{part:9}{redact(fact.text, secrets)}")
        if fact.remedy:
            click.echo(f"{'':17}{fact.remedy}")
        failed |= fact.level == "error"
    raise SystemExit(1 if failed else 0)
