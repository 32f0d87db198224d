"""Keeping secrets out of reports, comments and logs.

No list of names can know every secret, so a repository's value is shown only if `safe_text` knows it to be harmless.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from decimal import Decimal

from bot.patterns import deferred

# What stands for a repository's value, and for one of the server's own secrets.
MASK = "…"
REDACTED = "[redacted]"
# The setting of an instance key, or of a key of a map.
KEY = "key."
# Hiding every "a" would hide nothing and ruin the log.
MIN_SECRET_LENGTH = 6

_SMALL_NUMBER = deferred(r"-?\d{1,3}(?:\.\d{1,3})?")
_VERSION = r"v?\d{1,4}(?:\.\d{1,4}){0,2}(?:-(?:alpha|beta|rc|pre)\.?\d{0,3})?"
_CONSTRAINT = rf"(?:\ *+[<>=!~]{{0,2}}\ *+{_VERSION}\ *+(?:,|\Z))+"
_NETWORK = r"\d{1,3}(?:\.\d{1,3}){3}/\d{1,2}"
_REGION = r"(?:[a-z]{2,12}-){1,2}(?:north|south|east|west|central){1,2}-?\d{1,2}(?:-?[a-f])?"
# The sizes of machines at AWS, Google and Azure, such as db.m6g.large, n2-standard-4 and Standard_D2s_v3.
_MACHINE = (
    r"(?:(?:db|cache|kafka|mq|dms|ml)\.)?[a-z]{1,3}\d[a-z]{0,4}(?:-flex)?"
    r"\.(?:nano|micro|small|medium|\d{0,3}x?large|metal)"
    r"|(?:db-)?[a-z]\d[a-z]?-(?:micro|small|medium|(?:standard|highmem|highcpu)-\d{1,3})"
    r"|(?:(?:B|GP|MO)_)?Standard_[A-Z]{1,2}\d{1,3}[a-z]{0,4}(?:_v\d)?"
)
# Text whose form shows what it is, wherever it stands. Digits alone could be a PIN.
_HARMLESS = deferred(rf"|true|false|(?!\d+\Z){_CONSTRAINT}|{_NETWORK}|{_REGION}|{_MACHINE}")

_NAME = r"[\w./-]{1,120}"
_HOST = r"(?:https?://)?[\w-]+(?:\.[\w-]+)*(?::\d{1,5})?/?"
_SOURCE = r"(?:\w+::)?(?:\w+://)?(?:git@)?[\w.~/:-]+(?:[?&](?:ref|depth|archive|version)=[\w./@+%-]+)*"
# Settings that say where an object is or what it is called, as every plan does, with the form that each must have.
_FORMS = {
    setting: deferred(form)
    for form, settings in {
        _NAME: """
            alias region location zone availability_zone project project_id subscription_id tenant_id account_id
            allowed_account_ids profile owner organization namespace config_context cluster_name
            name name_prefix bucket identifier cluster_identifier db_name storage_account_name resource_group_name
            engine engine_version instance_type instance_class type port size allocated_storage
            backend.key backend.prefix backend.path backend.workspace_key_prefix backend.container_name
            backend.schema_name backend.backend
            """,
        r"arn:[\w-]+:iam::\d+:role/[\w./+=,-]{1,120}": "role_arn",
        _HOST: "host hostname endpoint",
        # What is given to `file` by mistake is often the content, such as a key.
        r"[\w ./-]{0,200}\.[A-Za-z]\w{0,7}": "file.path",
        _SOURCE: "module.source",
        # A key is a name, a path or a mail address, and has none of the signs of a query or a password.
        r"(?!.*://.*@)(?:[^?&;!$%^=]|[$%]+\{){0,200}": KEY,
        r"[\w.+,<>=!~ -]{1,120}": "module.version backend.required_version",
        r"(?:[\d.+,<>=!~^*| vxX-]|alpha|beta|rc|latest){1,120}": "constraint",
    }.items()
    for setting in settings.split()
}

# A cloud's id, a UUID, or the commit of a module.
_ID = deferred(r"\b(?:[a-z]+-[\da-f]{8,17}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|ref=[\da-f]{7,40})\b")
_RUN = deferred(r"[A-Za-z\d]+")
_SYLLABLE = deferred(r"[A-Z]?[a-z]+|[A-Z]+|\d+")

# Secrets that no setting holds, such as an App's installation tokens and the JWTs that fetch them.
_SECRET_SHAPES = deferred(
    r"""
      -----BEGIN[A-Z ]*PRIVATE\ KEY-----.*?(?:-----END[A-Z ]*PRIVATE\ KEY-----|\Z)
    | \b(?:gh[opsur]_|github_pat_|glpat-|whsec_)[\w.+/=-]{16,}
    | \beyJ[\w-]+\.[\w-]+\.[\w-]+
    | (?<=://)(?!git@)(?:(?:(?![?&]ref=)\S){1,200}|[^/\s@]+)(?=@)
    | (?i:(?<=password=)[^\s&]+)
    | (?i:(?<=authorization:\ )\w+\ \S+)
    | (?<=/app-manifests/)[^/\s]+
    """,
    re.VERBOSE | re.DOTALL,
)


def safe_text(value: object, setting: str = "") -> str | None:
    """A scalar as text, if it is of a kind that is known to be harmless. All else may be a secret.

    `setting` is the name that a provider gives the argument, or `backend.NAME`. A variable's name vouches for nothing.
    """
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if not isinstance(value, str | int | Decimal):
        return None
    text = str(value)
    form = _FORMS.get(setting) or _FORMS.get(setting.rpartition(".")[2])
    by_itself = _HARMLESS if isinstance(value, str) else _SMALL_NUMBER
    is_known = by_itself.fullmatch(text) or (form and form.fullmatch(text) and not looks_generated(text))
    return text if is_known and not _SECRET_SHAPES.search(text) else None


def shown_key(literal: str) -> str:
    """An instance key with its quotes. A masked one keeps a digest, so that two instances stay two."""
    if safe_text(literal[1:-1], KEY) is not None:
        return literal
    return f'"{MASK}{hashlib.sha256(literal.encode(errors="replace")).hexdigest()[:8]}"'


def looks_generated(text: str) -> bool:
    """What is made to be secret switches between digits and cases far more often than a name does."""
    return any(len(_SYLLABLE.findall(run)) > max(4, len(run) // 3) for run in _RUN.findall(_ID.sub("", text)))


def redact(text: str, secrets: Iterable[str]) -> str:
    """For what git, a forge or a library says, which cannot be judged value by value."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= MIN_SECRET_LENGTH:
            text = text.replace(secret, REDACTED)
    return _SECRET_SHAPES.sub(REDACTED, text)


def public_url(url: str) -> str:
    """The address without its user and its query, where tokens and signatures go."""
    # A colon that no port follows begins a password, which may hold any character.
    return re.sub(r"(?<=//)(?:[^/:@\[]*:(?!\d+(?:/|\Z)).*@|(?!git@)[^/]*@)|^[^/]*:[^/]*@|[?#].*", "", url)
