"""Module source addresses, read as Terraform reads them. Printing one never shows a credential."""

from __future__ import annotations

import posixpath
import re
from functools import lru_cache
from typing import TypeAlias
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from msgspec import Struct

from bot.patterns import deferred
from bot.redaction import public_url

TERRAFORM_REGISTRY = "registry.terraform.io"
OPENTOFU_REGISTRY = "registry.opentofu.org"
PLAIN_REF = deferred(r"(?!-)(?!.*(?:\.\.|@\{))[^\x00-\x20\x7f~^:?*\[\\]+")

_NAME = r"[0-9A-Za-z](?:[0-9A-Za-z_-]{0,62}[0-9A-Za-z])?"
_REGISTRY = deferred(rf"(?:([\w-]+(?:\.[\w-]+)+(?::[0-9]{{1,5}})?)/)?({_NAME})/({_NAME})/([0-9a-z]{{1,64}})")
_FORCED = deferred(r"([A-Za-z0-9]+)::(.+)", re.DOTALL)
_SCHEME = deferred(r"[A-Za-z][A-Za-z0-9+.-]*:")
_SCP = deferred(r"(?:([^@/:]+)@)?([^@/:]+):/?(.+)")
_GIT_SCHEMES = ("https", "http", "ssh", "git", "file")
_DEFAULT_PORTS = {"https": 443, "http": 80, "ssh": 22, "git": 9418}
_ARCHIVE_SUFFIXES = ("tar.gz", "tar.bz2", "tar.xz", "tar.zst", "tgz", "tbz2", "txz", "tzst", "tar", "zip")


class InvalidSource(ValueError):
    pass


class LocalSource(Struct, frozen=True):
    # Normalised, and relative to the calling module.
    path: str

    @property
    def package(self) -> str:
        return self.path

    def __str__(self) -> str:
        return (
            f"{self.path}/" if self.path in (".", "..") else self.path if self.path[:3] == "../" else f"./{self.path}"
        )


class RegistrySource(Struct, frozen=True):
    # None is the default registry of whichever tool runs.
    host: str | None
    namespace: str
    name: str
    system: str
    subdir: str = ""
    # Only Terragrunt's `tfr://` puts it in the address.
    version: str | None = None

    @property
    def package(self) -> str:
        host = "" if self.host in (None, TERRAFORM_REGISTRY, OPENTOFU_REGISTRY) else f"{self.host}/"
        return f"{host}{self.namespace}/{self.name}/{self.system}".lower()

    def __str__(self) -> str:
        return "/".join(filter(None, (self.host, self.namespace, self.name, self.system))) + _suffix(self.subdir)


class GitSource(Struct, frozen=True):
    url: str
    ref: str | None = None
    subdir: str = ""

    @property
    def package(self) -> str:
        parts = urlsplit(self.url)
        # A forge's ssh port says nothing about which repository is meant.
        host = (parts.hostname or "") if parts.scheme == "ssh" else host_of(parts)
        path = parts.path.rstrip("/").removesuffix(".git")
        return f"{host}{path.lower()}" if host else path

    def __str__(self) -> str:
        query = "?" + urlencode({"ref": self.ref}, safe="/") if self.ref else ""
        return f"git::{public_url(self.url)}{_suffix(self.subdir)}{query}"

    __repr__ = __str__


class ArchiveSource(Struct, frozen=True):
    """An HTTP address. Without a format it is a page that names the real source."""

    url: str
    subdir: str = ""
    format: str | None = None
    checksum: str | None = None

    @property
    def package(self) -> str:
        parts = urlsplit(self.url)
        return f"{host_of(parts)}{parts.path}"

    def __str__(self) -> str:
        return public_url(self.url) + _suffix(self.subdir)

    __repr__ = __str__


class OtherSource(Struct, frozen=True):
    """Valid, and of a kind that is not fetched: s3, gcs, hg, oci, file."""

    kind: str
    package: str
    subdir: str = ""

    def __str__(self) -> str:
        return f"{self.kind}::{self.package}{_suffix(self.subdir)}"


RemoteSource: TypeAlias = RegistrySource | GitSource | ArchiveSource | OtherSource
Source: TypeAlias = LocalSource | RemoteSource


def host_of(parts: SplitResult) -> str:
    """The host in lower case, with the port unless that is the scheme's own."""
    name = parts.hostname or ""
    name = f"[{name}]" if ":" in name else name
    return name if parts.port in (None, _DEFAULT_PORTS.get(parts.scheme)) else f"{name}:{parts.port}"


@lru_cache(maxsize=4096)
def parse_source(text: str) -> Source:
    if text.startswith(("./", "../", ".\\", "..\\")):
        return LocalSource(posixpath.normpath(text.replace("\\", "/")))
    address, subdir = _split_subdir(text)
    if address.startswith("tfr://"):
        location, _, query = address.removeprefix("tfr://").partition("?")
        if source := _registry_source(location.removeprefix("/"), subdir, dict(parse_qsl(query)).get("version")):
            return source
        raise InvalidSource("a tfr:// address has the form tfr://[HOST]/NAMESPACE/NAME/SYSTEM?version=VERSION")
    return _registry_source(address, subdir) or _remote_source(address, subdir)


def parse_git_url(text: str) -> GitSource:
    """An address as git itself takes it, in a remote or in .gitmodules."""
    if text.startswith("/"):
        text = f"file://{text}"
    elif "://" not in text and "::" not in text and (scp := _SCP.fullmatch(text)):
        text = f"ssh://{f'{scp[1]}@' if scp[1] else ''}{scp[2]}/{scp[3]}"
    if _split_url(text).scheme not in _GIT_SCHEMES:
        raise InvalidSource("it is not the address of a git repository")
    return GitSource(text)


def _suffix(subdir: str) -> str:
    return f"//{subdir}" if subdir else ""


def _split_subdir(text: str) -> tuple[str, str]:
    location, mark, query = text.partition("?")
    cut = location.find("//", location.index("://") + 3 if "://" in location else 0)
    if cut < 0:
        return text, ""
    subdir = posixpath.normpath(location[cut:].lstrip("/"))
    if subdir.startswith("../"):
        raise InvalidSource("its subdirectory leads outside of the module package")
    return location[:cut] + mark + query, "" if subdir == "." else subdir


def _registry_source(address: str, subdir: str, version: str | None = None) -> RegistrySource | None:
    match = _REGISTRY.fullmatch(address)
    if not match:
        return None
    host = match[1].lower().removesuffix(":443") if match[1] else None
    if host in ("github.com", "bitbucket.org") or int((host or "").partition(":")[2] or 0) > 65535:
        return None
    return RegistrySource(host, match[2], match[3], match[4], subdir, version)


def _remote_source(address: str, subdir: str) -> RemoteSource:
    kind = None
    if forced := _FORCED.fullmatch(address):
        kind, address = forced.groups()
    if not _SCHEME.match(address):
        detected, address, inner = _expand_shorthand(address)
        kind = kind or detected
        subdir = "/".join(filter(None, (inner, subdir)))
    parts = _split_url(address)
    kind = kind or parts.scheme
    query = dict(reversed(parse_qsl(parts.query)))
    if kind == "git" and parts.scheme in _GIT_SCHEMES and (parts.hostname or parts.scheme == "file"):
        return GitSource(f"{parts.scheme}://{parts.netloc}{parts.path}", query.get("ref"), subdir)
    if kind in ("http", "https") and parts.scheme in ("http", "https") and parts.hostname:
        by_name = next((suffix for suffix in _ARCHIVE_SUFFIXES if parts.path.endswith(f".{suffix}")), None)
        format = query.get("archive", by_name)
        # The rest stays as written, because it may be signed.
        rest = "&".join(pair for pair in parts.query.split("&") if not pair.startswith(("archive=", "checksum=")))
        url = parts._replace(query=rest, fragment="").geturl()
        return ArchiveSource(url, subdir, format if format in _ARCHIVE_SUFFIXES else None, query.get("checksum"))
    return OtherSource(kind, f"{host_of(parts)}{parts.path.rpartition('@')[2]}", subdir)


def _expand_shorthand(address: str) -> tuple[str, str, str]:
    """The kind, the URL and the subdirectory that an address without a scheme stands for."""
    location, mark, query = address.partition("?")
    host, *segments = location.split("/")
    if host in ("github.com", "bitbucket.org"):
        if len(segments) < 2:
            raise InvalidSource(f"an address on {host} has the form {host}/OWNER/REPOSITORY")
        repository = f"{segments[0]}/{segments[1].removesuffix('.git')}.git"
        return "git", f"https://{host}/{repository}{mark}{query}", "/".join(filter(None, segments[2:]))
    if (scp := _SCP.fullmatch(location)) and scp[1] == "git":
        return "git", f"ssh://git@{scp[2]}/{scp[3]}{mark}{query}", ""
    if "googleapis.com/" in location:
        return "gcs", f"https://{address}", ""
    if ".amazonaws.com/" in location:
        return "s3", f"https://{address}", ""
    if address.startswith("/"):
        return "file", f"file://{address}", ""
    raise InvalidSource('it is no registry address or URL, and a local path must start with "./" or "../"')


def _split_url(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise InvalidSource("the host or the port of its URL is malformed") from None
    if re.search(r"[\x00-\x1f\x7f]", url):
        raise InvalidSource("its URL holds a control character")
    return parts
