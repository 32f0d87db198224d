"""One line per event on standard error: JSON, or plain text on a terminal. No secret gets through."""

from __future__ import annotations

import logging
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from bot.forges import KINDS
from bot.redaction import redact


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
    # DBOS and a forge's library would otherwise install handlers of their own.
    for name in ("dbos", *KINDS):
        logging.getLogger(name).handlers = [handler]
        logging.getLogger(name).propagate = False
