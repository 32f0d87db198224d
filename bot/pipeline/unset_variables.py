"""Root variables that no file sets, where the change suggests that a pipeline gives them other values."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from bot.analyzers.drafts.drafting import as_guess
from bot.analyzers.registry import run_rules
from bot.analyzers.secrecy.privacy import privacy_of
from bot.diff.actions import Action
from bot.diff.change import Change
from bot.findings import Finding, agreeing, code, listing
from bot.forecasts import RootForecast
from bot.hcl.evaluation.substitution import terms_in
from bot.hcl.values import Unknown, Value, symbols
from bot.pipeline.deployment_pair import DeploymentPair
from bot.pipeline.result import RootResult
from bot.pipeline.root_forecast import in_order
from bot.redaction import safe_text
from bot.terraform.addresses import MODULE, BlockPath, Name, is_managed
from bot.terraform.config.declarations import Argument
from bot.terraform.config.description import Assignment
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
    """Adds to the result, as a "maybe", what only the values that changed code tests for bring.

    Their findings get no edit, as trying one would take all those analyses again.
    """
    if not _is_worth_it(change, result):
        return
    tests = dict.fromkeys(test for root in (change.head, change.base) for test in _tests(change, root))
    for name, value in [*tests][:_MOST_VALUES]:
        other = examine(_given(pair, Assignment(name, value)))
        spelled = code(value) if safe_text(value, "name") else "another value"
        proviso = (
            f"That holds if {code(f'var.{name}')} is {spelled}, for which the changed code tests. No file sets it."
        )
        _add_guesses(result, [replace(each, edits=()) for each in other.findings], proviso)
        result.privacy |= other.privacy
        for forecast in other.forecasts:
            result.forecasts = [_with_maybes(result.forecasts[0], forecast, f"var.{name}")]


def add_idle_renames(pair: DeploymentPair, change: Change, result: RootResult) -> None:
    if _is_worth_it(change, result) and (names := _switches_of_renames(pair, change)):
        switched = _given(pair, *(Assignment(name, None) for name in names)).readings()[0]
        variables, them = listing(f"var.{name}" for name in names), agreeing(names, "it", "them")
        proviso = f"That holds if the pipeline turns the block on with {variables}. No file sets {them}."
        _add_guesses(result, run_rules(switched, "missing-moved").findings, proviso)
        result.privacy |= privacy_of(switched)


def _is_worth_it(change: Change, result: RootResult) -> bool:
    has_state = not (change.is_new or change.is_deleted or change.is_sample or change.head.published)
    return has_state and len(result.forecasts) == 1


def _given(pair: DeploymentPair, *assignments: Assignment) -> DeploymentPair:
    old, new = (
        replace(each, assignments=(*each.assignments, *assignments)) for each in (pair.old or pair.new, pair.new)
    )
    return replace(pair, old=old, new=new, target=replace(pair.target, certain=True))


def _add_guesses(result: RootResult, findings: Sequence[Finding], proviso: str) -> None:
    reported = {finding.id for finding in result.findings}
    result.findings += [as_guess(finding, proviso) for finding in findings if finding.id not in reported]


def _unset(root: Root) -> set[str]:
    is_open = root.inputs.hidden or root.description.wrapper
    return set() if is_open else root.scope.module.variables.keys() - root.inputs.given.keys()


def _scope_with(root: Root, values: Mapping[str, Callable[[], Value]]) -> ModuleScope:
    given = root.inputs.given | {name: InputValue(value, None) for name, value in values.items()}
    return ModuleScope(root.top, replace(root.environment, inputs=replace(root.inputs, given=given)))


def _switches_of_renames(pair: DeploymentPair, change: Change) -> list[str]:
    """Nobody renames a block that is never on, so where only defaults leave it with no instance, they are in doubt."""
    base, head = change.base, change.head
    paths = [each.path for each in change.reach.edited if each.name.kind == MODULE or is_managed(each.name.kind)]
    gone = [path for path in paths if head.has_lost(path) and base.block_at(path)]
    idle = [path for path in gone if not change.forecast.is_removed(path) and not base.instances.of_block(path)]
    come = [path for path in paths if idle and base.lacks(path) and not head.instances.of_block(path)]
    kinds = {path[-1].kind for path in idle} & {path[-1].kind for path in come}
    switches = {
        name
        for root, blocks in ((base, idle), (head, come))
        for name in _switches(root, [path for path in blocks if path[-1].kind in kinds])
    }
    # Where any deployment sets one, the others mean to leave it as it is.
    for checkout, root in ((pair.base, base), (pair.head, head)) if switches else ():
        for each in checkout.deployments_of(root.path):
            switches -= checkout.top(root.path, each).inputs.given.keys()
    return sorted(switches)


def _switches(root: Root, blocks: Sequence[BlockPath]) -> Iterator[str]:
    """The flags and empty defaults on which the instances of the blocks, or of the calls around them, depend."""
    defaults = {name: root.scope.module.variables[name].valid_default for name in (_unset(root) if blocks else ())}
    names = [name for name, default in defaults.items() if default and (default[0] is True or not default[0])]
    top = _scope_with(root, {name: partial(Unknown.of, Input(name)) for name in names})
    for path in {whole[: length + 1] for whole in blocks if names for length in range(len(whole))}:
        block = root.block_at(path)
        read = symbols(first_scope(top, root.nodes[path[:-1]]).repetition(block)) if block else ()
        yield from (name for name in names if Input(name) in read)


def _tests(change: Change, root: Root) -> Iterator[tuple[str, str]]:
    if not (names := _unset(root)):
        return
    top = _scope_with(root, {name: partial(_opened, change, root, name) for name in names})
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
