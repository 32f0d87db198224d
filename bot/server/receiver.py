"""The HTTP side: it verifies a delivery, stores its job and answers. It never calls a forge."""

from __future__ import annotations

import json
import re
import uuid
from urllib.parse import unquote_to_bytes

import structlog
from flask import Flask, Response, jsonify, request
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from bot.forges.base import ForgeName
from bot.server import metrics
from bot.server.events import Malformed, Payload, github_target, gitlab_target
from bot.server.jobs import Job
from bot.server.queue import Queue, QueueError
from bot.server.settings import Settings
from bot.server.signatures import Unverified, verify_github, verify_gitlab

# Neither forge sends more.
MAX_PAYLOAD_BYTES = 25 * 2**20

_DELIVERY_HEADERS = ("X-GitHub-Delivery", "webhook-id", "Idempotency-Key", "X-Gitlab-Event-UUID")
_STATUS = {"queued": 202, "ignored": 200, "malformed": 400, "unverified": 401, "unconfigured": 404, "unstored": 503}

log = structlog.get_logger()


def monitoring_app(queue: Queue) -> Flask:
    """All that a worker serves."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_PAYLOAD_BYTES

    @app.get("/healthz")
    def health() -> tuple[Response, int]:
        try:
            queue.check()
        except QueueError as error:
            log.error("unhealthy", reason=str(error))
            return jsonify(status="the queue's database does not answer"), 503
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

    @app.post("/webhooks/<any(github, gitlab):forge>", strict_slashes=False)
    def webhook(forge: ForgeName) -> tuple[Response, int]:
        delivery = _delivery_id()
        try:
            result, detail = _receive(forge, delivery, queue, settings)
        except Unverified as error:
            result, detail = "unverified", str(error)
        except Malformed as error:
            result, detail = "malformed", str(error)
        except QueueError as error:
            log.error("could not store a job", delivery=delivery, reason=str(error))
            result, detail = "unstored", "The job could not be stored."
        metrics.WEBHOOKS.labels(forge, result).inc()
        write = log.info if _STATUS[result] < 400 else log.warning
        write("webhook", delivery=delivery, forge=forge, result=result, detail=detail)
        return jsonify(result=result, detail=detail), _STATUS[result]

    return app


def _receive(forge: ForgeName, delivery: str, queue: Queue, settings: Settings) -> tuple[str, str]:
    secrets = settings.webhook_secrets(forge)
    if not secrets:
        return "unconfigured", f"This server has no FORESHOCK_{forge.upper()}_WEBHOOK_SECRET."
    body = request.get_data()
    try:
        if forge == "github":
            verify_github(request.headers, body, secrets)
            target = github_target(request.headers.get("X-GitHub-Event", ""), _payload(body))
        else:
            verify_gitlab(request.headers, body, secrets)
            target = gitlab_target(_payload(body))
    except ValidationError as error:
        raise Malformed(f"The payload's {error.errors()[0]['loc'][0]} is not valid.") from None
    # These two get a 200, since GitLab suspends a hook that gets anything else four times.
    if target is None:
        return "ignored", "This event asks for no review."
    if target.repository and not settings.serves(target.repository):
        return "ignored", f"{target.repository} is not in FORESHOCK_ALLOWED_OWNERS."
    job = Job(forge=forge, target=target, delivery=delivery)
    queue.put(job)
    return "queued", job.key


def _payload(body: bytes) -> Payload:
    # A form is what GitHub sends unless the webhook is set to JSON.
    if body.startswith(b"payload="):
        body = unquote_to_bytes(body.removeprefix(b"payload=").replace(b"+", b" "))
    try:
        return Payload(json.loads(body))
    except (ValueError, RecursionError) as error:
        raise Malformed(f"The payload is not JSON: {error}") from None


def _delivery_id() -> str:
    """It only ties log lines together. A repeated one is queued again, since a person may ask for a redelivery."""
    given = (request.headers.get(name, "") for name in _DELIVERY_HEADERS)
    return next((id for id in given if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", id)), None) or str(uuid.uuid4())
