"""One line per event on standard error: JSON, or plain text on a terminal. No secret gets through."""

from __future__ import annotations

import logging
import re
import sys
from collections.abc import Iterable

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

REDACTED = "[redacted]"
# Hiding every "a" would hide nothing and ruin the log.
MIN_SECRET_LENGTH = 6

# Secrets that no setting holds, such as an App's installation tokens and the JWTs that fetch them.
_SECRET_SHAPES = re.compile(
    r"""
      -----BEGIN[A-Z ]*PRIVATE\ KEY-----.*?(?:-----END[A-Z ]*PRIVATE\ KEY-----|\Z)
    | \b(?:gh[opsur]_|github_pat_|glpat-|whsec_)[\w.+/=-]{16,}
    | \beyJ[\w-]+\.[\w-]+\.[\w-]+
    | (?<=://)[^/\s@]+(?=@)
    | (?i:(?<=password=)[^\s&]+)
    | (?i:(?<=authorization:\ )\w+\ \S+)
    | (?<=/app-manifests/)[^/\s]+
    """,
    re.VERBOSE | re.DOTALL,
)


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= MIN_SECRET_LENGTH:
            text = text.replace(secret, REDACTED)
    return _SECRET_SHAPES.sub(REDACTED, text)


def configure(secrets: list[str]) -> None:
    """Sets up our log, and takes over those of the libraries."""

    def scrub(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
        return {
            name: value if isinstance(value, int | float | None) else redact(str(value), secrets)
            for name, value in event.items()
        }

    common: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper("iso", utc=True),
    ]
    render: Processor = (
        structlog.dev.ConsoleRenderer(colors=False, repr_native_str=True)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    formatter = structlog.stdlib.ProcessorFormatter
    handler = logging.StreamHandler()
    handler.setFormatter(
        formatter(
            foreign_pre_chain=[*common, structlog.stdlib.add_logger_name],
            processors=[formatter.remove_processors_meta, structlog.processors.format_exc_info, scrub, render],
        )
    )
    structlog.configure(
        processors=[*common, formatter.wrap_for_formatter], logger_factory=structlog.stdlib.LoggerFactory()
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("bot").setLevel(logging.INFO)
    # It warns whenever two requests arrive together.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # These two would otherwise install handlers of their own.
    for name in ("dbos", "github"):
        logging.getLogger(name).handlers = [handler]
        logging.getLogger(name).propagate = False
