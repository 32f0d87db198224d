"""Gitea's settings."""

from __future__ import annotations

from typing import Self

from pydantic import model_validator

from bot.forges.base import Connection
from bot.forges.settings import PREFIX, Account, AccountSettings, Address, Secret, Token


def web_url(url: str) -> str:
    return url.rstrip("/").removesuffix("/api/v1")


class GiteaSettings(AccountSettings):
    # No one host is the usual one, and a token must not go to a guess.
    gitea_url: Address | None = None
    gitea_token: Token = ""
    gitea_webhook_secret: Secret = ""

    @model_validator(mode="after")
    def _gitea_is_complete(self) -> Self:
        if self.gitea_webhook_secret and not self.gitea_token:
            raise ValueError(f"Gitea has a webhook secret and no credentials. Set {PREFIX}GITEA_TOKEN.")
        if self.gitea_token and not self.gitea_url:
            raise ValueError(f"Gitea has a token and no address. Set {PREFIX}GITEA_URL.")
        return self

    def accounts(self) -> list[Account]:
        if not (self.gitea_url and self.gitea_token):
            return super().accounts()
        connection = Connection("gitea", web_url(self.gitea_url), self.gitea_token)
        return [Account(connection, (self.gitea_webhook_secret,)), *super().accounts()]
