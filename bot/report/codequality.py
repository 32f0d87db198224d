"""The report as a GitLab Code Quality artifact."""

from __future__ import annotations

import hashlib
import json

from bot.findings import Report, Severity, code
from bot.report.anchors import Anchored, Anchors
from bot.sources.git.comparison import Comparison

_SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "minor", Severity.NOTE: "info"}


def render_codequality(report: Report, comparison: Comparison) -> str:
    anchors = Anchors(comparison)
    items = [
        _item(finding.rule, finding.id, _SEVERITIES[finding.severity], anchors.anchor(finding))
        for finding in report.findings
    ]
    # The format has no other place for them, and an empty list would look like a pass.
    for gap in report.unchecked:
        fingerprint = hashlib.sha256(f"{gap.path}\0{gap.reason}".encode(errors="replace")).hexdigest()[:12]
        items.append(_item("unchecked", fingerprint, "info", Anchored(gap.path, 1, f"Not checked: {code(gap.reason)}")))
    return json.dumps(items, indent=2) + "\n"


def _item(check: str, fingerprint: str, severity: str, anchored: Anchored) -> dict[str, object]:
    return {
        "description": anchored.message,
        "check_name": check,
        "fingerprint": fingerprint,
        "severity": severity,
        "location": {"path": anchored.path, "lines": {"begin": anchored.line}},
    }
