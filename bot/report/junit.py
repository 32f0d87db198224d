"""The report as JUnit XML, which nearly every CI system can show. A test fails exactly if it fails the check."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from bot.findings import Report
from bot.report.anchors import Anchors
from bot.report.groups import worst_first
from bot.report.headline import headline
from bot.report.text import plain
from bot.sources.git.comparison import Comparison

_COUNTED = {"failure": "failures", "error": "errors", "skipped": "skipped"}


def render_junit(report: Report, comparison: Comparison) -> str:
    """What passes and must still be read is a skipped test, since few systems show the output of a passing one."""
    suite, anchors, gate = Element("testsuite", name="foreshock"), Anchors(comparison), report.gate

    def add(rule: str, name: str, outcome: str, message: str, text: str, **place: str) -> None:
        case = SubElement(suite, "testcase", place, classname=f"foreshock.{rule}", name=plain(name))
        SubElement(case, outcome, message=plain(message)).text = "\n".join(map(plain, text.split("\n")))

    for finding in worst_first(report.findings):
        at = anchors.anchor(finding)
        blocks = report.fails and gate.fail_on and finding.severity.rank >= gate.fail_on.rank
        name, message = f"{at.path} ({finding.id})", f"{finding.severity}: {finding.consequence}"
        text = f"{at.path}:{at.line}\n\n{at.message}"
        add(
            finding.rule,
            name,
            "failure" if blocks else "skipped",
            message,
            text,
            file=plain(at.path),
            line=str(at.line),
        )
    for waived in report.waived:
        finding = waived.finding
        add(
            finding.rule, f"{finding.place.path} ({finding.id})", "skipped", f"Waived: {waived.reason}", finding.message
        )
    for gap in report.unchecked:
        outcome = "failure" if report.fails and gate.fail_on_unchecked else "skipped"
        add("unchecked", f"{gap.path}: {gap.reason}", outcome, "Not checked", gap.reason)
    # Some systems take a report with no test for a broken one.
    if not len(suite):
        SubElement(suite, "testcase", classname="foreshock", name=headline(report))
    counts = {name: str(len(suite.findall(f"*/{tag}"))) for tag, name in _COUNTED.items()} | {"tests": str(len(suite))}
    suite.attrib |= counts
    suites = Element("testsuites", counts)
    suites.append(suite)
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, "us-ascii").decode()}\n'
