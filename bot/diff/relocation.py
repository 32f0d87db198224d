"""Following a root whose directory moves, and a deployment whose name changes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.hcl.values import fingerprint
from bot.limits import LimitExceeded
from bot.sources.trees.tree import Tree
from bot.stacks.checkout import Checkout
from bot.stacks.deployments import Deployment
from bot.terraform.config.declarations import Repeatable

# A trait that more directories share than this says nothing about any of them.
_MOST_SHARING = 16


@dataclass(frozen=True)
class Target:
    """One directory to analyse. A side is None if the directory holds nothing there."""

    base: str | None
    head: str | None
    published: bool = False
    # False if it merely may read or call a changed path, which only analysing it can tell.
    certain: bool = True

    @property
    def path(self) -> str:
        return self.head or self.base or "."


def follow_moved_roots(targets: list[Target], base: Checkout, head: Checkout) -> list[Target]:
    new = [target for target in targets if not target.base]
    gone = [
        target
        for target in targets
        if new and target.base and (not target.head or _leaves_its_state(target.base, base, head))
    ]
    if not gone:
        return targets
    traits = {target: _traits(base if target.base else head, target.path) for target in (*gone, *new)}
    holders: dict[Hashable, list[Target]] = {}
    for target in new:
        for trait in traits[target]:
            holders.setdefault(trait, []).append(target)

    matches = []
    for old in gone:
        # Where files stay behind, the new directory must have the state, and more of the rest than they do.
        least = 1 + _likeness(traits[old], _traits(head, old.head)) if old.head else 0.5
        telling = (holders[trait] for trait in traits[old] if 0 < len(holders.get(trait, ())) <= _MOST_SHARING)
        for candidate, _ in Counter(holder for group in telling for holder in group).most_common(_MOST_SHARING):
            if (likeness := _likeness(traits[old], traits[candidate])) > least:
                matches.append((-likeness, old.path, candidate.path, old, candidate))

    remaining = dict.fromkeys(targets)
    for *_, old, candidate in sorted(matches, key=lambda match: match[:3]):
        if old in remaining and candidate in remaining:
            del remaining[old], remaining[candidate]
            remaining[Target(old.base, candidate.head)] = None
            if old.head:
                remaining[Target(None, old.head)] = None
    return sorted(remaining, key=lambda target: target.path)


def follow_deployments(
    old: Sequence[Deployment], new: Sequence[Deployment], base: Tree, head: Tree
) -> list[tuple[Deployment | None, Deployment]]:
    """Each deployment as it was, unless it is new and so has no state, and as it is."""

    def contents(tree: Tree, deployment: Deployment) -> Hashable:
        return tuple(tree.entry(path) for path in deployment.var_files) or None

    keys: tuple[Callable[[Tree, Deployment], Hashable], ...] = (
        lambda _, deployment: (deployment.name,),
        lambda _, deployment: deployment.workspace,
        contents,
    )
    pairs: list[tuple[Deployment | None, Deployment]] = []
    old, new = list(old), list(new)
    for key in keys:
        for after in list(new):
            wanted = key(head, after)
            if wanted and (before := next((earlier for earlier in old if key(base, earlier) == wanted), None)):
                pairs.append((before, after))
                old.remove(before)
                new.remove(after)
    plain = Deployment()
    if old == [plain] and not pairs:
        # Which of the first variable files serves the existing state is not known, so that goes on without any.
        pairs.append((plain, plain))
    elif new == [plain] and not pairs:
        return [(before, replace(before, var_files=())) for before in old]
    elif len(old) == len(new) == 1:
        return [*pairs, (old[0], new[0])]
    return [*pairs, *((None, after) for after in new)]


def _traits(checkout: Checkout, directory: str) -> set[tuple[str, Hashable]]:
    module = checkout.module_at(directory)
    traits: set[tuple[str, Hashable]] = {("name", directory.rpartition("/")[2])}
    blocks: list[Repeatable] = [*module.managed, *module.calls.values()]
    traits |= {("block", block.name) for block in blocks}
    written = (
        (block.name.kind, name, argument.literal) for block in blocks for name, argument in block.arguments.items()
    )
    traits |= {("value", value) for value in written if value[-1] is not None}
    traits |= {("file", entry.id) for entry in checkout.tree.entries(directory).values() if entry.id}
    return traits | _state_traits(checkout, directory)


def _state_traits(checkout: Checkout, directory: str) -> set[tuple[str, Hashable]]:
    """Where a root keeps its state, and a wrapped root's blocks. These take loading the whole root."""
    module, traits = checkout.module_at(directory), set[tuple[str, Hashable]]()
    if module.backend or checkout.is_wrapped(directory):
        # Its own analysis meets the limit again, and lists it as unchecked.
        with suppress(LimitExceeded):
            root = checkout.root(directory, Deployment())
            traits |= {("block", block.name) for block in (root.top.module or module).managed}
            if root.backend and (location := root.backend.location):
                traits.add(("state", (root.backend.type, fingerprint(location))))
    return traits


def _leaves_its_state(directory: str, base: Checkout, head: Checkout) -> bool:
    # A change to a shared module reaches many roots, whose own files are the same.
    if len({(checkout.module_at(directory), checkout.is_wrapped(directory)) for checkout in (base, head)}) == 1:
        return False
    left = _state_traits(base, directory) - _state_traits(head, directory)
    return any(kind == "state" for kind, _ in left)


def _likeness(old: set[tuple[str, Hashable]], new: set[tuple[str, Hashable]]) -> float:
    def share(kind: str) -> float:
        either = sum(trait[0] == kind for trait in old | new)
        return sum(trait[0] == kind for trait in old & new) / (either or 1)

    # Two roots made from one template have the same blocks, and differ in their values, files and state.
    other_state = share("state") == 0 and all(any(kind == "state" for kind, _ in side) for side in (old, new))
    values = share("value" if any(kind == "value" for kind, _ in old | new) else "block")
    blocks = (0.25 * share("block") + 0.5 * values) * (0.6 if other_state else 1)
    return share("state") + blocks + 0.6 * share("file") + 0.1 * share("name")
