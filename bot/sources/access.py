"""What a review may fetch, and with which credentials. A pull request chooses the addresses, so it gets no trust."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import ClassVar
from urllib.parse import SplitResult, unquote, urlsplit

from msgspec import Struct

from bot.patterns import deferred
from bot.records import Identified
from bot.redaction import public_url
from bot.sources.address import OPENTOFU_REGISTRY, TERRAFORM_REGISTRY, host_of
from bot.sources.trees.tree import Tree, Unavailable

PUBLIC_HOSTS = (
    TERRAFORM_REGISTRY,
    OPENTOFU_REGISTRY,
    "github.com",
    "api.github.com",
    "codeload.github.com",
    "objects.githubusercontent.com",
    "raw.githubusercontent.com",
    "release-assets.githubusercontent.com",
    "gitlab.com",
)

# The scope of what is fetched with a Login.
BOT = "bot"

# Nothing that another URL parser, or a server, could read as a different host or repository.
_PLAIN_AUTHORITY = deferred(r"(?:[\w.~%:+=!$&'()*,;-]*@)?(?:\w[\w.-]*|\[[0-9a-f:]+\])(?::[0-9]+)?", re.ASCII | re.I)
_PLAIN_PATH = deferred(r"(?:/(?!\.+(?:/|$))[\w.-]+){2,}", re.ASCII)


class Denied(Unavailable):
    """The repository is closed to whoever asked, or does not exist."""


class Login(Struct, frozen=True):
    """The bot's account on a forge. `base_url` is what comes before OWNER/NAME in a clone address."""

    base_url: str
    username: str
    token: str

    def __repr__(self) -> str:
        return f"Login({self.base_url!r}, {self.username!r})"

    @property
    def host(self) -> str:
        return host_of(urlsplit(self.base_url))

    def authorization(self, url: str) -> str | None:
        """The header's value, if `url` is on this forge."""
        ours, theirs = urlsplit(self.base_url), urlsplit(url)
        same = (ours.scheme, host_of(ours)) == (theirs.scheme, host_of(theirs))
        return _basic(self.username, self.token) if same else None


class Remote(Identified, frozen=True):
    """A git repository that may be fetched, and how."""

    url: str
    authorization: str | None = None
    # Whether the user's own git configuration and credentials apply.
    as_user: bool = False
    # Who is asking. It is part of each cache key, so that nobody is served what another could fetch.
    scope: str = "anonymous"
    # OWNER/NAME, if it is on a login's forge.
    repository: str = ""

    @property
    def identity(self) -> Hashable:
        return self.url, self.authorization, self.as_user, self.scope

    def __repr__(self) -> str:
        return f"Remote({self.url!r})"


def _refuse(host: str, repository: str) -> bool:
    return False


def _ignore(repository: str, tree: Tree) -> None:
    pass


class Access(Struct, frozen=True):
    """Decides which hosts a review may fetch from, and with which credentials."""

    OPEN: ClassVar[Access]

    # Beside PUBLIC_HOSTS and the logins' own: "name", "name:port" or "*.domain".
    hosts: Collection[str] = ()
    logins: Sequence[Login] = ()
    # Whether the pull request's author can read a repository, given a login's host and OWNER/NAME.
    may_read: Callable[[str, str], bool] = _refuse
    # Whether this review may use the registry tokens of the Terraform CLI configuration.
    private_registries: bool = False
    restricted: bool = True
    # Is told of each repository that a login has read, by its OWNER/NAME, before its module calls are followed.
    opened: Callable[[str, Tree], None] = _ignore
    # Whether the review has readers beyond the members of the reviewed repository.
    is_public: bool = False
    # Whether all of those readers can read a repository, given a login's host and OWNER/NAME.
    may_show: Callable[[str, str], bool] = _refuse

    def check_url(self, url: str) -> None:
        """Raises Unavailable unless a request may go there."""
        try:
            parts = urlsplit(url)
            host = host_of(parts)
        except ValueError:
            raise Unavailable("the address is malformed") from None
        if parts.scheme not in ("http", "https"):
            raise Unavailable(f'"{parts.scheme}:" addresses are not fetched')
        if not self.restricted:
            return
        if not _PLAIN_AUTHORITY.fullmatch(parts.netloc) or re.search(r"[\x00-\x1f\\]", url):
            raise Unavailable("the address is malformed")
        allowed = (*PUBLIC_HOSTS, *self.hosts, *(login.host for login in self.logins))
        if not any(_covers(pattern, host) for pattern in allowed):
            raise Unavailable(f"{host} is not among the hosts that modules may be fetched from")

    def remote(self, url: str) -> Remote:
        """Raises Unavailable unless the repository may be read. Touches neither the cache nor the repository."""
        remote = self._locate(url)
        host = host_of(urlsplit(remote.url))
        if remote.repository and not self.may_read(host, remote.repository):
            raise Denied(
                f"{host}/{remote.repository} does not exist, or the pull request's author cannot read it; "
                "a maintainer who can may comment /foreshock recheck"
            )
        return remote

    def without_login(self, url: str) -> Remote | None:
        """The repository as anyone may ask for it, if `remote` would use a login."""
        remote = self._locate(url)
        return Remote(remote.url) if remote.repository else None

    def is_public_host(self, url: str) -> bool:
        """Any other host may answer only from within a private network."""
        return host_of(urlsplit(url)) in (*PUBLIC_HOSTS, *(login.host for login in self.logins))

    def _locate(self, url: str) -> Remote:
        parts = urlsplit(url)
        if not self.restricted:
            if parts.scheme in ("http", "https") and parts.password:
                return Remote(public_url(url), _embedded(parts), as_user=True, scope="user")
            return Remote(url, as_user=True, scope="user")
        over_http = parts.scheme in ("http", "https")
        if not over_http and parts.scheme not in ("ssh", "git"):
            raise Unavailable(f'"{parts.scheme}:" addresses are not fetched')
        for login in self.logins:
            base = urlsplit(login.base_url)
            if host_of(parts) == login.host or (not over_http and parts.hostname == base.hostname):
                path = parts.path.removeprefix(base.path.rstrip("/")) if over_http else parts.path
                return self._on_forge(login, path.rstrip("/").removesuffix(".git"))
        address = url if over_http else f"https://{parts.hostname}{parts.path}"
        self.check_url(address)
        authorization = _embedded(parts) if over_http else None
        return Remote(public_url(address), authorization, scope=authorization or "anonymous")

    def _on_forge(self, login: Login, path: str) -> Remote:
        if not _PLAIN_PATH.fullmatch(path) or ".git/" in path.lower() or path.lower().endswith(".git"):
            raise Unavailable(f"the address names no repository on {login.host}")
        url = f"{login.base_url.rstrip('/')}{path}.git"
        return Remote(url, login.authorization(url), scope=BOT, repository=path[1:])


Access.OPEN = Access(private_registries=True, restricted=False)


def _covers(pattern: str, host: str) -> bool:
    pattern = pattern.strip().lower().removesuffix(":443")
    return host.endswith(pattern[1:]) if pattern.startswith("*.") else host == pattern


def _embedded(parts: SplitResult) -> str | None:
    return _basic(unquote(parts.username), unquote(parts.password or "")) if parts.username else None


def _basic(username: str, password: str) -> str:
    return "Basic " + b64encode(f"{username}:{password}".encode()).decode()
