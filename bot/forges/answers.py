"""Turns a bad HTTP answer, or the lack of one, into one of the errors in `base`. `call` names what was being done."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import urlsplit

import requests

from bot.forges.base import ForgeError, RateLimited, Refused, Temporary

DEFAULT_WAIT_SECONDS = 60
MAX_QUOTED_ANSWER = 200


def bad_answer(call: str, status: int, headers: Mapping[str, str], message: object) -> ForgeError:
    headers = {name.lower(): value for name, value in headers.items()}
    said = str(message or "")
    reason = f"{call} was answered with {status} {said[:MAX_QUOTED_ANSWER]}".rstrip()
    exhausted = headers.get("x-ratelimit-remaining") == "0"
    limited = exhausted or "retry-after" in headers or "rate limit" in said.lower()
    if status == HTTPStatus.TOO_MANY_REQUESTS or (status == HTTPStatus.FORBIDDEN and limited):
        reset = headers.get("x-ratelimit-reset") if exhausted else headers.get("ratelimit-reset")
        return RateLimited(reason, _wait(headers.get("retry-after", ""), reset or ""))
    if status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT):
        return Temporary(reason)
    return Refused(reason, status)


def _wait(retry_after: str, reset: str) -> float:
    if retry_after.isdecimal():
        return int(retry_after)
    return max(1, int(reset) - time.time()) if reset.isdecimal() else DEFAULT_WAIT_SECONDS


def not_json(call: str) -> ForgeError:
    """A proxy's page, as a rule."""
    return Temporary(f"{call} was answered with something that is not JSON")


def no_answer(call: str, url: str, error: requests.RequestException | ValueError) -> ForgeError:
    # The error's own text is left out, because it can quote a header, and so the token.
    if isinstance(error, requests.exceptions.SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
        return Refused(f"the certificate of {urlsplit(url).hostname} is not trusted: set REQUESTS_CA_BUNDLE")
    if isinstance(error, json.JSONDecodeError):
        return not_json(call)
    if isinstance(error, ValueError):
        return Refused(f"{call} was not sent: the forge's address or the token is malformed")
    return Temporary(f"{call} got no answer from {urlsplit(url).hostname} ({type(error).__name__})")


def one_line(text: str, most: int) -> str:
    """The text as a status may hold it. GitHub refuses characters beyond the basic plane there."""
    line = " ".join("".join(c if c.isprintable() and ord(c) <= 0xFFFF else " " for c in text).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"
