"""Reading zip and tar archives that nobody vouches for."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import posixpath
import stat
import tarfile
import zipfile
import zlib
from typing import IO, cast

from bot.sources.modules.snapshot import MAX_PACKAGE_BYTES, MAX_PACKAGE_FILES, SnapshotWriter
from bot.sources.trees.base import MAX_FILE_BYTES, decode
from bot.sources.trees.tree import Unavailable


def snapshot_of_archive(content: bytes, format: str) -> bytes:
    writer = SnapshotWriter()
    try:
        if format == "zip":
            _read_zip(content, writer)
        else:
            _read_tar(_decompressed(content, format), writer)
    except (
        OSError,
        EOFError,
        ValueError,
        RuntimeError,
        tarfile.TarError,
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
    ):
        raise Unavailable(f"the download is not a readable {format} archive") from None
    return writer.finish()


def _decompressed(content: bytes, format: str) -> io.BufferedIOBase:
    packed = io.BytesIO(content)
    match format:
        case "tar":
            return packed
        case "tar.gz" | "tgz":
            return gzip.GzipFile(fileobj=packed)
        case "tar.bz2" | "tbz2":
            return bz2.BZ2File(packed)
        case "tar.xz" | "txz":
            return lzma.LZMAFile(packed)
    raise Unavailable(f"{format} archives are not read")


class _Capped:
    """Counts what tarfile reads for itself too, such as a file name of a gigabyte."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream
        self._left = MAX_PACKAGE_BYTES

    def read(self, size: int) -> bytes:
        chunk = self._stream.read(size)
        self._left -= len(chunk)
        if self._left < 0:
            raise Unavailable(f"the package unpacks to more than the limit of {MAX_PACKAGE_BYTES // 2**20} MiB")
        return chunk


def _read_tar(stream: io.BufferedIOBase, writer: SnapshotWriter) -> None:
    with tarfile.open(fileobj=cast(IO[bytes], _Capped(stream)), mode="r|") as archive:
        for count, member in enumerate(archive, 1):
            _check_count(count)
            path = _inside(member.name)
            if member.issym():
                writer.add_file(path, member.linkname.encode(errors="surrogateescape"), link=True)
            elif member.islnk() and (node := writer.nodes.get(_inside(member.linkname))):
                writer.add_node(path, node)
            elif member.isfile():
                file = archive.extractfile(member) if member.size <= MAX_FILE_BYTES else None
                writer.add_file(path, file.read() if file else None)


def _read_zip(content: bytes, writer: SnapshotWriter) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_count(len(archive.infolist()))
        for member in archive.infolist():
            path = _inside(member.filename)
            # Terraform knows no other method, and Python would inflate the others without a bound.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile
            if not member.filename.endswith("/"):
                with archive.open(member) as file:
                    data = file.read(member.file_size) if member.file_size <= MAX_FILE_BYTES else None
                writer.add_file(path, data, link=stat.S_ISLNK(member.external_attr >> 16))


def _check_count(count: int) -> None:
    if count > MAX_PACKAGE_FILES:
        raise Unavailable(f"the package has more than the limit of {MAX_PACKAGE_FILES:,} files")


def _inside(name: str) -> str:
    if ".." in name.split("/"):
        raise Unavailable('the archive holds a path with "..", which Terraform refuses too')
    return posixpath.normpath(decode(name.encode(errors="surrogateescape")).lstrip("/"))
