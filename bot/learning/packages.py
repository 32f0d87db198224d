"""Gets a provider's package from a plugin cache, a mirror or its registry, and checks it before anything is run."""

from __future__ import annotations

import hashlib
import io
import os
import platform
import shutil
import sys
import zipfile
import zlib
from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path

from bot.learning.wanted import CannotLearn, Wanted
from bot.sources.address import OPENTOFU_REGISTRY
from bot.sources.modules.cliconfig import load_cli_config
from bot.sources.modules.fetcher import Fetcher
from bot.sources.modules.registry import ProviderPackage
from bot.sources.trees.tree import Unavailable

MAX_UNPACKED_BYTES = 4 * 2**30
_PROCESSORS = {"x86_64": "amd64", "aarch64": "arm64"}


def this_platform() -> tuple[str, str]:
    machine = platform.machine().lower()
    return sys.platform, _PROCESSORS.get(machine, machine)


def verified_binary(wanted: Wanted, fetcher: Fetcher, mirrors: Sequence[Path], into: Path) -> Path:
    """The package is checked where it was copied to, so that nothing can alter it in between."""
    try:
        config = load_cli_config(tofu=wanted.host == OPENTOFU_REGISTRY)
        cache = os.environ.get("TF_PLUGIN_CACHE_DIR")
        directories = [*mirrors, *([Path(cache)] if cache else []), *config.plugin_directories]
        places = [*_places(wanted, directories)]
        # A registry has no checksum for a package that is unpacked.
        has_unpacked_hash = any(each.startswith("h1:") for each in wanted.hashes)
        for directory in (place for place in places if place.is_dir() and has_unpacked_hash):
            shutil.copytree(directory, into)
            if _content_hash(into) in wanted.hashes:
                return _binary_in(into, wanted)
            # The lock file may have been written on another system.
            shutil.rmtree(into)
        archive = next((place.read_bytes() for place in places if place.is_file()), None)
        _unpack_verified(wanted, fetcher, archive, config.network_mirrors, into)
    except Unavailable as error:
        raise CannotLearn(
            f"no copy of it with a known checksum is at hand, and it cannot be fetched: {error}"
        ) from None
    except OSError as error:
        raise CannotLearn(f"its package cannot be copied: {error.strerror or error}") from None
    return _binary_in(into, wanted)


def _places(wanted: Wanted, directories: Sequence[Path]) -> Iterator[Path]:
    """Terraform's two layouts, unpacked and packed."""
    _, namespace, name = wanted.provider
    target = "_".join(this_platform())
    for directory in directories:
        home = directory / wanted.host / namespace / name
        yield home / str(wanted.version) / target
        yield home / f"terraform-provider-{name}_{wanted.version}_{target}.zip"


def _unpack_verified(wanted: Wanted, fetcher: Fetcher, archive: bytes | None, urls: Sequence[str], into: Path) -> None:
    _, namespace, name = wanted.provider
    registry, path = fetcher.provider_registry(wanted.host, namespace, name), f"{namespace}/{name}"

    def offered() -> ProviderPackage:
        return registry.provider_package(path, str(wanted.version), *this_platform())

    if archive is None:
        mirrored = (registry.mirrored_provider(url, path, str(wanted.version), *this_platform()) for url in urls)
        archive = next(filter(None, mirrored), None) or registry.download(offered().url)
    digest = hashlib.sha256(archive).hexdigest()
    # `init` records these for every system at once, so one that is not among them is wrong.
    recorded = {each for each in wanted.hashes if each.startswith("zh:")}
    _unpack(archive, into)
    if f"zh:{digest}" in recorded or _content_hash(into) in wanted.hashes:
        return
    if recorded:
        raise CannotLearn("its package matches no checksum in the target branch's lock file, so it was not run")
    if digest != offered().checksum:
        raise CannotLearn(f"its package does not match the checksum that {wanted.host} gives, so it was not run")


def _unpack(archive: bytes, into: Path) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as package:
            if sum(member.file_size for member in package.infolist()) > MAX_UNPACKED_BYTES:
                raise CannotLearn(f"its package unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**30} GiB")
            into.mkdir()
            package.extractall(into)
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError):
        raise CannotLearn("its package is no zip file that can be read") from None


def _content_hash(directory: Path) -> str:
    """The `h1:` of a lock file, which is the hash of a listing of the files' hashes."""
    listing = hashlib.sha256()
    for name in sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()):
        with (directory / name).open("rb") as file:
            listing.update(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {name}\n".encode())
    return f"h1:{b64encode(listing.digest()).decode()}"


def _binary_in(directory: Path, wanted: Wanted) -> Path:
    name = f"terraform-provider-{wanted.provider.type}"
    if not (binary := next((path for path in sorted(directory.glob(f"{name}*")) if path.is_file()), None)):
        raise CannotLearn(f"its package holds no program named {name}")
    binary.chmod(0o700)
    return binary
