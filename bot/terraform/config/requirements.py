"""What a module asks of its providers and of Terraform."""

from __future__ import annotations

from decimal import Decimal
from typing import NamedTuple

from msgspec import Struct

from bot.hcl.messages import Message, Raw
from bot.hcl.syntax import Expression, Literal, ObjectOf, TupleOf
from bot.hcl.values import to_text
from bot.redaction import KEY
from bot.terraform.addresses import InvalidAddress, LocalProvider, Provider
from bot.terraform.config.declarations import Argument, Problem, literal_of, provider_reference
from bot.terraform.config.files import Site
from bot.versions import Constraint, Dialect, InvalidConstraint


class VersionConstraint(NamedTuple):
    """A version constraint and where it is written."""

    constraint: Constraint
    site: Site


class Requirement(Struct, frozen=True):
    """An entry of required_providers."""

    provider: Provider
    bound: VersionConstraint | None
    aliases: tuple[LocalProvider, ...]
    site: Site
    has_source: bool = False


def read_constraint(
    expression: Expression, site: Site, dialect: Dialect, problems: list[Problem]
) -> VersionConstraint | None:
    written = literal_of(expression)
    if not isinstance(written, str | int | Decimal):
        return None
    return parse_constraint(to_text(written), site, dialect, problems)


def parse_constraint(text: str, site: Site, dialect: Dialect, problems: list[Problem]) -> VersionConstraint | None:
    try:
        return VersionConstraint(Constraint.parse(text, dialect), site)
    except InvalidConstraint as error:
        cure = "Write operators and plain version numbers, such as `>= 1.2, < 2.0` or `~> 1.2`."
        message = Message("The version constraint {} is not valid: {}.", Raw.of(text, "constraint"), error)
        problems.append(Problem("constraint", site, message, cure))
        return None


def read_requirement(entry: Argument, problems: list[Problem]) -> Requirement:
    name, written = entry.attribute.name, entry.expression
    provider = Provider.implied(name)
    if not isinstance(written, ObjectOf):
        return Requirement(provider, read_constraint(written, entry.site, Dialect.PROVIDER, problems), (), entry.site)

    bound, aliases, has_source = None, [], False
    for item in written.items:
        site = entry.file.site(item.line or entry.attribute.line)
        match item.key, item.value:
            case Literal("version"), value:
                bound = read_constraint(value, site, Dialect.PROVIDER, problems)
            case Literal("source"), Literal(str(source)):
                try:
                    provider, has_source = Provider.parse(source), True
                    if provider.type.startswith("terraform-"):
                        raise InvalidAddress("a provider's name leaves out its repository's \"terraform-provider-\"")
                except InvalidAddress as error:
                    message = Message("The provider source {} is not valid: {}.", Raw.of(source, KEY), error)
                    problems.append(Problem("source", site, message, "Correct the address."))
            case Literal("configuration_aliases"), TupleOf(items):
                aliases = [reference.local for reference in map(provider_reference, items) if reference]
            case Literal(key), _ if key not in ("source", "configuration_aliases"):
                text = "The requirement for {} has an argument {}, which Terraform does not know."
                cure = "Use only `source`, `version` and `configuration_aliases`."
                problems.append(Problem("requirement", site, Message(text, name, key), cure))
    return Requirement(provider, bound, tuple(aliases), entry.site, has_source)
