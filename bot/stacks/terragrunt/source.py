"""Tells a `terraform.source` within the repository from one to fetch."""

from __future__ import annotations

from contextlib import suppress
from urllib.parse import parse_qsl

from bot.hcl.functions import OutOfReach
from bot.hcl.values import Unknown, Value, fingerprint
from bot.patterns import deferred
from bot.stacks.terragrunt.session import Session, locate
from bot.terraform.config.description import Opaque
from bot.terraform.config.files import Site, join, leaves_tree

UNKNOWN_RELEASE = "the release that terraform.source names cannot be computed from the files"
# Terragrunt has no registry shorthand: unlike Terraform, it takes `modules/aws/vpc` for a path.
_REMOTE = deferred(r"\w+::|[A-Za-z][\w+.-]*:|[\w.-]+@|[\w-]+(\.[\w-]+)+[/:]")
_CREDENTIALS = deferred(r"(?<=https://)[^/@]*@")
_GITLAB = deferred(r"(?:git::)?(gitlab\.com/[^/?]+/[^/?]+)([^?]*)(.*)")


def spelled_out(source: str) -> str:
    """Terragrunt has a shorthand for GitLab, where Terraform would see a registry's address."""
    if not (match := _GITLAB.fullmatch(source)):
        return source
    repository, inner, query = match.groups()
    steps = "/".join(filter(None, inner.split("/")))
    return f"git::https://{repository.removesuffix('.git')}.git{'//' if steps else ''}{steps}{query}"


def settled(session: Session, site: Site, source: Unknown) -> Value:
    """A source that cannot be computed, as far as it still says which module it is."""
    if source.op != "template":
        return _local_choice(session, site, source)
    # A token that the pipeline supplies is no part of the module's address.
    text = _CREDENTIALS.sub("", "".join(part if isinstance(part, str) else "\0" for part in source.args), count=1)
    address, _, query = text.partition("?")
    if "\0" in address or ("\0" in query and not _REMOTE.match(address)):
        return source
    if "\0" in query:
        # Such a module is as any other that cannot be fetched: it matters only where what it is given changes.
        session.opaque.add(Opaque(site.path, UNKNOWN_RELEASE, fingerprint(source).hex()))
        session.has_unknown_release = True
        return address
    return text


def _local_choice(session: Session, site: Site, source: Unknown) -> Value:
    """Of sources that the environment chooses between, the one in this commit, if there is just one."""
    local: dict[str, str] = {}
    others: list[Value] = []
    pending: list[Value] = [source]
    while pending:
        session.budget.spend(1)
        branch = pending.pop()
        if isinstance(branch, Unknown) and branch.op == "conditional":
            others.append(branch.args[0])
            pending += branch.args[1:]
            continue
        with suppress(OutOfReach):
            if isinstance(branch, str) and (module := local_module(session, branch)) and not module[1]:
                local[module[0]] = branch
                continue
        others.append(branch)
    if len(local) != 1:
        return source
    reason = "the environment chooses terraform.source, and only the module in this repository is followed"
    session.opaque.add(Opaque(site.path, reason, fingerprint(tuple(others)).hex()))
    return next(iter(local.values()))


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
