"""What a change does that surely stops a wrapper: it takes away a file or a name that a root still needs."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.drafts.blame import blame, in_base, in_head, whole_file
from bot.analyzers.drafts.drafting import ROOTS, code, failure
from bot.diff.change import Change
from bot.findings import Finding, Place, Rule
from bot.terraform.config.description import Undeclared
from bot.terraform.config.files import Site
from bot.terraform.config.language.schema import near_miss


def stops_the_wrapper(change: Change) -> bool:
    return bool(deleted_files(change) or _newly_undeclared(change))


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


def _newly_undeclared(change: Change) -> list[Undeclared]:
    old = {(each.block, each.name) for each in change.base.description.undeclared}
    return [each for each in change.head.description.undeclared if (each.block, each.name) not in old]


def undeclared_in_wrapper(change: Change, rule: Rule) -> Iterator[Finding]:
    for each in _newly_undeclared(change):
        name, meant = code(each.name), near_miss(each.name, each.others)
        declaration = f"local {name}" if each.block == "locals" else f"`{each.block}` block {name}"
        slip = meant and f"Refer to {code(meant)}, if that is meant, or declare {name}."
        yield failure(
            change,
            rule,
            f"undeclared {each.block} {each.name}",
            blame(change, in_head([each.site]), in_base([whole_file(each.path)])),
            consequence=f"{change.head.description.wrapper} will fail in {ROOTS}.",
            evidence=f"{code(each.site)} reads the {declaration}, which {code(each.path)} does not have.",
            cure=slip or f"Declare {name}, or change what refers to it.",
        )
