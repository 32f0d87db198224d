"""The advice for keeping an object while Terraform stops managing it."""

from __future__ import annotations

from collections.abc import Sequence

from bot.analyzers.drafts.drafting import code, listing, shell, shown, tool
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.findings import agreeing
from bot.terraform.addresses import block_path, show
from bot.terraform.eval.bindings import block_for


def how_to_forget(change: Change, outcomes: Sequence[Outcome]) -> str:
    """The rest of a sentence, for departures of one cause. A `removed` block names a whole block, never an instance."""
    leaving = list(dict.fromkeys(outcome.address[: outcome.kept_steps + 1] for outcome in outcomes))
    path = block_path(leaving[0])
    if any(_loses_its_provider(change, outcome) for outcome in outcomes if not outcome.old.is_module):
        return by_state_rm(change, shown(outcome.old.address for outcome in outcomes))
    if not change.head.block_at(path):
        return f"add {_removed(show(path))}"
    aside = f"{path[-1]}_retired"
    to = agreeing(leaving, f"{code(aside)} with a `moved` block", f"keys of {code(aside)} with `moved` blocks")
    return f"move {listing(map(show, leaving))} aside to {to} in the root, and there add {_removed(aside)}"


def by_state_rm(change: Change, addresses: Sequence[str]) -> str:
    """Where the provider block goes too. A `removed` block would not do, as Terraform asks for that provider."""
    return f"run {shell(f'{tool(change)} state rm', *addresses)} before this merges"


def _loses_its_provider(change: Change, outcome: Outcome) -> bool:
    config = change.base.binding_of(outcome.old).config
    node = change.head.nodes.get(config.module)
    return bool(config.module or config.alias) and not (node and block_for(node, config.provider, config.alias))


def _removed(address: str) -> str:
    return f"a `removed` block with {code(f'from = {address}')} and `destroy = false` in its `lifecycle`"
