"""invalid-config, for a file that the change deletes and a wrapped root still needs."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.drafts.blame import blame, in_head
from bot.analyzers.drafts.drafting import ROOTS, code, failure
from bot.diff.change import Change
from bot.findings import Finding, Place, Rule
from bot.terraform.config.files import Site


def deleted_files(change: Change) -> dict[str, Site]:
    """Each such file, with the line that needs it. One that neither commit has may come from the pipeline."""
    lacking, before = change.head.description.lacking, change.base.environment.workdir.tree
    return {before.real_path(path): each.site for each in lacking for path in each.paths if before.entry(path)}


def needed_files(change: Change, rule: Rule) -> Iterator[Finding]:
    for path, site in deleted_files(change).items():
        # A unit that a stack no longer generates has no file in the change.
        yield failure(
            change,
            rule,
            f"needs {path}",
            Place(path, 1, "base") if path in change.changed else blame(change, in_head([site])),
            consequence=f"{change.head.description.wrapper} will fail in {ROOTS}.",
            evidence=f"This deletes {code(path)}, which {code(site.path)} still needs.",
            cure="Keep the file, or change what refers to it.",
        )
