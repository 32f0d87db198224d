"""Keeping secrets out of reports, comments and logs."""

from __future__ import annotations

import re
from collections.abc import Iterable

REDACTED = "[redacted]"
# Hiding every "a" would hide nothing and ruin the log.
MIN_SECRET_LENGTH = 6
# An address may hold a password.
SECRET_BACKEND_SETTINGS = ("address",)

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
_SECRET_VALUE = re.compile(
    r"""((?:password|secret|token|(?:access|secret|private|client|api)_?key|credentials)"?\s*[=:]\s*")"""
    r"""(?:[^"\\]|\\.)+""",
    re.IGNORECASE,
)
_URL_SECRET = re.compile(r"(https?://)[^/\s\"]+(?=@)|([?&](?!ref=|depth=|archive=)[\w-]+=(?!=))[^&\"]+")


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= MIN_SECRET_LENGTH:
            text = text.replace(secret, REDACTED)
    return _SECRET_SHAPES.sub(REDACTED, text)


def redact_source(line: str) -> str:
    """CI logs often have more readers than the repository, so what looks like a credential is left out."""
    return _URL_SECRET.sub(r"\1\2…", _SECRET_VALUE.sub(r"\1…", line))


def public_url(url: str) -> str:
    """The address without its user and its query, where tokens and signatures go."""
    return re.sub(r"(?<=//)(?!git@)[^/]*@|^[^/]*:[^/]*@|[?#].*", "", url)


def holds_credentials(source: str) -> bool:
    """Whether a module's source has a user, or a query that does more than choose a revision."""
    return bool(re.search(r"//(?!git@)[^/]*@|[?&](?!ref=|depth=)", source))


def is_credential(setting: str) -> bool:
    return bool(
        re.search("key|secret|token|password|credential|certificate|auth|args|env|header|url|host|address", setting)
    )
