"""Applying edits, and keeping only those that are seen to cure."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import dropwhile

from bot.findings import Edit, Finding, Report, joined
from bot.pipeline.analysis import Analysis
from bot.sources.git.comparison import Comparison
from bot.sources.trees.memory import Overlay
from bot.sources.trees.tree import Tree

# Cures are tried together, and in halves where that fails. Those still untried after this many are not offered.
MAX_CURE_TRIALS = 12


def proven(report: Report, analysis: Analysis, comparison: Comparison) -> list[Finding]:
    """The findings, without the edits that leave their finding, bring a new one, or destroy more."""
    known = {finding.id for finding in report.findings}
    destroyed = {root.path: len(root.destroyed) for root in report.roots}
    accepted: list[Finding] = []
    batches = [[finding for finding in report.findings if finding.edits]]
    for _ in range(MAX_CURE_TRIALS):
        batch = batches.pop() if batches else None
        if not batch:
            break
        written = apply_edits(comparison.head, (edit for finding in (*accepted, *batch) for edit in finding.edits))
        after = analysis.run(Overlay(comparison.head, written), comparison.changed.union(written), focus=written)
        left = {finding.id for finding in after.findings}
        is_harmless = left <= known and all(len(root.destroyed) <= destroyed.get(root.path, 0) for root in after.roots)
        tried = {root.path for root in after.roots}
        cured = [finding for finding in batch if finding.id not in left and tried.issuperset(finding.roots)]
        if is_harmless and len(cured) == len(batch):
            accepted += batch
        elif is_harmless and cured:
            batches.append(cured)
        elif not is_harmless and len(batch) > 1:
            batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
    good = {finding.id for finding in accepted}
    return [finding if finding.id in good else replace(finding, edits=()) for finding in report.findings]


def apply_edits(tree: Tree, edits: Iterable[Edit]) -> dict[str, bytes]:
    by_path: dict[str, list[Edit]] = {}
    for edit in joined(edits):
        by_path.setdefault(edit.path, []).append(edit)
    return {path: _edited(tree.read(path) if tree.entry(path) else b"", edits) for path, edits in by_path.items()}


def _edited(data: bytes, edits: Sequence[Edit]) -> bytes:
    """Keeps the file's byte order mark and line ends. An edit that overlaps an earlier one is skipped."""
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    lines = io.BytesIO(data.removeprefix(mark)).readlines()
    ending = b"\r\n" if lines and lines[0].endswith(b"\r\n") else b"\n"
    result: list[bytes] = []
    done = 0
    for edit in edits:
        if edit.line <= done:
            continue
        result += lines[done : edit.line - 1]
        if result and not result[-1].endswith(b"\n"):
            result[-1] += ending
        # The blank line that parts a new block from the one above is not needed at the top.
        new = edit.lines if result else tuple(dropwhile(lambda line: not line, edit.lines))
        result += [line.encode() + ending for line in new]
        done = edit.line - 1 + edit.count
    return mark + b"".join((*result, *lines[done:]))
