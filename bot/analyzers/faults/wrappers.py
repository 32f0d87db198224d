"""What a change does that surely stops a wrapper: it deletes a file that a root needs, or makes a mistake."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.drafts.blame import blame, in_base, in_head, whole_file
from bot.analyzers.drafts.drafting import ROOTS, code, failure
from bot.analyzers.faults.findings import sentence
from bot.diff.change import Change
from bot.findings import Finding, Place, Rule
from bot.terraform.config.description import Mistake, MistakeKind
from bot.terraform.config.files import Site


def stops_the_wrapper(change: Change) -> bool:
    return bool(deleted_files(change) or _new_mistakes(change))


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


def _new_mistakes(change: Change) -> list[Mistake]:
    old = {each.key for each in change.base.description.mistakes}
    return [each for each in change.head.description.mistakes if each.key not in old]


def wrapper_mistakes(change: Change, rule: Rule, kind: MistakeKind) -> Iterator[Finding]:
    for each in _new_mistakes(change):
        if each.kind is kind:
            parts = each.site, *each.parts
            # A name that goes leaves only a deleted line, and a file that is in the way only new ones.
            suspects = in_base if kind is MistakeKind.REFERENCE else in_head
            yield failure(
                change,
                rule,
                each.key,
                blame(change, in_head([each.site]), suspects([whole_file(each.cause)] if each.cause else [])),
                consequence=f"{change.head.description.wrapper} will fail in {ROOTS}.",
                evidence=sentence(each.text, parts),
                cure=sentence(each.cure, parts),
            )
