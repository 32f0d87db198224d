"""The report as `file:line: message`, one line each, as compilers write it and editors and reviewdog read it."""

from __future__ import annotations

from bot.findings import Report
from bot.report.anchors import Anchors
from bot.report.groups import worst_first
from bot.report.text import plain
from bot.sources.git.comparison import Comparison


def render_lines(report: Report, comparison: Comparison) -> str:
    anchors, lines = Anchors(comparison), []
    for finding in worst_first(report.findings):
        anchored = anchors.anchor(finding)
        message = " ".join(anchored.message.split())
        lines.append(f"{anchored.path}:{anchored.line}: {finding.severity}: {message} [{finding.rule}]")
    lines += [f"{gap.path}:1: note: Not checked: {gap.reason}" for gap in report.unchecked]
    return "".join(f"{plain(line)}\n" for line in lines)
