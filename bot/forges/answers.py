"""Turns an HTTP answer, or the lack of one, into data or into one of the errors in `base`."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterator, Mapping
from http import HTTPStatus
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests

from bot.forges.base import PAGE_SIZE, ForgeError, RateLimited, Refused, Temporary

DEFAULT_WAIT_SECONDS = 60
MAX_QUOTED_ANSWER = 200


class Answer(NamedTuple):
    data: Any
    # With names in lower case.
    headers: Mapping[str, str]


def read_answer(call: str, status: int, headers: Mapping[str, str], text: str) -> Answer:
    """`call` names the forge and the request, for messages."""
    headers = {name.lower(): value for name, value in headers.items()}
    try:
        data = json.loads(text or "null")
    except ValueError:
        if status < 300:
            raise Temporary(f"{call} was answered with something that is not JSON") from None
        data = None
    if status < 300:
        return Answer(data, headers)
    said = data.get("message") or data.get("error") if isinstance(data, dict) else None
    reason = f"{call} was answered with {status} {str(said or '')[:MAX_QUOTED_ANSWER]}".rstrip()
    exhausted = headers.get("x-ratelimit-remaining") == "0"
    limited = exhausted or "retry-after" in headers or "rate limit" in str(said).lower()
    if status == HTTPStatus.TOO_MANY_REQUESTS or (status == HTTPStatus.FORBIDDEN and limited):
        reset = headers.get("x-ratelimit-reset") if exhausted else headers.get("ratelimit-reset")
        raise RateLimited(reason, _wait(headers.get("retry-after", ""), reset or ""))
    if status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT):
        raise Temporary(reason)
    raise Refused(reason, status)


def _wait(retry_after: str, reset: str) -> float:
    if retry_after.isdecimal():
        return int(retry_after)
    return max(1, int(reset) - time.time()) if reset.isdecimal() else DEFAULT_WAIT_SECONDS


def no_answer(call: str, url: str, error: requests.RequestException | ValueError) -> ForgeError:
    # The error's own text is left out, because it can quote a header, and so the token.
    if isinstance(error, requests.exceptions.SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
        return Refused(f"the certificate of {urlsplit(url).hostname} is not trusted: set REQUESTS_CA_BUNDLE")
    if isinstance(error, ValueError):
        return Refused(f"{call} was not sent: the forge's address or the token is malformed")
    return Temporary(f"{call} got no answer from {urlsplit(url).hostname} ({type(error).__name__})")


def paged(get: Callable[[dict[str, Any]], Answer], key: str | None = None) -> Iterator[Any]:
    """Asks by page number, so that the token never follows an address that an answer gave."""
    for page in count(1):
        answer = get({"per_page": PAGE_SIZE, "page": page})
        yield from answer.data[key] if key else answer.data
        if 'rel="next"' not in answer.headers.get("link", ""):
            return


def one_line(text: str, most: int) -> str:
    """The text as a status may hold it. GitHub refuses characters beyond the basic plane there."""
    line = " ".join("".join(c if c.isprintable() and ord(c) <= 0xFFFF else " " for c in text).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"
