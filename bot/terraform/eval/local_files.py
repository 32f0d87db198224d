"""What a `local_file` data source reads, where that is a file of the repository."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from bot.hcl.functions import OutOfReach
from bot.hcl.values import Unknown, Value
from bot.terraform.eval.workdir import WorkingDirectory

LOCAL_FILE = "data.local_file"


def content_of(workdir: WorkingDirectory, instance: Value) -> str | None:
    """None if the file cannot be read, or if the data source waits for a resource, which may write it."""
    match instance:
        case Unknown(args=(Mapping() as arguments, _, ())) if isinstance(path := arguments.get("filename"), str):
            with suppress(OutOfReach, UnicodeDecodeError):
                return None if (data := workdir.read(path)) is None else data.decode()
    return None


def attribute_of(workdir: WorkingDirectory, term: Unknown) -> Value:
    """`term` is an attribute of an instance. A checksum stays unknown, and changes when the content does."""
    instance, name = term.args
    if name == "filename" or (content := content_of(workdir, instance)) is None:
        return term
    return content if name == "content" else Unknown("of content", (name, content))
