"""Loading one deployment of one root at both commits."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

from msgspec import Struct
from msgspec.structs import replace

from bot.diff.change import Change
from bot.diff.lines import TreeDiff
from bot.diff.protections import Protections
from bot.diff.releases import Releases
from bot.diff.relocation import Target
from bot.diff.tools import readings, tofu_files
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.stacks.checkout import Checkout
from bot.terraform.config.description import Deployment
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.root import Root

_COSTLY = 0.02


class DeploymentPair(Struct, frozen=True):
    """One deployment as it was, unless it is new and so has no state, and as it is."""

    base: Checkout
    head: Checkout
    trees: TreeDiff
    changed: frozenset[str]
    target: Target
    old: Deployment | None
    new: Deployment
    protections: Protections

    def readings(self) -> list[Change]:
        """The change as each tool that may run the root reads it."""
        base, head = self._old(), self._new()
        tools = readings(head if self._is_new else base, head)
        agrees = base.tofu == head.tofu == tools[0] and (head.tofu or not (tofu_files(base) or tofu_files(head)))
        if len(tools) == 1 and agrees:
            return [self._change(base, head)]
        return [self._change(self._old(tofu), self._new(tofu)) for tofu in tools]

    def without_guess(self) -> DeploymentPair:
        return replace(self, old=self.old and self.old.without_guess(), new=self.new.without_guess())

    def in_workspace(self, workspace: str, name: str, is_new: bool) -> DeploymentPair:
        old = None if is_new or not self.old else replace(self.old, name=name, workspace=workspace)
        return replace(self, old=old, new=replace(self.new, name=name, workspace=workspace))

    def taking_over(self, change: Change, holder: str, state: Root | None) -> Change:
        """The head against the state of another root, which is empty if that is new too."""
        base = self.base.loaded_whole(state) if state else self.base.nothing(holder)
        return replace(self._change(base, change.head), takes_state_of=holder)

    def presuming(self, tofu: bool, set_aside: frozenset[str]) -> Change:
        """The change as it would be if no unread file changed."""
        return self._change(self._old(tofu, set_aside), self._new(tofu, set_aside), presuming=True)

    def pushed_past_a_limit(self) -> Change | None:
        """The base against an empty head, if it is the change that makes the analysis of a state too much work."""
        if self._is_new or not self.target.head or (share := _share_of_budget(self._old)) is None:
            return None
        # The rules evaluate both sides several times, which a costly base does not allow either.
        if share > _COSTLY and _share_of_budget(self._new) is not None:
            return None
        base = self._old()
        head = self.head.nothing(self.target.path)
        return self._change(base, replace(head, description=replace(head.description, deployment=self.new.name)))

    @property
    def _is_new(self) -> bool:
        return not (self.target.base and self.old)

    def _old(self, tofu: bool | None = None, set_aside: frozenset[str] = frozenset()) -> Root:
        return self._load(self.base, self.target.base, self.old, tofu, set_aside)

    def _new(self, tofu: bool | None = None, set_aside: frozenset[str] = frozenset()) -> Root:
        return self._load(self.head, self.target.head, self.new, tofu, set_aside)

    def _load(
        self,
        checkout: Checkout,
        directory: str | None,
        deployment: Deployment | None,
        tofu: bool | None,
        set_aside: frozenset[str],
    ) -> Root:
        if directory is None or deployment is None:
            return replace(checkout.nothing(self.target.path), tofu=bool(tofu))
        if self.target.published:
            return checkout.published(directory, tofu)
        return checkout.root(directory, deployment, tofu, set_aside)

    def _change(self, base: Root, head: Root, presuming: bool = False) -> Change:
        releases = Releases(self.head.modules, head.tofu)
        is_deleted = not self.target.head
        return Change(
            base,
            head,
            self.trees,
            releases,
            self.changed,
            self.base.module_at,
            self.head.module_at,
            self._is_new,
            is_deleted,
            presuming,
            self.protections,
            sibling=self._sibling(head.tofu),
        )

    def _sibling(self, tofu: bool) -> Root | None:
        directory = None if self.old or self.target.published else self.target.base
        earlier = self.base.deployments_of(directory) if directory else ()
        return self._load(self.base, directory, earlier[0], tofu, frozenset()) if earlier else None


def _share_of_budget(load: Callable[[], Root]) -> float | None:
    """What it takes to evaluate all of a root once, or None if that meets a limit."""
    try:
        root = load()
        budget = root.environment.budget
        budget.run(_evaluate_all, root)
    except (LimitExceeded, HclSyntaxError):
        return None
    return 1 - budget.remaining / budget.steps


def _evaluate_all(root: Root) -> None:
    for node, module in root.loaded:
        for local in module.providers:
            root.settings(root.binding(node, local))
        values = [
            *module.locals.values(),
            *(value for output in module.outputs.values() for value in output.arguments.values()),
        ]
        for scope, argument in product(root.scopes_of(node), values):
            evaluate_or_unknown(argument, scope.hcl)
    for instance in root.instances.values():
        _ = instance.arguments
