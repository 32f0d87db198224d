"""Arguments that the tools read while they load a file, and that must therefore be written in a fixed form."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeAlias

from msgspec.structs import replace

from bot.hcl.evaluation import constant
from bot.hcl.messages import Raw
from bot.hcl.syntax import Attribute, Expression, HclSyntaxError, Literal, ObjectOf, TupleOf, Variable
from bot.hcl.syntax.scanner import Scanner, SpanKind
from bot.hcl.syntax.traversals import calls, traversal, traversals
from bot.hcl.values import EvaluationError
from bot.hcl.values.conversion import convert
from bot.hcl.values.types import BOOL, STRING, Type
from bot.patterns import deferred
from bot.redaction import KEY
from bot.terraform.config.declarations import Doubt, Problem, provider_reference
from bot.terraform.config.language.parts import Part
from bot.terraform.config.language.schema import Form

_Check: TypeAlias = Callable[[Part, Attribute, bool], Iterator[Problem]]

_IDENTIFIER = deferred(r"[^\W\d][\w-]*")
_PROVIDER_NAME = deferred(r"[^\W_A-Z]+(?:-[^\W_A-Z]+)*")
_NO_RESOURCE = ("var", "local", "module", "path", "terraform", "self")
_MAY_BE_NULL = ("required_version", "version", "deprecated", "prevent_destroy")
NAME_CURE = "Start the name with a letter or an underscore, and use only letters, digits, underscores and dashes."


def form_problems(part: Part, tofu: bool) -> Iterator[Problem]:
    for name, attribute in part.attributes.items():
        if part.schema and (known := part.schema.arguments.get(name)) and known.form is not Form.ANY:
            yield from _CHECKS[known.form](part, attribute, tofu)


def is_identifier(name: str) -> bool:
    # Beyond ASCII, HCL's tables of letters and marks differ from Python's.
    return not name.isascii() or bool(_IDENTIFIER.fullmatch(name))


def provider_name_problems(part: Part, name: str, at: Attribute | None = None) -> Iterator[Problem]:
    if name.isascii() and not _PROVIDER_NAME.fullmatch(name):
        text, cure = (
            "{part} names a provider {}.",
            "Use only lower-case letters, digits and single dashes between them.",
        )
        yield part.refusal("Invalid provider local name", text, name, cure=cure, at=at)


def why_not_constant(expression: Expression) -> tuple[str, str] | None:
    """The tool's error, and what the expression does. A bare word may be a secret that lacks its quotes."""
    if used := [*traversals(expression)]:
        is_word = len(used[0]) == 1
        return "Variables not allowed", "has a word without quotes" if is_word else "refers to something"
    return ("Function calls not allowed", "calls a function") if calls(expression) else None


def not_constant(part: Part, attribute: Attribute, cure: str = "Write the value out.") -> Problem | None:
    # Where JSON syntax allows no variables, it reads a string as plain text.
    if part.is_json or not (why := why_not_constant(attribute.expression)):
        return None
    text = f"The {{}} of {{part}} must be a constant, and it {why[1]}."
    return part.refusal(why[0], text, attribute.name, cure=cure, at=attribute)


def keyword(attribute: Attribute | None) -> str | None:
    """A bare word, which releases before 0.12 put in quotes."""
    match attribute.static_expression if attribute else None:
        case Variable(word) | Literal(str(word)):
            return word
    return None


def _constant(kind: Type, noun: str) -> _Check:
    def check(part: Part, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
        if problem := not_constant(part, attribute):
            yield problem
        elif not part.is_json or isinstance(attribute.expression, Literal | TupleOf | ObjectOf):
            try:
                is_fit = convert(constant(attribute.expression), kind) is not None or attribute.name in _MAY_BE_NULL
            except EvaluationError:
                is_fit = False
            if not is_fit:
                text = f"The {{}} of {{part}} is not {noun}."
                yield part.refusal("Unsuitable value type", text, attribute.name, cure=f"Write {noun}.", at=attribute)

    return check


_bool, _string = _constant(BOOL, "`true` or `false`"), _constant(STRING, "a string")


def _alias(part: Part, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
    yield from _string(part, attribute, tofu)
    match attribute.expression:
        case Literal(str(alias)) if not is_identifier(alias):
            error, text = "Invalid provider configuration alias", "The alias {} of {part} is not a valid name."
            yield part.refusal(error, text, Raw.of(alias, KEY), cure=NAME_CURE, at=attribute)


def _protection(part: Part, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
    """OpenTofu evaluates it from 1.12 on."""
    if not (problem := not_constant(part, attribute)):
        yield from _bool(part, attribute, tofu)
    elif not tofu:
        yield replace(problem, doubt=Doubt.TOOL)


def _condition(part: Part, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
    kind, owner = part.block.type, part.top.block
    used = traversals(attribute.expression)
    if kind == "validation":
        if not any(reference[:2] == ("var", *owner.labels) for reference in used):
            text, cure = "The condition of {part} does not refer to its variable.", "Test the variable's own value."
            yield part.refusal("Invalid variable validation condition", text, cure=cure, at=attribute)
    elif not used:
        text, cure = "The condition of {part} refers to nothing.", "Test a value of the configuration."
        yield part.refusal(f"Invalid {kind} expression", text, cure=cure, at=attribute)
    if owner.type in ("resource", "data", "ephemeral"):
        itself = owner.labels if owner.type == "resource" else (owner.type, *owner.labels)
        for written in part.attributes.values():
            if any(reference[: len(itself)] == itself for reference in traversals(written.expression)):
                cure = "In a postcondition, write `self`. A precondition cannot see its own block."
                text = "{part} refers to the block that it belongs to."
                yield part.refusal(f"Invalid reference in {kind}", text, cure=cure, at=written)


def _has_interpolation(part: Part, attribute: Attribute) -> bool:
    """The syntax keeps only the x of `"${x}"`, which is no reference and no type for the tools. So the text tells."""
    if part.is_json or not any(b'"${' in line for line in part.file.lines_of(attribute)):
        return False
    text = b"\n".join(part.file.lines_of(attribute)).decode(errors="replace")
    with suppress(HclSyntaxError):
        return any(
            kind is SpanKind.STRING and text.startswith('"${', start) for kind, start, _ in Scanner(text).spans()
        )
    return False


def _plain_list(part: Part, attribute: Attribute, of: str) -> Iterator[Problem]:
    written = attribute.static_expression
    if not isinstance(written, TupleOf):
        text = f"The {{}} of {{part}} must be a list of {of} that is written out."
        cure = "Write the entries between `[` and `]`, with no condition, function or variable around them."
        yield part.refusal("Invalid expression", text, attribute.name, cure=cure, at=attribute)


def _entries(attribute: Attribute) -> tuple[Expression, ...]:
    return written.items if isinstance(written := attribute.static_expression, TupleOf) else ()


def _plain_references(part: Part, attribute: Attribute, of: str) -> Iterator[Problem]:
    yield from _plain_list(part, attribute, of)
    if any(not isinstance(entry, Literal) and not traversal(entry) for entry in _entries(attribute)):
        text = "An entry in the {} of {part} has something to compute, such as a splat or a key that is no constant."
        cure = f"List plain {of}, without that part."
        yield part.refusal("Invalid expression", text, attribute.name, cure=cure, at=attribute)
    elif _entries(attribute) and _has_interpolation(part, attribute):
        text, cure = "An entry in the {} of {part} is an interpolation.", f"List plain {of}, without the quotes."
        yield part.refusal("Invalid expression", text, attribute.name, cure=cure, at=attribute)


def _dependencies(part: Part, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
    yield from _plain_references(part, attribute, "references")
    for steps in filter(None, map(traversal, _entries(attribute))):
        names = [step for step in steps if isinstance(step, str)]
        # A module's output counts as an object of its own.
        whole = 3 if names[0] in ("data", "ephemeral", "module", "resource") else 2
        if names[0] == "action":
            error, text = "Invalid depends_on Action Reference", "{part} depends on an action."
            yield part.refusal(error, text, cure="Depend on the resource that triggers it.", at=attribute)
        elif len(names) > whole:
            problem = part.refusal(
                "Invalid depends_on reference",
                "The `depends_on` of {part} names an attribute of {}, and takes only whole objects.",
                ".".join(names[:whole]),
                cure="Leave the attribute out.",
                at=attribute,
                command="plan",
            )
            yield replace(problem, doubt=Doubt.TOOL)


def _attributes(part: Part, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
    if attribute.static_expression != Variable("all"):
        yield from _plain_references(part, attribute, "argument names")
    for steps in filter(None, map(traversal, _entries(attribute))):
        if steps == ("all",) or (steps[0] == "var" and len(steps) > 1):
            text = "The `ignore_changes` of {part} lists something that is no argument of the resource."
            cure = "List the names of arguments, or write `ignore_changes = all` without brackets."
            yield part.refusal("Unsupported attribute", text, cure=cure, at=attribute, command="plan")
    if Literal("*") in _entries(attribute):
        text, cure = "{part} ignores changes with a wildcard.", "Write `ignore_changes = all`."
        problem = part.refusal("Invalid ignore_changes wildcard", text, cure=cure, at=attribute)
        yield replace(problem, refused_from="0.15")


def _triggers(part: Part, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
    yield from _plain_list(part, attribute, "resources")
    for entry in _entries(attribute):
        used = [found for found in traversals(entry) if found[:2] not in (("count", "index"), ("each", "key"))]
        if len(used) != 1 or len(used[0]) < 2 or used[0][0] in (*_NO_RESOURCE, "each", "count"):
            text = "An entry in the `replace_triggered_by` of {part} is not one resource or an attribute of one."
            cure = (
                "Put any other value in the `input` of a `terraform_data` resource, and list that. "
                "A key may use only `count.index` and `each.key`."
            )
            yield part.refusal("", text, cure=cure, at=attribute)


def _provider_reference(part: Part, attribute: Attribute, written: Expression, tofu: bool) -> Iterator[Problem]:
    reference = provider_reference(written)
    if reference and not reference.key and attribute.name == "provider" and _has_interpolation(part, attribute):
        reference = None
    if reference and (tofu or not reference.key):
        yield from provider_name_problems(part, reference.local.name, attribute)
        return
    text = "The {} of {part} must name a provider configuration, and cannot be computed."
    cure = "Write a provider's name, or its name and an alias, such as `aws.west`."
    problem = part.refusal("Invalid provider configuration reference", text, attribute.name, cure=cure, at=attribute)
    yield replace(problem, doubt=Doubt.TOOL if reference else None)


def _provider(part: Part, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
    return _provider_reference(part, attribute, attribute.static_expression, tofu)


def _providers(part: Part, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
    if not isinstance(written := attribute.static_expression, ObjectOf):
        text, cure = "The `providers` of {part} must be a map that is written out.", "Write `{ aws = aws.west }`."
        yield part.refusal("Invalid expression", text, cure=cure, at=attribute)
        return
    seen = set()
    for item in written.items:
        yield from _provider_reference(part, attribute, item.key, False)
        yield from _provider_reference(part, attribute, item.value, tofu)
        if inner := provider_reference(item.key):
            if inner.local in seen:
                text = "{part} passes {} twice."
                yield part.refusal("Duplicate provider address", text, inner.local, cure="Keep one.", at=attribute)
            seen.add(inner.local)


def _one_of(error: str, *words: str) -> _Check:
    def check(part: Part, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
        if keyword(attribute) not in words:
            choice = " or ".join(f"`{word}`" for word in words)
            text = f"The {{}} of {{part}} can only be {choice}."
            yield part.refusal(error, text, attribute.name, cure="Write that word, and no expression.", at=attribute)

    return check


def _iterator(part: Part, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
    if not isinstance(attribute.static_expression, Variable):
        text = "The `iterator` of {part} must be a single name."
        yield part.refusal("", text, cure="Write a name, without quotes or dots.", at=attribute)


def _edition(part: Part, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
    if attribute.static_expression != Variable("TF2021"):
        text = "{part} selects an edition of the language that does not exist."
        yield part.refusal("", text, cure="Delete `language`.", at=attribute)


def _experiments(part: Part, attribute: Attribute, tofu: bool) -> Iterator[Problem]:
    if attribute.static_expression != TupleOf(()):
        text = "{part} turns on experiments, which only alpha releases take."
        problem = part.refusal("", text, cure="Delete `experiments`.", at=attribute)
        yield replace(problem, refused_from="1.3")


_CHECKS: dict[Form, _Check] = {
    Form.BOOL: _bool,
    Form.STRING: _string,
    Form.ALIAS: _alias,
    Form.PROTECTION: _protection,
    Form.CONDITION: _condition,
    Form.DEPENDENCIES: _dependencies,
    Form.ATTRIBUTES: _attributes,
    Form.TRIGGERS: _triggers,
    Form.PROVIDER: _provider,
    Form.PROVIDERS: _providers,
    Form.WHEN: _one_of('Invalid "when" keyword', "create", "destroy"),
    Form.ON_FAILURE: _one_of('Invalid "on_failure" keyword', "continue", "fail"),
    Form.ITERATOR: _iterator,
    Form.EDITION: _edition,
    Form.EXPERIMENTS: _experiments,
}
