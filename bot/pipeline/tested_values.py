"""Values that changed code tests a variable for, and that no file gives it. Some pipeline probably does."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from bot.analyzers.drafts.drafting import as_guess
from bot.diff.actions import Action
from bot.diff.change import Change
from bot.findings import code
from bot.forecasts import RootForecast
from bot.hcl.evaluation.substitution import terms_in
from bot.hcl.values import Unknown, Value
from bot.pipeline.deployment_pair import DeploymentPair
from bot.pipeline.result import RootResult
from bot.pipeline.root_forecast import in_order
from bot.redaction import safe_text
from bot.terraform.addresses import Name
from bot.terraform.config.declarations import Argument
from bot.terraform.config.description import Assignment, Deployment
from bot.terraform.config.inputs import Input, InputValue
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.root import Root, first_scope
from bot.terraform.eval.scope import ModuleScope
from bot.terraform.references import OUTPUT, VARIABLE

# Each costs a whole analysis of the root.
_MOST_VALUES = 4
_TAKEN_OVER = (Action.DELETE, Action.REPLACE, Action.UPDATE, Action.CREATE, Action.READ)
_SURE_LISTS = {"undecided": "destroyed", "maybe_replaced": "replaced", "maybe_updated": "updated"}


def add_tested_values(
    pair: DeploymentPair, change: Change, result: RootResult, examine: Callable[[DeploymentPair], RootResult]
) -> None:
    """Adds to the result, as a "maybe", what only those values bring."""
    if change.is_new or change.is_deleted or change.is_sample or change.head.published or len(result.forecasts) != 1:
        return
    tests = dict.fromkeys(test for root in (change.head, change.base) for test in _tests(change, root))
    for name, value in [*tests][:_MOST_VALUES]:
        old, new = (_with(each, Assignment(name, value)) for each in (pair.old or pair.new, pair.new))
        other = examine(replace(pair, old=old, new=new, target=replace(pair.target, certain=True)))
        spelled = code(value) if safe_text(value, "name") else "another value"
        proviso = (
            f"That holds if {code(f'var.{name}')} is {spelled}, for which the changed code tests. No file sets it."
        )
        reported = {finding.id for finding in result.findings}
        result.findings += [as_guess(finding, proviso) for finding in other.findings if finding.id not in reported]
        result.privacy |= other.privacy
        for forecast in other.forecasts:
            result.forecasts = [_with_maybes(result.forecasts[0], forecast, f"var.{name}")]


def _with(deployment: Deployment, assignment: Assignment) -> Deployment:
    return replace(deployment, assignments=(*deployment.assignments, assignment))


def _tests(change: Change, root: Root) -> Iterator[tuple[str, str]]:
    names = root.scope.module.variables.keys() - root.inputs.given.keys()
    if not names or root.inputs.hidden or root.description.wrapper:
        return
    opened = {name: InputValue(partial(_opened, change, root, name), None) for name in names}
    inputs = replace(root.inputs, given=root.inputs.given | opened)
    top = ModuleScope(root.top, replace(root.environment, inputs=inputs))
    for node, argument in _edited_arguments(change, root):
        for term in terms_in(evaluate_or_unknown(argument, first_scope(top, node).hcl)):
            match term:
                case Unknown(op="==", args=(Unknown(symbol=Input(name)), str(value))) if name in names:
                    # A test for the empty string asks whether the variable is set at all.
                    if value and value != _default_in_force(change, name):
                        yield name, value


def _opened(change: Change, root: Root, name: str) -> Value:
    """Unknown, if its default is a text that a pipeline may override."""
    return (
        root.scope.value(Name(VARIABLE, name)) if _default_in_force(change, name) is None else Unknown.of(Input(name))
    )


def _default_in_force(change: Change, name: str) -> str | None:
    """The default of a variable that both commits have and that nothing sets, if it is a string."""
    roots = change.base, change.head
    if any(
        name not in root.scope.module.variables or name in root.inputs.given or root.inputs.hidden for root in roots
    ):
        return None
    default = change.head.scope.module.variables[name].valid_default
    return default[0] if default and isinstance(default[0], str) else None


def _edited_arguments(change: Change, root: Root) -> Iterator[tuple[ModuleNode, Argument]]:
    for edited in change.reach.edited:
        node = root.nodes.get(edited.node.path)
        for holder, placed in Vertex(node, edited.name).arguments() if node and edited.name.kind != OUTPUT else ():
            site = placed.argument.site
            if site.local and site.path in change.changed:
                if root is change.head:
                    is_edited = change.head_file(site.path).first_added(site.line, site.end_line)
                else:
                    is_edited = change.base_file(site.path).first_deleted(site.line, site.end_line)
                if is_edited:
                    yield holder, placed.argument


def _with_maybes(forecast: RootForecast, other: RootForecast, variable: str) -> RootForecast:
    lists: dict[str, Any] = {
        unsure: tuple(
            sorted(
                {*getattr(forecast, unsure), *getattr(other, unsure), *getattr(other, sure)}
                - {*getattr(forecast, sure)}
            )
        )
        for unsure, sure in _SURE_LISTS.items()
    }
    added = [
        replace(each, sure=False, cause=replace(each.cause, waits_for=(variable, *each.cause.waits_for)))
        for each in other.changes
    ]
    lists["created"] = tuple(sorted({*forecast.created, *other.created}))
    kept = [each for each in added if each.action in _TAKEN_OVER]
    return replace(forecast, changes=in_order((*forecast.changes, *kept)), **lists)
