"""What a name that is gone has become, within one module."""

from __future__ import annotations

from msgspec import Struct

from bot.terraform.addresses import Name
from bot.terraform.config.declarations import Argument, Declaration
from bot.terraform.config.language.schema import near_miss
from bot.terraform.config.module import Module
from bot.terraform.eval.uses import Declared, uses_by_target
from bot.terraform.references import VARIABLE

_ALIKE_DESCRIPTIONS = 0.9


class Successor(Struct, frozen=True):
    name: Name
    # Whether it is declared and used just as the old one was. Anything less is only a likeness.
    is_plain: bool = False


def successor(name: Name, old: Module | None, new: Module) -> Successor | None:
    """For a name that `old` lacks as well, one that it may be a slip for."""
    before, after = old.declarations if old else {}, new.declarations
    if not old or name not in before:
        meant = near_miss(name.name, [other.name for other in after if other.kind == name.kind])
        return Successor(Name(name.kind, meant)) if meant else None
    gone = [other for other in before if other.kind == name.kind and other not in after]
    come = [other for other in after if other.kind == name.kind and other not in before]
    twins = [other for other in come if _contents(after[other]) == _contents(before[name])]
    rivals = [other for other in gone if _contents(before[other]) == _contents(before[name])]
    if len(twins) == len(rivals) == 1 and (
        len(come) == len(gone) == 1 or _description(before[name]) or _share_words(name, twins[0])
    ):
        return Successor(twins[0], bool(_description(before[name])) or _is_used_alike(name, twins[0], old, new))
    used = [other for other in twins if _readers(new, other) == _readers(old, name) != set()]
    if len(used) == 1:
        return Successor(used[0])
    described = [other for other in come if _is_described_alike(before[name], after[other])]
    worded = [other for other in described or come if _share_words(name, other)]
    if len(described) == 1 or len(worded) == 1:
        return Successor((worded or described)[0])
    if len(come) == len(gone) == 1 and not _description(before[name]):
        return Successor(come[0])
    meant = near_miss(name.name, [other.name for other in worded])
    return Successor(Name(name.kind, meant)) if meant else None


def likely_successors(name: Name, old: Module | None, new: Module) -> list[str]:
    """For one that may have been split: the new names of its kind that have most of its words."""
    words, before = set(name.name.split("_")), old.declarations if old else {}
    come = (other.name for other in new.declarations if other.kind == name.kind and other not in before)
    shares = {other: len(words.intersection(other.split("_"))) / len(words) for other in come}
    best = max(shares.values(), default=0)
    return [other for other, share in shares.items() if share == best > 0.6] if name in before else []


def _is_used_alike(gone: Name, come: Name, old: Module, new: Module) -> bool:
    """Two flags with one type and default are declared alike, and only what reads them tells them apart."""

    def users(module: Module, name: Name) -> set[tuple[str, str]]:
        return {(holder.kind, argument) for holder, argument in _readers(module, name)}

    return gone.kind != VARIABLE or users(old, gone) == users(new, gone) | users(new, come)


def _readers(module: Module, name: Name) -> set[tuple[Name, str]]:
    return {(holder, use.placed.name) for holder, use in uses_by_target(module, name)}


def _contents(declared: Declared) -> object:
    if isinstance(declared, Argument):
        return declared.expression
    return [(argument.attribute.name, argument.expression) for argument in declared.all_arguments()]


def _description(declared: Declared) -> str:
    written = declared.arguments.get("description") if isinstance(declared, Declaration) else None
    return text if written and isinstance(text := written.literal, str) else ""


def _is_described_alike(old: Declared, new: Declared) -> bool:
    # Imported late, for a quick start.
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(None, _description(old)[:500], _description(new)[:500], autojunk=False)
    return (
        bool(_description(old))
        and matcher.quick_ratio() >= _ALIKE_DESCRIPTIONS
        and matcher.ratio() >= _ALIKE_DESCRIPTIONS
    )


def _share_words(old: Name, new: Name) -> bool:
    """Whether one is the other with words put before or after it."""
    shorter, longer = sorted((old.name, new.name), key=len)
    return longer.startswith(f"{shorter}_") or longer.endswith(f"_{shorter}")
