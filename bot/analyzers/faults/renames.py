"""What a name that is gone has become, within one module."""

from __future__ import annotations

from msgspec import Struct

from bot.terraform.addresses import Name
from bot.terraform.config.declarations import Argument, Declaration
from bot.terraform.config.language.schema import near_miss
from bot.terraform.config.module import Module
from bot.terraform.eval.uses import Declared, declarations

_ALIKE_DESCRIPTIONS = 0.9


class Successor(Struct, frozen=True):
    name: Name
    # Whether it is declared just as the old one was, so that a reference may be rewritten unseen.
    is_plain: bool = False


def successor(name: Name, old: Module | None, new: Module) -> Successor | None:
    """For a name that `old` lacks as well, one that it may be a slip for."""
    before, after = declarations(old) if old else {}, declarations(new)
    if name not in before:
        meant = near_miss(name.name, [other.name for other in after if other.kind == name.kind])
        return Successor(Name(name.kind, meant)) if meant else None
    gone = [other for other in before if other.kind == name.kind and other not in after]
    come = [other for other in after if other.kind == name.kind and other not in before]
    twins = [other for other in come if _contents(after[other]) == _contents(before[name])]
    rivals = [other for other in gone if _contents(before[other]) == _contents(before[name])]
    if len(twins) == len(rivals) == 1 and (
        len(come) == len(gone) == 1 or _description(before[name]) or _share_words(name, twins[0])
    ):
        return Successor(twins[0], True)
    described = [other for other in come if _is_described_alike(before[name], after[other])]
    worded = [other for other in described or come if _share_words(name, other)]
    if len(described) == 1 or len(worded) == 1:
        return Successor((worded or described)[0])
    if len(come) == len(gone) == 1 and not _description(before[name]):
        return Successor(come[0])
    meant = near_miss(name.name, [other.name for other in worded])
    return Successor(Name(name.kind, meant)) if meant else None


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
