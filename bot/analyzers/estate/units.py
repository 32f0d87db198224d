"""What Terragrunt itself refuses or does otherwise, before it calls Terraform."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from bot.analyzers.drafts.drafting import ROOTS, code
from bot.analyzers.estate.setups import Setup, Setups, finding
from bot.analyzers.registry import RULES
from bot.findings import Finding, GapKind, Place, Severity, Unchecked
from bot.hcl.messages import names_in
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import Value, fingerprint
from bot.limits import LimitExceeded
from bot.sources.trees.tree import Tree, Unavailable
from bot.stacks.checkout import Checkout
from bot.stacks.terragrunt.names import STACK_FILE, VALUES_FILE
from bot.stacks.terragrunt.order import misplaced_references
from bot.stacks.terragrunt.schema import STACK, UNIT, Refusal, refusals
from bot.terraform.config.description import Deployment, Environment
from bot.terraform.config.files import file_at


def unit_faults(setups: Setups) -> Iterator[Finding | Unchecked]:
    refused = cache(partial(_new_refusals, setups))
    for setup in setups.wrapped:
        stacks = {site.path for site in setup.new.trail if site.path.endswith(STACK_FILE)}
        for path in sorted((setup.new.wrapper_files | stacks) & setups.changed):
            yield from (_refusal(setup, path, key, refusal) for key, refusal in refused(path).items())
        yield from _cycles(setups, setup)
        yield from _unmocked_outputs(setups, setup)
        yield from _other_role(setups, setup)


def _new_refusals(setups: Setups, path: str) -> dict[str, Refusal]:
    old = _refusals(setups.trees.old, path)
    return {key: refusal for key, refusal in _refusals(setups.trees.new, path).items() if key not in old}


def _refusals(tree: Tree, path: str) -> dict[str, Refusal]:
    with suppress(HclSyntaxError, Unavailable, LimitExceeded):
        if not path.endswith((".json", VALUES_FILE)) and (file := file_at(tree, path)):
            schema = STACK if path.endswith(STACK_FILE) else UNIT
            found = (*refusals(file.body(), schema), *misplaced_references(file.body()))
            return {" ".join(names_in([each.message])): each for each in found}
    return {}


def _refusal(setup: Setup, path: str, key: str, refusal: Refusal) -> Finding:
    return finding(
        RULES["invalid-config"],
        f"{posixpath.basename(path)} {key}",
        Place(path, refusal.node.line),
        setup.new,
        Severity.ERROR if refusal.is_sure else Severity.WARNING,
        breaks_plan=refusal.is_sure,
        is_sure=refusal.is_sure,
        consequence=f"Terragrunt {'will' if refusal.is_sure else 'may'} fail in {ROOTS}.",
        evidence=refusal.message.worded(code),
        cure=refusal.fix.worded(code),
    )


def _cycles(setups: Setups, setup: Setup) -> Iterator[Finding]:
    unit, environment = setup.new.directory, setup.deployment.environment
    for first, site in setup.new.prerequisites.items():
        if setup.old and first in setup.old.prerequisites:
            continue
        if way := _way(setups.head, first, unit, environment):
            yield finding(
                RULES["dependency-cycle"],
                f"units {' '.join(sorted(way))}",
                setups.place(site, *setup.new.trail),
                setup.new,
                Severity.ERROR,
                breaks_plan=True,
                consequence=f"Terragrunt will fail in {ROOTS}, as its units depend on each other.",
                evidence=f"Each waits for the next: {' → '.join(map(code, (unit, *way)))}.",
                cure="Take one of these dependencies out, or move what both need into a unit of its own.",
            )


def _way(head: Checkout, start: str, end: str, environment: Environment) -> list[str]:
    """The shortest chain of dependencies from one unit to another."""
    ways, seen = [[start]], {start}
    for way in ways:
        if way[-1] == end:
            return way
        if head.is_wrapped(way[-1]):
            following = head.describe(way[-1], Deployment(environment=environment)).prerequisites.keys() - seen
            seen |= following
            ways += ([*way, unit] for unit in sorted(following))
    return []


def _unmocked_outputs(setups: Setups, setup: Setup) -> Iterator[Finding]:
    """Mocks show that the unit is meant to plan before its dependencies are applied."""
    known = {(each.directory, each.output) for each in setup.old.dependencies} if setup.old else set()
    for read in setup.new.dependencies:
        if not read.has_mocks or (read.directory, read.output) in known:
            continue
        before, after = (estate.producer(read.directory) for estate in setups.estates)
        if not after or not after.top.module or (before and not before.top.is_complete):
            continue
        had = before.top.module.outputs if before and before.top.module else {}
        if read.output in had or read.output not in after.top.module.outputs or (read.is_mocked and not had):
            continue
        why = "its state has other outputs, so the mocks are not used" if had else "the mocks lack it"
        fixes = [] if read.is_mocked else ["add it to `mock_outputs`"]
        fixes += ['set `mock_outputs_merge_strategy_with_state = "shallow"`'] if had else []
        yield finding(
            RULES["broken-reference"],
            f"{read.directory} unmocked output {read.output}",
            setups.place(read.site),
            setup.new,
            Severity.WARNING,
            consequence=f"The plan in {ROOTS} will fail until {code(read.directory)} is applied.",
            evidence=f"The output {code(read.output)} of {code(read.directory)} is new, and {why}.",
            cure=f"Apply that unit first, or {' and '.join(fixes)}.",
            addresses=(f"output.{read.output}",),
        )


def _other_role(setups: Setups, setup: Setup) -> Iterator[Finding | Unchecked]:
    """A role that one side leaves out comes from the environment, and may well be the same."""
    old, new = setup.old and setup.old.role, setup.new.role
    if not old or not new or not old[0] or not new[0] or fingerprint(old[0]) == fingerprint(new[0]):
        return
    was, now = _account(old[0]), _account(new[0])
    if not was or not now:
        cause = "whether iam_role stays in its account: the value changes and cannot be computed"
        yield Unchecked(new[1].path, cause, kind=GapKind.VALUE, roots=(setup.new.directory,))
    elif was != now:
        yield finding(
            RULES["provider-retargeted"],
            "iam_role",
            setups.place(new[1], *setup.new.trail),
            setup.new,
            Severity.WARNING,
            consequence=f"Terraform will look for existing resources of {ROOTS} in another account.",
            evidence="`iam_role` names a role of another account. Unless a provider assumes a role of its own, what "
            "Terraform does not find there it plans to create again, and the originals are left behind, unmanaged.",
            cure="If they should stay where they are, keep a role of the old account. To move them, add a new unit.",
        )


def _account(role: Value) -> str | None:
    fields = role.split(":") if isinstance(role, str) else []
    return fields[4] if fields[5:] else None
