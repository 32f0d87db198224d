"""GitHub's settings: a token, an App, or the App that the set-up page stored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import field_validator, model_validator

from bot.forges.base import Connection
from bot.forges.github.addresses import PUBLIC_API
from bot.forges.github.stored_app import StoredApp
from bot.forges.settings import PREFIX, Account, AccountSettings, Address, Secret, Token


class GitHubSettings(AccountSettings):
    github_url: Address = PUBLIC_API
    github_token: Token = ""
    github_app_id: str = ""
    github_private_key: Secret = ""
    github_webhook_secret: Secret = ""
    github_pauses: bool = True

    @field_validator("github_url")
    @classmethod
    def _github_api(cls, value: str) -> str:
        return PUBLIC_API if urlsplit(value).hostname == "github.com" else value

    @field_validator("github_private_key")
    @classmethod
    def _private_key(cls, value: str) -> str:
        # An environment file has room for one line, so people write the line breaks as \n.
        pem = value.replace("\\n", "\n")
        if pem:
            from cryptography.hazmat.primitives.serialization import load_pem_private_key

            try:
                load_pem_private_key(pem.encode(), None, unsafe_skip_rsa_key_validation=True)
            except (ValueError, TypeError):
                hint = f"for a path, use {PREFIX}GITHUB_PRIVATE_KEY_FILE"
                raise ValueError(f"is not an unencrypted private key in PEM form; {hint}") from None
        return pem

    @model_validator(mode="after")
    def _github_is_complete(self) -> Self:
        app = f"{PREFIX}GITHUB_APP_ID and {PREFIX}GITHUB_PRIVATE_KEY"
        if bool(self.github_app_id) != bool(self.github_private_key):
            raise ValueError(f"A GitHub App needs both {app}.")
        if self.github_token and self.github_app_id:
            raise ValueError(f"Set either {PREFIX}GITHUB_TOKEN, or {app}, not both.")
        if self.github_webhook_secret and not (self.github_token or self.github_app_id):
            raise ValueError(f"GitHub has a webhook secret and no credentials. Set {PREFIX}GITHUB_TOKEN, or {app}.")
        return self

    @property
    def app_file(self) -> Path:
        return self.data_dir / "github-app.json"

    def stored_app(self) -> StoredApp | None:
        """Read at each use, so that the set-up takes effect in every process without a restart."""
        return None if self.github_token or self.github_app_id else StoredApp.read(self.app_file)

    def accounts(self) -> list[Account]:
        others = super().accounts()
        if app := self.stored_app():
            # Its key goes to the GitHub that issued it, whatever the variable says today.
            connection = Connection("github", app.url, "", app.app_id, app.private_key, self.github_pauses)
            return [Account(connection, (app.webhook_secret,), self.app_file), *others]
        if not (self.github_token or self.github_app_id):
            return others
        credentials = self.github_token, self.github_app_id, self.github_private_key
        connection = Connection("github", self.github_url, *credentials, self.github_pauses)
        return [Account(connection, (self.github_webhook_secret,)), *others]

    def known_connections(self, environment: Mapping[str, str]) -> list[Connection]:
        known, job_url = super().known_connections(environment), environment.get("GITHUB_API_URL")
        if job_url and "github_url" not in self.model_fields_set and not self.stored_app():
            known = [replace(each, url=job_url) if each.forge == "github" else each for each in known]
        if token := (environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN") or "").strip():
            known.append(Connection("github", job_url or self.github_url, token, pauses=self.github_pauses))
        return known
