"""Tells a `terraform.source` within the repository from one to fetch."""

from __future__ import annotations

import re
from urllib.parse import parse_qsl

from bot.hcl.functions import OutOfReach
from bot.terraform.files import join, leaves_tree
from bot.terraform.terragrunt.session import Session, locate

# Terragrunt has no registry shorthand: unlike Terraform, it takes `modules/aws/vpc` for a path.
_REMOTE = re.compile(r"\w+::|[A-Za-z][\w+.-]*:|[\w.-]+@|[\w-]+(\.[\w-]+)+[/:]")


def local_module(session: Session, source: str) -> tuple[str, str | None] | None:
    """The module's directory and the revision named for it, or None if it is remote. Raises OutOfReach."""
    address, _, query = source.removeprefix("git::").removeprefix("file::").removeprefix("file://").partition("?")
    if _REMOTE.match(address) and not session.kind(join(session.unit, address.partition("/")[0])):
        return None
    package, _, inner = address.partition("//")
    top = locate(session.unit, package)
    if source.startswith("git::"):
        if top not in (".", ".git"):
            raise OutOfReach("it names a git repository on the disk other than this one")
        top = "."
    directory = join(top, inner.lstrip("/"))
    if leaves_tree(directory):
        raise OutOfReach("it lies outside the repository")
    return directory, dict(parse_qsl(query)).get("ref") if source.startswith("git::") else None
