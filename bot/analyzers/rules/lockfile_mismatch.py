"""The constraints exclude the version that the root has locked."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.drafts.blame import blame, in_head
from bot.analyzers.drafts.drafting import ROOTS, as_guess, code, fails, failure, named, run
from bot.diff.change import Change
from bot.findings import Finding, Rule, Severity
from bot.stacks.scripts import upgrading_script
from bot.terraform.addresses import show

RULE = Rule("lockfile-mismatch", Severity.ERROR, "The constraints exclude the locked version")


def check(change: Change) -> Iterator[Finding]:
    base, head = change.precedent, change.head
    for provider, locked in head.lock.entries.items():
        allowed = head.allowed(provider)
        if provider not in head.constraints or allowed.is_empty or allowed.allows(locked.version):
            continue
        before = base.lock.entries.get(provider)
        if before and before.version == locked.version and not base.allowed(provider).allows(before.version):
            continue
        excluding = [
            required for required in head.constraints[provider] if not required.constraint.allows(locked.version)
        ]
        cause = (excluding or head.constraints[provider])[0]
        found = failure(
            change,
            RULE,
            f"{provider} {locked.version}",
            blame(change, in_head(site for required in excluding for site in required.sites), in_head([locked.site])),
            consequence=fails(change, "init", "Failed to query available provider packages"),
            evidence=(
                f"The lock file holds {code(provider)} at {code(locked.version)}, and {named(cause.node)} asks for "
                f"{code(cause.constraint.text)}."
            ),
            cure=f"Run {run(change, 'init -upgrade -backend=false')} in {ROOTS}, and commit `.terraform.lock.hcl`.",
            addresses=(show(cause.node.path),) if cause.node.path else (),
        )
        script = upgrading_script(change.trees.new)
        yield as_guess(found, f"That holds unless `init` has `-upgrade`, as in {code(script)}.") if script else found
