"""A report for readers who may not read all its modules: the verdict stays, and of those only the call and counts."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from functools import reduce
from operator import or_

from msgspec.structs import replace

from bot.analyzers.drafts.drafting import PART, listing
from bot.analyzers.drafts.merging import listing_of_roots
from bot.analyzers.registry import RULES
from bot.analyzers.secrecy.forecasts import concealed_forecast
from bot.analyzers.secrecy.privacy import Privacy, words_of
from bot.findings import PRIVATE, Finding, Report, Unchecked, counted
from bot.forecasts import RootForecast
from bot.patterns import deferred

# The cause of a gap may quote git or a server, and so has no parts. These are its paths, addresses and names.
_NAME_LIKE = deferred(r"\S*\w[._/\[]+[\w\"]\S*")
_LOOK = "Run `foreshock check` on your own machine, with access to the module, for the details and the fix."


def concealed(report: Report, by_root: Mapping[str, Privacy]) -> Report:
    """The last step of an analysis, which also makes plain text of each sentence and its parts."""

    def of(roots: Iterable[str]) -> Privacy:
        return reduce(or_, (by_root[root] for root in roots if root in by_root), Privacy())

    anywhere = of(by_root)
    return replace(
        report,
        findings=tuple(_finding(finding, of(finding.roots)) for finding in report.findings),
        waived=tuple(replace(each, finding=_finding(each.finding, of(each.finding.roots))) for each in report.waived),
        roots=tuple(_forecast(root, of([root.path]), {}) for root in report.roots),
        unchecked=tuple(_gap(gap, of(gap.roots)) for gap in report.unchecked),
        notes=tuple(_note(note, anywhere, report) for note in report.notes),
    )


def _parts(text: str) -> list[str]:
    return text.split(PART)[1::2]


def _worded(finding: Finding) -> Finding:
    texts = {name: getattr(finding, name).replace(PART, "") for name in ("consequence", "evidence", "cure")}
    return replace(finding, **texts)


def _with_words(privacy: Privacy, *texts: str) -> Privacy:
    return privacy | Privacy(public_words=frozenset(words_of(" ".join(texts))))


def _finding(finding: Finding, privacy: Privacy) -> Finding:
    if not privacy.calls:
        return _worded(finding)
    privacy = _with_words(privacy, finding.id, finding.rule, finding.place.path, *finding.deployments)
    parts = {address: privacy.public_part(address) for address in finding.addresses}
    hidden = [part for part in parts.values() if part is not None]
    private = {address for address, part in parts.items() if part is not None}

    def is_public(text: str) -> bool:
        return all(map(privacy.is_public, _parts(text))) and not any(address in text for address in private)

    where = listing(filter(None, hidden)) or listing(filter(None, sorted(privacy.calls))) or "its module"
    what = f"{counted(len(hidden), 'address', 'addresses')} in {where}" if hidden else where
    roots = listing_of_roots(finding.deployments or finding.roots)
    gist = "Init or plan will fail" if finding.breaks_plan else RULES[finding.rule].summary
    consequence = f"{gist}: in {roots}, this concerns {what}."
    evidence = f"This concerns {what}. The rest comes from a module that is more private than this repository."
    written = [line for edit in finding.edits for line in edit.shown]
    written += (f"{move.source} {move.target}" for move in finding.moves)
    drawn = (text for link in finding.diagram for text in link)
    keeps_edits = all(privacy.is_public(text) and is_public(text) for text in written)
    finding = replace(
        finding,
        consequence=finding.consequence if is_public(finding.consequence) else consequence,
        evidence=finding.evidence if is_public(finding.evidence) else evidence,
        cure=finding.cure if is_public(finding.cure) else _LOOK,
        addresses=tuple(
            address if part is None else _stand_in(part, _short_digest(address)) for address, part in parts.items()
        ),
        objects=(),
        edits=finding.edits if keeps_edits else (),
        moves=finding.moves if keeps_edits else (),
        diagram=finding.diagram if all(map(privacy.is_public, drawn)) else (),
    )
    return _worded(finding)


def _short_digest(address: str) -> str:
    """It is enough for an acceptance to notice another address, and too short to confirm a guess."""
    return hashlib.sha256(address.encode(errors="replace")).hexdigest()[:4]


def _stand_in(public_part: str, mark: object) -> str:
    return f"{public_part}{'.' if public_part else ''}<{PRIVATE} {mark}>"


def _forecast(root: RootForecast, privacy: Privacy, numbers: dict[str, int]) -> RootForecast:
    def shown(address: str) -> str:
        part = privacy.public_part(address)
        return address if part is None else _stand_in(part, numbers.setdefault(address, len(numbers) + 1))

    return concealed_forecast(root, privacy, shown) if privacy.calls else root


def _gap(gap: Unchecked, privacy: Privacy) -> Unchecked:
    part = privacy.public_part(gap.module) if privacy.calls and gap.module else None
    is_public = _with_words(privacy, gap.path).is_public
    if not privacy.calls or (part is None and all(map(is_public, _NAME_LIKE.findall(gap.cause)))):
        return gap
    module = gap.module if part is None else part
    return replace(gap, module=module, cause="something in a private module could not be checked")


def _note(note: str, privacy: Privacy, report: Report) -> str:
    privacy = _with_words(privacy, *(root.path for root in report.roots))
    hidden = (part for part in _parts(note) if privacy.calls and not privacy.is_public(part))
    return reduce(lambda text, part: text.replace(part, f"`<{PRIVATE}>`"), hidden, note).replace(PART, "")
