"""From an error of the evaluator to a fault: what failed, and whose fault that is."""

from __future__ import annotations

from msgspec.structs import astuple, replace

from bot.hcl import syntax
from bot.hcl.functions.files import MissingFile, MissingVariable
from bot.hcl.messages import Raw, names_in
from bot.hcl.syntax.traversals import Dynamic, Traversal, traversals
from bot.hcl.values import EvaluationError, LazyObject, Unknown
from bot.hcl.values.types import ANY_OBJECT
from bot.terraform.addresses import MODULE, Name
from bot.terraform.config.declarations import Argument
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.checks.fault import Fault, FaultKind, escaped, spell
from bot.terraform.eval.graph import Vertex
from bot.terraform.references import LOCAL, OUTPUT, RESOURCE, parse_reference

_STEPS = (syntax.GetAttr, syntax.Index, syntax.Splat)


def fault_of(error: EvaluationError, vertex: Vertex, node: ModuleNode, argument: Argument) -> Fault:
    holder = vertex.name if node is vertex.node else vertex.node.path[-1]
    failed = error.trail[0] if error.trail else None
    steps = _failed_steps(error)
    part = spell(steps) if steps else f"{failed.name}(…)" if isinstance(failed, syntax.Call) else ""
    written = str(part)
    is_operand = isinstance(failed, syntax.Unary | syntax.Binary) and error.subject is not None
    title = error.title or ("Invalid operand" if is_operand else "")
    code = f"{title} {written or argument.attribute.name}"
    vague = "The value of {1} fails: {2}." if holder.kind == LOCAL else "In {1}, the value of {3} fails: {2}."
    fault = Fault(
        FaultKind.EXPRESSION,
        vertex,
        node,
        argument.site_at(start.line)
        if isinstance(start := _start_of(failed), syntax.Variable | syntax.Call)
        else argument.site,
        title,
        "In {1}, {0} fails: {2}." if written else vague,
        "Correct the expression, or the values that it is given.",
        (part, holder, error, argument.attribute.name),
        " ".join((code, *names_in([error]))),
        argument,
        former_key=f"{code} {error}",
    )
    if isinstance(error, MissingFile):
        cure = "Add the file, or correct the path. A relative one starts at the root: use `path.module` in a module."
        parts = (written, holder, Raw.of(error.path, "file.path"))
        key = f"no file {error.path}"
        text = "In {1}, {0} reads {2}, and there is no such file."
        return replace(fault, text=text, cure=cure, parts=parts, key=key, missing_file=error.path)
    if isinstance(error, MissingVariable):
        cure = "Pass that variable. If it is meant for a script, write {4} in the template."
        return replace(fault, cure=cure, parts=(*fault.parts, escaped(*error.parts)))
    if isinstance(error.subject, Unknown) and error.subject.type is ANY_OBJECT and not isinstance(failed, _STEPS):
        return replace(fault, cure="That is a whole resource or data source. Read one of its attributes, such as `id`.")
    if isinstance(failed, _STEPS) and not error.is_by_cases:
        return _of_step(fault, error, steps)
    return fault


def _of_step(fault: Fault, error: EvaluationError, steps: Traversal) -> Fault:
    """A step that fails on a call's outputs or on a block's instances is more than a wrong expression."""
    written, holder, *_ = fault.parts
    _, target, rest = astuple(parse_reference(steps)) if steps else ((), None, ())
    block = fault.node.module.block(target) if target and fault.node.module else None
    callee = error.subject.owner if isinstance(error.subject, LazyObject) else None
    if isinstance(callee, ModuleNode) and isinstance(error.trail[0], syntax.GetAttr):
        return replace(
            fault,
            kind=FaultKind.INTERFACE,
            text="{1} reads the output {2}, which the module does not have.",
            cure="Read another output, or delete what needs it.",
            parts=(written, holder, error.key),
            key=f"no output {callee.home} {error.key}",
            target=Name(OUTPUT, str(error.key)),
            callee=callee,
        )
    if not block or not target or len(rest) > 1 + (rest[:1] == (Dynamic.SPLAT,)) or not rest:
        return fault
    keyword = block.repetition[0] if block.repetition else None
    if not keyword and target.kind != MODULE:
        return fault
    if not keyword:
        text, cure = "{1} reads {0}, and {2} has neither `count` nor `for_each`.", "Delete the instance key."
    elif keyword != "enabled" and isinstance(error.trail[0], syntax.GetAttr):
        text = f"{{1}} reads {{0}} with no instance key, and {{2}} has `{keyword}`."
        cure = "Put `[0]` after {2}, or read all with `[*]`." if keyword == "count" else "Put the key after {2}."
    else:
        text = f"{{1}} reads {{0}}, and the `{keyword}` of {{2}} gives no such instance."
        cure = "Correct the key. If the instance may be absent, guard the reference with a condition or with `try`."
    parts, key = (written, holder, target), f"{fault.title} {written}"
    return replace(fault, kind=FaultKind.REFERENCE, text=text, cure=cure, parts=parts, key=key, target=target)


def _failed_steps(error: EvaluationError) -> Traversal:
    """The traversal as far as the step that fails, if that is what fails."""
    failed, *around = error.trail or [None]
    if not isinstance(failed, _STEPS):
        return ()
    splat = next((outer for outer in around if isinstance(outer, syntax.Splat)), None)
    if splat and isinstance(_start_of(failed), syntax.SplatItem):
        failed = syntax.Splat(splat.target, failed)
    steps = next(iter(traversals(failed))) if isinstance(_start_of(failed), syntax.Variable) else ()
    # A finding's id must not hang on a word that changes nothing.
    return steps[1:] if steps[:1] == (RESOURCE,) and parse_reference(steps).target else steps


def _start_of(chain: syntax.Expression | None) -> syntax.Expression | None:
    while isinstance(chain, _STEPS):
        chain = chain.target
    return chain
