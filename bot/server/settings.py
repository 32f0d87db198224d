"""The server's settings: environment variables, each also as a file."""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import Path
from typing import Annotated, Any

from pydantic import ByteSize, Field, ValidationError, field_validator
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from bot.forges import ForgeSettings
from bot.forges.base import Connection, ForgeName
from bot.forges.settings import PREFIX, Secret
from bot.sources.cache import DEFAULT_MAX_BYTES, default_cache_dir
from bot.spelling import closest

MIN_ANALYSIS_MEMORY = 128 * 2**20

Names = Annotated[frozenset[str], NoDecode]


class SettingsError(Exception):
    """The text names the variable and what to change, and never quotes a value."""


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


class Settings(BaseSettings, ForgeSettings):
    """Everything that an operator can set."""

    model_config = SettingsConfigDict(env_prefix=PREFIX)

    allowed_owners: Names = frozenset()
    allowed_hosts: Names = frozenset()
    offline: bool = False
    # The namespaces whose providers may be run, to learn them.
    learn: Names = frozenset()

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
    watch_seconds: float = Field(default=60, gt=0, le=86400)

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
            settings.accounts()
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

    @field_validator("allowed_owners", "allowed_hosts", "learn", mode="before")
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

    @field_validator("learn")
    @classmethod
    def _namespaces(cls, names: frozenset[str]) -> frozenset[str]:
        if not all(re.fullmatch(r"([\w-]+([.:][\w-]+)+/)?[\w-]+(/[\w-]+)?", name) for name in names):
            raise ValueError(
                "must list namespaces or providers, such as cloudflare, datadog/datadog or tf.acme.com/acme"
            )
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

    def connections(self) -> dict[ForgeName, Connection]:
        return {account.connection.forge: account.connection for account in self.accounts()}

    def webhook_secrets(self, forge: ForgeName) -> list[str]:
        accounts = (account for account in self.accounts() if account.connection.forge == forge)
        return [secret for account in accounts for secret in account.webhook_secrets if secret]

    def secrets(self) -> list[str]:
        """Every configured value that must stay out of logs and comments."""
        values = [
            value for account in self.accounts() for value in (account.connection.token, *account.webhook_secrets)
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


def misspelled_variables() -> list[str]:
    """A misspelled name would otherwise leave its guard off in silence."""
    known = [f"{name}{suffix}".upper() for name in Settings.model_fields for suffix in ("", "_file")]
    given = [name.upper().removeprefix(PREFIX) for name in os.environ if name.upper().startswith(PREFIX)]
    return [
        f"{PREFIX}{name} is not a setting. Did you mean {PREFIX}{close}?"
        for name in sorted(given)
        if name not in known and (close := closest(name, known))
    ]
