"""The report as JSON, for scripts. Within one version, fields are only ever added."""

from __future__ import annotations

import json

from bot.analyzers.fixes.applying import joined
from bot.findings import Finding, Report
from bot.forecasts import RootForecast

VERSION = 1


def render_json(report: Report) -> str:
    document = {
        "version": VERSION,
        "fails": report.fails,
        "findings": [_finding(finding) for finding in report.findings],
        "roots": [_root(root) for root in report.roots],
        "unchecked": [{"path": gap.path, "reason": gap.reason, "temporary": gap.temporary} for gap in report.unchecked],
        "waived": [{**_finding(each.finding), "reason": each.reason, "by": each.by} for each in report.waived],
        "notes": report.notes,
    }
    return json.dumps(document, indent=2) + "\n"


def _finding(finding: Finding) -> dict[str, object]:
    return {
        "id": finding.id,
        "rule": finding.rule,
        "severity": finding.severity,
        "path": finding.place.path,
        "line": finding.place.line,
        "side": finding.place.side,
        "message": finding.message,
        "breaks_plan": finding.breaks_plan,
        "roots": finding.roots,
        "addresses": finding.addresses,
        "moves": [{"module": move.module, "from": move.source, "to": move.target} for move in finding.moves],
        "fixable": bool(finding.edits),
        # A script would write the mask into the file.
        "edits": [
            {"path": edit.path, "line": edit.line, "count": edit.count, "lines": edit.lines}
            for edit in joined(() if finding.has_masked_edits else finding.shown_edits)
        ],
    }


def _root(root: RootForecast) -> dict[str, object]:
    return {
        "path": root.path,
        "published": root.published,
        **_forecast(root),
        "deployments": [{"name": each.deployment, **_forecast(each)} for each in root.deployments],
    }


def _forecast(root: RootForecast) -> dict[str, object]:
    return {
        "destroyed": root.destroyed,
        "undecided": root.undecided,
        "replaced": root.replaced,
        "maybe_replaced": root.maybe_replaced,
        "created": root.created,
        "moved": [{"from": source, "to": target} for source, target in root.moved],
        "forgotten": root.forgotten,
        "imported": root.imported,
    }
