"""A report in each output format. A format's module is imported only when it is asked for."""

from __future__ import annotations

from bot.findings import Report
from bot.sources.git.comparison import Comparison

FORMATS = ("text", "json", "markdown", "sarif", "codequality", "junit", "lines")


def render(report: Report, format: str, comparison: Comparison, *, colour: bool = False) -> str:
    """The text ends with a line break, unless it is empty. Only the `text` format has colour."""
    match format:
        case "text":
            from bot.report.text import render_text

            return render_text(report, comparison, colour=colour)
        case "json":
            from bot.report.json import render_json

            return render_json(report)
        case "markdown":
            from bot.report.markdown import render_markdown

            return render_markdown(report)
        case "sarif":
            from bot.report.sarif import render_sarif

            return render_sarif(report, comparison)
        case "codequality":
            from bot.report.codequality import render_codequality

            return render_codequality(report, comparison)
        case "junit":
            from bot.report.junit import render_junit

            return render_junit(report, comparison)
        case "lines":
            from bot.report.lines import render_lines

            return render_lines(report, comparison)
    raise ValueError(f"unknown format {format!r}; there are: {', '.join(FORMATS)}")
