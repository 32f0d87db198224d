"""How a change to a module's variables and outputs meets the callers that are no `module` blocks."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.drafts.blame import Suspect, blame
from bot.analyzers.drafts.drafting import ROOTS, code, draft, listing
from bot.analyzers.faults.comparison import NewFault
from bot.analyzers.faults.renames import successor
from bot.analyzers.faults.uncommitted import is_set_in_a_sample, sets
from bot.diff.change import Change
from bot.findings import Finding, Rule, Severity, agreeing
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import EvaluationError
from bot.hcl.values.marks import MarkKind
from bot.hcl.values.types import lost_attributes, require_fit, unfit_attribute
from bot.terraform.addresses import Name
from bot.terraform.config.declarations import InputVariable
from bot.terraform.config.files import parent_of
from bot.terraform.config.inputs import TFVARS_SUFFIXES
from bot.terraform.config.module import Module
from bot.terraform.eval.checks.fault import FaultKind
from bot.terraform.eval.checks.interface import variable_fault
from bot.terraform.references import OUTPUT, VARIABLE

_NO_VALUE = "No value for required variable"
_SET_ELSEWHERE = "That holds unless the pipeline sets it, with `-var` or `TF_VAR_`."


def root_input_faults(change: Change) -> Iterator[NewFault]:
    """A pipeline can set any variable, so a missing value is an error only where the files show that it does not."""
    base, head = change.base, change.head
    old, new = base.top.module, head.top.module
    if head.published or not old or not new or not head.top.is_complete or not base.top.is_complete:
        return
    if change.is_new or head.inputs.hidden is not None or base.inputs.hidden is not None:
        return
    given, renamed = head.inputs.given, set()
    for name in sorted(given.keys() & old.variables.keys() - new.variables.keys()):
        heir = successor(Name(VARIABLE, name), old, new)
        if heir and heir.name.name not in given and (site := given[name].site):
            renamed.add(heir.name.name)
            text = "The inputs set {0}, which is no variable any more, and do not set {1}."
            if _is_required(new.variables[heir.name.name]):
                yield NewFault(variable_fault(head.top, name, site, _NO_VALUE, text, "", (heir.name.name,)))
            else:
                fault = variable_fault(head.top, name, site, "", text, "", (heir.name.name,), kind=FaultKind.DROPPED)
                yield NewFault(fault, Severity.WARNING)
    if given.keys() == base.inputs.given.keys() and not any(each.name.kind == VARIABLE for each in change.reach.edited):
        return
    was_unset = {name for name, block in old.variables.items() if _is_required(block) and name not in base.inputs.given}
    for name, variable in new.variables.items():
        if not _is_required(variable) or name in given or name in was_unset or name in renamed:
            continue
        text = "The variable {0} has no default, and no input sets it."
        fault = variable_fault(head.top, name, variable.site.header, _NO_VALUE, text, "Set {0}, or give it a default.")
        is_all_in_files = bool(given or base.inputs.given) and not was_unset and not variable.mark_kinds
        is_sure = (
            is_all_in_files and head.description.wrapper and not is_set_in_a_sample(change.trees.new, change.path, name)
        )
        is_left_out = _is_set_for_another(change, name)
        # Whatever set the variable under its old name may set it under the new one.
        if is_sure or (is_left_out and was_unset <= new.variables.keys()):
            yield NewFault(fault)
        elif is_all_in_files or is_left_out:
            yield NewFault(fault, Severity.WARNING, _SET_ELSEWHERE)


def _is_required(variable: InputVariable) -> bool:
    return "default" not in variable.arguments


def _is_set_for_another(change: Change, name: str) -> bool:
    """Whether the change sets the variable in a file beside this deployment's own."""
    own = change.head.description.var_files
    folders = {parent_of(path) for path in own}
    others = (path for path in change.changed if path.endswith(TFVARS_SUFFIXES) and parent_of(path) in folders)
    return any(sets(change.trees.new, path, name) for path in others if path not in own)


def breaking_changes(change: Change, rule: Rule) -> Iterator[Finding]:
    """One warning with all that breaks the users of a published module."""
    base, head = change.base.top, change.head.top
    if change.is_new or not base.module or not head.module or base.module is head.module:
        return
    if base.is_comparable and head.is_comparable and (found := list(interface_breaks(base.module, head.module))):
        module = "this module" if change.path == "." else f"the module in {ROOTS}"
        lines = [text for text, _ in found]
        yield draft(
            change,
            rule,
            "users",
            blame(change, (suspect for _, suspect in found)),
            Severity.WARNING,
            consequence=f"Users of {module} will have to change their calls.",
            evidence=lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines),
            cure="Release it as a major version and tell them what to change, or keep the old interface too.",
        )


def interface_breaks(old: Module, new: Module) -> Iterator[tuple[str, Suspect]]:
    heirs = set()
    for kind, noun, before, after in (
        (VARIABLE, "variable", old.variables, new.variables),
        (OUTPUT, "output", old.outputs, new.outputs),
    ):
        for name in (name for name in before if name not in after):
            heir = successor(Name(kind, name), old, new)
            heirs |= {heir.name} if heir else set()
            fate = f"is gone, and seems to have become {code(heir.name.name)}" if heir else "is gone"
            yield f"The {noun} {code(name)} {fate}.", Suspect(before[name].site.header, True)
    for name, variable in new.variables.items():
        was = old.variables.get(name)
        if _is_required(variable) and not (was and _is_required(was)) and Name(VARIABLE, name) not in heirs:
            where = Suspect(was.arguments["default"].site, True) if was else Suspect(variable.site)
            yield f"The variable {code(name)} is {'now' if was else 'new and'} required.", where
        elif was and (narrowing := _narrowing(was, variable)):
            yield f"The type of the variable {code(name)} {narrowing}.", Suspect(variable.site)
    for name, output in new.outputs.items():
        if name in old.outputs and MarkKind.SENSITIVE in {*output.mark_kinds} - {*old.outputs[name].mark_kinds}:
            yield f"The output {code(name)} is now sensitive.", Suspect(output.site)


def _narrowing(was: InputVariable, now: InputVariable) -> str:
    if was.block is now.block:
        return ""
    try:
        old, new = was.type, now.type
    except (EvaluationError, HclSyntaxError):
        return ""
    if not old or not new:
        return ""
    try:
        require_fit(old, new)
    except EvaluationError as error:
        where = f"in {code(path)}, " if (path := ".".join(unfit_attribute(old, new))) else ""
        return f"no longer accepts all the values that it did: {where}{error.worded(code)}"
    if not (lost := [*dict.fromkeys(lost_attributes(old, new))]):
        return ""
    noun, verb = agreeing(lost, "attribute", "attributes"), agreeing(lost, "is", "are")
    return f"loses the {noun} {listing(lost)}, which {verb} then silently dropped"
