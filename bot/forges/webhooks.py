"""A webhook's delivery, and the checks that forges share. Every comparison takes constant time."""

from __future__ import annotations

import hmac
import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import unquote_to_bytes


class Unverified(Exception):
    """The text is for whoever set up the webhook, and tells a stranger nothing of the secret."""


class Malformed(Exception):
    """The text names the field."""


class Delivery:
    """Its payload is read by dotted paths, and is not parsed before that, so a stranger's never is."""

    def __init__(self, headers: Mapping[str, str], body: bytes) -> None:
        self._headers = {name.lower(): value for name, value in headers.items()}
        self.body = body

    def header(self, name: str) -> str:
        return self._headers.get(name.lower(), "")

    @cached_property
    def _payload(self) -> dict[str, Any]:
        body = self.body
        # A webhook can be set to send a form, and on GitHub that is the default.
        if body.startswith(b"payload="):
            body = unquote_to_bytes(body.removeprefix(b"payload=").replace(b"+", b" "))
        try:
            data = json.loads(body)
        except (ValueError, RecursionError) as error:
            raise Malformed(f"The payload is not JSON: {error}") from None
        if not isinstance(data, dict):
            raise Malformed("The payload is not a JSON object.")
        return data

    def get(self, path: str) -> Any:
        value: Any = self._payload
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def text(self, path: str) -> str:
        return value if isinstance(value := self.get(path), str) else ""

    def __getitem__(self, path: str) -> Any:
        if (value := self.get(path)) is None:
            raise Malformed(f"The payload has no {path}.")
        return value


def as_sent(header: str) -> bytes:
    """WSGI reads headers as Latin-1."""
    return header.encode("latin-1")


def verify_hub_signature(delivery: Delivery, secrets: Sequence[str]) -> None:
    given = delivery.header("X-Hub-Signature-256")
    if given in ("", "sha256="):
        raise Unverified("X-Hub-Signature-256 is missing. Give the webhook a secret.")
    expected = (f"sha256={hmac.digest(secret.encode(), delivery.body, 'sha256').hex()}" for secret in secrets)
    if not any(hmac.compare_digest(as_sent(given), signature.encode()) for signature in expected):
        raise Unverified("X-Hub-Signature-256 does not match the webhook secret.")
