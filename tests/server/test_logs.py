import json
import subprocess
import sys

import pytest

from bot.redaction import redact


@pytest.mark.parametrize(
    "text",
    [
        "the configured hunter2-token",
        "ghs_4242_hunter2hunter2hunter2",
        "glpat-hunter2hunter2hunter2",
        "Bearer eyJhbGci.hunter2.hunter2",
        "fetch https://x-access-token:hunter2@github.com/acme/infra.git",
        "postgresql://db/queue?password=hunter2&sslmode=require",
        "Authorization: Basic hunter2==",
        "POST /app-manifests/hunter2/conversions",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter2\nhunter2\n-----END RSA PRIVATE KEY-----",
        "cut short: -----BEGIN PRIVATE KEY-----\nhunter2",
    ],
)
def test_a_secret_is_redacted(text):
    assert "hunter2" not in redact(text, ["hunter2-token"])


def test_ordinary_text_is_kept():
    text = "github:acme/infra@0123abc at https://example.com/acme/infra failed for someone@example.com"
    assert redact(text, ["a"]) == text


def test_every_log_is_one_json_line_without_secrets():
    script = """
import logging, structlog
from bot.server import logs
logs.configure(['hunter"2'])
structlog.contextvars.bind_contextvars(delivery="d1")
structlog.get_logger("bot.x").info("ours", detail={"token": 'hunter"2'}, text="two\\nlines")
try:
    raise ValueError('hunter"2')
except ValueError:
    logging.getLogger("dbos").exception("a library's, with %s", 'hunter"2')
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    ours, theirs = map(json.loads, output.splitlines())
    assert "hunter" not in output
    assert (ours["delivery"], ours["text"], theirs["delivery"], theirs["level"]) == ("d1", "two\nlines", "d1", "error")
    assert theirs["exception"].endswith("ValueError: [redacted]")
