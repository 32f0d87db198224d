"""A deployment that does not fit among the others of its root: it lacks a variable, or takes the state of another."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from bot.analyzers.drafts.drafting import ROOTS, code, listing
from bot.analyzers.estate.setups import Setups, finding
from bot.analyzers.registry import RULES
from bot.diff.estate import Estate
from bot.diff.relocation import Target, follow_deployments
from bot.findings import Finding, Place, Severity, agreeing
from bot.stacks.backend_files import may_be_backend_file
from bot.stacks.evidence import VARIABLE_SUFFIXES
from bot.stacks.scripts import is_script
from bot.terraform.config.description import RootDescription
from bot.terraform.eval.root import Root


def misfits(setups: Setups) -> Iterator[Finding]:
    added = {path for path in setups.changed if path.endswith(VARIABLE_SUFFIXES) and not setups.trees.old.entry(path)}
    may_move_states = any(may_be_backend_file(path) or is_script(path) for path in setups.changed)
    for target in setups.targets if added or may_move_states else ():
        if target.head and target.certain and not setups.head.is_wrapped(target.head):
            yield from _lacking_variables(setups, target, added) if added else ()
            yield from _shared_states(setups, target) if may_move_states else ()


def dropped_deployments(setups: Setups) -> Iterator[tuple[set[str], Finding | None]]:
    """The deleted files of each deployment that goes. Where its whole root goes, that has a finding already."""
    deleted = {path for path in setups.changed if path.endswith(VARIABLE_SUFFIXES) or may_be_backend_file(path)}
    deleted = {path for path in deleted if not setups.trees.new.entry(path)}
    for target in setups.targets if deleted else ():
        if not target.base or setups.base.is_wrapped(target.base) or not setups.base.has_backend(target.base):
            continue
        old = setups.base.deployments_of(target.base)
        new = setups.head.deployments_of(target.head) if target.head else ()
        kept = {before for before, _ in follow_deployments(old, new, setups.base.tree, setups.head.tree, target)}
        for each in (each for each in old if each not in kept and not each.guessed):
            files = deleted.intersection((*each.var_files, *each.backend_files))
            if not target.head:
                yield files, None
            elif own := [path for path in each.var_files if path in files]:
                yield files, _abandoned(setups.base.describe(target.base, each), own[-1])


def _abandoned(root: RootDescription, path: str) -> Finding:
    return finding(
        RULES["state-abandoned"],
        f"{root.directory} deployment {root.deployment}",
        Place(path, 1, "base"),
        root,
        Severity.WARNING,
        consequence=f"Whatever the state of {ROOTS} still holds will go on running, with nothing to manage it.",
        evidence="This deletes the variables of that deployment. Deleting files destroys nothing.",
        cure="Unless it is empty, first run `terraform destroy` with this file, or move its resources elsewhere.",
    )


def _lacking_variables(setups: Setups, target: Target, added: set[str]) -> Iterator[Finding]:
    deployments = [each for each in setups.head.deployments_of(target.path) if each.var_files]
    if len(deployments) < 2 or all(added.isdisjoint(each.var_files) for each in deployments):
        return
    roots = {each: setups.head.top(target.path, each) for each in deployments}
    for deployment, old, new in setups.of(target):
        others = [root for other, root in roots.items() if other != deployment]
        own = added.intersection(deployment.var_files).difference(*(each.description.var_files for each in others))
        if old or not own or deployment.guessed or not (lacking := _lacking(roots[deployment], others)):
            continue
        is_sure = deployment.is_whole
        them, have = agreeing(lacking, "it", "them"), agreeing(lacking, "has", "have")
        fails = "will fail" if is_sure else "may fail"
        yield finding(
            RULES["module-interface"],
            f"{deployment.name} lacks variables",
            Place(max(own, key=deployment.var_files.index), 1),
            new,
            Severity.ERROR if is_sure else Severity.WARNING,
            breaks_plan=is_sure,
            is_sure=is_sure,
            consequence=f'`terraform plan` {fails} in {ROOTS} with "No value for required variable".',
            evidence=f"Its files do not set {listing(lacking, 8)}, which {have} no default. "
            f"Every other deployment sets {them} in a variable file."
            + ("" if is_sure else f" That holds unless the pipeline sets {them}, with `-var` or `TF_VAR_`."),
            cure=f"Set {them} in this file.",
        )


def _lacking(root: Root, others: list[Root]) -> list[str]:
    if not root.top.module or root.inputs.hidden is not None:
        return []
    return [
        name
        for name, variable in root.top.module.variables.items()
        if "default" not in variable.arguments and not variable.mark_kinds and name not in root.inputs.given
        if all(name in other.inputs.given for other in others)
    ]


def _shared_states(setups: Setups, target: Target) -> Iterator[Finding]:
    deployments = setups.head.deployments_of(target.path)
    if sum(bool(each.backend_files or each.backend_settings) for each in deployments) < 2:
        return
    before, after = setups.estates
    # Where two have one state already, the pipeline must be telling them apart.
    if not setups.roles.is_root(target.path) or (target.base and any(_sharing(before, target.base))):
        return
    for pair in _sharing(after, target.path):
        other, root = sorted(pair, key=lambda each: any(site.path in setups.changed for site in each.description.trail))
        yield finding(
            RULES["state-shared"],
            f"backend of {root.deployment}",
            setups.place(*root.description.trail),
            root.description,
            Severity.ERROR,
            consequence=f"An apply in {ROOTS} will change or destroy what {code(other.deployment)} manages.",
            evidence="`-backend-config` gives both deployments the same state, so each apply undoes the other's.",
            cure="Give this deployment a state of its own.",
        )


def _sharing(estate: Estate, directory: str) -> Iterator[tuple[Root, Root]]:
    stated = [(state, root) for state, root in estate.deployed(directory) if state and root.description.backend_config]
    return ((one, other) for (state, one), (rival, other) in combinations(stated, 2) if state.is_surely(rival))
