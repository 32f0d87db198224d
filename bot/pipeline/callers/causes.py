"""One finding from what one changed line does to all the callers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, THEM, code, listing
from bot.analyzers.registry import RULES
from bot.findings import PRIVATE, Finding, Place, Severity, agreeing, counted
from bot.forecasts.release import Bump
from bot.hcl.syntax import Body, HclSyntaxError
from bot.limits import LimitExceeded
from bot.pipeline.callers.publication import Publication
from bot.pipeline.callers.trial import Hit
from bot.sources.git.comparison import Comparison
from bot.sources.trees.tree import Unavailable
from bot.terraform.config.files import file_at, is_config_name, parent_of

_MOST_OUTCOMES = 3
_WHY = "No more is shown, as not everyone who can read this may read that code."
_LOOK = "Run `foreshock check --callers` on your own machine, with access to the callers, for the details and the fix."


def loses_data(draft: Finding) -> bool:
    """A deletion that is meant in the module is a side effect for its callers, and so counts like any other."""
    return draft.loses_data and (draft.severity is Severity.ERROR or (draft.is_sure and draft.rule == "data-destroyed"))


def is_break(draft: Finding) -> bool:
    return draft.severity is Severity.ERROR or loses_data(draft)


class Causes:
    def __init__(self, comparison: Comparison, publication: Publication, bump: Bump) -> None:
        self._comparison, self._publication, self._bump = comparison, publication, bump

    def findings(self, hits: Iterable[Hit]) -> Iterator[Finding]:
        subjects: dict[Place, str] = {}
        groups: dict[tuple[str, str], list[Hit]] = {}
        for hit in sorted(hits, key=self._gravity):
            place = hit.draft.place
            subjects[place] = subjects.get(place) or self._subject(place)
            groups.setdefault((hit.draft.rule, subjects[place]), []).append(hit)
        return (self._finding(subject, group) for (_, subject), group in groups.items())

    def is_unasked(self, hit: Hit, bump: Bump | None = None) -> bool:
        return any(self._publication.is_followed_by(pin, bump or self._bump) for pin in hit.pins)

    def _severity(self, hit: Hit) -> Severity:
        """A pinned caller sees a failing plan when it upgrades, before any harm. It may well miss a loss."""
        if not is_break(hit.draft):
            return hit.draft.severity
        return Severity.ERROR if loses_data(hit.draft) or self.is_unasked(hit) else Severity.WARNING

    def _gravity(self, hit: Hit) -> tuple[object, ...]:
        return (
            -self._severity(hit).rank,
            not is_break(hit.draft),
            not hit.draft.is_sure,
            hit.is_private,
            hit.draft.roots,
        )

    def _subject(self, place: Place) -> str:
        """The declaration that holds the line, so that the id depends neither on lines nor on who calls."""
        names = [place.path]
        file = file_at(self._comparison.base if place.side == "base" else self._comparison.head, place.path)
        with suppress(HclSyntaxError, LimitExceeded, Unavailable):
            names = [*_names_at(file.body(), place.line)] if file and is_config_name(file.name) else names
        return " ".join((parent_of(place.path), "callers", *names))

    def _finding(self, subject: str, hits: Sequence[Hit]) -> Finding:
        # The headline is that of the worst. What happens to the others is told after it.
        leading, *others = _grouped(hits, lambda hit: (is_break(hit.draft), hit.draft.is_sure, hit.draft.breaks_plan))
        public = [hit.draft for hit in hits if not hit.is_private]
        speaker = next((hit.draft for hit in leading if not hit.is_private), None)
        here = listing(speaker.deployments) if speaker else ""
        evidence = (
            f"{agreeing(_roots(leading), 'The caller is', 'The callers are')} {_names(leading)}." if speaker else _WHY,
            _example(speaker, is_alone=len(_roots(leading)) == 1) if speaker and speaker.evidence else "",
            *(f"{_consequence(group).removesuffix('.')}: {_names(group)}." for group in others[:_MOST_OUTCOMES]),
            self._uptake(leading),
        )
        hidden = range(len(_roots(hit for hit in hits if hit.is_private)))
        return Finding(
            hits[0].draft.rule,
            subject,
            self._severity(hits[0]),
            hits[0].draft.place,
            _consequence(leading),
            "\n\n".join(filter(None, evidence)),
            speaker.cure.replace(ROOTS, here) if speaker else _LOOK,
            roots=(
                *sorted({root for each in public for root in each.roots}),
                *(f"<{PRIVATE} {n + 1}>" for n in hidden),
            ),
            addresses=tuple(dict.fromkeys(address for each in public for address in each.addresses)),
            objects=tuple(dict.fromkeys(entry for each in public for entry in each.objects)),
            breaks_plan=hits[0].draft.breaks_plan,
            loses_data=any(hit.draft.loses_data for hit in hits),
            is_sure=hits[0].draft.is_sure,
        )

    def _uptake(self, hits: Sequence[Hit]) -> str:
        """Who gets the change unasked."""
        everyone, unasked = _roots(hits), [*filter(self.is_unasked, hits)]
        # These ranges keep the change out only if the release is called what it is.
        ranged = _roots(hit for hit in hits if self.is_unasked(hit, Bump.MINOR) or self.is_unasked(hit, Bump.PATCH))
        ranged -= _roots(unasked)
        release = self._publication.next_release(self._bump)
        if not unasked:
            told = agreeing(
                everyone,
                "It pins a version, so this happens when it upgrades.",
                "They pin a version, so this happens when they upgrade.",
            )
        else:
            who = agreeing(everyone, "It", "Each") if _roots(unasked) == everyone else _names(unasked)
            ways = {
                "a ref to this branch"
                if pin.versions is None
                else f"a range that admits {code(release) if release else 'the release'}"
                for hit in unasked
                for pin in hit.pins
                if self._publication.is_followed_by(pin, self._bump)
            }
            gets = "gets" if who in ("It", "Each") or len(_roots(unasked)) == 1 else "get"
            told = f"{who[0].upper()}{who[1:]} {gets} this at the next `init`, through {' or '.join(sorted(ways))}."
        if ranged:
            others = counted(len(ranged), "more caller" if unasked else "caller")
            told += f" As less than a {self._bump} version, it would get into the version range of {others}."
        return told


def joined(own: Sequence[Finding], found: Iterable[Finding]) -> list[Finding]:
    """Where the module's own analysis has the same cause, there is one finding, which keeps its id and its edits."""
    result = list(own)
    places = {(finding.rule, finding.place): position for position, finding in enumerate(own)}
    for finding in found:
        if (position := places.get((finding.rule, finding.place))) is None:
            result.append(finding)
            continue
        here = result[position]
        first, second = (here, finding) if here.severity.rank > finding.severity.rank else (finding, here)
        result[position] = replace(
            here,
            severity=first.severity,
            # What happens to the callers is never left to the small print.
            consequence=finding.consequence if first is finding else f"{here.consequence} {finding.consequence}",
            evidence=f"{first.evidence}\n\n{f'{here.consequence} ' if first is finding else ''}{second.evidence}",
            roots=(*first.roots, *second.roots) if here is first or here.breaks_plan else first.roots,
            deployments=(),
            addresses=(*first.addresses, *second.addresses),
            objects=first.objects,
            breaks_plan=first.breaks_plan,
            loses_data=first.loses_data or second.loses_data,
            is_sure=first.is_sure,
        )
    return result


def _example(draft: Finding, is_alone: bool) -> str:
    here = listing(draft.deployments)
    told = draft.evidence.replace(ROOTS, here)
    return told if is_alone and draft.deployments == draft.roots else f"Take {here}. {told}"


def _names_at(body: Body, line: int) -> Iterator[str]:
    yield from (name for name, each in body.attributes.items() if each.line <= line <= each.end_line)
    for block in (block for block in body.blocks if block.line <= line <= block.end_line):
        yield from (block.type, *block.labels, *_names_at(block.body, line))


def _grouped(hits: Iterable[Hit], key: Callable[[Hit], object]) -> list[list[Hit]]:
    groups: dict[object, list[Hit]] = {}
    for hit in hits:
        groups.setdefault(key(hit), []).append(hit)
    return list(groups.values())


def _roots(hits: Iterable[Hit]) -> set[str]:
    return {root for hit in hits for root in hit.draft.roots}


def _names(hits: Sequence[Hit]) -> str:
    public = dict.fromkeys(root for hit in hits if not hit.is_private for root in hit.draft.roots)
    if hidden := len(_roots(hits)) - len(public):
        others = counted(hidden, "private caller")
        return f"{listing(public)}, and {others}" if public else others
    return listing(public)


def _consequence(hits: Sequence[Hit]) -> str:
    public = [hit.draft for hit in hits if not hit.is_private]
    callers = counted(len(_roots(hits)), "caller" if public else "private caller")
    # Callers may fail with different errors, and a sentence must be true of each.
    if not public or (public[0].breaks_plan and len({each.consequence for each in public}) > 1):
        worst = hits[0].draft
        gist = "Init or plan will fail" if worst.breaks_plan else RULES[worst.rule].summary
        return f"{gist}{' in' if worst.breaks_plan else ', in' if worst.is_sure else ', perhaps, in'} {callers}."
    objects: Mapping[object, str] = {
        (hit.draft.deployments, at): noun for hit in hits for at, noun in hit.draft.objects
    }
    nouns = set(objects.values())
    what = counted(len(objects), nouns.pop() if len(nouns) == 1 else "object")
    text = min((each.consequence for each in public), key=len)
    if ROOTS not in text:
        text = f"In {ROOTS}: {text}"
    return text.replace(OBJECTS, what).replace(THEM, agreeing(objects, "it", "them")).replace(ROOTS, callers)
