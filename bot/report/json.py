"""The report as JSON, for scripts. Within one version, fields are only ever added."""

from __future__ import annotations

import json

from bot.analyzers.fixes.applying import joined
from bot.findings import Finding, Report
from bot.forecasts import InstanceChange, ModuleUpgrade, Place, RootForecast, ValueChange
from bot.forecasts.reasons import reason
from bot.forecasts.release import Reception, Release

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
        "release": report.release and _release(report.release),
    }
    return json.dumps(document, indent=2) + "\n"


def _release(release: Release) -> dict[str, object]:
    reasons = [
        {
            "bump": each.bump,
            "text": each.text,
            "sure": each.sure,
            "module": each.module,
            **(_place(each.place) if each.place else dict.fromkeys(("path", "line", "side"))),
        }
        for each in release.reasons
    ]
    callers = release.callers and _callers(release.callers)
    return {"bump": release.bump, "complete": release.is_complete, "reasons": reasons, "callers": callers}


def _callers(callers: Reception) -> dict[str, object]:
    counts = ("repositories", "total", "affected", "unasked", "behind", "unchecked")
    return {
        **{name: getattr(callers, name) for name in counts},
        "why_behind": [{"caller": name, "text": text} for name, text in callers.why_behind],
        "upgrade_notes": [
            {
                "text": note.text,
                "callers": [{"caller": name, "path": at.path, "line": at.line} for name, at in note.callers],
            }
            for note in callers.notes
        ],
        "moves": [{"module": module, "from": source, "to": target} for module, source, target in callers.moves],
    }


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
        "updated": root.updated,
        "maybe_updated": root.maybe_updated,
        "created": root.created,
        "moved": [{"from": source, "to": target} for source, target in root.moved],
        "forgotten": root.forgotten,
        "imported": root.imported,
        "changes": [_change(change) for change in root.changes],
        "upgrades": [_upgrade(upgrade) for upgrade in root.upgrades],
    }


def _change(change: InstanceChange) -> dict[str, object]:
    cause = change.cause
    return {
        "address": change.address,
        "action": change.action,
        "sure": change.sure,
        "moved_from": change.moved_from or None,
        "arguments": [_argument(argument) for argument in change.arguments],
        "cause": {
            "kind": cause.kind,
            "text": reason(change),
            **_place(cause.place),
            "argument": cause.argument or None,
            "call": cause.call or None,
            "follows": cause.follows or None,
            "origin": cause.origin or None,
            "waits_for": cause.waits_for,
        },
    }


def _place(place: Place) -> dict[str, object]:
    return {"path": place.path, "line": place.line, "side": place.side}


def _value(value: ValueChange) -> dict[str, object]:
    return {"name": value.name, "old": value.old, "new": value.new}


def _argument(argument: ValueChange) -> dict[str, object]:
    grants = [
        {
            "gained": grant.is_gained,
            "effect": grant.effect,
            "actions": grant.actions,
            "resources": grant.resources,
            "principals": grant.principals,
            "conditional": grant.is_conditional,
        }
        for grant in argument.grants
    ]
    return {
        **_value(argument),
        "sure": argument.sure,
        "forces_replacement": argument.forces_replacement,
        "grants": grants,
    }


def _upgrade(upgrade: ModuleUpgrade) -> dict[str, object]:
    return {
        "call": upgrade.call,
        "from": upgrade.old,
        "to": upgrade.new,
        "defaults": [_value(default) for default in upgrade.defaults],
        "constraints": [_value(constraint) for constraint in upgrade.constraints],
        "link": upgrade.link or None,
    }
