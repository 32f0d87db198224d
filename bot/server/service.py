"""Starts a process's parts, and stops them in order on SIGTERM or Ctrl-C."""

from __future__ import annotations

import os
import signal
import sys
import threading

import structlog
from flask import Flask
from waitress.server import create_server

from bot.server import logs
from bot.server.queue import CONNECTIONS, Queue, database_url
from bot.server.receiver import MAX_PAYLOAD_BYTES, monitoring_app, receiver_app
from bot.server.settings import Settings, SettingsError, misspelled_variables
from bot.server.setup import Setup
from bot.server.tasks import Tasks, sweep
from bot.server.worker import Worker

MAX_OPEN_CONNECTIONS = 500
IDLE_CONNECTION_SECONDS = 30

UNCONFIGURED = """\
No forge is configured yet. To create a GitHub App, open this link. It works once:

    {link}

Or set these and start again:

    GitHub App    FORESHOCK_GITHUB_APP_ID, FORESHOCK_GITHUB_PRIVATE_KEY_FILE, FORESHOCK_GITHUB_WEBHOOK_SECRET
    GitHub token  FORESHOCK_GITHUB_TOKEN, FORESHOCK_GITHUB_WEBHOOK_SECRET
    GitLab        FORESHOCK_GITLAB_TOKEN, FORESHOCK_GITLAB_WEBHOOK_SECRET

A self-hosted forge also needs FORESHOCK_GITHUB_URL or FORESHOCK_GITLAB_URL. `foreshock doctor` checks the result.
"""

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
    setup = None
    if not settings.connections():
        setup = Setup(settings)
        app.register_blueprint(setup.blueprint)
    listener = _Listener(app, host, port)
    if setup:
        # Past the log, which would put it on one line with the rest.
        print(UNCONFIGURED.format(link=listener.url + setup.link), file=sys.stderr, flush=True)
    _run(settings, queue, listener, with_worker)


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
        worker = Worker(queue, settings, Tasks(settings).perform)
        worker.start()
        for forge in settings.connections() if settings.sweep_seconds else ():
            queue.put(sweep(forge))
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
