"""The HTTP side: it verifies a delivery, stores its job and answers. It never calls a forge."""

from __future__ import annotations

import re
import uuid
from contextlib import suppress

import structlog
from flask import Flask, Response, jsonify, request
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from bot.commenter.commands import is_command
from bot.forges import KINDS
from bot.forges.base import ForgeName
from bot.forges.kind import ForgeKind
from bot.forges.targets import SweepTarget
from bot.forges.webhooks import Delivery, Malformed, Unverified
from bot.server import metrics
from bot.server.database import QueueError
from bot.server.jobs import Job
from bot.server.queue import Queue
from bot.server.settings import Settings

# No forge sends more.
MAX_PAYLOAD_BYTES = 25 * 2**20

ABOUT = """\
This is foreshock, a bot that tells what Terraform and OpenTofu will do with a pull request.
It has no pages of its own: its reviews appear on the pull requests.

"""

_STATUS = {"queued": 202, "ignored": 200, "malformed": 400, "unverified": 401, "unconfigured": 404, "unstored": 503}

log = structlog.get_logger()


def monitoring_app(queue: Queue) -> Flask:
    """All that a worker serves."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_PAYLOAD_BYTES

    @app.get("/")
    def about() -> Response:
        routes = [f"POST /webhooks/{name}" for name in KINDS if "webhook" in app.view_functions]
        return Response(ABOUT + "\n".join([*routes, "GET  /healthz", "GET  /metrics", ""]), mimetype="text/plain")

    @app.get("/healthz")
    def health() -> tuple[Response, int]:
        try:
            queue.check()
        except QueueError as error:
            log.error("unhealthy", reason=str(error))
            return jsonify(status="the queue's database cannot store a job"), 503
        return jsonify(status="ok"), 200

    @app.get("/metrics")
    def scrape() -> Response:
        return Response(metrics.exposition(queue), content_type=CONTENT_TYPE_LATEST)

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Response, int]:
        too_large = f"The payload is larger than {MAX_PAYLOAD_BYTES // 2**20} MiB."
        return jsonify(
            result=error.name, detail=too_large if error.code == 413 else error.description
        ), error.code or 500

    return app


def receiver_app(queue: Queue, settings: Settings) -> Flask:
    app = monitoring_app(queue)

    @app.post(f"/webhooks/<any({', '.join(KINDS)}):forge>", strict_slashes=False)
    def webhook(forge: ForgeName) -> tuple[Response, int]:
        delivery = _delivery_id(KINDS[forge])
        try:
            result, detail = _receive(KINDS[forge], delivery, queue, settings)
        except Unverified as error:
            result, detail = "unverified", str(error)
            if queue.records.is_news(forge, verified=False):
                with suppress(QueueError):
                    queue.promptly(lambda: queue.records.note_delivery(forge, verified=False))
        except Malformed as error:
            result, detail = "malformed", str(error)
        except QueueError as error:
            log.error("could not store a job", delivery=delivery, reason=str(error))
            result, detail = "unstored", "The queue's database did not take the job in time."
        metrics.WEBHOOKS.labels(forge, result).inc()
        write = log.info if _STATUS[result] < 400 else log.warning
        write("webhook", delivery=delivery, forge=forge, result=result, detail=detail)
        return jsonify(result=result, detail=detail), _STATUS[result]

    return app


def _receive(kind: ForgeKind, id: str, queue: Queue, settings: Settings) -> tuple[str, str]:
    secrets = settings.webhook_secrets(kind.name)
    if not secrets:
        return "unconfigured", f"This server has no FORESHOCK_{kind.name.upper()}_WEBHOOK_SECRET."
    delivery = Delivery(dict(request.headers), request.get_data())
    kind.verify(delivery, secrets)
    try:
        jobs = [Job(forge=kind.name, target=target, delivery=id) for target in kind.targets(delivery, is_command)]
        repository = SweepTarget(repository=delivery.get(kind.repository_field)).repository
    except ValidationError as error:
        raise Malformed(f"The payload's {error.errors()[0]['loc'][0]} is not valid.") from None
    # What is ignored gets a 200, since a forge may suspend a hook that gets anything else.
    if repository and not settings.serves(repository):
        return "ignored", f"{repository} is not in FORESHOCK_ALLOWED_OWNERS."

    def store() -> None:
        for job in jobs:
            queue.put(job)
        if repository:
            queue.records.invite(kind.name, repository)
        if queue.records.is_news(kind.name, verified=True):
            queue.records.note_delivery(kind.name, verified=True)

    queue.promptly(store)
    return ("queued", ", ".join(job.key for job in jobs)) if jobs else ("ignored", "This event asks for no review.")


def _delivery_id(kind: ForgeKind) -> str:
    """It only ties log lines together. A repeated one is queued again, since a person may ask for a redelivery."""
    given = (request.headers.get(name, "") for name in kind.delivery_headers)
    return next((id for id in given if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", id)), None) or str(uuid.uuid4())
