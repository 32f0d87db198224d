"""A provider's settings are known only once a resource has been applied."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.changes.routes import place_of_argument
from bot.analyzers.drafts.blame import blame, in_head, value_of
from bot.analyzers.drafts.drafting import ROOTS, code, draft, fails, listing, shown
from bot.diff.change import Change
from bot.diff.outcome import Pending
from bot.diff.plan.differences import is_surely_pending
from bot.findings import Finding, Place, Rule, Severity
from bot.hcl.values import symbols
from bot.providers.safeguards import PLANNED_BY_THE_API
from bot.terraform.addresses import MODULE, Address, LocalProvider, Name, show
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.bindings import Binding
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.root import Root
from bot.terraform.eval.symbols import Managed
from bot.terraform.eval.waiting import Waiting
from bot.terraform.references import PROVIDER

RULE = Rule("provider-unknown-config", Severity.WARNING, "A provider's settings depend on a managed resource")

# Unknown tags change what is planned, and not whether the provider works.
_HARMLESS = ("default_tags", "ignore_tags", "default_labels")


def check(change: Change) -> Iterator[Finding]:
    for node, module in change.head.loaded:
        for local in module.providers:
            now, new = _unknown_now(change, node, local), _newly_dependent(change, node, local)
            if finding := now if now and now.breaks_plan else new or now:
                yield finding


def _unknown_now(change: Change, node: ModuleNode, local: LocalProvider) -> Finding | None:
    """A provider that this very plan needs, and cannot configure."""
    head, plan = change.head, change.plan
    if Vertex(node, Name(PROVIDER, str(local))) not in change.reach.downstream or not head.scopes_of(node):
        return None
    binding, waiting = head.binding(node, local), Waiting(is_surely_pending)
    settings = {name: value for name, value in head.settings(binding).items() if name not in _HARMLESS}
    unknown = {name: leaf for name, value in settings.items() if (leaf := waiting.anywhere(plan.planned(value)))}
    users = _users(head, binding) if unknown else []
    failing = [each for each in users if each.block.name.kind in PLANNED_BY_THE_API and each.is_certain]
    existing = [each for each in users if plan.predecessor(each)]
    existing += [each.old for each in change.forecast.departures if unknown and _was_user(change, each.old, binding)]
    if not failing and not existing:
        return None
    symbol = next(iter(unknown.values())).symbol
    assert isinstance(symbol, Pending)
    chain = plan.awaited_chain(symbol.address)
    named = listing(shown(each.address for each in failing or existing))
    if failing:
        consequence = f"{fails(change, 'plan')[:-1]}, as the provider {code(local)} must reach its API to plan {named}."
    else:
        consequence = (
            f"In {ROOTS}, this plan must refresh {named} while the provider {code(local)} has no settings. "
            "It will fail, or reach a default target such as `localhost`."
        )
    return draft(
        change,
        RULE,
        f"{node.origin} {local}",
        _place(change, chain[-1], node, binding),
        Severity.ERROR if failing else Severity.WARNING,
        consequence=consequence,
        evidence=f"It takes {listing(unknown)} from {code(show(chain[0]))}, {_why(change, chain)}.",
        cure=(
            f"Apply the change to {code(show(chain[-1]))} first, with `-target`. To avoid this for good, "
            + ("refer to the resource directly, or " if len(chain) > 1 and not _is_renewed(change, chain[-1]) else "")
            + "put what this provider manages in a root of its own."
        ),
        addresses=shown(chain),
        breaks_plan=bool(failing),
    )


def _users(root: Root, binding: Binding) -> list[Instance]:
    return [
        instance
        for node, module in root.loaded
        for block in module.managed
        if root.binding(node, block.provider).config == binding.config
        for instance in root.instances.of_block((*node.path, block.name))
    ]


def _was_user(change: Change, old: Instance, binding: Binding) -> bool:
    return not old.is_module and change.base.binding_of(old).config == binding.config


def _is_renewed(change: Change, address: Address) -> bool:
    instance = change.head.instances.get(address)
    return not instance or bool(change.plan.renews(instance))


def _why(change: Change, chain: Sequence[Address]) -> str:
    verb = "updates"
    if not (instance := change.head.instances.get(chain[-1])):
        verb = "destroys"
    elif change.plan.renews(instance):
        verb = "replaces" if change.plan.predecessor(instance) else "creates"
    if len(chain) == 1:
        return f"which this change {verb}, so the value is known only after the apply"
    return f"which is read only during the apply, since it waits for {code(show(chain[-1]))}, which this change {verb}"


def _place(change: Change, origin: Address, node: ModuleNode, binding: Binding) -> Place:
    if (outcome := change.plan.outcome_at(origin)) and outcome.paths and outcome.paths[0]:
        return place_of_argument(change, outcome, outcome.paths[0])
    instance = change.head.instances.get(origin)
    settings = value_of(change, change.head, node, binding.block.all_arguments() if binding.block else ())
    return blame(change, settings, in_head(instance.sites if instance else ()), in_head(node.call_sites()))


def _newly_dependent(change: Change, node: ModuleNode, local: LocalProvider) -> Finding | None:
    binding = change.head.binding(node, local)
    if change.reach.keeps_settings(binding):
        return None
    awaited = _awaited(change.head, node, local)
    if not awaited or _waited_before(change, node, local):
        return None
    assert node.module
    block = node.module.providers[local]
    addresses = shown(sorted((address for found in awaited.values() for address in found), key=str))
    settings = [
        argument
        for argument in block.all_arguments()
        if argument.attribute.name not in block.arguments or argument.attribute.name in awaited
    ]
    return draft(
        change,
        RULE,
        f"{node.origin} {local}",
        blame(change, value_of(change, change.head, node, settings), in_head(node.call_sites())),
        consequence=f"In {ROOTS}, the provider {code(local)} cannot be configured until a resource is applied.",
        evidence=(
            f"It takes {listing(awaited)} from {listing(addresses)}. While any of that is new or changing, "
            "the value is unknown during the plan, and the provider fails or falls back to its default target."
        ),
        cure=(
            "Put what this provider manages in a root of its own, applied afterwards, or give the setting from "
            "a variable or from a data source that waits for no resource."
        ),
        addresses=addresses,
    )


def _awaited(root: Root, node: ModuleNode, local: LocalProvider) -> dict[str, list[Address]]:
    """The resources that each setting depends on."""
    found = {}
    for name, value in root.settings(root.binding(node, local)).items():
        addresses = [symbol.address for symbol in symbols(value) if isinstance(symbol, Managed)]
        if resources := [address for address in addresses if address[-1].kind != MODULE]:
            found[name] = resources
    return found


def _waited_before(change: Change, node: ModuleNode, local: LocalProvider) -> bool:
    """Whether the provider waited at the base, if only under another alias or in another module."""
    before = change.predecessors.get(node)
    if before and before.module and local in before.module.providers:
        values = change.base.settings(change.base.binding(before, local)).values()
        if any(isinstance(symbol, Managed) for value in values for symbol in symbols(value)):
            return True
    now = {address for found in _awaited(change.head, node, local).values() for address in found}
    return any(
        now
        <= {
            change.respell_address(address) for found in _awaited(change.base, old, other).values() for address in found
        }
        for old, module in change.base.loaded
        for other in module.providers
        if other.name == local.name and not _is_kept(change, old, other)
    )


def _is_kept(change: Change, old: ModuleNode, local: LocalProvider) -> bool:
    node = change.head.nodes.get(old.path)
    return bool(node and node.module and local in node.module.providers)
