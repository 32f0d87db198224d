"""The state names a provider configuration that the head no longer has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.drafts.blame import blame, departure, in_base, in_head, value_of
from bot.analyzers.drafts.drafting import (
    ROOTS,
    code,
    draft,
    fails,
    failure,
    listing,
    named,
    provider_home,
    run,
    shown,
)
from bot.analyzers.fixes.editor import is_editable
from bot.analyzers.fixes.edits import append_block, base_lines, insert_block, moves_of, write_moves
from bot.analyzers.fixes.forgetting import by_state_rm
from bot.analyzers.losses.replacements import not_kept, replaced_anyway
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.diff.proposals import Proposal
from bot.findings import Edit, Finding, Link, Rule, Severity, agreeing
from bot.hcl.values import fingerprint
from bot.terraform.addresses import ProviderConfig, block_path, enclosing, show
from bot.terraform.config.declarations import Declaration, ModuleCall, ProviderBlock, Resource
from bot.terraform.config.files import Site, parent_of
from bot.terraform.eval.bindings import Binding, block_for, passed_to
from bot.terraform.eval.provider_instances import instance_key, provider_keys
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import uses_of

RULE = Rule(
    "provider-orphaned", Severity.ERROR, "A provider configuration goes while resources in the state still need it"
)


def check(change: Change) -> Iterator[Finding]:
    orphans: dict[tuple[ProviderConfig, bool], tuple[Binding, list[Outcome]]] = {}
    without_instance: dict[ProviderConfig, tuple[Binding, list[Outcome]]] = {}
    for outcome in change.forecast.outcomes:
        if not (outcome.is_deleted or outcome.is_forgotten) or not outcome.is_object:
            continue
        # While its block is declared, an instance that goes is handled by that block's provider.
        undeclared = change.head.has_lost(block_path(outcome.address))
        for binding in _bindings(change.base, outcome):
            if undeclared and not _is_present(change.head, binding):
                orphans.setdefault((binding.config, outcome.old.is_module), (binding, []))[1].append(outcome)
            elif not outcome.old.is_module and _loses_instance(change, binding, outcome):
                without_instance.setdefault(binding.config, (binding, []))[1].append(outcome)
    for (config, unloaded), (binding, outcomes) in orphans.items():
        if not unloaded or (config, False) not in orphans:
            yield _orphaned(change, binding, outcomes)
    for binding, outcomes in without_instance.values():
        yield _instance_gone(change, binding, outcomes)


def _bindings(base: Root, outcome: Outcome) -> list[Binding]:
    """An unloaded module is taken to use what it is passed."""
    instance = outcome.old
    if isinstance(instance.block, ModuleCall):
        found = [base.binding(instance.scope.node, passed.local) for passed in instance.block.providers.values()]
    else:
        found = [base.binding_of(instance)]
    given = base.providers_given
    return [
        binding
        for binding in found
        if binding.block and (binding.block.is_configured or binding.config.module or not given)
    ]


def _is_present(head: Root, binding: Binding) -> bool:
    module, provider, alias = binding.config
    if not module and (not alias or (head.providers_given and not head.published)):
        return True
    node = head.nodes.get(module)
    if node is None:
        return not head.has_lost(module)
    # A published module that now asks for the alias may be handed it.
    entries = node.module.requirements.values() if node.module and head.published and not module else ()
    if any(local.alias == alias for entry in entries for local in entry.aliases):
        return True
    return not node.is_comparable or bool(block_for(node, provider, alias) or passed_to(node, provider, alias))


def _loses_instance(change: Change, binding: Binding, outcome: Outcome) -> bool:
    """In OpenTofu, what is destroyed needs the provider instance whose key the state holds."""
    path = block_path(outcome.address)
    resource = change.head.block_at(path)
    if isinstance(resource, Resource):
        now = change.head.binding(change.head.nodes[path[:-1]], resource.provider)
        node, block = now.node, now.block
    else:
        node = change.head.nodes.get(binding.config.module, change.head.top)
        block = block_for(node, *binding.config[1:])
    key = instance_key(outcome.old, binding)
    if not block or not isinstance(key, str | None) or (resource and "for_each" not in block.arguments):
        return False
    return not provider_keys(change.head, node, block).that_may_be(key)


def _orphaned(change: Change, binding: Binding, outcomes: Sequence[Outcome]) -> Finding:
    assert binding.block
    config, node = binding.config, change.head.nodes.get(binding.config.module)
    addresses = shown(outcome.old.address for outcome in outcomes)
    renamed = _renamed_to(change, binding)
    place = blame(
        change,
        in_head(node.sites(_alias_site(renamed)) if node and renamed else ()),
        in_base([_alias_site(binding.block), binding.block.site] if binding.block.site.local else ()),
        in_head(
            site
            for entry in node.module.requirements.values()
            for site in node.sites(entry.site)
            if entry.provider.type == config.provider.type
        )
        if node and node.module
        else (),
        departure(change, outcomes[0]),
    )
    if renamed:
        cause = f"This renames the provider configuration {code(binding.block.local)} to {code(renamed.local)}."
    elif not node:
        cause = (
            f"{named(binding.node)} has its own provider block {code(binding.block.local)}, which goes with the call."
        )
    elif node.module and binding.block.local in node.module.providers:
        cause = f"{code(binding.block.local)} no longer configures {code(config.provider)}."
    else:
        cause = f"This removes the provider configuration {code(binding.block.local)} from {named(binding.node)}."

    proposals = _covering_proposals(change, outcomes)
    them = agreeing(addresses, "it", "them")
    keep = "keep the old provider block, with its settings, for one more apply, and delete it in the next pull request"
    if proposals:
        pairs = [pair for proposal in proposals for pair in proposal.pairs]
        targets, replaced = shown(pair.target for pair in pairs), replaced_anyway(change, pairs)
        cure = agreeing(
            addresses,
            f"The resource seems to be {listing(targets)} now. A `moved` block hands it to its new provider.",
            f"They seem to have become {listing(targets)}. Moving them hands them to their new provider.",
        )
        cure += f" {not_kept(replaced[0])}" if replaced else ""
        cure += f" To destroy {them} instead, {keep}." if node else ""
        edits = tuple(edit for proposal in proposals for edit in write_moves(change, proposal))
    elif node and (node.directory is not None or binding.node.directory is not None):
        cure, edits = f"To let Terraform finish with {them}, {keep}.", _restore(change, binding, renamed)
    elif binding.node.directory is None:
        # The provider block stands in a module that this repository cannot edit.
        targets, edits = addresses if node else (show(config.module),), ()
        cure = (
            f"To destroy {them}, run {run(change, 'destroy')} with a `-target` for {listing(targets)} before this "
            f"merges. {_to_keep(change, targets)}"
        )
    else:
        edits = ()
        cure = (
            f"{_to_keep(change, [show(config.module)])} To destroy what is in it, use two pull requests:\n"
            "- First move the provider block out of the module and into the root, keep the call, and apply.\n"
            "- Then delete the call."
        )

    unloaded = outcomes[0].old.is_module
    holder = "whatever is in " if unloaded else ""
    leaves = "that leaves" if unloaded else agreeing(addresses, "that resource leaves", "those resources leave")
    evidence = (
        f"{cause} The state ties {holder}{listing(addresses)} to the old block, and {leaves} the configuration in the "
        f"same change, so nothing is left to manage {them} with."
    )
    error = "Provider configuration not present"
    consequence = fails(change, "plan", error)
    if unloaded:
        consequence = f'{run(change, "plan")} will probably fail in {ROOTS} with "{error}".'
        evidence += " The module could not be loaded, so it is taken to use the providers that it is passed."
    return draft(
        change,
        RULE,
        f"{provider_home(change, binding.node)} {config.provider} {config.alias}",
        place,
        severity=Severity.WARNING if unloaded else Severity.ERROR,
        breaks_plan=not unloaded,
        is_sure=not unloaded,
        consequence=consequence,
        evidence=evidence,
        cure=cure,
        addresses=addresses,
        moves=tuple(move for proposal in proposals for move in moves_of(proposal)),
        edits=edits,
        fix_is_guess=not all(proposal.is_sure for proposal in proposals),
        diagram=_path(binding, addresses[0]),
    )


def _to_keep(change: Change, addresses: Sequence[str]) -> str:
    return f"To keep the objects and only stop managing them, {by_state_rm(change, addresses)}."


def _instance_gone(change: Change, binding: Binding, outcomes: Sequence[Outcome]) -> Finding:
    assert binding.block
    addresses = shown(outcome.old.address for outcome in outcomes)
    node = change.head.nodes.get(binding.config.module)
    block = block_for(node, *binding.config[1:]) if node else None
    written = [block.arguments["for_each"]] if block and "for_each" in block.arguments else []
    return failure(
        change,
        RULE,
        f"{binding.node.origin} {binding.block.local} instance",
        blame(change, value_of(change, change.head, node or change.head.top, written), departure(change, outcomes[0])),
        consequence=fails(change, "plan", "Provider instance not present"),
        evidence=(
            f"This drops an instance of the provider {code(binding.block.local)} together with {listing(addresses)}, "
            "which only that instance can destroy."
        ),
        cure=(
            "Keep the key in the provider's `for_each` for one more apply, and take it out of the resources' alone, "
            "for example with `setsubtract(var.regions, var.retired_regions)`."
        ),
        addresses=addresses,
    )


def _renamed_to(change: Change, binding: Binding) -> ProviderBlock | None:
    """A block that is new in the same module and has the same settings."""
    node = change.head.nodes.get(binding.config.module)
    if not node or not node.module or not binding.node.module:
        return None
    settings = fingerprint(change.base.settings(binding))
    for local, block in node.module.providers.items():
        now = change.head.binding(node, local)
        is_new = local not in binding.node.module.providers and now.config.provider == binding.config.provider
        if is_new and fingerprint(change.head.settings(now)) == settings:
            return block
    return None


def _covering_proposals(change: Change, outcomes: Sequence[Outcome]) -> list[Proposal]:
    """The moves that together leave no orphan, if there are such."""
    by_old = {
        pair.old.old.address: proposal for proposal in change.proposals if proposal.moves for pair in proposal.pairs
    }
    deleted = {outcome.old for outcome in change.pairing.deleted}
    found: dict[int, Proposal] = {}
    for outcome in outcomes:
        address = outcome.old.address
        covering = [by_old[place] for place in (address, *enclosing(address)) if place in by_old]
        if not covering or outcome.old in deleted:
            return []
        found |= {id(proposal): proposal for proposal in covering}
    return list(found.values())


def _restore(change: Change, binding: Binding, near: ProviderBlock | None) -> tuple[Edit, ...]:
    block, node = binding.block, change.head.nodes[binding.config.module]
    if not block or not node.module or node.directory is None or not is_editable(block.site) or len(block.layers) > 1:
        return ()
    if any(use.target and use.target not in node.module.declarations for use in uses_of(block)):
        return ()
    lines, path = base_lines(change, block.site), change.head_path(block.site.path)
    if near or not change.head_file(path).new or parent_of(path) != node.directory:
        return (insert_block(change, node, near, lines),)
    # Where it was deleted, unless that is now inside another block.
    line = change.head_file(path).nearest_new(block.site.line)
    file = next((file for file in node.module.files if file.path == path), None)
    following = next((block for block in file.body().blocks if block.end_line >= line), None) if file else None
    if file and following:
        return (insert_block(change, node, Declaration(file, following), lines),)
    return (append_block(change, path, lines),)


def _alias_site(block: ProviderBlock) -> Site:
    return block.arguments["alias"].site if "alias" in block.arguments else block.site.header


def _path(binding: Binding, resource: str) -> tuple[Link, ...]:
    """How the configuration reached the resource."""
    if not binding.hops:
        return ()
    stops = [f"provider {binding.config}", *(show(hop.node.path) for hop in reversed(binding.hops)), resource]
    labels = [*(str(hop.passed.local) for hop in reversed(binding.hops)), ""]
    return tuple(map(Link, stops, stops[1:], labels))
