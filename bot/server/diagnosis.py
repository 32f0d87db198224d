"""What `foreshock doctor` checks."""

from __future__ import annotations

import contextlib
import re
import stat
import subprocess
from collections.abc import Iterator

from bot.forges import connect
from bot.forges.base import Fact, ForgeError
from bot.server.database import QueueError, database_url
from bot.server.queue import Queue
from bot.server.settings import Settings, SettingsError, misspelled_variables
from bot.server.wiring import Inspection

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
    with contextlib.ExitStack() as stack:
        try:
            queue = stack.enter_context(contextlib.closing(Queue(database_url(settings))))
            yield "queue", _queue(queue)
        except (QueueError, SettingsError) as error:
            remedy = "Correct FORESHOCK_QUEUE_URL, or unset it to use SQLite in the data directory."
            queue = None
            yield "queue", Fact("error", str(error), remedy)
        yield from _forges(settings, queue)


def _forges(settings: Settings, queue: Queue | None) -> Iterator[tuple[str, Fact]]:
    connections = settings.connections()
    if not connections:
        yield "settings", Fact("error", "No forge is configured.", "Run foreshock serve, and follow what it prints.")
    served: dict[str, list[str]] = {}
    for name, connection in connections.items():
        if not settings.webhook_secrets(name):
            remedy = f"Set FORESHOCK_{name.upper()}_WEBHOOK_SECRET, and give the webhook the same value."
            yield name, Fact("error", "There is no webhook secret, so foreshock serve will not start.", remedy)
        forge = connect(connection)
        facts = list(forge.diagnose())
        try:
            served[name] = list(filter(settings.serves, forge.repositories()))
            facts.extend(Inspection(forge, queue.records, settings, served[name]).facts() if queue else ())
        except (ForgeError, QueueError) as error:
            # Credentials that are refused have been told of already.
            if all(fact.level != "error" for fact in facts):
                facts.append(Fact("error", str(error), "Run this again."))
        yield from ((name, fact) for fact in facts)
    paths = [f"{repository.lower()}/" for repositories in served.values() for repository in repositories]
    for owner in sorted(settings.allowed_owners) if served and served.keys() == connections.keys() else ():
        if not any(path.startswith(f"{owner}/") for path in paths):
            text = f"FORESHOCK_ALLOWED_OWNERS lists {owner}, where the bot can review nothing."
            yield "settings", Fact("error", text, "Correct the name, or give the bot write access there.")


def _git() -> Fact:
    remedy = f"Install git {'.'.join(map(str, MIN_GIT_VERSION))} or later."
    try:
        version = subprocess.run(["git", "--version"], capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return Fact("error", "git does not run.", remedy)
    if tuple(map(int, re.findall(r"\d+", version))) < MIN_GIT_VERSION:
        return Fact("error", f"{version} is too old.", remedy)
    return Fact("ok", version)


def _queue(queue: Queue) -> Fact:
    queue.check()
    backlog = queue.backlog()
    text = f"{queue.location} answers: " + ", ".join(f"{count} {state}" for state, count in backlog.depth.items())
    if backlog.oldest_seconds > MAX_HEALTHY_WAIT_SECONDS:
        remedy = "Start foreshock worker, or raise FORESHOCK_CONCURRENCY."
        return Fact("warning", f"{text}. A review has waited for {backlog.oldest_seconds:.0f} s.", remedy)
    return Fact("ok", f"{text}.")
