"""Whether a delivery comes from the forge. Every comparison takes constant time."""

from __future__ import annotations

import base64
import hmac
import re
import time
from collections.abc import Sequence

from werkzeug.datastructures import Headers

from bot.server.settings import signing_key

MAX_SIGNATURE_AGE_SECONDS = 300


class Unverified(Exception):
    """The text is for whoever set up the webhook, and tells a stranger nothing of the secret."""


def _bytes(header: str) -> bytes:
    """The header as it was sent: WSGI reads headers as Latin-1."""
    return header.encode("latin-1")


def verify_github(headers: Headers, body: bytes, secrets: Sequence[str]) -> None:
    given = headers.get("X-Hub-Signature-256")
    if not given:
        raise Unverified("X-Hub-Signature-256 is missing. Give the webhook a secret.")
    expected = (b"sha256=" + hmac.digest(secret.encode(), body, "sha256").hex().encode() for secret in secrets)
    if not any(hmac.compare_digest(_bytes(given), signature) for signature in expected):
        raise Unverified("X-Hub-Signature-256 does not match the webhook secret.")


def verify_gitlab(headers: Headers, body: bytes, secrets: Sequence[str]) -> None:
    """Either the secret token or a signature will do, so that a hook can move from one to the other."""
    token, signatures = headers.get("X-Gitlab-Token", ""), headers.get("webhook-signature", "").split()
    if not token and not signatures:
        raise Unverified("Neither X-Gitlab-Token nor webhook-signature is present. Give the webhook a secret.")
    if any(hmac.compare_digest(_bytes(token), secret.encode()) for secret in secrets):
        return
    timestamp = headers.get("webhook-timestamp", "")
    signed = _bytes(f"{headers.get('webhook-id', '')}.{timestamp}.") + body
    keys = filter(None, map(signing_key, secrets))
    expected = [b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256")) for key in keys]
    if not any(hmac.compare_digest(_bytes(given), signature) for given in signatures for signature in expected):
        raise Unverified("Neither X-Gitlab-Token nor webhook-signature matches the webhook secret.")
    if not re.fullmatch(r"[0-9]{1,12}", timestamp) or abs(time.time() - int(timestamp)) > MAX_SIGNATURE_AGE_SECONDS:
        raise Unverified(f"webhook-timestamp is more than {MAX_SIGNATURE_AGE_SECONDS} s from this server's clock.")
