"""The state holds resources under another provider address than the head names."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.drafts.blame import blame, in_base, in_head
from bot.analyzers.drafts.drafting import ROOTS, code, draft, listing, run, shown
from bot.diff.change import Change
from bot.findings import Finding, Rule, Severity
from bot.terraform.addresses import Provider
from bot.terraform.config.declarations import Resource
from bot.terraform.config.files import Site
from bot.terraform.eval.instances import Instance

RULE = Rule("provider-source-changed", Severity.WARNING, "A provider that has resources changes its source address")


def check(change: Change) -> Iterator[Finding]:
    groups: dict[tuple[Provider, Provider], list[tuple[Instance, Instance]]] = {}
    for old, new in change.survivors:
        if old.block.name.kind != new.block.name.kind or not (
            old.scope.node.is_comparable and new.scope.node.is_comparable
        ):
            continue
        was, now = change.base.binding_of(old).config.provider, change.head.binding_of(new).config.provider
        # A configuration of the wrong provider being passed is a fault in the wiring.
        if isinstance(new.block, Resource) and new.scope.module.provider_named(new.block.provider.name) != now:
            continue
        # google and google-beta are made to be swapped.
        if was != now and (was.type == now.type or was.type.removesuffix("-beta") != now.type.removesuffix("-beta")):
            groups.setdefault((was, now), []).append((old, new))
    for (was, now), pairs in groups.items():
        addresses = shown(new.address for _, new in pairs)
        old, new = pairs[0]
        yield draft(
            change,
            RULE,
            f"{was} {now}",
            blame(change, in_head(_naming(new, now)), in_base(_naming(old, was)), in_head(new.sites)),
            consequence=f"Existing resources of {ROOTS} pass from the provider {code(was)} to {code(now)}.",
            evidence=(
                f"The state holds {listing(addresses)} under the old address, so init must still install that "
                "provider, and the new one must be able to read what the old one wrote."
            ),
            cure=(
                f"If the change is meant, run {run(change, 'state replace-provider')} from {code(was)} to {code(now)} "
                "when it merges. If not, correct `source` in `required_providers`."
            ),
            addresses=addresses,
        )


def _naming(instance: Instance, provider: Provider) -> Iterator[Site]:
    for node in instance.scope.node.lineage():
        entries = node.module.requirements.values() if node.module else ()
        yield from (site for entry in entries if entry.provider == provider for site in node.sites(entry.site))
