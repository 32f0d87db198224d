"""Keeping secrets out of reports, comments and logs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Decimal

REDACTED = "[redacted]"
# Hiding every "a" would hide nothing and ruin the log.
MIN_SECRET_LENGTH = 6
# An address may hold a password.
SECRET_BACKEND_SETTINGS = ("address",)

# Text whose form shows what it is, wherever it stands.
_HARMLESS_SHAPES = re.compile(
    r"""
      (?:-?\d{1,5}(?:\.\d{1,3})?)? | true | false
    | (?:[<>=!~]{0,2}\ *+v?\d{1,4}(?:\.\d{1,4}){0,2}(?:-(?:alpha|beta|rc|pre)\.?\d{0,3})?\ *(?:,\ *+|$))+  # versions
    | \d{1,3}(?:\.\d{1,3}){3}/\d{1,2}                                                               # a network
    | (?:[a-z]{2,12}-){1,2}(?:north|south|east|west|central){1,2}-?\d{1,2}(?:-?[a-f])?              # a region or a zone
    """,
    re.VERBOSE,
)
# These name or size an object, and the cloud's own console and Terraform's plan show them.
_NAMING_SETTINGS = frozenset(
    [
        "region",
        "location",
        "zone",
        "availability_zone",
        "project",
        "project_id",
        "subscription_id",
        "tenant_id",
        "account_id",
        "allowed_account_ids",
        "role_arn",
        "profile",
        "owner",
        "organization",
        "namespace",
        "config_context",
        "cluster_name",
        "bucket",
        "key",
        "prefix",
        "workspace_key_prefix",
        "container_name",
        "storage_account_name",
        "resource_group_name",
        "path",
        "schema_name",
        "name",
        "name_prefix",
        "identifier",
        "cluster_identifier",
        "db_name",
        "engine",
        "engine_version",
        "instance_type",
        "instance_class",
        "type",
    ]
)
_NAME = re.compile(r"[\w./-]{1,120}|arn:[\w-]+:[\w-]+:[\w-]*:\d*:[\w./+=,-]{1,120}")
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


def safe_text(value: object, setting: str = "") -> str | None:
    """A scalar as text, if it is of a kind that is known to be harmless. All else may be a secret.

    `setting` is the name that a provider or a backend gives the argument. A variable's name vouches for nothing.
    """
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if not isinstance(value, str | int | Decimal):
        return None
    text = str(value)
    is_name = setting.rpartition(".")[2] in _NAMING_SETTINGS and _NAME.fullmatch(text)
    return text if (is_name or _HARMLESS_SHAPES.fullmatch(text)) and not _SECRET_SHAPES.search(text) else None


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
