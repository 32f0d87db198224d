"""The failures of an expression that no pipeline can avert. Any other may come from a file that only it has."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from bot.caching import cached_on_owner
from bot.hcl.messages import Raw
from bot.hcl.syntax import Body, Call, HclSyntaxError, Variable
from bot.hcl.syntax.traversals import traversals, unconditional
from bot.hcl.values import EvaluationError, LazyObject
from bot.redaction import MASK
from bot.spelling import closest
from bot.terraform.config.description import Mistake, MistakeKind
from bot.terraform.config.files import Site
from bot.terraform.config.language.schema import near_miss

if TYPE_CHECKING:
    from bot.stacks.terragrunt.config import Config

_VARIABLES = ("local", "dependency", "feature", "include", "values")
_OF_TERRAFORM = ("var", "module", "data", "path", "terraform")
# Terragrunt keeps gaining functions with names much like the others.
_LEAST_LIKENESS = 0.9


class Declarations(NamedTuple):
    """The owner of the names that one kind of block declares. With no kind, those are the file's sections."""

    config: Config
    block: str = ""


class NoVariable(EvaluationError):
    def __init__(self, name: str) -> None:
        super().__init__(f'there is no variable "{name}"', key=name)


class NoFunction(EvaluationError):
    """Its subject is the function that is meant."""

    def __init__(self, name: str, meant: str) -> None:
        super().__init__(f'there is no function "{name}"', subject=meant, key=name)


def function_meant(name: str, known: Collection[str]) -> str | None:
    return closest(name.lower(), known, _LEAST_LIKENESS)


def failing_line(error: EvaluationError) -> int | None:
    """That of the first reference in the part that fails, or else of the nearest call or variable."""
    references = (line for part in error.trail[:1] for line in traversals(part).values())
    return next(chain(references, (node.line for node in error.trail if isinstance(node, Call | Variable))), None)


def mistake_in(config: Config, error: EvaluationError, site: Site) -> Mistake | None:
    name = error.key
    if not isinstance(name, str):
        return None
    if isinstance(error, NoFunction):
        text, parts = "{0} calls {1}, which is no function.", (name, error.subject)
        return Mistake(MistakeKind.EXPRESSION, "function", site, text, "Write {2}.", parts)
    if isinstance(error, NoVariable):
        return _no_variable(config, name, site)
    if isinstance(error.subject, LazyObject) and isinstance(owner := error.subject.owner, Declarations):
        if not owner.block:
            return _no_section(owner.config, name, error.subject, site)
        if owner.block == "values":
            return _no_value(config, name, error.subject, site)
        # Blocks are merged from the included files, of which one may be unread, or be this one and not merged.
        is_own = owner.block != "include" and name in config.labelled(owner.block)
        if owner.block == "locals" or not (config.session.errors or is_own):
            return _undeclared(owner, name, error.subject, site)
    return None


def mistakes_in_text(config: Config) -> Iterator[Mistake]:
    """Terragrunt evaluates all of a file that it reads, and we only what bears on the plan."""
    for (root, name), line in _dangling(config.body).items():
        site = config.session.site(config.path, line, line)
        if root == "local":
            mistake = _undeclared(Declarations(config, "locals"), name, config.local_attributes, site)
        else:
            mistake = _no_variable(config, root, site)
        yield from [mistake] if mistake else ()


@cached_on_owner
def _dangling(body: Body) -> dict[tuple[str, str], int]:
    """The first two steps of each reference that is surely evaluated, and that the file shows to lead nowhere."""
    declared = body.attributes_in("locals")
    found: dict[tuple[str, str], int] = {}
    bodies = [body]
    for each in bodies:
        bodies += (block.body for block in each.blocks if block.type != "include")
        for attribute in each.attributes.values():
            with suppress(HclSyntaxError):
                for steps in sorted(unconditional(attribute.expression), key=str):
                    root, name = map(str, steps[:2])
                    is_undeclared = root == "local" and isinstance(steps[1], str) and name not in declared
                    if is_undeclared or root not in _VARIABLES:
                        found.setdefault((root, name), traversals(attribute.expression).get(steps, attribute.line))
    return found


def _no_variable(config: Config, name: str, site: Site) -> Mistake | None:
    # A stack's file has the first two, and a block with an `expansion` the others.
    if name in ("unit", "stack", "each", "count"):
        return None
    meant = f"local.{name}" if name in config.local_attributes else near_miss(name, _VARIABLES)
    cure = "Write {2}." if meant else "Read a local, or the output of a `dependency`."
    text = "{0} reads {1}, which is none of Terragrunt's variables."
    # Any other word may be a password that lacks its quotes.
    word = Raw(name, name if meant or name in _OF_TERRAFORM else MASK)
    return Mistake(MistakeKind.REFERENCE, "variable", site, text, cure, (word, meant))


def _no_section(holder: Config, name: str, sections: Collection[str], site: Site) -> Mistake | None:
    """The real object also has every setting that the file leaves out, so only a slip is sure to fail."""
    meant = f"locals.{name}" if name in holder.local_attributes else near_miss(name, sections)
    if not meant:
        return None
    text, path = "{0} reads {1} of the configuration in {2}, which has no such part.", holder.own_path
    return Mistake(MistakeKind.REFERENCE, "section", site, text, "Write {3}.", (name, path, meant))


def _undeclared(owner: Declarations, name: str, others: Collection[str], site: Site) -> Mistake | None:
    holder, block = owner
    meant = near_miss(name, others)
    declaration = "local" if block == "locals" else f"`{block}` block"
    text = f"{{0}} reads the {declaration} {{1}}, which {{2}} does not have."
    cure = "Refer to {3}, if that is meant, or declare {1}." if meant else "Declare {1}, or change what refers to it."
    if block == "include":
        if holder.top is not holder or holder.variables:
            return None
        if any(include.label == name for include in holder.includes):
            text, cure = "{0} reads the `include` block {1}, which is not exposed.", "Give that block `expose = true`."
        elif any(not include.label for include in holder.includes):
            text, cure = "{0} reads an `include` block that is not exposed.", "Give that block `expose = true`."
    parts = name, holder.own_path, meant
    return Mistake(MistakeKind.REFERENCE, f"undeclared {block}", site, text, cure, parts, holder.own_path)


def _no_value(config: Config, name: str, given: Collection[str], site: Site) -> Mistake | None:
    if not (mount := config.session.mount):
        return None
    meant = near_miss(name, given)
    text = "{0} reads {1}, which {2} does not give it."
    cure = (
        "Correct {3} there, if that is meant."
        if meant
        else "Add it to the `values` there, or give it a default with `try`."
    )
    parts = f"values.{name}", mount.site.header, meant
    return Mistake(MistakeKind.REFERENCE, "no value", site, text, cure, parts, mount.site.path)
