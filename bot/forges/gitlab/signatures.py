"""Whether a delivery comes from GitLab. Every comparison takes constant time."""

from __future__ import annotations

import base64
import hmac
import re
import time
from collections.abc import Sequence

from bot.forges.webhooks import Delivery, Unverified, as_sent

SIGNING_TOKEN_PREFIX = "whsec_"
MAX_SIGNATURE_AGE_SECONDS = 300


def verify(delivery: Delivery, secrets: Sequence[str]) -> None:
    """Either the secret token or a signature will do, so that a hook can move from one to the other."""
    token, signatures = delivery.header("X-Gitlab-Token"), delivery.header("webhook-signature").split()
    if not token and not signatures:
        raise Unverified("Neither X-Gitlab-Token nor webhook-signature is present. Give the webhook a secret.")
    if any(hmac.compare_digest(as_sent(token), secret.encode()) for secret in secrets):
        return
    timestamp = delivery.header("webhook-timestamp")
    signed = as_sent(f"{delivery.header('webhook-id')}.{timestamp}.") + delivery.body
    keys = filter(None, map(signing_key, secrets))
    expected = [b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256")) for key in keys]
    if not any(hmac.compare_digest(as_sent(given), signature) for given in signatures for signature in expected):
        raise Unverified("Neither X-Gitlab-Token nor webhook-signature matches the webhook secret.")
    if not re.fullmatch(r"[0-9]{1,12}", timestamp) or abs(time.time() - int(timestamp)) > MAX_SIGNATURE_AGE_SECONDS:
        raise Unverified(f"webhook-timestamp is more than {MAX_SIGNATURE_AGE_SECONDS} s from this server's clock.")


def signing_key(token: str) -> bytes:
    """The key inside a signing token; empty for any other text."""
    try:
        key = base64.b64decode(token.removeprefix(SIGNING_TOKEN_PREFIX), validate=True)
    except ValueError:
        return b""
    return key if token.startswith(SIGNING_TOKEN_PREFIX) else b""
