"""The module and provider registry protocols, of Terraform and of OpenTofu."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlsplit

from msgspec import Struct
from msgspec.structs import replace

from bot.sources.access import Access
from bot.sources.address import OPENTOFU_REGISTRY, TERRAFORM_REGISTRY, host_of
from bot.sources.cache import Cache, Key
from bot.sources.modules.cliconfig import CliConfig
from bot.sources.modules.once import Once
from bot.sources.modules.web import Authorize, Page, Web
from bot.sources.trees.tree import NotCached, Unavailable
from bot.versions import InvalidVersion, Version

# By registry: the hosts beside its own that it sends downloads to.
DOWNLOAD_HOSTS = {
    "app.terraform.io": ("archivist.terraform.io",),
    "gitlab.com": ("storage.googleapis.com", "*.gitlab-static.net"),
}
MAX_PROVIDER_BYTES = 2**30


class Location(Struct, frozen=True):
    """Where a release is downloaded from, as a module source."""

    source: str
    authorize: Authorize | None


class ProviderPackage(Struct, frozen=True):
    url: str
    # The SHA-256 of the zip file.
    checksum: str


class Registry:
    """Asks registries for releases and for where to download them."""

    def __init__(self, host: str, config: CliConfig, access: Access, cache: Cache, offline: bool) -> None:
        self._host = host
        self._overrides = config.services.get(host)
        self._token = config.tokens.get(host) if access.private_registries else None
        self.is_public = host in (TERRAFORM_REGISTRY, OPENTOFU_REGISTRY) and not self._token
        self._cache = cache
        self._offline = offline
        self._once = Once()
        # A `host` block is the operator's word, for this registry's own answers only.
        self._own_origins = {_origin(url) for url in (self._overrides or {}).values()} - {None}
        hosts = [origin[1] for origin in self._own_origins if origin]
        # So is a token.
        hosts += [host, f"*.{host}"] if self._token else []
        self.access = replace(access, hosts=(*access.hosts, *hosts, *DOWNLOAD_HOSTS.get(host, ())))
        if self._overrides is None and not self._token:
            try:
                access.check_url(f"https://{host}/")
            except Unavailable:
                if host in config.tokens:
                    raise Unavailable(f"the token for {host} is not used for this pull request's author") from None
                raise
        self.web = Web(self.access)
        # Whoever lacks the token, or means another server by this name, shares nothing in the cache.
        self.key: Key = (host, json.dumps(self._overrides, sort_keys=True), self._token or "")

    def module_releases(self, module: str, *, fresh: bool) -> dict[Version, str]:
        """The module's releases, each with its spelling in the registry."""
        return self._releases("modules.v1", module, lambda answer: answer["modules"][0]["versions"], fresh)

    def provider_releases(self, provider: str, *, fresh: bool) -> dict[Version, str]:
        return self._releases("providers.v1", provider, lambda answer: answer["versions"], fresh)

    def lacks_provider(self, provider: str) -> bool:
        """Whether the registry has just said that there is none of this name."""
        if self._offline:
            raise NotCached
        url = self._url("providers.v1", f"{provider}/versions")
        return self._once(url, lambda: self.web.get_once(url, self._authorize(url)).status) == HTTPStatus.NOT_FOUND

    def provider_package(self, provider: str, version: str, system: str, processor: str) -> ProviderPackage:
        if self._offline:
            raise NotCached
        page = self._get("providers.v1", f"{provider}/{version}/download/{system}/{processor}")
        url, checksum = (_json(page).get(name) for name in ("download_url", "shasum"))
        if not isinstance(url, str) or not isinstance(checksum, str):
            raise Unavailable(f"{self._host} did not give the address and the checksum of {provider} {version}")
        return ProviderPackage(page.link(url), checksum.lower())

    def mirrored_provider(self, mirror: str, provider: str, version: str, system: str, processor: str) -> bytes | None:
        """The package as a network mirror of this registry has it, if it does."""
        if self._offline:
            return None
        try:
            page = self.web.get(f"{mirror.rstrip('/')}/{self._host}/{provider}/{version}.json", self._authorize)
            return self.download(page.link(str(_json(page)["archives"][f"{system}_{processor}"]["url"])))
        except (Unavailable, LookupError, TypeError):
            return None

    def download(self, url: str) -> bytes:
        return self.web.get(url, self._authorize, MAX_PROVIDER_BYTES).body

    def locate(self, module: str, version: str) -> Location:
        page = self._get("modules.v1", f"{module}/{version}/download")
        answer = _json(page)
        source = answer.get("location") or page.headers.get("x-terraform-get")
        if not source or not isinstance(source, str):
            raise Unavailable(f"{self._host} did not say where to download {module} {version}")
        if source.startswith(("/", "./", "../")):
            source = _link_keeping_subdir(page, source)
        return Location(source, self._authorize if answer.get("use_registry_credentials") is True else None)

    def _releases(self, service: str, name: str, pick: Callable[[Any], Any], fresh: bool) -> dict[Version, str]:
        key = ("releases", *self.key, service, name.lower())

        def ask() -> list[str]:
            if self._offline:
                raise NotCached
            page = self._get(service, f"{name}/versions")
            try:
                numbers = [str(release["version"]) for release in pick(_json(page)) or ()]
            except (LookupError, TypeError):
                raise Unavailable(f"{self._host} did not answer with a list of releases") from None
            self._cache.store_json(key, numbers)
            return numbers

        numbers = None if fresh else self._once((key, "stored"), partial(self._cache.load_json, key))
        releases = {}
        for number in self._once(key, ask) if numbers is None else numbers:
            # Terraform skips them too.
            with suppress(InvalidVersion):
                releases[Version.parse(number)] = number
        return releases

    def _get(self, service: str, path: str) -> Page:
        return self.web.get(self._url(service, path), self._authorize)

    def _url(self, service: str, path: str) -> str:
        base = (self._once("services", self._discover) if self._overrides is None else self._overrides).get(service)
        if not base:
            raise Unavailable(f"{self._host} is not a {service.removesuffix('s.v1')} registry")
        if base.startswith("/"):
            base = f"https://{self._host}{base}"
        return f"{base.rstrip('/')}/{quote(path, safe='/+')}"

    def _discover(self) -> dict[str, str]:
        page = self.web.get(f"https://{self._host}/.well-known/terraform.json", self._authorize)
        return {service: page.link(url) for service, url in _json(page).items() if isinstance(url, str)}

    def _authorize(self, url: str) -> str | None:
        origin = _origin(url)
        if not self._token or not origin:
            return None
        # Some registries serve their API from a subdomain.
        own = origin in self._own_origins or (origin[0] == "https" and f".{origin[1]}".endswith(f".{self._host}"))
        return f"Bearer {self._token}" if own else None


def _origin(url: str) -> tuple[str, str] | None:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and "\\" not in parts.netloc:
            return parts.scheme, host_of(parts)
    return None


def _json(page: Page) -> dict[str, Any]:
    try:
        answer = json.loads(page.body)
    except (ValueError, RecursionError):
        return {}
    return answer if isinstance(answer, dict) else {}


def _link_keeping_subdir(page: Page, target: str) -> str:
    # Joining URLs would squeeze the `//` that marks a subdirectory.
    path, *rest = re.split(r"(?<=.)(?=//|\?)", target, maxsplit=1)
    return page.link(path) + "".join(rest)
