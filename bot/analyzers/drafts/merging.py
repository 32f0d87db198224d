"""One finding from the drafts of one cause. Each of its sentences is true of every root that it names."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, THEM, listing, shell
from bot.findings import Finding, counted

# How many different accounts of one cause are spelled out.
_MOST_VARIANTS = 4
_MOST_LISTED = 10
_ENDS = attrgetter("source"), attrgetter("target")
_NO_BLOCK = "The deployments need different moves, which `moved` blocks cannot give. Before the apply, run:"


def merge(drafts: Iterable[Finding]) -> list[Finding]:
    merged = [_merged(group) for group in _grouped(sorted(drafts, key=attrgetter("roots")), attrgetter("id"))]
    return [*map(_folded, _grouped(merged, lambda each: (each.rule, each.severity, each.folds_with or each.id)))]


def _folded(findings: Sequence[Finding]) -> Finding:
    first, *others = sorted(findings, key=attrgetter("reading_order"))
    if not others:
        return first
    also = f"The same holds in {listing(each.place.path for each in others)}."
    return replace(first, evidence=f"{first.evidence} {also}", edits=_union(findings, "edits"))


def _merged(drafts: Sequence[Finding]) -> Finding:
    drafts = sorted(drafts, key=lambda draft: (-draft.severity.rank, not draft.breaks_plan))
    drafts = _with_one_target_each(drafts)
    by_deployment = _grouped(drafts, attrgetter("deployments", "consequence"))
    # Within one deployment, the first call to a module speaks for the others.
    speakers = [replace(group[0], objects=_union(group, "objects")) for group in by_deployment]
    # The headline is that of the worst roots. What happens in the others is told after it.
    leading, *others = _grouped(speakers, attrgetter("consequence"))
    consequence, by_root = _consequence(leading)
    elsewhere = _capped([_consequence(group)[0] for group in others], _MOST_VARIANTS, "more outcome")
    evidence = ("\n".join(by_root), _by_root(speakers, attrgetter("evidence")), *elsewhere)
    in_order = sorted(drafts, key=attrgetter("roots"))
    return replace(
        drafts[0],
        consequence=consequence,
        loses_data=any(draft.loses_data for draft in drafts),
        fix_is_guess=any(draft.fix_is_guess for draft in drafts),
        evidence="\n\n".join(filter(None, evidence)),
        cure=_by_root(speakers, attrgetter("cure")),
        roots=_union(in_order, "roots"),
        deployments=_union(in_order, "deployments"),
        addresses=_union(in_order, "addresses"),
        objects=_union(in_order, "objects"),
        moves=_union(in_order, "moves"),
        edits=_union(in_order, "edits"),
    )


def _with_one_target_each(drafts: list[Finding]) -> list[Finding]:
    """Terraform refuses two moves that share one end, so where deployments differ no block can serve them all."""
    moves = _union(drafts, "moves")
    if all(len({(move.module, end(move)) for move in moves}) == len(moves) for end in _ENDS):
        return drafts

    def by_commands(draft: Finding) -> Finding:
        lines = [f"- {shell('terraform state mv', move.source, move.target)}" for move in draft.moves]
        cure = "\n".join((_NO_BLOCK, *_capped(lines, _MOST_LISTED, "more instance")))
        return replace(draft, cure=cure, moves=(), edits=()) if draft.moves else draft

    return list(map(by_commands, drafts))


def _consequence(drafts: Sequence[Finding]) -> tuple[str, list[str]]:
    """The sentence, and where the roots have different objects, a list of them."""
    text, variants = drafts[0].consequence, _grouped(drafts, attrgetter("objects"))
    text = text.replace(THEM, "it" if len(variants) == len(drafts[0].objects) == 1 else "them")
    if len(variants) == 1:
        return text.replace(OBJECTS, _objects(drafts)).replace(ROOTS, _roots(drafts)), []
    objects = {(draft.deployments, *entry) for draft in drafts for entry in draft.objects}
    nouns = {noun for *_, noun in objects}
    places = len(_union(drafts, "deployments"))
    text = text.replace(OBJECTS, counted(len(objects), nouns.pop() if len(nouns) == 1 else "object"))
    text = text.replace(ROOTS, counted(places, "root" if places == len(_union(drafts, "roots")) else "deployment"))
    return text, _capped([f"- In {_roots(group)}: {_objects(group)}" for group in variants], _MOST_LISTED, "more root")


def _by_root(drafts: Sequence[Finding], text_of: Callable[[Finding], str]) -> str:
    variants = _grouped(drafts, text_of)
    lead = f"In {ROOTS}: " if len(variants) > 1 else ""
    texts = [(lead + text_of(group[0])).replace(ROOTS, _roots(group)) for group in variants if text_of(group[0])]
    return "\n\n".join(_capped(texts, _MOST_VARIANTS, "more variant"))


def _capped(texts: list[str], most: int, noun: str) -> list[str]:
    return texts if len(texts) <= most else [*texts[:most], f"And {counted(len(texts) - most, noun)}."]


def _roots(drafts: Sequence[Finding]) -> str:
    return listing_of_roots(_union(drafts, "deployments"))


def listing_of_roots(deployments: tuple[str, ...]) -> str:
    return "the repository's root module" if deployments == (".",) else listing(deployments)


def _objects(drafts: Sequence[Finding]) -> str:
    return listing(address for address, _ in _union(drafts, "objects"))


def _union(drafts: Sequence[Finding], field: str) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(item for draft in drafts for item in getattr(draft, field)))


def _grouped(drafts: Iterable[Finding], key: Callable[[Finding], object]) -> list[list[Finding]]:
    groups: dict[object, list[Finding]] = {}
    for draft in drafts:
        groups.setdefault(key(draft), []).append(draft)
    return list(groups.values())
