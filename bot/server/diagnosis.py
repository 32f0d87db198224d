"""What `foreshock doctor` checks."""

from __future__ import annotations

import contextlib
import re
import stat
import subprocess
from collections.abc import Iterator

from bot.forges import connect
from bot.forges.base import Fact
from bot.server.database import QueueError, database_url
from bot.server.queue import Queue
from bot.server.settings import Settings, SettingsError, misspelled_variables

# The first with `merge-tree --write-tree`.
MIN_GIT_VERSION = (2, 38)
MAX_HEALTHY_WAIT_SECONDS = 120


def diagnose(settings: Settings) -> Iterator[tuple[str, Fact]]:
    """Each fact with the part that it is about."""
    for warning in misspelled_variables():
        yield "settings", Fact("warning", warning)
    for setting in ("data_dir", "cache_dir"):
        if problem := settings.unwritable(setting):
            yield "disk", Fact("error", problem, "Name a directory that this user may write to.")
        else:
            yield "disk", Fact("ok", f"{getattr(settings, setting)} is writable.")
    for account in settings.accounts():
        if account.file and stat.S_IMODE(account.file.stat().st_mode) & 0o077:
            yield "disk", Fact("error", "Others can open the App's secrets.", f"Run: chmod 600 {account.file}")
    yield "git", _git()
    yield "queue", _queue(settings)
    connections = settings.connections()
    if not connections:
        yield "settings", Fact("error", "No forge is configured.", "Run foreshock serve, and follow what it prints.")
    for forge, connection in connections.items():
        if not settings.webhook_secrets(forge):
            remedy = f"Set FORESHOCK_{forge.upper()}_WEBHOOK_SECRET, and give the webhook the same value."
            yield forge, Fact("error", "There is no webhook secret, so foreshock serve will not start.", remedy)
        if connection.token and not settings.allowed_owners:
            yield forge, Fact("ok", "The sweep covers the repositories that have sent a webhook.")
        for fact in connect(connection).diagnose():
            yield forge, fact


def _git() -> Fact:
    remedy = f"Install git {'.'.join(map(str, MIN_GIT_VERSION))} or later."
    try:
        version = subprocess.run(["git", "--version"], capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return Fact("error", "git does not run.", remedy)
    if tuple(map(int, re.findall(r"\d+", version))) < MIN_GIT_VERSION:
        return Fact("error", f"{version} is too old.", remedy)
    return Fact("ok", version)


def _queue(settings: Settings) -> Fact:
    try:
        with contextlib.closing(Queue(database_url(settings))) as queue:
            queue.check()
            backlog = queue.backlog()
    except (QueueError, SettingsError) as error:
        return Fact(
            "error", str(error), "Correct FORESHOCK_QUEUE_URL, or unset it to use SQLite in the data directory."
        )
    text = f"{queue.location} answers: " + ", ".join(f"{count} {state}" for state, count in backlog.depth.items())
    if backlog.oldest_seconds > MAX_HEALTHY_WAIT_SECONDS:
        remedy = "Start foreshock worker, or raise FORESHOCK_CONCURRENCY."
        return Fact("warning", f"{text}. A review has waited for {backlog.oldest_seconds:.0f} s.", remedy)
    return Fact("ok", f"{text}.")
