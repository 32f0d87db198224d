"""A module uses a part of the language that some of the releases which it claims to run on lack."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from bot.analyzers.drafts.blame import blame, in_head
from bot.analyzers.drafts.drafting import code, draft, named
from bot.analyzers.faults.language import edited_modules
from bot.diff.blocks import all_blocks, new_blocks
from bot.diff.change import Change
from bot.findings import Finding, Rule, Severity
from bot.hcl.syntax import Block
from bot.terraform.config.constraints import combined, core_constraints
from bot.terraform.config.files import TOFU_SUFFIXES, File
from bot.terraform.config.language.features import Feature, features_in
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import ModuleNode
from bot.versions import Version

RULE = Rule(
    "feature-too-new", Severity.WARNING, "A module uses something that releases within its required_version lack"
)

_FIRST_TOFU = Version.parse("1.6")
_MOST_LISTED = 5


def check(change: Change) -> Iterator[Finding]:
    tofu = change.head.tofu
    for node, module, before in edited_modules(change):
        if node.directory is None or not node.is_complete or not (floor := _floor(node, tofu)):
            continue
        # A first call to a module is not what made it too new.
        if not before and change.base_module(node.directory).files == module.files:
            continue
        old = before.module if before else None
        old_floor = _floor(before, tofu) if before else None
        # A floor that is new or lower makes a claim about the blocks that were there, too.
        is_claim_kept = old is not None and old_floor is not None and old_floor <= floor
        blocks = new_blocks(module, old) if is_claim_kept else all_blocks(module)
        lacking = [(release, feature) for release, feature in _needs(module, blocks, tofu) if release > floor]
        if not lacking:
            continue
        needed = max(release for release, _ in lacking)
        if old and is_claim_kept and any(release >= needed for release, _ in _needs(old, all_blocks(old), tofu)):
            continue
        if not _allows_none(node, needed) and _is_run_by(change, needed, is_claim_kept or old is None):
            continue
        yield _finding(change, node, module, floor, sorted(lacking, key=lambda entry: entry[0], reverse=True))


def _is_run_by(change: Change, release: Version, heeds_use: bool) -> bool:
    """Whether the root needs that release anyway, by its constraints or by what it has long used."""
    if change.head.published:
        return False
    tofu = change.head.tofu
    if (floor := combined(core_constraints(change.head.top)).floor) and floor >= release:
        return True
    used = (each for _, module in change.precedent.loaded for each, _ in _needs(module, all_blocks(module), tofu))
    return heeds_use and any(each >= release for each in used)


def _allows_none(node: ModuleNode, needed: Version) -> bool:
    ceiling = combined(core_constraints(node)).ceiling
    return ceiling is not None and (ceiling.version, ceiling.inclusive) <= (needed, False)


def _floor(node: ModuleNode, tofu: bool) -> Version | None:
    """The oldest release that may run the module, if it names one. What it calls has a say as well."""
    if not node.module or not any(bound.constraint.floor for bound in node.module.core_constraints):
        return None
    floor = combined(core_constraints(node)).floor
    return max(floor, _FIRST_TOFU) if floor and tofu else floor


def _needs(module: Module, blocks: Iterable[tuple[File, Block]], tofu: bool) -> Iterator[tuple[Version, Feature]]:
    for file, block in blocks:
        for feature in features_in(module, file, block):
            if release := feature.since.release(tofu or file.name.endswith(TOFU_SUFFIXES)):
                yield release, feature


def _finding(
    change: Change, node: ModuleNode, module: Module, floor: Version, lacking: list[tuple[Version, Feature]]
) -> Finding:
    tool = "OpenTofu" if change.head.tofu else "Terraform"
    needed, bounds = lacking[0][0], module.core_constraints
    uses = list(dict.fromkeys(f"{feature.name}, from {_short(release)}" for release, feature in lacking))[:_MOST_LISTED]
    listed = f" {uses[0]}." if len(uses) == 1 else ":\n" + "\n".join(f"- {use}" for use in uses)
    written = " and ".join(dict.fromkeys(code(bound.constraint) for bound in bounds))
    allows_none = _allows_none(node, needed)
    where = code(node.directory) if node.directory != "." else named(node)
    return draft(
        change,
        RULE,
        node.origin,
        blame(change, in_head(feature.site for _, feature in lacking), in_head(bound.site for bound in bounds)),
        consequence=(
            f"No release of {tool} that {where} allows can run it."
            if allows_none
            else f"{tool} before {_short(needed)} will fail on {where}, which claims to run on {_short(floor)}."
        ),
        # Otherwise it fails only for whoever runs an old release.
        is_sure=allows_none,
        # Many modules claim to run on releases from before `moved`, and nobody runs them on one.
        may_follow_fix=not allows_none,
        evidence=f"Its `required_version` is {written}, and it uses{listed}",
        cure=f"Raise `required_version` to {code(f'>= {_short(needed)}')}, or do without the newer parts.",
    )


def _short(release: Version) -> str:
    return str(release).removesuffix(".0")
