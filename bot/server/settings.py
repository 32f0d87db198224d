"""The server's settings: environment variables, each also as a file, and the App that the set-up page stored."""

from __future__ import annotations

import base64
import difflib
import os
import re
import tempfile
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from pydantic import ByteSize, Field, ValidationError, field_validator, model_validator
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from bot.forges.base import Connection, ForgeName
from bot.server.stored_app import StoredApp
from bot.sources.cache import DEFAULT_MAX_BYTES, default_cache_dir

PREFIX = "FORESHOCK_"
SIGNING_TOKEN_PREFIX = "whsec_"
MIN_ANALYSIS_MEMORY = 128 * 2**20

Secret = Annotated[str, Field(repr=False)]
Names = Annotated[frozenset[str], NoDecode]


class SettingsError(Exception):
    """The text names the variable and what to change, and never quotes a value."""


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "foreshock")


class _VariablesOrFiles(EnvSettingsSource):
    def get_field_value(self, field: FieldInfo, field_name: str) -> tuple[Any, str, bool]:
        name = f"{PREFIX}{field_name}".upper()
        value, path = self.env_vars.get(name.lower()), self.env_vars.get(f"{name}_FILE".lower())
        if value and path:
            raise ValueError(f"Both {name} and {name}_FILE are set. Keep one.")
        if path:
            try:
                value = Path(path).expanduser().read_text("utf-8-sig")
            except (OSError, UnicodeError) as error:
                cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
                raise ValueError(f"{name}_FILE does not name a file that can be read: {cause}.") from None
            if not value.strip():
                raise ValueError(f"{name}_FILE names an empty file.")
        return (value or "").strip() or None, field_name, False


class Settings(BaseSettings):
    """Everything that an operator can set."""

    model_config = SettingsConfigDict(env_prefix=PREFIX)

    github_url: str = "https://api.github.com"
    github_token: Secret = ""
    github_app_id: str = ""
    github_private_key: Secret = ""
    github_webhook_secret: Secret = ""
    github_pauses: bool = True
    gitlab_url: str = "https://gitlab.com"
    gitlab_token: Secret = ""
    gitlab_webhook_secret: Secret = ""
    gitlab_signing_token: Secret = ""

    allowed_owners: Names = frozenset()
    allowed_hosts: Names = frozenset()
    offline: bool = False

    data_dir: Path = Field(default_factory=_default_data_dir)
    cache_dir: Path = Field(default_factory=default_cache_dir)
    cache_size: ByteSize = ByteSize(DEFAULT_MAX_BYTES)
    analysis_seconds: int = Field(default=300, ge=1, le=86400)
    analysis_memory: ByteSize = ByteSize(2 * 2**30)

    queue_url: Secret = ""
    concurrency: int = Field(default=2, ge=1, le=64)
    retry_seconds: float = Field(default=1, gt=0, le=3600)
    lease_seconds: float = Field(default=30, ge=1, le=3600)
    drain_seconds: int = Field(default=25, ge=1, le=86400)
    sweep_seconds: float = Field(default=1800, ge=0, le=30 * 86400)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, _VariablesOrFiles(settings_cls)

    @classmethod
    def load(cls) -> Settings:
        try:
            settings = cls()
            settings.stored_app()
        except ValidationError as error:
            lines = [
                "".join(f"{PREFIX}{name}: ".upper() for name in fault["loc"][:1])
                + fault["msg"].removeprefix("Value error, ")
                for fault in error.errors()
            ]
            raise SettingsError("\n".join(lines)) from None
        except ValueError as error:
            raise SettingsError(str(error.__cause__ or error)) from None
        return settings

    @field_validator("github_url", "gitlab_url")
    @classmethod
    def _forge_url(cls, value: str) -> str:
        if "@" in value:
            raise ValueError("must not hold credentials; the token has a variable of its own")
        if not re.fullmatch(r"(?i)https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[^\s?#]*)?", value):
            raise ValueError("must be an address that starts with https://")
        url = urlsplit(value)
        if url.hostname == "github.com":
            return "https://api.github.com"
        return f"{url.scheme}://{url.netloc.lower()}{url.path.rstrip('/').removesuffix('/api/v4')}"

    @field_validator("github_token", "gitlab_token")
    @classmethod
    def _token(cls, value: str) -> str:
        if not re.fullmatch(r"[!-~]*", value):
            raise ValueError("holds a space, a line break or another character that no token has")
        return value

    @field_validator("github_private_key")
    @classmethod
    def _private_key(cls, value: str) -> str:
        # An environment file has room for one line, so people write the line breaks as \n.
        pem = value.replace("\\n", "\n")
        if pem:
            try:
                load_pem_private_key(pem.encode(), None, unsafe_skip_rsa_key_validation=True)
            except (ValueError, TypeError):
                hint = f"for a path, use {PREFIX}GITHUB_PRIVATE_KEY_FILE"
                raise ValueError(f"is not an unencrypted private key in PEM form; {hint}") from None
        return pem

    @field_validator("gitlab_signing_token")
    @classmethod
    def _signing_token(cls, value: str) -> str:
        if value and not signing_key(value):
            raise ValueError(f"must be {SIGNING_TOKEN_PREFIX} followed by base64, as GitLab shows it")
        return value

    @field_validator("allowed_owners", "allowed_hosts", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        # An empty list of owners means all of them, which nobody who typed something meant.
        if not (names := {name.strip("/") for name in re.findall(r"[^\s,]+", value.lower())}):
            raise ValueError("lists nothing")
        return names

    @field_validator("allowed_owners")
    @classmethod
    def _owners(cls, names: frozenset[str]) -> frozenset[str]:
        if not all(re.fullmatch(r"[\w.-]+(/[\w.-]+)*", name) for name in names):
            raise ValueError("must list names such as acme, acme/platform or acme/infra, with commas between them")
        return names

    @field_validator("allowed_hosts")
    @classmethod
    def _hosts(cls, names: frozenset[str]) -> frozenset[str]:
        if not all(re.fullmatch(r"(\*\.)?[\w.-]+(:\d+)?", name) for name in names):
            raise ValueError("must list hosts such as git.example.com, example.com:8443 or *.example.com, not URLs")
        return names

    @field_validator("data_dir", "cache_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("analysis_memory")
    @classmethod
    def _enough_memory(cls, size: ByteSize) -> ByteSize:
        if size < MIN_ANALYSIS_MEMORY:
            raise ValueError(f"must be at least {MIN_ANALYSIS_MEMORY // 2**20}MiB; give the unit, as in 2GiB")
        return size

    @model_validator(mode="after")
    def _complete(self) -> Self:
        app = f"{PREFIX}GITHUB_APP_ID and {PREFIX}GITHUB_PRIVATE_KEY"
        if bool(self.github_app_id) != bool(self.github_private_key):
            raise ValueError(f"A GitHub App needs both {app}.")
        if self.github_token and self.github_app_id:
            raise ValueError(f"Set either {PREFIX}GITHUB_TOKEN, or {app}, not both.")
        if self.github_webhook_secret and not (self.github_token or self.github_app_id):
            raise ValueError(f"GitHub has a webhook secret and no credentials. Set {PREFIX}GITHUB_TOKEN, or {app}.")
        if (self.gitlab_webhook_secret or self.gitlab_signing_token) and not self.gitlab_token:
            raise ValueError(f"GitLab has a webhook secret and no credentials. Set {PREFIX}GITLAB_TOKEN.")
        return self

    @property
    def app_file(self) -> Path:
        return self.data_dir / "github-app.json"

    def stored_app(self) -> StoredApp | None:
        """Read at each use, so that the set-up takes effect in every process without a restart."""
        return None if self.github_token or self.github_app_id else StoredApp.read(self.app_file)

    def connections(self) -> dict[ForgeName, Connection]:
        found = []
        if app := self.stored_app():
            # Its key goes to the GitHub that issued it, whatever the variable says today.
            found.append(Connection("github", app.url, "", app.app_id, app.private_key, self.github_pauses))
        elif self.github_token or self.github_app_id:
            credentials = self.github_token, self.github_app_id, self.github_private_key
            found.append(Connection("github", self.github_url, *credentials, self.github_pauses))
        if self.gitlab_token:
            found.append(Connection("gitlab", self.gitlab_url, self.gitlab_token))
        return {connection.forge: connection for connection in found}

    def webhook_secrets(self, forge: ForgeName) -> list[str]:
        if forge == "gitlab":
            return [secret for secret in (self.gitlab_webhook_secret, self.gitlab_signing_token) if secret]
        secret = app.webhook_secret if (app := self.stored_app()) else self.github_webhook_secret
        return [secret] if secret else []

    def secrets(self) -> list[str]:
        """Every configured value that must stay out of logs and comments."""
        values = [
            self.github_token,
            self.gitlab_token,
            *self.webhook_secrets("github"),
            *self.webhook_secrets("gitlab"),
        ]
        values += [value for name, value in os.environ.items() if name.startswith("TF_TOKEN_")]
        return [value for value in values if value]

    def unwritable(self, setting: str) -> str | None:
        """Creates the directory that the setting names. Returns what is wrong, if no file can be made in it."""
        path: Path = getattr(self, setting)
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
        except OSError as error:
            return f"{PREFIX}{setting.upper()}: cannot write to {path}: {error.strerror}."
        return None

    def serves(self, repository: str) -> bool:
        path = f"{repository.lower()}/"
        return not self.allowed_owners or any(path.startswith(f"{owner}/") for owner in self.allowed_owners)


def signing_key(token: str) -> bytes:
    """The key inside a GitLab signing token; empty for any other text."""
    try:
        key = base64.b64decode(token.removeprefix(SIGNING_TOKEN_PREFIX), validate=True)
    except ValueError:
        return b""
    return key if token.startswith(SIGNING_TOKEN_PREFIX) else b""


def misspelled_variables() -> list[str]:
    """A misspelled name would otherwise leave its guard off in silence."""
    known = [f"{name}{suffix}".upper() for name in Settings.model_fields for suffix in ("", "_file")]
    given = [name.upper().removeprefix(PREFIX) for name in os.environ if name.upper().startswith(PREFIX)]
    return [
        f"{PREFIX}{name} is not a setting. Did you mean {PREFIX}{close}?"
        for name in sorted(given)
        if name not in known
        for close in difflib.get_close_matches(name, known, n=1)
    ]
