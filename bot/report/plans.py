"""A report's forecasts as the lines of a plan, which the terminal and Markdown share. Every text is raw."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from bot.diff.actions import Action
from bot.findings import Report, counted
from bot.forecasts import CauseKind, ModuleUpgrade, Place, RootForecast
from bot.forecasts.reasons import reason
from bot.patterns import deferred
from bot.report.groups import is_production, worst_first
from bot.report.objects import is_private, siblings_of, weight

# Fewer instances of one block are listed each.
MIN_COLLAPSED = 4

_NUMBER = deferred(r"\d+")
_UNFAMILIAR = (Action.IMPORT, Action.FORGET)


class Kind(NamedTuple):
    """One of a forecast's lists of addresses, with Terraform's sign and verb for it."""

    field: str
    action: Action
    sign: str
    verb: str
    sure: bool = True

    @property
    def is_loss(self) -> bool:
        return self.action in (Action.DELETE, Action.REPLACE)


_MOVE = Kind("moved", Action.MOVE, "", "move")
# In the order in which Terraform counts them.
_KINDS = (
    Kind("imported", Action.IMPORT, "", "import"),
    Kind("created", Action.CREATE, "+", "add"),
    Kind("updated", Action.UPDATE, "~", "change"),
    Kind("replaced", Action.REPLACE, "-/+", "replace"),
    Kind("destroyed", Action.DELETE, "-", "destroy"),
    Kind("forgotten", Action.FORGET, ".", "forget"),
    _MOVE,
    Kind("maybe_updated", Action.UPDATE, "~?", "change", sure=False),
    Kind("maybe_replaced", Action.REPLACE, "-/+?", "replace", sure=False),
    Kind("undecided", Action.DELETE, "-?", "destroy", sure=False),
)


class Line(Struct, frozen=True):
    kind: Kind
    address: str
    reason: str
    # The changed line that it comes from, if all roots of its block have the same.
    place: Place | None = None
    # Whether every instance of its block shares its fate.
    is_whole: bool = False

    @property
    def words(self) -> str:
        """Its reason, after the verb where the sign is none that everyone knows."""
        kind = self.kind
        verb = f"may {kind.verb}" if not kind.sure else kind.verb if kind.action in _UNFAMILIAR else ""
        return ": ".join(filter(None, (verb, self.reason)))


class Block(Struct, frozen=True):
    """The plan of one root, or of several that have the same."""

    names: tuple[str, ...]
    # The worst comes first.
    lines: tuple[Line, ...]
    upgrades: tuple[ModuleUpgrade, ...]
    # The plan gets this far only once that is fixed.
    fails_first: bool
    # It is a module whose callers are elsewhere, and the plan is theirs.
    is_published: bool = False

    def title(self, names: str) -> str:
        """`names` lists its own."""
        if self.is_published:
            who = "Each caller of " + ("the module" if self.names == (".",) else names)
        else:
            who = "The root module" if self.names == (".",) else f"{names}, each" if self.names[1:] else names
        return f"{who}: {self.counts}"

    @property
    def counts(self) -> str:
        """Such as "1 to add, 2 to destroy, and perhaps 1 to replace"."""
        numbers = {kind: sum(line.kind is kind for line in self.lines) for kind in _KINDS}
        sure, unsure = (
            ", ".join(f"{number} to {kind.verb}" for kind, number in numbers.items() if number and kind.sure is wanted)
            for wanted in (True, False)
        )
        return ", and ".join(filter(None, (sure, unsure and f"perhaps {unsure}"))) or "no changes"


def blocks_of(report: Report) -> list[Block]:
    """The worst comes first."""
    failing = {name for each in report.findings if each.breaks_plan for name in each.deployments or each.roots}
    alike: dict[Block, list[Block]] = {}
    for root in report.roots:
        for part in root.deployments or (root,):
            name = f"{root.path} ({part.deployment})" if part.deployment else root.path
            lines = tuple(sorted(_lines(part), key=_worst_first))
            block = Block((name,), lines, part.upgrades, not failing.isdisjoint((name, root.path)), root.published)
            if lines or part.upgrades:
                unplaced = tuple(replace(line, place=None) for line in lines)
                alike.setdefault(replace(block, names=(), lines=unplaced), []).append(block)
    blocks = sorted(map(_shared, alike.values()), key=_gravest_first)
    # The roots that lose data keep the order of their findings.
    losing = [
        name for each in worst_first(report.findings) if each.loses_data for name in each.deployments or each.roots
    ]
    ranks = {name: rank for rank, name in enumerate(dict.fromkeys(losing))}
    return sorted(blocks, key=lambda block: min(ranks.get(name, len(ranks)) for name in block.names))


def collapsed(lines: Sequence[Line], losses_too: bool = True) -> list[Line]:
    """The instances of a block that change for one reason become one line, unless it matters which of them are lost."""
    series: dict[object, list[Line]] = {}
    for line in lines:
        joins = is_private(line.address) or not line.kind.is_loss or (line.is_whole and losses_too)
        series.setdefault((line.kind, siblings_of(line.address), line.reason) if joins else line, []).append(line)
    result = []
    for first, *others in series.values():
        if len(others) + 1 >= MIN_COLLAPSED or is_private(first.address):
            why = "; ".join(filter(None, (counted(len(others) + 1, "instance"), first.reason)))
            result.append(replace(first, address=siblings_of(first.address), reason=why))
        else:
            result += [first, *others]
    return result


def _lines(root: RootForecast) -> Iterator[Line]:
    changes = {(change.address, change.action): change for change in root.changes}
    listed = {kind: getattr(root, kind.field) for kind in _KINDS if kind is not _MOVE}
    for kind, addresses in listed.items():
        for address in addresses:
            if change := changes.get((address, kind.action)):
                yield Line(kind, address, reason(change), change.cause.place, change.cause.kind is CauseKind.BLOCK)
            else:
                yield Line(kind, address, "")
    told = {change.moved_from for change in root.changes if change.action is not Action.MOVE}
    for source, target in root.moved:
        if source not in told:
            change = changes.get((target, Action.MOVE))
            yield Line(_MOVE, target, f"moved from {source}", change.cause.place if change else None)


def _worst_first(line: Line) -> tuple[object, ...]:
    stake = weight(line.address) if line.kind.is_loss else -1
    in_numerical_order = _NUMBER.sub(lambda number: number[0].zfill(9), line.address)
    return -stake, not line.kind.sure, list(Action).index(line.kind.action), in_numerical_order


def _gravest_first(block: Block) -> tuple[object, ...]:
    lost = [line for line in block.lines if line.kind.is_loss]
    return -max((weight(line.address) for line in lost if line.kind.sure), default=-1), -len(lost), block.names


def _shared(blocks: Sequence[Block]) -> Block:
    lines = tuple(
        same[0] if len(set(same)) == 1 else replace(same[0], place=None)
        for same in zip(*(block.lines for block in blocks), strict=True)
    )
    names = sorted((name for block in blocks for name in block.names), key=is_production, reverse=True)
    return replace(blocks[0], names=tuple(names), lines=lines)
