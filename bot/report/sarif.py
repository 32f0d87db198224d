"""The report as SARIF 2.1.0, with what GitHub code scanning requires of it."""

from __future__ import annotations

import json
from urllib.parse import quote

from bot import __version__
from bot.analyzers.registry import RULES
from bot.findings import Finding, Report, Unchecked
from bot.report.anchors import Anchors
from bot.sources.git.comparison import Comparison

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render_sarif(report: Report, comparison: Comparison) -> str:
    """Waived findings are left out, as GitHub would open an alert even for a suppressed result."""
    anchors = Anchors(comparison)
    notes = ({"level": "note", "message": _message(note)} for note in report.notes)
    notifications = [*map(_notification, report.unchecked), *notes]
    run = {
        "tool": {"driver": {"name": "foreshock", "version": __version__, "rules": list(map(_rule, RULES))}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(finding, anchors) for finding in report.findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(name: str) -> dict[str, object]:
    return {
        "id": name,
        "shortDescription": {"text": RULES[name].summary},
        "fullDescription": {"text": f"{RULES[name].summary}."},
        "defaultConfiguration": {"level": RULES[name].severity},
        "help": {"text": f"`foreshock explain {name}` tells what happens, and the fix."},
    }


def _result(finding: Finding, anchors: Anchors) -> dict[str, object]:
    anchored = anchors.anchor(finding)
    width = anchors.width(anchored)
    region = {"startLine": anchored.line, "startColumn": 1, "endLine": anchored.line, "endColumn": width + 1}
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": finding.severity,
        "message": _message(anchored.message),
        "locations": [{"physicalLocation": {"artifactLocation": _artifact(anchored.path), "region": region}}],
        "partialFingerprints": {"primaryLocationLineHash": finding.id},
        "properties": {"roots": finding.roots, "addresses": finding.addresses},
    }


def _notification(gap: Unchecked) -> dict[str, object]:
    return {
        "level": "warning",
        "message": _message(f"Not checked: {gap.reason}"),
        "locations": [{"physicalLocation": {"artifactLocation": _artifact(gap.path)}}],
    }


def _artifact(path: str) -> dict[str, str]:
    return {"uri": quote(path, errors="surrogateescape")}


def _message(text: str) -> dict[str, str]:
    # Even plain SARIF text reads [words](address) as a link.
    return {"text": text.replace("](", "] (")}
