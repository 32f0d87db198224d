"""What the `local_file` and `archive_file` data sources read, where that is in the repository."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256

from bot.caching import cached_on_owner
from bot.hcl.functions import OutOfReach
from bot.hcl.functions.files import matching
from bot.hcl.values import EvaluationError, SetValue, Unknown, Value, is_known
from bot.terraform.config.files import ancestors, parent_of
from bot.terraform.eval.workdir import WorkingDirectory

LOCAL_FILE, ARCHIVE = "data.local_file", "data.archive_file"
READ_HERE = (LOCAL_FILE, ARCHIVE)
# Its arguments are what kind of checksum it is, and what stands for the content.
CHECKSUM = "checksum"

_ARCHIVE_CHECKSUMS = (
    "id", "output_md5", "output_sha", "output_sha256", "output_sha512", "output_base64sha256", "output_base64sha512",
)  # fmt: skip
_ARCHIVE_FORM = ("type", "output_file_mode", "exclude_symlink_directories")


def is_read(workdir: WorkingDirectory, instance: Value) -> bool:
    match instance:
        case Unknown(op=op, args=(Mapping() as arguments, *_)) if op == ARCHIVE:
            return _archived(workdir, arguments) is not None
    return _content(workdir, instance) is not None


def attribute_of(workdir: WorkingDirectory, term: Unknown) -> Value:
    """`term` is an attribute of an instance. A checksum stays unknown, and changes when the content does."""
    instance, name = term.args
    match instance:
        case Unknown(op=op, args=(Mapping() as arguments, _, ())) if op == ARCHIVE:
            if name in _ARCHIVE_CHECKSUMS and (digest := _archived(workdir, arguments)):
                return Unknown(CHECKSUM, ((name, *map(arguments.get, _ARCHIVE_FORM)), digest))
        case _ if name != "filename" and (content := _content(workdir, instance)) is not None:
            return content if name == "content" else Unknown(CHECKSUM, (name, content))
    return term


def _content(workdir: WorkingDirectory, instance: Value) -> str | None:
    """None if the file cannot be read, or if the data source waits for a resource, which may write it."""
    match instance:
        case Unknown(op=op, args=(Mapping() as arguments, _, ())) if op == LOCAL_FILE:
            with suppress(OutOfReach, UnicodeDecodeError):
                path = arguments.get("filename")
                return None if not isinstance(path, str) or (data := workdir.read(path)) is None else data.decode()
    return None


def _archived(workdir: WorkingDirectory, arguments: Mapping[str, Value]) -> str | None:
    """A digest of the committed files that go into an archive, and of their names there.

    It is None where the configuration does not say which they are, and empty where none is committed.
    """
    file, directory, excludes = arguments.get("source_file"), arguments.get("source_dir"), arguments.get("excludes", ())
    with suppress(OutOfReach, EvaluationError):
        if isinstance(file, str):
            return _digest({posixpath.basename(file): blob}) if (blob := workdir.blob_id(file)) else ""
        if isinstance(directory, str) and isinstance(excludes, tuple | SetValue) and is_known(excludes):
            return _of_directory(workdir, directory, frozenset(map(str, excludes)))
    return None


@cached_on_owner
def _of_directory(workdir: WorkingDirectory, directory: str, excludes: frozenset[str]) -> str:
    files = workdir.blob_ids(directory)
    if excludes:
        # A pattern that matches a directory leaves out all that is below it.
        folders = {parent_of(name) for name in files}
        names = {*files, *folders, *(above for folder in folders for above in ancestors(folder))} - {"."}
        left_out = {name for pattern in excludes for name in matching(pattern, names)}
        left_out |= {folder for folder in folders if not left_out.isdisjoint(ancestors(folder))}
        files = {name: blob for name, blob in files.items() if left_out.isdisjoint((name, parent_of(name)))}
    return _digest(files) if files else ""


def _digest(files: Mapping[str, str]) -> str:
    return sha256(repr(sorted(files.items())).encode()).hexdigest()
