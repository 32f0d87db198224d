"""The advice for keeping an object while Terraform stops managing it."""

from __future__ import annotations

from collections.abc import Sequence

from bot.analyzers.drafts.drafting import code, listing
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.findings import agreeing
from bot.terraform.addresses import block_path, show


def how_to_forget(change: Change, outcomes: Sequence[Outcome]) -> str:
    """The rest of a sentence, for departures of one cause. A `removed` block names a whole block, never an instance."""
    leaving = list(dict.fromkeys(outcome.address[: outcome.kept_steps + 1] for outcome in outcomes))
    path = block_path(leaving[0])
    if not change.head.block_at(path):
        return f"add {_removed(show(path))}"
    aside = f"{path[-1]}_retired"
    to = agreeing(leaving, f"{code(aside)} with a `moved` block", f"keys of {code(aside)} with `moved` blocks")
    return f"move {listing(map(show, leaving))} aside to {to} in the root, and there add {_removed(aside)}"


def _removed(address: str) -> str:
    return f"a `removed` block with {code(f'from = {address}')} and `destroy = false` in its `lifecycle`"
