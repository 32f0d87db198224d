"""What a report comes to in a few words, and which of its addresses matter most."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from bot.findings import PRIVATE, Report, Severity, counted
from bot.forecasts import RootForecast
from bot.patterns import deferred
from bot.providers.catalogue import DATA_HOLDERS, HARD_TO_REBUILD

_KEY = deferred(r'\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]')
_PRIVATE = deferred(rf"<{PRIVATE} \d+>\Z")


def tally(report: Report) -> str:
    """Such as "1 warning, 21 to destroy, 3 unchecked". It says "no findings" only if nothing is lost or unchecked."""
    severities = Counter(finding.severity for finding in report.findings)
    parts = [counted(severities[severity], severity) for severity in Severity if severities[severity]]
    # Beside an error the forecast would mislead, as the plan may not get that far.
    parts += () if severities[Severity.ERROR] else losses(report.roots)
    if not parts and not report.unchecked:
        parts.append("no findings")
    rest = {"waived": report.waived, "unchecked": report.unchecked}
    return ", ".join([*parts, *(f"{len(items)} {name}" for name, items in rest.items() if items)])


def losses(roots: Iterable[RootForecast]) -> list[str]:
    parts = [each for root in roots for each in root.deployments or (root,)]
    counts = {
        "to destroy": sum(len(each.destroyed) for each in parts),
        "to replace": sum(len(each.replaced) for each in parts),
        "may be destroyed": sum(len(each.undecided) for each in parts),
        "may be replaced": sum(len(each.maybe_replaced) for each in parts),
    }
    return [f"{count} {what}" for what, count in counts.items() if count]


def weight(address: str) -> int:
    """What holds data weighs most, and then what is hard to rebuild."""
    kind = _KEY.sub("", address).rpartition(".")[0].rpartition(".")[2]
    return 2 if kind in DATA_HOLDERS else int(kind in HARD_TO_REBUILD)


def weightiest_first(addresses: Iterable[str]) -> list[str]:
    """The addresses inside one private module become one line."""
    counts = Counter(_PRIVATE.sub(f"<{PRIVATE}>", address) for address in addresses)
    ordered = sorted(counts, key=weight, reverse=True)
    return [address.replace(f"<{PRIVATE}>", f"<{counts[address]} {PRIVATE}>") for address in ordered]
