"""Following a root whose directory moves, and a deployment whose name changes."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from bot.diff.lines import lines_of
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import fingerprint
from bot.limits import LimitExceeded
from bot.sources.trees.tree import Tree
from bot.stacks.checkout import Checkout
from bot.terraform.config.declarations import Repeatable
from bot.terraform.config.description import Deployment
from bot.terraform.config.files import TOFU_SUFFIXES, is_within, join

# A trait that more directories share than this says nothing about any of them.
_MOST_SHARING = 16


class Target(Struct, frozen=True):
    """One directory to analyse. A side is None if the directory holds nothing there."""

    base: str | None
    head: str | None
    published: bool = False
    # False if it merely may read or call a changed path, which only analysing it can tell.
    certain: bool = True

    @property
    def path(self) -> str:
        return self.head or self.base or "."

    def follow(self, path: str) -> str:
        """Where a path of the base is at the head, if it moves with the root."""
        is_inside = self.base and is_within(path, self.base)
        return join(self.path, posixpath.relpath(path, self.base)) if is_inside else path


def follow_moved_roots(targets: list[Target], base: Checkout, head: Checkout) -> list[Target]:
    new = [target for target in targets if not target.base]
    gone = [
        target
        for target in targets
        if new and target.base and (not target.head or _leaves_its_state(target.base, base, head))
    ]
    if not gone:
        return targets
    sides = {target: (base if target.base else head, target.base or target.path) for target in (*gone, *new)}
    traits = {target: _traits(*side, _is_for_tofu(*side)) for target, side in sides.items()}
    holders: dict[Hashable, list[Target]] = {}
    for target in new:
        for trait in traits[target]:
            holders.setdefault(trait, []).append(target)

    matches = []
    for old in gone:
        # Where files stay behind, the new directory must have the state, and more of the rest than they do.
        least = 1 + _likeness(traits[old], _traits(head, old.head, _is_for_tofu(*sides[old]))) if old.head else 0.5
        telling = (holders[trait] for trait in traits[old] if 0 < len(holders.get(trait, ())) <= _MOST_SHARING)
        for candidate, _ in Counter(holder for group in telling for holder in group).most_common(_MOST_SHARING):
            if (likeness := _likeness(traits[old], traits[candidate])) > least:
                matches.append((-likeness, old.path, candidate.path, old, candidate))

    # A new root whose state cannot be read may be any that has gone, unless its files were all there before.
    arrived = (each for each in new if head.tree.entries(each.path).keys() - base.tree.entries(each.path).keys())
    blind = [each for each in arrived if not _has_state(traits[each]) and _is_blind(head, each.path)][:_MOST_SHARING]
    stateful = (old for old in gone if blind and _has_state(traits[old]))
    matches += [(0, old.path, candidate.path, old, candidate) for old in stateful for candidate in blind]

    remaining = dict.fromkeys(targets)
    for *_, old, candidate in sorted(matches, key=lambda match: match[:3]):
        if old in remaining and candidate in remaining:
            del remaining[old], remaining[candidate]
            remaining[Target(old.base, candidate.head)] = None
            if old.head:
                remaining[Target(None, old.head)] = None
    return sorted(remaining, key=lambda target: target.path)


def follow_deployments(
    old: Sequence[Deployment], new: Sequence[Deployment], base: Tree, head: Tree, target: Target
) -> list[tuple[Deployment | None, Deployment]]:
    """Each deployment as it was, unless it is new and so has no state, and as it is."""

    def contents(tree: Tree, deployment: Deployment) -> Hashable:
        return tuple(tree.entry(path) for path in deployment.var_files) or None

    def lines(tree: Tree, deployment: Deployment) -> set[bytes]:
        return {line for path in deployment.var_files for line in lines_of(tree, path)}

    def kept(deployment: Deployment) -> tuple[str, ...]:
        return tuple(filter(head.entry, map(target.follow, deployment.var_files)))

    keys: tuple[Callable[[Tree, Deployment], Hashable], ...] = (
        lambda _, deployment: (deployment.name,),
        lambda _, deployment: deployment.workspace,
        lambda _, deployment: deployment.var_files,
        contents,
    )
    pairs: list[tuple[Deployment | None, Deployment]] = []
    old, new = list(old), list(new)
    for key in keys:
        for after in list(new):
            wanted = key(head, after)
            if wanted and (before := next((earlier for earlier in old if key(base, earlier) == wanted), None)):
                pairs.append((before, _as_run_before(before, after, base, kept(before))))
                old.remove(before)
                new.remove(after)
    if _is_plain(old) and not pairs:
        # Which of the first variable files serves the existing state is not known, so that goes on without any.
        return [(old[0], old[0]), *((None, after) for after in new)]
    if old and _is_plain(new) and not pairs:
        return [(before, replace(before, var_files=kept(before))) for before in old]
    is_renamed = len(old) == len(new) == 1
    for before in old:
        # Its state is there as long as its files are, whatever the head says of it.
        if not is_renamed and before.var_files and len(kept(before)) == len(before.var_files):
            pairs.append((before, replace(before, var_files=kept(before))))
        elif new and not before.environment:
            after = max(new, key=lambda after: len(lines(base, before) & lines(head, after)))
            pairs.append((before, _as_run_before(before, after, base, kept(before))))
            new.remove(after)
    return [*pairs, *((None, after) for after in new)]


def _is_plain(deployments: Sequence[Deployment]) -> bool:
    return [(each.name, each.var_files, each.workspace) for each in deployments] == [("", (), None)]


def _as_run_before(old: Deployment, new: Deployment, base: Tree, kept: tuple[str, ...]) -> Deployment:
    """The base decides how a state is run. A command that comes into sight or leaves it need not alter that."""
    new = replace(new, guessed=old.guessed)
    if old.scripts == new.scripts:
        return new
    is_same_script = not set(old.scripts).isdisjoint(new.scripts)
    given = {each.name: each for each in old.assignments}
    for each in new.assignments:
        if each.name not in given and each.is_required:
            given[each.name] = replace(each, text=None, is_flag=False)
        elif each.name in given and is_same_script and None not in (each.text, given[each.name].text):
            given[each.name] = each
    new = replace(new, assignments=tuple(given.values()))
    if is_same_script:
        return new
    added = tuple(path for path in new.var_files if path not in kept and not base.entry(path))
    var_files = new.var_files if {*new.var_files} == {*kept, *added} and added else (*kept, *added)
    return replace(new, var_files=var_files, workspace=old.workspace, backend_settings=old.backend_settings)


def _has_state(traits: set[tuple[str, Hashable]]) -> bool:
    return any(kind == "state" for kind, _ in traits)


def _is_blind(checkout: Checkout, directory: str) -> bool:
    """Whether something that cannot be read may hold its backend."""
    if checkout.is_wrapped(directory):
        return bool(checkout.describe(directory, Deployment()).errors)
    return bool(checkout.module_at(directory).unread) and not checkout.has_backend(directory)


def _traits(checkout: Checkout, directory: str, tofu: bool) -> set[tuple[str, Hashable]]:
    module = checkout.module_at(directory, tofu)
    traits: set[tuple[str, Hashable]] = {("name", directory.rpartition("/")[2])}
    blocks: list[Repeatable] = [*module.managed, *module.calls.values()]
    traits |= {("block", block.name) for block in blocks}
    for block in blocks:
        for name, argument in block.arguments.items():
            with suppress(LimitExceeded, HclSyntaxError):
                if argument.literal is not None:
                    traits.add(("value", (block.name.kind, name, argument.literal)))
    entries = checkout.tree.entries(directory).items()
    traits |= {("file", entry.id) for name, entry in entries if entry.id and (tofu or not name.endswith(TOFU_SUFFIXES))}
    if module.backend or checkout.is_wrapped(directory):
        traits.add(("backend", None))
    else:
        traits |= {("line", line.strip()) for file in module.files for line in lines_of(checkout.tree, file.path)}
    return traits | _state_traits(checkout, directory, tofu)


def _is_for_tofu(checkout: Checkout, directory: str) -> bool:
    """Whether it takes its .tofu files to see the root. Otherwise they are left out, so that no twin can hide it."""
    for_terraform = checkout.module_at(directory, tofu=False)
    return not for_terraform.files or (not for_terraform.backend and checkout.has_backend(directory))


def _state_traits(checkout: Checkout, directory: str, tofu: bool) -> set[tuple[str, Hashable]]:
    """Where a root keeps its state, and a wrapped root's blocks."""
    module, traits = checkout.module_at(directory, tofu), set[tuple[str, Hashable]]()
    if module.backend or checkout.is_wrapped(directory):
        # Its own analysis meets the limit again, and lists it as unchecked.
        with suppress(LimitExceeded, HclSyntaxError):
            root = checkout.top(directory, Deployment(), None if tofu or module.is_tofu_only else False)
            traits |= {("block", block.name) for block in (root.top.module or module).managed}
            if root.backend and (location := root.backend.location):
                traits.add(("state", (root.backend.type, fingerprint(location))))
    return traits


def _leaves_its_state(directory: str, base: Checkout, head: Checkout) -> bool:
    # A change to a shared module reaches many roots, whose own files are the same.
    if len({(checkout.module_at(directory), checkout.is_wrapped(directory)) for checkout in (base, head)}) == 1:
        return False
    tofu = _is_for_tofu(base, directory)
    was, now = (
        {trait for trait in _state_traits(side, directory, tofu) if trait[0] == "state"} for side in (base, head)
    )
    return bool(was - now) and (bool(now) or not head.module_at(directory, tofu).backend)


def _likeness(old: set[tuple[str, Hashable]], new: set[tuple[str, Hashable]]) -> float:
    def share(kind: str) -> float:
        either = sum(trait[0] == kind for trait in old | new)
        return sum(trait[0] == kind for trait in old & new) / (either or 1)

    # Two roots made from one template have the same blocks, and differ in their values, files and state.
    other_state = share("state") == 0 and _has_state(old) and _has_state(new)
    values = share("value" if any(kind == "value" for kind, _ in old | new) else "block")
    blocks = (0.25 * share("block") + 0.5 * values) * (0.6 if other_state else 1)
    likeness = share("state") + blocks + 0.6 * share("file") + 0.1 * share("name")
    # Where no backend tells, a directory is followed as git follows a file.
    return likeness if ("backend", None) in old | new else max(likeness, share("line"))
