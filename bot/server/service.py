"""Starts a process's parts, and stops them in order on SIGTERM or Ctrl-C."""

from __future__ import annotations

import os
import signal
import sys
import threading

import structlog
from flask import Flask
from waitress.server import create_server

from bot.forges import KINDS
from bot.forges.kind import SetupPage
from bot.server import logs, metrics
from bot.server.database import database_url
from bot.server.queue import CONNECTIONS, Queue
from bot.server.receiver import MAX_PAYLOAD_BYTES, monitoring_app, receiver_app
from bot.server.settings import Settings, SettingsError, misspelled_variables
from bot.server.tasks import Tasks, sweep
from bot.server.worker import Worker

MAX_OPEN_CONNECTIONS = 500
IDLE_CONNECTION_SECONDS = 30

log = structlog.get_logger()


def serve(host: str, port: int, with_worker: bool) -> None:
    settings = _settings()
    for forge in settings.connections():
        if not settings.webhook_secrets(forge):
            raise SettingsError(
                f"Set FORESHOCK_{forge.upper()}_WEBHOOK_SECRET. Without it, anyone could send webhooks."
            )
    if not (settings.queue_url and settings.connections()):
        _prepare(settings, "data_dir")
    queue = Queue(database_url(settings))
    app = receiver_app(queue, settings)
    offering = [] if settings.connections() else KINDS.values()
    pages = [kind.setup_page(settings) for kind in offering if kind.setup_page]
    for page in pages:
        app.register_blueprint(page.blueprint)
    listener = _Listener(app, host, port)
    if offering:
        # Past the log, which would put it on one line with the rest.
        print(_unconfigured(pages, listener.url), file=sys.stderr, flush=True)
    _run(settings, queue, listener, with_worker)


def _unconfigured(pages: list[SetupPage], url: str) -> str:
    links = "".join(f"To {page.purpose}, open this link. It works once:\n\n    {url}{page.link}\n\n" for page in pages)
    ways = "".join(f"    {way:14}{names}\n" for kind in KINDS.values() for way, names in kind.variables.items())
    addresses = " or ".join(f"FORESHOCK_{name.upper()}_URL" for name in KINDS)
    return (
        f"No forge is configured yet. {links}Or set these and start again:\n\n{ways}\n"
        f"A self-hosted forge also needs {addresses}.\n`foreshock doctor` checks the result.\n"
    )


def work(host: str, port: int | None) -> None:
    settings = _settings()
    if not settings.connections():
        raise SettingsError("No forge is configured. Give the worker the same settings as foreshock serve.")
    queue = Queue(database_url(settings))
    _run(settings, queue, None if port is None else _Listener(monitoring_app(queue), host, port), with_worker=True)


def _settings() -> Settings:
    settings = Settings.load()
    logs.configure(settings.secrets())
    for warning in misspelled_variables():
        log.warning(warning)
    return settings


def _prepare(settings: Settings, directory: str) -> None:
    if problem := settings.unwritable(directory):
        raise SettingsError(problem)


class _Listener:
    def __init__(self, app: Flask, host: str, port: int) -> None:
        try:
            self.server = create_server(
                app,
                host=host,
                port=port,
                threads=CONNECTIONS,
                max_request_body_size=MAX_PAYLOAD_BYTES + 1,
                connection_limit=MAX_OPEN_CONNECTIONS,
                channel_timeout=IDLE_CONNECTION_SECONDS,
                asyncore_use_poll=True,
                ident="foreshock",
            )
        except (OSError, ValueError) as error:
            raise SettingsError(f"Cannot listen on {host}:{port}: {error}. Choose with --host and --port.") from None
        # A name with several addresses gives several sockets.
        bound = getattr(self.server, "effective_port", port)
        shown = "localhost" if host in {"0.0.0.0", "::", "*"} else f"[{host}]" if ":" in host else host
        self.url = f"http://{shown}:{bound}"


def _run(settings: Settings, queue: Queue, listener: _Listener | None, with_worker: bool) -> None:
    worker = None
    if with_worker:
        _prepare(settings, "cache_dir")
        worker = Worker(queue, settings, Tasks(settings, queue.records, queue.put).perform)
        for forge in settings.connections() or KINDS:
            metrics.start_at_zero(forge)
        worker.start()
        for forge in settings.connections() if settings.sweep_seconds else ():
            queue.put(sweep(forge))
            queue.put(sweep(forge, unheard=True))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        forges = ",".join(settings.connections())
        log.info(
            "started", url=listener and listener.url, worker=worker and worker.name, forges=forges, queue=queue.location
        )
        if listener:
            # It catches the interrupt itself, and returns once the requests in hand are answered.
            listener.server.run()
            listener.server.close()
        else:
            threading.Event().wait()
    except KeyboardInterrupt:
        pass
    # A second signal ends the process at once, which loses no job.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    log.info("draining")
    if worker and (unfinished := worker.stop()):
        log.warning("stopped; the next worker will redo what was running", jobs=len(unfinished))
        # Their threads cannot be interrupted, and would keep the process alive.
        os._exit(0)
    queue.close()
    log.info("stopped")
