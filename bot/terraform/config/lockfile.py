"""A root's dependency lock file."""

from __future__ import annotations

import re

from msgspec import Struct, field

from bot.hcl.messages import Message
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.sources.address import OPENTOFU_REGISTRY, TERRAFORM_REGISTRY
from bot.sources.trees.tree import Unavailable
from bot.terraform.addresses import InvalidAddress, Provider
from bot.terraform.config.declarations import SYNTAX, Argument, Declaration, Problem
from bot.terraform.config.files import File, Site
from bot.terraform.config.module import Unparsed, Unread
from bot.terraform.config.requirements import parse_constraint
from bot.versions import Dialect, InvalidVersion, Version

_REFRESH = "Restore the file, and let `terraform init -upgrade` write it."
# Terraform reads back only what it writes: three parts (or two after ~>), one space, and no "=".
_RECORDED_CLAUSE = deferred(r"(?:(?:[<>]=?|!=) )?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?|~> \d+\.\d+(?:\.\d+)?(?:[-+][\w.+-]+)?")


class Locked(Struct, frozen=True):
    version: Version
    site: Site


class Lock(Struct):
    entries: dict[Provider, Locked] = field(default_factory=dict)
    by_tofu: bool = False
    by_terraform: bool = False
    problems: list[Problem] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)

    def refuse(self, code: str, site: Site, text: str, *parts: object) -> None:
        self.problems.append(Problem(f"lock {code}", site, Message(text, *parts), _REFRESH))


def read_lock(file: File | None, tofu: bool) -> Lock:
    """Each tool reads only the entries for its own registry. A file with OpenTofu's alone is OpenTofu's."""
    lock = Lock()
    if file is None:
        return lock
    try:
        seen: set[str] = set()
        entries = [block for block in file.body().blocks if block.type == "provider" and len(block.labels) == 1]
        hosts = {block.labels[0].partition("/")[0] for block in entries}
        lock.by_tofu = OPENTOFU_REGISTRY in hosts and TERRAFORM_REGISTRY not in hosts
        lock.by_terraform = TERRAFORM_REGISTRY in hosts and OPENTOFU_REGISTRY not in hosts
        foreign = TERRAFORM_REGISTRY if tofu or lock.by_tofu else OPENTOFU_REGISTRY
        for block in entries:
            if block.labels[0] in seen:
                lock.refuse(
                    "duplicate", file.site(block.line), "The lock file has two entries for {}.", block.labels[0]
                )
            seen.add(block.labels[0])
            if not block.labels[0].startswith(f"{foreign}/"):
                _add_entry(lock, Declaration(file, block))
    except HclSyntaxError as error:
        lock.refuse(SYNTAX, file.site(error.line), "The lock file does not parse: {}.", Message(error.reason))
        lock.unread.append(Unparsed(file, f"it does not parse ({error})"))
    except (Unavailable, LimitExceeded) as error:
        lock.unread.append(Unread(file, str(error)))
    return lock


def _add_entry(lock: Lock, entry: Declaration) -> None:
    source = entry.block.labels[0]
    if recorded := entry.arguments.get("constraints"):
        _check_recorded(lock, recorded)
    written = entry.arguments.get("version")
    site = written.site if written else entry.site.header
    text = str(written.literal) if written else ""
    try:
        provider, version = Provider.parse(source), Version.parse(text)
    except (InvalidAddress, InvalidVersion):
        lock.refuse("entry", site, "The lock file's entry for {} has no valid address and version.", source)
        return
    if source.count("/") != 2 or source != source.lower() or not _RECORDED_CLAUSE.fullmatch(text):
        template = "The lock file's entry for {} {} is not in the full form that init writes."
        lock.refuse("form", site, template, source, text)
    lock.entries[provider] = Locked(version, site)


def _check_recorded(lock: Lock, recorded: Argument) -> None:
    text = recorded.literal
    if (
        not isinstance(text, str)
        or not text
        or not parse_constraint(text, recorded.site, Dialect.PROVIDER, lock.problems)
    ):
        return
    clauses = text.split(", ")
    numbers = [[*map(int, re.findall(r"\d+", clause.partition("-")[0])), 0][:3] for clause in clauses]
    in_order = numbers == sorted(numbers) and len(set(clauses)) == len(clauses)
    if not in_order or not all(map(_RECORDED_CLAUSE.fullmatch, clauses)):
        template = "The lock file's constraints {} are not in the normal form that init writes."
        lock.refuse("constraints", recorded.site, template, text)
