"""The workspaces that a root's files spell out: the keys of a table that the workspace indexes, and file names."""

from __future__ import annotations

import posixpath
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from bot.caching import cached_on_owner
from bot.hcl.evaluation import Scope, evaluate
from bot.hcl.functions import OutOfReach
from bot.hcl.syntax import Binary, Call, Conditional, Expression, HclSyntaxError, Index, Literal, Template
from bot.hcl.syntax.traversals import traversal, traversals
from bot.hcl.values import EvaluationError, LazyObject, SetValue, Unknown, Value
from bot.terraform.addresses import Name
from bot.terraform.config.description import Deployment
from bot.terraform.config.guards import parts
from bot.terraform.config.inputs import Input
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import NestedArgument, mentions
from bot.terraform.references import LOCAL, WORKSPACE

# A table with more rows is a list of something else.
MAX_WORKSPACES = 64

_WORKSPACE = Unknown.of(Input("terraform.workspace"))
_FILE_FUNCTIONS = ("file", "templatefile", "filebase64")

# The first two steps of each reference that stands for the workspace.
Aliases: TypeAlias = tuple[tuple[str, str], ...]


class Workspace(NamedTuple):
    name: str
    # What the files call it, which may lack a prefix.
    key: str

    def goes_with(self, deployment: Deployment) -> bool:
        """A deployment that has a name is applied in the workspace of that name."""
        return not deployment.name or deployment.name in self


class Workspaces(Struct, frozen=True):
    found: tuple[Workspace, ...] = ()
    # Whether a plan fails in any other.
    are_all: bool = False


class Selector(Struct, frozen=True):
    """A place at which the workspace picks a row of a table, or a file."""

    node: ModuleNode
    holder: Name
    placed: NestedArgument
    # None for a file.
    table: Expression | None
    key: Expression
    has_fallback: bool


def workspaces_of(root: Root) -> Workspaces:
    rows: dict[str, Workspace] = {}
    needed: list[set[str]] = []
    nodes = (node for node, _ in root.loaded if node.directory is not None)
    for selector, is_needed in (each for node in nodes for each in _distinct(node, _aliases(root, node))):
        with suppress(EvaluationError, HclSyntaxError, OutOfReach):
            if 0 < len(found := list(_spelled_by(root, selector))) <= MAX_WORKSPACES:
                rows = {workspace.name: workspace for workspace in found} | rows
                needed += [{workspace.name for workspace in found}] if is_needed else []
    rows = rows if needed else {workspace.name: workspace for workspace in _tested(root)} | rows
    names = set.intersection(*needed) if needed else rows.keys()
    return Workspaces(tuple(rows[name] for name in sorted(names)[:MAX_WORKSPACES]), bool(needed))


def _tested(root: Root) -> Iterator[Workspace]:
    """The names that the root tests for, where it trims a prefix. That shows that it has named workspaces."""
    module, scope = root.top.module, root.scope.hcl
    aliases = _aliases(root, root.top) if module else ()
    terms = (evaluate_or_unknown(module.locals[name], scope) for _, name in aliases[len(WORKSPACE) :] if module)
    trimmed = (term.args for term in terms if isinstance(term, Unknown) and term.op == "trimprefix")
    prefix = next((prefix for inner, prefix in trimmed if inner == _WORKSPACE and isinstance(prefix, str)), None)
    if not module or not prefix:
        return
    for first, second in aliases:
        for _, placed in mentions(module, second, first):
            with suppress(EvaluationError, HclSyntaxError):
                for side, text in _tests_in(placed.argument.expression, aliases, scope):
                    if name := _traced_past(evaluate(side, scope), text, prefix):
                        yield Workspace(name, name.removeprefix(prefix))


def _tests_in(expression: Expression, aliases: Aliases, scope: Scope) -> Iterator[tuple[Expression, str]]:
    for part, _ in parts(expression):
        match part:
            case Binary("==" | "!=", side, Literal(str(text))) if _mentions_any(side, aliases):
                yield side, text
            case Call("contains", (listed, side)) if _mentions_any(side, aliases):
                members = evaluate(listed, scope)
                texts = members if isinstance(members, tuple | SetValue) else ()
                yield from ((side, text) for text in texts if isinstance(text, str))


def _traced_past(term: Value, text: str, prefix: str) -> str | None:
    """As `_traced`, for a name with that prefix, which `substr` may skip."""
    name = _traced(term, text)
    if isinstance(term, Unknown) and term.op == "substr" and term.args[0] == _WORKSPACE:
        name = prefix[:skipped] + text if isinstance(skipped := term.args[1], int) else None
    return name if name and name.startswith(prefix) else None


def _mentions_any(expression: Expression, aliases: Aliases) -> bool:
    return any(steps[:2] in aliases for steps in traversals(expression))


def selectors(root: Root, only_in: set[tuple[ModuleNode, Name]]) -> Iterator[Selector]:
    for node, _ in root.loaded:
        if node.directory is not None and (holders := {name for at, name in only_in if at is node}):
            yield from _selectors_of(node, _aliases(root, node), holders)


@cached_on_owner
def _distinct(node: ModuleNode, aliases: Aliases) -> list[tuple[Selector, bool]]:
    """Each with whether a plan needs its row. The deployments of a root share them."""
    found: dict[tuple[str, bool], tuple[Selector, bool]] = {}
    for selector in _selectors_of(node, aliases):
        is_needed = not selector.has_fallback and _is_always_evaluated(selector)
        found.setdefault((repr((selector.table, selector.key)), is_needed), (selector, is_needed))
    return [*found.values()]


def _selectors_of(node: ModuleNode, aliases: Aliases, holders: Container[Name] | None = None) -> Iterator[Selector]:
    assert node.module
    for first, second in aliases:
        for holder, placed in mentions(node.module, second, first):
            if holders is None or holder in holders:
                with suppress(HclSyntaxError):
                    yield from _selectors_in(node, holder, placed, aliases)


@cached_on_owner
def _aliases(root: Root, node: ModuleNode) -> Aliases:
    """`terraform.workspace`, and each local that is made of it and can be traced back to it."""
    assert node.module
    found: list[tuple[str, str]] = [*WORKSPACE]
    for first, second in found:
        for holder, placed in mentions(node.module, second, first):
            attribute = placed.argument.attribute
            # A long local is a table, and dear to evaluate.
            is_short = holder.kind == LOCAL and attribute.end_line - attribute.line < 4 and holder not in found
            if (
                is_short
                and _may_be_a_name(placed)
                and _is_traceable(evaluate_or_unknown(placed.argument, root.scope_of(node).hcl))
            ):
                found.append((LOCAL, holder.name))
    return tuple(found)


def _may_be_a_name(placed: NestedArgument) -> bool:
    """Most locals that mention the workspace test it, or take a row of a table."""
    try:
        expression = placed.argument.expression
    except HclSyntaxError:
        return False
    return isinstance(expression, Call | Conditional | Template) or traversal(expression) is not None


def _selectors_in(node: ModuleNode, holder: Name, placed: NestedArgument, aliases: Aliases) -> Iterator[Selector]:
    for part, is_guarded in parts(placed.argument.expression):
        match part:
            case Index(table, key):
                selector = Selector(node, holder, placed, table, key, is_guarded)
            case Call("lookup", (table, key, *default)):
                selector = Selector(node, holder, placed, table, key, is_guarded or bool(default))
            case Call(name, (key, *_)) if name in _FILE_FUNCTIONS:
                selector = Selector(node, holder, placed, None, key, is_guarded)
            case _:
                continue
        if _mentions_any(selector.key, aliases):
            yield selector


def _is_always_evaluated(selector: Selector) -> bool:
    assert selector.node.module
    blocks = [selector.node.module.block(selector.holder), *(caller.call for caller in selector.node.lineage())]
    is_optional = any(
        block and block.repetition and block.repetition[1] != selector.placed.argument for block in blocks
    )
    return not is_optional and not selector.placed.is_in("dynamic")


def _spelled_by(root: Root, selector: Selector) -> Iterator[Workspace]:
    scope = root.scope_of(selector.node).hcl
    term = evaluate(selector.key, scope)
    texts: list[str] = []
    if selector.table:
        table = evaluate(selector.table, scope)
        texts = list(table) if isinstance(table, Mapping | LazyObject) else []
    elif isinstance(term, Unknown) and term.op == "template" and isinstance(start := term.args[0], str):
        folder = start[: start.rfind("/") + 1]
        texts = [folder + name for name in root.environment.workdir.list(posixpath.normpath(folder))]
    elif isinstance(term, Unknown) and term.op == "template":
        texts = list(root.environment.workdir.list("."))
    for text in texts:
        if (name := _traced(term, text)) and "/" not in name:
            yield Workspace(name, text if selector.table else name)


def _is_traceable(term: Value) -> bool:
    if not isinstance(term, Unknown) or term == _WORKSPACE:
        return term == _WORKSPACE
    unknown = [part for part in term.args[term.op == "conditional" :] if isinstance(part, Unknown)]
    is_reversible = term.op in ("trimprefix", "lower", "replace", "tostring", "template", "conditional")
    return is_reversible and len(unknown) == 1 and _is_traceable(unknown[0])


def _traced(term: Value, text: str) -> str | None:
    """A workspace in which the term is this text."""
    if not isinstance(term, Unknown) or not _is_traceable(term):
        return None
    match term.op, term.args:
        case "symbol", _:
            return text
        case "trimprefix", (inner, str(prefix)):
            return _traced(inner, prefix + text)
        case "lower" | "tostring", (inner,):
            return _traced(inner, text)
        case "replace", (inner, str(part), str()) if part not in text and not part.startswith("/"):
            return _traced(inner, text)
        case "conditional", (_, *branches):
            return next(_traced(branch, text) for branch in branches if isinstance(branch, Unknown))
        case "template", pieces:
            start, end = (piece if isinstance(piece, str) else "" for piece in (pieces[0], pieces[-1]))
            if text.startswith(start) and text.removeprefix(start).endswith(end):
                inner = next(piece for piece in pieces if isinstance(piece, Unknown))
                return _traced(inner, text.removeprefix(start).removesuffix(end))
    return None
