"""What a report comes to in a few words. None of them is a repository's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from bot.findings import Report, Severity, counted
from bot.forecasts import ADDRESS_LISTS, RootForecast
from bot.providers.catalogue import DATA_HOLDERS
from bot.report.groups import Group, grouped
from bot.report.objects import kind_of

# By the field of a forecast.
_SURE = {"destroyed": "destroys", "replaced": "replaces"}
_VERBS = _SURE | {"undecided": "may destroy", "maybe_replaced": "may replace"}
_MOST_NOUNS = 2


def headline(report: Report) -> str:
    """Such as "Replaces a database, and the plan fails in 9 roots (2 errors, 1 not checked)"."""
    gist, counts = headline_parts(report)
    return f"{gist} ({counts})" if counts else gist


def headline_parts(report: Report) -> tuple[str, str]:
    """It says "No findings" only if nothing is lost and all was checked."""
    groups = grouped(report.findings)
    severities = Counter(group.first.severity for group in groups)
    counts = [counted(severities[severity], severity) for severity in Severity if severities[severity]]
    rest = {"waived": len(grouped(each.finding for each in report.waived)), "not checked": len(report.unchecked)}
    counts += [f"{number} {name}" for name, number in rest.items() if number]
    if is_unchecked(report):
        return "Not checked: what this change does is not known", ""
    # Beside a plan that fails, the rest of the forecast would mislead: it does not get that far.
    clauses = [*_lost_data(groups, report), *_failure(groups, report)] or [*_upgrades(report), *_losses(report.roots)]
    if not clauses:
        return ", ".join(counts if groups or report.unchecked else ["No findings", *counts]), ""
    gist = ", ".join([*clauses[:-1], f"and {clauses[-1]}"]) if clauses[1:] else clauses[0]
    return gist[0].upper() + gist[1:], ", ".join(counts)


def is_unchecked(report: Report) -> bool:
    """Whether all that can be said of the change is what could not be analysed."""
    is_told = any(root.moved or any(getattr(root, field) for field in ADDRESS_LISTS) for root in report.roots)
    return bool(report.unchecked) and not (report.findings or report.waived or is_told)


def has_losses(report: Report) -> bool:
    return any(_losses(report.roots))


def _parts(roots: Iterable[RootForecast]) -> Iterator[RootForecast]:
    return (each for root in roots for each in root.deployments or (root,))


def _lost_data(groups: Sequence[Group], report: Report) -> Iterator[str]:
    findings = [finding for group in groups for finding in group.findings if finding.loses_data]
    findings = [finding for finding in findings if finding.is_sure] or findings
    fates = {
        (root.path, address): verb
        for root in report.roots
        for field, verb in reversed(_VERBS.items())
        for address in getattr(root, field)
    }
    # The verbs keep the order of the findings, so the worst loss is named first.
    lost: dict[str, dict[tuple[str, str], str]] = {}
    for finding in findings:
        for place in ((root, address) for root in finding.roots for address in finding.addresses):
            if place in fates and (noun := DATA_HOLDERS.get(kind_of(place[1]))):
                verb = fates[place] if finding.is_sure else f"may {fates[place].removeprefix('may ').removesuffix('s')}"
                lost.setdefault(verb, {})[place] = noun
    for verb, objects in list(lost.items())[: len(_SURE)]:
        nouns = Counter(objects.values())
        named = " and ".join(_some(number, noun) for noun, number in nouns.items())
        yield f"{verb} {named if len(nouns) <= _MOST_NOUNS else f'{len(objects)} resources that hold data'}"
    callers = _callers({root for finding in findings for root in finding.roots}, report)
    if findings and (callers or not lost):
        where = f" in {counted(len(callers), 'caller')}" if callers else ""
        yield f"{'loses' if findings[0].is_sure else 'may lose'} data{where}"


def _callers(roots: set[str], report: Report) -> set[str]:
    """Those that are in other repositories."""
    return roots - {root.path for root in report.roots} if report.release and report.release.callers else set()


def _failure(groups: Sequence[Group], report: Report) -> Iterator[str]:
    if failing := [group for group in groups if group.first.breaks_plan]:
        roots = {root for group in failing for root in group.roots}
        callers = _callers(roots, report)
        where = counted(len(callers), "caller") if callers else f"{len(roots)} roots" if len(roots) > 1 else ""
        yield f"the plan fails in {where}" if where else "the plan fails"


def _upgrades(report: Report) -> Iterator[str]:
    if upgrades := {(each.call, each.new) for part in _parts(report.roots) for each in part.upgrades}:
        yield f"changes the version of {_some(len(upgrades), 'module')}"


def _losses(roots: Sequence[RootForecast]) -> Iterator[str]:
    counts = {verb: sum(len(getattr(part, field)) for part in _parts(roots)) for field, verb in _VERBS.items()}
    for position, (verb, number) in enumerate((verb, number) for verb, number in counts.items() if number):
        yield f"{verb} {number if position else _some(number, 'resource')}"


def _some(number: int, noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}" if number == 1 else counted(number, noun)
