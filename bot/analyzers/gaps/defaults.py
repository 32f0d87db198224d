"""A changed default that may be in force, where the variable's value is the same unknown at both commits."""

from __future__ import annotations

from collections.abc import Iterator

from bot.diff.change import Change
from bot.findings import GapKind, Unchecked
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import EvaluationError, Unknown
from bot.hcl.values.retyping import Retyping
from bot.providers.catalogue import is_precious
from bot.terraform.config.declarations import InputVariable
from bot.terraform.eval.graph import Vertex, walk


def hidden_defaults(change: Change) -> Iterator[Unchecked]:
    """One gap for each such variable that goes into something which holds data or is hard to rebuild."""
    for vertex in () if change.is_new or change.is_deleted or change.is_sample else change.reach.edited:
        old, new = vertex.declared_among(change.base.nodes), vertex.declared
        if not isinstance(old, InputVariable) or not isinstance(new, InputVariable) or old is new:
            continue
        try:
            is_hidden = _hides_default(change, vertex, old, new) or _hides_attribute(change, vertex, old, new)
        except (EvaluationError, HclSyntaxError):
            continue
        if is_hidden and _bears_on_data(change, vertex):
            sites = vertex.node.sites(new.site)
            cause = f"a default of var.{vertex.name.name} changes, and it is not known whether that default is used"
            yield Unchecked(sites[0].path if sites else change.path, cause, kind=GapKind.VALUE)


def _hides_default(change: Change, vertex: Vertex, old: InputVariable, new: InputVariable) -> bool:
    if vertex.node.parent or not old.default or not new.default or not new.has_other_default(old):
        return False
    inputs = change.head.inputs
    return change.head.published or (inputs.hidden is not None and vertex.name.name not in inputs.given)


def _hides_attribute(change: Change, vertex: Vertex, old: InputVariable, new: InputVariable) -> bool:
    """The plan sees the default where the attribute is read, and not where the object is used whole."""
    if not Retyping(old.type, new.type).has_other_defaults:
        return False
    if any(is_precious(each.address[-1].kind) for each in (*change.forecast.undecided, *change.plan.replacements)):
        return False
    given = (scope.given(vertex.name.name) or new.default for scope in change.head.scopes_of(vertex.node))
    return any(not value or isinstance(value[0], Unknown) for value in given)


def _bears_on_data(change: Change, variable: Vertex) -> bool:
    values = walk([variable], lambda vertex: () if vertex.is_managed else vertex.consumers())
    edges = (edge for vertex in values if not vertex.is_managed for edge in vertex.consumers())
    # The plan compares a published module's arguments under both defaults, so only its instances are left open.
    return any(
        is_precious(edge.vertex.name.kind) and (not change.head.published or edge.is_repetition) for edge in edges
    )
