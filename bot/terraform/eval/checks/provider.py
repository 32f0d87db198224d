"""What a provider's schema, or its own rules, refuse in a block or in a reference to one."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import partial
from hashlib import blake2b
from itertools import islice, takewhile

from msgspec.structs import replace

from bot import shortcuts
from bot.caching import cached_on_owner
from bot.hcl.syntax import HclSyntaxError, TupleOf
from bot.hcl.syntax.traversals import Dynamic, Traversal, traversal, unconditional
from bot.providers.certainty import Certainty, Verdict, Witnesses
from bot.providers.checking import Cause, Check, read_refusals
from bot.providers.history import PROVIDER_BLOCK
from bot.providers.table_keys import DECLARING, INVOLVED, TABLE, declares, key_refusals
from bot.terraform.addresses import Name, Provider, block_path
from bot.terraform.config.declarations import Argument, Declaration, ProviderBlock, Repeatable, Resource
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.checks.bodies import body_of, has_read_only, outline
from bot.terraform.eval.checks.dynamic import is_evaluated, scopes_around
from bot.terraform.eval.checks.fault import LATER, Fault, FaultKind, distinct, spell
from bot.terraform.eval.checks.indirect import attributes_read, names_taken
from bot.terraform.eval.checks.phases import Context, Phases
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.provider_tables import provider_data, witnesses_for
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import (
    REFERENCE_LISTS,
    NestedArgument,
    Settings,
    Use,
    among,
    placed_arguments,
    resolve,
)
from bot.terraform.references import PROVIDER

_TITLES = {
    Cause.NO_ARGUMENT: "Unsupported argument",
    Cause.IS_BLOCK: "Unsupported argument",
    Cause.NO_BLOCK: "Unsupported block type",
    Cause.IS_ARGUMENT: "Unsupported block type",
    Cause.NO_ATTRIBUTE: "Unsupported attribute",
    Cause.MISSING: "Missing required argument",
    Cause.WRONG_TYPE: "Incorrect attribute value type",
    Cause.WRONG_OBJECT: "Incorrect attribute value type",
    Cause.EPHEMERAL: "Invalid use of ephemeral value",
}
_TYPE_TITLES = {"": "Invalid resource type", "data": "Invalid data source", "ephemeral": "Invalid ephemeral resource"}


class ProviderFault(Fault, frozen=True, kw_only=True):
    """Its words depend on what is known of the provider, so `text` and `cure` are empty."""

    provider: Provider
    # The resource type, as a history names it.
    type: str
    verdict: Verdict
    # For a reference, how it is spelled up to the name at fault.
    read: str = ""

    def repeats(self, old: Fault) -> bool:
        """What becomes sure with another release is a new fault, and what becomes less sure is not."""
        if not isinstance(old, ProviderFault) or self.key != old.key:
            return False
        if self.needs_values and not old.verdict.accepting:
            # No release that was asked took the value at the base either.
            return True
        return old.verdict.certainty is Certainty.SURE or self.verdict.certainty is not Certainty.SURE


def provider_faults(
    phases: Phases, vertex: Vertex, only: Settings = None, valued: Settings = None
) -> Iterator[ProviderFault]:
    """Only the settings that are `valued` are checked in each instance. The others are only validated."""
    block = vertex.declared
    if isinstance(block, Resource) or (isinstance(block, ProviderBlock) and block.is_configured):
        yield from block_faults(phases, vertex, block, only, valued)
    if isinstance(block, Resource) and (only is None or "lifecycle" in only):
        yield from _in_ignore_changes(phases, vertex, block)
    if isinstance(block, Resource) and block.name.kind == TABLE:
        yield from _in_keys(phases, vertex, block)
    for node, placed in vertex.arguments(only):
        uses = () if placed.name in REFERENCE_LISTS or placed.is_unused_in(vertex.declared) else placed.uses
        for fault in (fault for use in uses for fault in _in_reference(phases, vertex, node, use)):
            if (is_met := is_evaluated(phases, vertex, placed.argument)) is not False:
                yield fault if is_met else replace(fault, may_be_idle=True)
        if placed.name not in REFERENCE_LISTS and not placed.is_in("provisioner", "connection"):
            yield from _in_values(phases, vertex, node, placed)


def is_used(phases: Phases, provider: Vertex) -> bool:
    """Terraform drops a provider block that no resource uses, without looking at it. One that is leaving counts."""
    bindings = (
        root.binding(node, local)
        for root in filter(None, (phases.root, phases.state))
        for node, module in root.loaded
        for local in {
            resource.provider for resource in (module.resources.values() if root is phases.root else module.managed)
        }
    )
    return any(
        binding.block and (*binding.node.path, Name(PROVIDER, str(binding.block.local))) == provider.path
        for binding in bindings
    )


def provider_of(root: Root, node: ModuleNode, block: Resource | ProviderBlock) -> Provider | None:
    """None where a file that was not read may give the provider's name another source."""
    if not node.module or not node.is_complete or (not node.parent and root.description.generates_unknown):
        return None
    return node.module.provider_named((block.provider if isinstance(block, Resource) else block.local).name)


def block_faults(
    phases: Phases, vertex: Vertex, block: Resource | ProviderBlock, only: Settings, valued: Settings = None
) -> Iterator[ProviderFault]:
    root, node = phases.root, vertex.node
    if not (provider := provider_of(root, node, block)) or not provider_data(root, provider).releases:
        return
    kind = block.name.kind if isinstance(block, Resource) else PROVIDER_BLOCK
    written: Declaration = block
    if kind.startswith("action."):
        if "config" not in block.blocks:
            return
        written = block.blocks["config"][0]

    witnesses = witnesses_for(root, provider, False), witnesses_for(root, provider, True)

    def faults(check: Check, is_sure: bool) -> Iterator[ProviderFault]:
        for verdict in _verdicts(written, check, *witnesses):
            fault = _fault(vertex, node, provider, kind, verdict, *_place(verdict, written))
            yield replace(fault, needs_values=check.is_plan, may_be_idle=fault.may_be_idle or not is_sure)

    # What validation refuses needs no instance, and so comes first. It fares alike in all deployments of a workspace.
    passed = _validated(node, block)
    key = witnesses, root.environment.workspace, None if only is None else frozenset(only)
    found: list[ProviderFault] = []
    if not shortcuts.ENABLED or (unknown := passed.get(key)) is None:
        validated = body_of(written, phases.validation(node).hcl)
        names = list(among(validated.names, only))
        found += faults(Check(kind, validated, names, False), True)
        unknown = [name for name in names if not validated.is_known(name)]
        passed |= {} if found else {key: unknown}
    names = list(among(unknown, valued))
    for context, varying in _instances(phases, node, block, names):
        found += faults(Check(kind, body_of(written, context.hcl), varying, True), context.is_sure)
    yield from distinct(found)


@cached_on_owner
def _validated(node: ModuleNode, block: Declaration) -> dict[Hashable, list[str]]:
    """For each way in which the block has passed validation, the settings whose values were not known then."""
    return {}


def _verdicts(block: Declaration, check: Check, of_schema: Witnesses, of_rules: Witnesses) -> list[Verdict]:
    """Most deployments and instances give a block the values that an earlier one gave it."""
    key = of_schema, of_rules, check.is_plan, *check.names, outline(check.top, check.names)
    if shortcuts.ENABLED and key in _accepted(block):
        return []
    found = [*of_schema.judge(check.kind, check.against_schema), *of_rules.judge(check.kind, check.against_rules)]
    if not found and has_read_only(check.top, check.names):
        _accepted(block).add(key)
    return found


@cached_on_owner
def _accepted(block: Declaration) -> set[Hashable]:
    return set()


def _instances(
    phases: Phases, node: ModuleNode, block: Declaration, names: list[str]
) -> Iterator[tuple[Context, list[str]]]:
    """Each with the settings that may have values which no instance before it had."""
    if not names:
        return
    reading = {placed.setting for placed in placed_arguments(block) if placed.reads_its_instance}
    varying = [name for name in names if name in reading or block.block.type == "action"]
    previous = None
    for context in phases.planned(node, block if isinstance(block, Repeatable) else None):
        if wanted := (varying if context.follows(previous) else names):
            yield context, wanted
        previous = context


def _in_keys(phases: Phases, vertex: Vertex, block: Resource) -> Iterator[ProviderFault]:
    """The provider also counts the indexes that the table has now, whether or not the files still have them."""
    provider = provider_of(phases.root, vertex.node, block)
    if not provider or any(block.ignores((name,), in_part=True) for name in INVOLVED):
        return
    witnesses = witnesses_for(phases.root, provider, False)
    if not (release := witnesses.nearest) or witnesses.is_distant:
        return
    for context in phases.planned(vertex.node, block):
        for refusal in key_refusals(body_of(block, context.hcl), release.schema(TABLE)):
            is_unused = refusal.cause is Cause.UNUSED_KEY
            applied = phases.state.instances.of_block(vertex.path) if phases.state and is_unused else ()
            is_old = any(declares(table.argument(DECLARING), refusal.value) for table in applied)
            verdict = Verdict(refusal, Certainty.SURE, release)
            fault = _fault(vertex, vertex.node, provider, TABLE, verdict, *_place(verdict, block))
            yield replace(fault, needs_values=True, may_be_idle=not context.is_sure, proviso=LATER if is_old else "")


def _place(verdict: Verdict, top: Declaration) -> tuple[Site, Argument | None]:
    refusal = verdict.refusal
    block: Declaration = refusal.body.origin if refusal.body else top
    # Within a value, the path goes on past the argument.
    for name in reversed(refusal.path if refusal.cause is not Cause.NONE_OF else ()):
        if name in block.arguments:
            return block.arguments[name].site, block.arguments[name]
        if name in block.blocks:
            return block.blocks[name][-1 if refusal.cause is Cause.TOO_MANY else 0].site.header, None
        if refusal.cause in (Cause.MISSING, Cause.TOO_FEW):
            break
    return block.site.header, None


def _in_ignore_changes(phases: Phases, vertex: Vertex, block: Resource) -> Iterator[ProviderFault]:
    if not vertex.is_managed or not (argument := block.nested_argument("lifecycle", "ignore_changes")):
        return
    try:
        listed = argument.attribute.static_expression
    except HclSyntaxError:
        return
    for steps in filter(None, map(traversal, listed.items if isinstance(listed, TupleOf) else ())):
        yield from _read(phases, vertex, vertex.node, block, steps, argument.site, argument)


def _in_reference(phases: Phases, vertex: Vertex, node: ModuleNode, use: Use) -> Iterator[ProviderFault]:
    assert node.module
    if use.steps[0] == "self" and isinstance(own := vertex.declared, Resource):
        steps = tuple(takewhile(lambda step: not isinstance(step, Dynamic), use.steps[1:]))
        for fault in _read(phases, vertex, node, own, steps, use.site, use.argument):
            yield replace(fault, read=spell(use.steps[: 1 + fault.verdict.refusal.detail]).text)
    target = node.module.resources.get(use.target) if use.target else None
    if not target or (taken := resolve(node.module, use)).attribute is None or isinstance(taken.key, str):
        return
    steps = (taken.attribute, *taken.path)
    if Dynamic.SPLAT in use.rest:
        # An index after a splat may be meant for its result.
        head = steps[: steps.index(Dynamic.SPLAT) + 1] if Dynamic.SPLAT not in use.rest[: -len(steps)] else ()
        steps = (*head, *takewhile(lambda step: isinstance(step, str), steps[len(head) :]))
    before = len(use.steps) - 1 - len(taken.path)
    for fault in _read(phases, vertex, node, target, steps, use.site, use.argument):
        reaching = use.steps[: before + fault.verdict.refusal.detail]
        fault = replace(fault, read=spell(reaching).text)
        # Terraform checks the constant steps of every reference, even in a branch that is not taken or in `try`.
        if not any(isinstance(step, Dynamic) for step in reaching):
            yield fault
            continue
        needed = [target, vertex.repeated_for(node, use.argument)]
        if use.steps in unconditional(use.argument.expression) and all(phases.may_exist(node, each) for each in needed):
            yield replace(fault, may_be_idle=not all(phases.surely_exists(node, each) for each in needed))


def _in_values(phases: Phases, vertex: Vertex, node: ModuleNode, placed: NestedArgument) -> Iterator[ProviderFault]:
    assert node.module
    root, argument = phases.root, placed.argument
    direct = (use.steps for use in placed.uses if use.target in node.module.resources)
    if not (names := names_taken(placed).difference(*(steps for steps in direct if len(steps) > 2))):
        return
    if not (context := phases.likeliest(node, vertex.repeated_for(node, argument))):
        return
    for scope in islice(filter(None, scopes_around(placed, context.hcl)), 1):
        for address, name in attributes_read(argument, scope, names):
            path = block_path(address)
            if isinstance(target := root.block_at(path), Resource):
                found = _read(phases, vertex, root.nodes[path[:-1]], target, (name,), argument.site, argument)
                for fault in found:
                    is_idle = fault.may_be_idle or not context.is_sure
                    yield replace(fault, node=node, read=f".{name}", needs_values=True, may_be_idle=is_idle)


def _read(
    phases: Phases, vertex: Vertex, node: ModuleNode, target: Resource, steps: Traversal, site: Site, argument: Argument
) -> Iterator[ProviderFault]:
    if provider := provider_of(phases.root, node, target):
        witnesses, kind = witnesses_for(phases.root, provider, False), target.name.kind
        for verdict in witnesses.judge(kind, partial(read_refusals, steps=steps)):
            yield _fault(vertex, node, provider, kind, verdict, site, argument)


def _fault(
    vertex: Vertex,
    node: ModuleNode,
    provider: Provider,
    kind: str,
    verdict: Verdict,
    site: Site,
    argument: Argument | None,
) -> ProviderFault:
    refusal = verdict.refusal
    titles = {Cause.NO_TYPE: _TYPE_TITLES.get(kind.rpartition(".")[0], ""), **_TITLES}
    key = blake2b(repr((provider, kind, refusal.key)).encode(), digest_size=12).hexdigest()
    return ProviderFault(
        FaultKind.PROVIDER,
        vertex,
        node,
        site,
        titles.get(refusal.cause, ""),
        "",
        "",
        (),
        key,
        argument,
        may_be_idle=refusal.may_be_idle,
        provider=provider,
        type=kind,
        verdict=verdict,
    )
