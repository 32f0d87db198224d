"""Says what a provider refuses, what is known of its releases, and what to do."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from bot.analyzers.drafts.drafting import code, listing, named, quoted
from bot.analyzers.faults.findings import sentence
from bot.findings import code as published
from bot.findings import counted
from bot.hcl.messages import Raw
from bot.hcl.values import Unknown, Value, describe
from bot.providers.certainty import Certainty, choices_for, meant_by
from bot.providers.checking import UNKNOWN_NAMES, Cause
from bot.providers.history import PROVIDER_BLOCK, Attribute
from bot.providers.json_text import broken_line, sketch
from bot.providers.successors import Successor, successor_of
from bot.providers.validation import CAPITALS, JSON_FORMS, Rules
from bot.spelling import closest
from bot.terraform.addresses import BUILT_IN
from bot.terraform.eval.checks.provider import ProviderFault
from bot.terraform.eval.provider_tables import release_terms
from bot.terraform.eval.root import Root

_MOST_CHOICES = 8
_LEAST_LIKENESS = 0.75
_LEAST_LIKENESS_OF_WORDS = 0.7
_AT_APPLY = " If a part of it is known only after the apply, the apply fails instead."
_MODES = {"": "resource type", "data": "data source", "ephemeral": "ephemeral resource type", "action": "action type"}
# {name} is the name at fault, {type} what holds it, and {other} the other names of a rule.
_PROBLEMS = {
    Cause.NO_ARGUMENT: ("{type} has no argument {name}.", "Delete it, or correct its name."),
    Cause.NO_BLOCK: ("{type} has no block {name}.", "Delete it, or correct its name."),
    Cause.NO_ATTRIBUTE: ("{type} has no attribute {name}.", "Correct the name."),
    Cause.IS_ARGUMENT: ("In {type}, {name} is an argument, and it is written as a block.", "Write it with `=`."),
    Cause.IS_BLOCK: ("In {type}, {name} is a block, and it is written as an argument.", "Write it without `=`."),
    Cause.READ_ONLY: ("In {type}, {name} can be read, and not set.", "Delete it."),
    Cause.RESERVED: ("In {type}, {name} can be read, and not set.", "Delete it."),
    Cause.MISSING: ("{type} requires {name}, which is not set.", "Set it."),
    Cause.EPHEMERAL: (
        "In {type}, {name} is given an ephemeral value, and is not write-only.",
        "Use a write-only argument, or a value that is not ephemeral.",
    ),
    Cause.CONFLICT: ("In {type}, {name} and {other} cannot both be set.", "Delete one of them, or make it `null`."),
    Cause.COMPANION: ("In {type}, {name} is set without {other}, which it requires.", "Set both, or neither."),
}


def problem_and_fix(fault: ProviderFault) -> tuple[str, str]:
    refusal, release = fault.verdict.refusal, fault.verdict.release
    cause = refusal.cause
    # What the provider's own schema says is no repository's secret.
    path = ".".join(Raw.undeclared(step).shown for step in refusal.path)
    name = (published if cause in (Cause.MISSING, Cause.TOO_FEW) else code)(path)
    holder = f"`provider` {code(fault.provider.type)}" if fault.type == PROVIDER_BLOCK else code(fault.type)
    attribute = release.attribute(fault.type, refusal.path)
    if cause is Cause.NO_TYPE:
        mode, _, kind = fault.type.rpartition(".")
        problem, fix = f"There is no {_MODES[mode]} {code(kind)}.", "Correct the name."
    elif cause in _PROBLEMS:
        problem, fix = (
            text.format(type=holder, name=name, other=published(refusal.detail)) for text in _PROBLEMS[cause]
        )
    elif cause is Cause.NONE_OF:
        problem, fix = f"{holder} requires one of {_either(refusal.detail)}.", "Set one of them."
    else:
        assert attribute
        problem, fix = _about_a_value(fault, attribute)
        problem = f"In {holder}, {name} {problem}"
    if not fault.site.local:
        given = (
            "Correct what it is given" if fault.needs_values else "Keep to a release of the provider that it supports"
        )
        return problem, f"{given}, or move {named(fault.node)} to a newer release."
    return problem, _better_fix(fault) or fix


def _about_a_value(fault: ProviderFault, attribute: Attribute) -> tuple[str, str]:
    refusal, facts = fault.verdict.refusal, attribute.facts
    match refusal.cause:
        case Cause.TOO_FEW:
            return f"needs at least {counted(max(facts.least, 1), 'block')}.", "Add what is missing."
        case Cause.TOO_MANY:
            return f"may have at most {counted(facts.most, 'block')}.", "Merge them, or delete the extra ones."
        case Cause.WRONG_STEP if refusal.value == "set":
            return "is a set, whose members have no index.", "Loop over it with `for`, or wrap it in `one(…)`."
        case Cause.WRONG_STEP if refusal.value == "list":
            return "is a list, and is read as an object.", "Pick an element, as with `[0]`."
        case Cause.WRONG_STEP if refusal.value == "object":
            return "is an object, and is read as a list.", "Delete the index."
        case Cause.WRONG_STEP:
            return f"holds a {refusal.value}, which has no parts to read.", "Correct the reference."
        case Cause.UNUSED_KEY:
            given = quoted(refusal.value, "name")
            return f"declares {given}, which no key or index uses.", "Delete it. Only keys need to be declared."
        case Cause.UNDECLARED_KEY:
            return f"is {quoted(refusal.value, 'name')}, which no `attribute` block declares.", "Declare it."
        case Cause.VALUE:
            assert attribute.rules
            given = quoted(refusal.value, refusal.path[-1])
            rule = _rule(attribute.rules, refusal.detail, refusal.value)
            shown = f", and it is given {given}" if given != describe(refusal.value) and refusal.value != "" else ""
            return f"{rule}{shown}.{_AT_APPLY * isinstance(refusal.value, Unknown)}", "Change the value."
    return f"has a value of the wrong type: {sentence('{}', [refusal.detail])}.", f"Give it {_type(facts.type)}."


def _rule(rules: Rules, breach: str, value: Value) -> str:
    bounds = " and ".join(
        f"at {word} {bound}" for word, bound in (("least", rules.least), ("most", rules.most)) if bound is not None
    )
    match breach:
        case "one of" if len(rules.one_of) > 3 * _MOST_CHOICES:
            return f"must be one of the {len(rules.one_of)} values that the provider lists"
        case "one of":
            return f"must be {_either(rules.one_of)}"
        case "range":
            return f"must be {bounds}"
        case "length":
            return f"must have {bounds} characters, and has {len(str(value))}"
        case "pattern":
            return f"must match {published(rules.unmatched(str(value)))}"
        case "characters":
            names = {CAPITALS: "a capital letter", " ": "a space"}
            found = (names.get(each) or published(each) for each in rules.forbidden_in(str(value)))
            return f"may not have {' or '.join(found)}"
        case "shape":
            return f"may not {' or '.join(rules.shapes_of(str(value)))}"
        case "form" if rules.form in JSON_FORMS and (line := broken_line(sketch(value))):
            return f"must be {rules.form}, and does not parse at line {line} of its text"
        case "form":
            return f"must be {rules.form}"
    return "may not be empty"


def _either(choices: Sequence[object]) -> str:
    *first, last = map(published, choices)
    return f"{', '.join(first)} or {last}" if first else last


def _type(spelled: str) -> str:
    outer, *inner = spelled.split("/")
    return " of ".join([f"{'an' if outer == 'object' else 'a'} {outer}", *(f"{name}s" for name in inner)])


def replacement_for(fault: ProviderFault) -> Successor | None:
    """The name or the listed value that should stand where the refused one does."""
    release, refusal = fault.verdict.release, fault.verdict.refusal
    if refusal.cause in UNKNOWN_NAMES and release.lineage.ever_has(fault.type, refusal.path):
        return successor_of(release, fault.type, refusal.path)
    if refusal.cause not in UNKNOWN_NAMES and refusal.detail != "one of":
        return None
    written = str(refusal.value) if refusal.cause is Cause.VALUE else (fault.type, *refusal.path)[-1]
    choices = [each for each in choices_for(release, fault.type, refusal) if isinstance(each, str)]
    respelled = next((each for each in choices if each.lower() == written.lower()), None)
    meant = respelled or meant_by(release, fault.type, refusal) or _near(written[:200], choices)
    return Successor(meant.rpartition(".")[2] if refusal.cause is Cause.NO_TYPE else meant) if meant else None


def _near(written: str, choices: Iterable[str]) -> str | None:
    """Names share long prefixes, so the words in which two differ must be alike too, unless one only adds words."""
    own = written.split("_")

    def is_alike(choice: str) -> bool:
        other = choice.split("_")
        rests = ["".join(word for word in one if word not in two) for one, two in ((own, other), (other, own))]
        return not all(rests) or bool(closest(rests[0], rests[1:], _LEAST_LIKENESS_OF_WORDS))

    return closest(written, filter(is_alike, choices), _LEAST_LIKENESS)


def _better_fix(fault: ProviderFault) -> str:
    release, refusal = fault.verdict.release, fault.verdict.refusal
    successor = replacement_for(fault)
    if refusal.cause in UNKNOWN_NAMES and (last := release.last_with(fault.type, refusal.path)):
        if successor:
            words = "Rename it to" if successor.is_alike else "It seems to have become" if successor.is_guess else "Use"
            return f"{words} {published(successor.name)}."
        if last.version.major < release.version.major:
            return f"Follow the provider's upgrade guide, or keep to major {last.version.major}."
        return f"Leave it out, or keep to a release that has it, such as {published(last.version)}."
    if refusal.cause is Cause.IS_ARGUMENT and (attribute := release.attribute(fault.type, refusal.path)):
        forms = {"object": "{ … }", "list/object": "[{ … }]", "set/object": "[{ … }]"}
        if form := forms.get(attribute.facts.type):
            return f"Write it as {published(f'{refusal.path[-1]} = {form}')}."
    if refusal.cause in UNKNOWN_NAMES and (first := release.first_with(fault.type, refusal.path)):
        return f"Leave it out, or move to a release that has it, such as {published(first.version)}."
    return f"Did you mean {published(successor.name)}?" if successor else ""


def about_the_release(root: Root, fault: ProviderFault) -> str:
    """Which release is in use, and how far what was seen can be trusted for it."""
    verdict, provider = fault.verdict, published(fault.provider)
    locked, allowed = release_terms(root, fault.provider)
    if fault.provider == BUILT_IN:
        is_sure = verdict.certainty is Certainty.SURE
        return "" if is_sure else f"That holds for Terraform {published(verdict.release.version)}."
    exact = locked if locked and allowed.allows(locked) else None
    if exact:
        selected = f"The lock file holds {provider} at {code(exact)}."
    elif allowed.exact:
        selected = f"The configuration holds {provider} at {code(allowed.exact)}."
    else:
        fitting = f" that fits {code(allowed.text)}" if allowed.text else ""
        selected = f"`init` takes the newest release of {provider}{fitting}."
    seen = published(verdict.release.version)
    if verdict.certainty is Certainty.SURE:
        return selected
    if verdict.accepting:
        return f"{selected} Release {seen} refuses this, and {published(verdict.accepting.version)} takes it."
    return f"{selected} That holds for release {seen}, and another may accept it. `foreshock learn` finds that out."


def uses(faults: Sequence[ProviderFault]) -> str:
    return listing(f"{each.site.path}:{each.site.line}" if each.site.local else each.vertex for each in faults)
