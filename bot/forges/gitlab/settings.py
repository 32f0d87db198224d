"""GitLab's settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

from pydantic import field_validator, model_validator

from bot.forges.base import Connection
from bot.forges.gitlab.signatures import SIGNING_TOKEN_PREFIX, signing_key
from bot.forges.settings import PREFIX, Account, AccountSettings, Address, Secret, Token


def web_url(url: str) -> str:
    return url.rstrip("/").removesuffix("/api/v4")


class GitLabSettings(AccountSettings):
    gitlab_url: Address = "https://gitlab.com"
    gitlab_token: Token = ""
    gitlab_webhook_secret: Secret = ""
    gitlab_signing_token: Secret = ""

    @field_validator("gitlab_url")
    @classmethod
    def _gitlab_home(cls, value: str) -> str:
        return web_url(value)

    @field_validator("gitlab_signing_token")
    @classmethod
    def _signing_token(cls, value: str) -> str:
        if value and not signing_key(value):
            raise ValueError(f"must be {SIGNING_TOKEN_PREFIX} followed by base64, as GitLab shows it")
        return value

    @model_validator(mode="after")
    def _gitlab_is_complete(self) -> Self:
        if (self.gitlab_webhook_secret or self.gitlab_signing_token) and not self.gitlab_token:
            raise ValueError(f"GitLab has a webhook secret and no credentials. Set {PREFIX}GITLAB_TOKEN.")
        return self

    def accounts(self) -> list[Account]:
        connection = Connection("gitlab", self.gitlab_url, self.gitlab_token)
        account = Account(connection, (self.gitlab_webhook_secret, self.gitlab_signing_token))
        return [account, *super().accounts()] if self.gitlab_token else super().accounts()

    def known_connections(self, environment: Mapping[str, str]) -> list[Connection]:
        known, job_url = super().known_connections(environment), environment.get("CI_SERVER_URL")
        if job_url and "gitlab_url" not in self.model_fields_set:
            known = [replace(each, url=job_url) if each.forge == "gitlab" else each for each in known]
        if token := environment.get("GITLAB_TOKEN", "").strip():
            known.append(Connection("gitlab", job_url or self.gitlab_url, token))
        return known
