"""What the analyzers share in writing a finding. A draft is a finding in one deployment of one root."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from bot import findings
from bot.diff.change import Change
from bot.findings import Finding, Place, Rule, Severity
from bot.hcl.values import SetValue, Value, describe
from bot.providers.catalogue import DATA_HOLDERS
from bot.redaction import MASK, safe_text
from bot.terraform.addresses import MODULE, Address, BlockPath, show
from bot.terraform.config.files import parent_of
from bot.terraform.config.module_tree import ModuleNode

# These stand for the roots that a finding hits, for its `objects` and for their pronoun, until its drafts are merged.
# `code` never lets a control character through.
ROOTS = "\0roots"
OBJECTS = "\0objects"
THEM = "\0them"
# It stands on both sides of each part of a sentence that comes from a repository, until the report is concealed.
PART = "\1"


class TracedPlace(Place, frozen=True, kw_only=True):
    """Release 0.2.0 blamed a file in another directory, and the ids that it stored hold that directory."""

    former: str


def code(raw: object) -> str:
    """A name, an address, a place or a harmless value, as a part of a sentence."""
    return f"{PART}{findings.code(raw)}{PART}"


def listing(items: Iterable[object], most: int = 4) -> str:
    return findings.listing(items, most, code)


def draft(
    change: Change, rule: Rule, subject: object, place: Place, severity: Severity | None = None, **fields: Any
) -> Finding:
    """Findings of one rule about one subject, caused in one directory, are one finding. A subject holds no prose."""

    def placed(about: object, path: str) -> str:
        # The place already says which root it is, unless several share the line through a link.
        words = [
            word for word in str(about).replace(PART, "").split(" ") if word != change.path or change.head.published
        ]
        return " ".join((parent_of(change.head_path(path)), *words))

    if isinstance(place, TracedPlace):
        fields["former"] = placed(fields.get("former") or subject, place.former)
        place = Place(place.path, place.line, place.side)
    elif fields.get("former"):
        fields["former"] = placed(fields["former"], place.path)
    return Finding(
        rule.name,
        placed(subject, place.path),
        severity or rule.severity,
        place,
        roots=(change.path,),
        deployments=(f"{change.path} ({change.head.deployment})" if change.head.deployment else change.path,),
        **fields,
    )


def failure(change: Change, rule: Rule, subject: object, place: Place, **fields: Any) -> Finding:
    """A finding for which init or plan fails."""
    return draft(change, rule, subject, place, Severity.ERROR, breaks_plan=True, **fields)


def as_guess(finding: Finding, proviso: str) -> Finding:
    severity = Severity.WARNING if finding.severity is Severity.ERROR else finding.severity
    return replace(with_proviso(finding, proviso), severity=severity, breaks_plan=False, is_sure=False)


def with_proviso(finding: Finding, proviso: str) -> Finding:
    return replace(finding, evidence=f"{finding.evidence} {proviso}".strip())


def fails(change: Change, command: str, error: str = "") -> str:
    quoted = f' with "{error}"' if error else ""
    return f"{run(change, command)} will fail in {ROOTS}{quoted}."


def run(change: Change, command: str) -> str:
    return f"`{tool(change)} {command}`"


def shell(command: str, *addresses: str) -> str:
    """A command to paste. Where an address has a masked key, the reader must write it."""
    return code(" ".join((command, *("ADDRESS" if MASK in each else shlex.quote(each) for each in addresses))))


def tool(change: Change) -> str:
    return "tofu" if change.head.tofu else "terraform"


def quoted(value: Value, setting: str = "") -> str:
    """A value for a sentence: itself if `safe_text` allows, or else only its kind, such as "a string"."""
    return _spelled(value, setting) or describe(value)


def changes(was: Value, now: Value, setting: str = "") -> str:
    """Either "changes from `a` to `b`", or only "changes" if one of the values may not be shown."""
    old, new = _spelled(was, setting), _spelled(now, setting)
    return f"changes from {old} to {new}" if old and new and old != new else "changes"


def _spelled(value: Value, setting: str) -> str:
    texts = [safe_text(member, setting) for member in (value if isinstance(value, tuple | SetValue) else [value])]
    return "" if None in texts else listing(text or '""' for text in texts)


def named(node: ModuleNode) -> str:
    return code(show(node.path)) if node.path else "the root module"


def shown(addresses: Iterable[Address | BlockPath]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(show, addresses)))


def provider_home(change: Change, node: ModuleNode) -> str:
    """For a subject. A provider that a wrapper generates is one cause, whichever module each unit runs."""
    return node.origin if node.parent else change.path


def objects_at(addresses: Iterable[Address]) -> tuple[tuple[str, str], ...]:
    """A draft's `objects`."""
    nouns = {MODULE: "module", **DATA_HOLDERS}
    return tuple({show(address): nouns.get(address[-1].kind, "resource") for address in addresses}.items())
