"""Reading `.foreshock.hcl`. Whatever is not understood is an error, since a skipped setting could open the gate."""

from __future__ import annotations

import fnmatch
import posixpath
import re
from collections.abc import Collection

from msgspec import Struct

from bot.analyzers.registry import RULES
from bot.diff.protections import parse_pattern
from bot.findings import Finding, Gate, Place, Severity, code
from bot.hcl.syntax import (
    Attribute,
    Block,
    Body,
    Expression,
    HclSyntaxError,
    Literal,
    ObjectOf,
    Template,
    TupleOf,
    Variable,
)
from bot.hcl.syntax.parse import parse
from bot.hcl.values import to_text
from bot.limits import LimitExceeded
from bot.policy.deployments import ENVIRONMENT, DeploymentSetting, is_pattern
from bot.policy.model import EVERYWHERE, POLICY_FILE, Policy, PolicyError, ProtectSetting, RuleSetting
from bot.sources.address import GitSource, InvalidSource, RegistrySource, parse_source
from bot.sources.git.comparison import Comparison
from bot.sources.trees.tree import EntryKind, Tree, Unavailable
from bot.spelling import closest
from bot.terraform.addresses import InvalidAddress

_SETTINGS = (
    "fail_on",
    "fail_on_unchecked",
    "advisory",
    "inline",
    "always_comment",
    "ignore",
    "roots",
    "modules",
    "author_may_waive",
    "max_destroyed",
    "callers",
    "sources",
)
_LEVELS = tuple(level.value for level in Severity)


def load_policy(tree: Tree) -> Policy:
    """The defaults if there is no policy file."""
    entry = tree.entry(POLICY_FILE)
    if entry is None:
        return Policy()
    if entry.kind is not EntryKind.FILE:
        raise PolicyError(f"it is a {entry.kind.value}, not a file", 1)
    try:
        return parse_policy(tree.read(POLICY_FILE))
    except LimitExceeded as error:
        raise PolicyError(str(error), 1) from None


def parse_policy(data: bytes) -> Policy:
    try:
        return _policy(parse(data))
    except HclSyntaxError as error:
        raise PolicyError(error.reason, error.line) from None
    except LimitExceeded as error:
        raise PolicyError(str(error), 1) from None


def check_policy_change(comparison: Comparison) -> list[Finding]:
    """An error if the pull request breaks the policy, which would stop every later check."""
    if comparison.head.entry(POLICY_FILE) == comparison.base.entry(POLICY_FILE):
        return []
    merged = _mistake(comparison.head)
    if merged is None:
        return []
    # Each side may be sound and only their merge broken; the line is then the first.
    shown = _mistake(comparison.shown_head)
    finding = Finding(
        rule="invalid-config",
        subject=POLICY_FILE,
        severity=Severity.ERROR,
        place=Place(POLICY_FILE, shown.line if shown else 1),
        consequence=f"Once this is merged, foreshock cannot read {code(POLICY_FILE)}, and every later check fails.",
        evidence=f"{'It has a mistake' if shown else 'Merged with the target, it has a mistake'}: "
        f"{code((shown or merged).reason)}",
        cure="Correct it in this pull request.",
    )
    return [finding]


def _mistake(tree: Tree) -> PolicyError | None:
    try:
        load_policy(tree)
    except PolicyError as error:
        return error
    except Unavailable as error:
        if error.temporary:
            raise
        return PolicyError(str(error), 1)
    return None


def _policy(body: Body) -> Policy:
    settings, default = _Settings(body, _SETTINGS, blocks=("rule", "deployment", "protect")), Policy()
    roots, modules = settings.patterns("roots"), settings.patterns("modules")
    if both := sorted(set(roots) & set(modules)):
        raise PolicyError(f"{both[0]!r} is listed in both roots and modules", body.attributes["modules"].line)
    inline = default.inline
    if attribute := body.attributes.get("inline"):
        inline = frozenset(Severity(_choice(text, _LEVELS, "severity", attribute.line)) for text in _texts(attribute))
    return Policy(
        gate=Gate(
            settings.level("fail_on", none="never") if "fail_on" in body.attributes else default.gate.fail_on,
            settings.flag("fail_on_unchecked", default.gate.fail_on_unchecked),
            settings.flag("advisory", default.gate.advisory),
        ),
        inline=inline,
        always_comment=settings.flag("always_comment", default.always_comment),
        ignored=settings.patterns("ignore"),
        roots=roots,
        modules=modules,
        rules=tuple(_rule(block) for block in body.blocks if block.type == "rule"),
        deployments=tuple(_deployment(block) for block in body.blocks if block.type == "deployment"),
        author_may_waive=settings.flag("author_may_waive", default.author_may_waive),
        protected=tuple(_protect(block) for block in body.blocks if block.type == "protect"),
        max_destroyed=settings.count("max_destroyed"),
        callers=_callers(body.attributes["callers"]) if "callers" in body.attributes else (),
        sources=_sources(body.attributes["sources"]) if "sources" in body.attributes else (),
    )


def _callers(attribute: Attribute) -> tuple[str, ...]:
    return tuple(callers_entry(text, attribute.line) for text in _texts(attribute))


def callers_entry(text: str, line: int = 0) -> str:
    """A pattern within a name would let the counts in a review spell out the names of private repositories."""
    entry = text.strip("/").removesuffix(".git")
    if not re.fullmatch(r"(?:\w[\w.-]*/)+(?:\*|\.?[\w-][\w.-]*)", entry):
        reason = f'{entry!r} must be a repository, such as "acme/live", or all of an owner or a group: "acme/*"'
        raise PolicyError(reason, line)
    return entry


def _sources(attribute: Attribute) -> tuple[GitSource | RegistrySource, ...]:
    try:
        parsed = [*map(parse_source, _texts(attribute))]
    except InvalidSource as error:
        raise PolicyError(f"an entry of sources is not valid: {error}", attribute.line) from None
    found = tuple(source for source in parsed if isinstance(source, GitSource | RegistrySource))
    if len(found) < len(parsed):
        raise PolicyError("sources must be git or registry addresses, as a module block spells them", attribute.line)
    return found


def _rule(block: Block) -> RuleSetting:
    name = _label(block, "missing-moved")
    rules = fnmatch.filter(RULES, name.strip().lower()) or [_choice(name, RULES, "rule", block.line)]
    settings = _Settings(block.body, ("severity", "paths"))
    if "severity" not in block.body.attributes:
        raise PolicyError('a rule block needs a severity, such as severity = "warning"', block.line)
    paths = settings.patterns("paths") if "paths" in block.body.attributes else EVERYWHERE
    return RuleSetting(frozenset(rules), settings.level("severity", none="off"), paths)


def _protect(block: Block) -> ProtectSetting:
    _label(block, "network")
    attributes, settings = block.body.attributes, _Settings(block.body, ("types", "addresses", "paths"))
    types, addresses = (_texts(attributes[name]) if name in attributes else () for name in ("types", "addresses"))
    if not types and not addresses:
        raise PolicyError('a protect block needs types or addresses, such as types = ["aws_vpc"]', block.line)
    if odd := [kind for kind in types if not re.fullmatch(r"[\w*-]+", kind)]:
        raise PolicyError(f"{odd[0]!r} is no resource type; an address belongs in addresses", attributes["types"].line)
    try:
        patterns = tuple(map(parse_pattern, addresses))
    except InvalidAddress as error:
        raise PolicyError(str(error), attributes["addresses"].line) from None
    paths = settings.patterns("paths") if "paths" in attributes else EVERYWHERE
    return ProtectSetting(tuple(map(str.lower, types)), patterns, paths)


def _deployment(block: Block) -> DeploymentSetting:
    name, attributes = _label(block, "prod"), block.body.attributes
    _Settings(block.body, ("root", "workspace", "var_files", "vars", "environments"))
    if "root" not in attributes:
        raise PolicyError('a deployment block needs a root, such as root = "." or root = "stacks/*"', block.line)
    var_files = _texts(_spelled(attributes["var_files"])) if "var_files" in attributes else ()
    if outside := [path for path in var_files if posixpath.isabs(path) or "\\" in path]:
        reason = f"{outside[0]!r} must be relative to the root, and written with /"
        raise PolicyError(reason, attributes["var_files"].line)
    environments = _texts(attributes["environments"]) if "environments" in attributes else ()
    if any(map(is_pattern, environments)) and not any(ENVIRONMENT in path for path in var_files):
        reason = f"a pattern of environments is matched against files, so var_files must use {ENVIRONMENT}"
        raise PolicyError(reason, attributes["environments"].line)
    return DeploymentSetting(
        _pattern(_text(attributes["root"]), attributes["root"].line),
        name,
        _text(_spelled(attributes["workspace"])) if "workspace" in attributes else None,
        tuple(map(posixpath.normpath, var_files)),
        environments,
        _variables(attributes["vars"]) if "vars" in attributes else (),
    )


def _variables(attribute: Attribute) -> tuple[tuple[str, str], ...]:
    reason = 'vars must map names to strings, numbers or bools, such as { env = "prod" }; a list is given as its text'
    if not isinstance(attribute.expression, ObjectOf):
        raise PolicyError(reason, attribute.line)
    found = []
    for item in attribute.expression.items:
        match item.key, _spelled(_Spelled(attribute.name, attribute.line, item.value)).expression:
            case Literal(str(name)), Literal(value) if value is not None:
                found.append((name, to_text(value)))
            case _:
                raise PolicyError(reason, attribute.line)
    return tuple(found)


class _Spelled(Struct, frozen=True):
    name: str
    line: int
    expression: Expression


def _spelled(attribute: Attribute | _Spelled) -> _Spelled:
    """The attribute with `${root}` and `${environment}` as plain text."""

    def spell(expression: Expression) -> Expression:
        match expression:
            case TupleOf(items):
                return TupleOf(tuple(map(spell, items)))
            case Variable("root" | "environment" as word):
                return Literal(f"${{{word}}}")
            case Template(parts):
                if unknown := [part.name for part in map(spell, parts) if isinstance(part, Variable)]:
                    raise _unknown(unknown[0], ("root", "environment"), "name", attribute.line)
                texts = [part.value for part in map(spell, parts) if isinstance(part, Literal)]
                return Literal("".join(map(str, texts))) if len(texts) == len(parts) else expression
        return expression

    return _Spelled(attribute.name, attribute.line, spell(attribute.expression))


class _Settings:
    """A body that holds only the given names."""

    def __init__(self, body: Body, names: Collection[str], blocks: Collection[str] = ()) -> None:
        self._attributes = body.attributes
        for attribute in body.duplicates:
            first = body.attributes[attribute.name]
            raise PolicyError(f"{attribute.name} is already set on line {first.line}", attribute.line)
        for name, attribute in body.attributes.items():
            if name in blocks:
                raise PolicyError(f'{name} is a block: write {name} "NAME" {{ ... }}', attribute.line)
            if name not in names:
                raise _unknown(name, [*names, *blocks], "setting", attribute.line)
        for block in body.blocks:
            if block.type in names:
                raise PolicyError(f"{block.type} is no block: write {block.type} = ...", block.line)
            if block.type not in blocks:
                raise _unknown(block.type, [*blocks, *names], "block", block.line)

    def flag(self, name: str, default: bool) -> bool:
        if (attribute := self._attributes.get(name)) is None:
            return default
        match attribute.expression:
            case Literal(bool(value)):
                return value
            case Literal(str(word)) | Variable(word) if word.lower() in ("true", "false"):
                return word.lower() == "true"
        raise PolicyError(f"{name} must be true or false", attribute.line)

    def count(self, name: str) -> int | None:
        if (attribute := self._attributes.get(name)) is None:
            return None
        match attribute.expression:
            case Literal(int() | str() as value) if re.fullmatch(r"[0-9]{1,9}", str(value).strip()):
                return int(value)
        raise PolicyError(f"{name} must be a whole number, 0 or more", attribute.line)

    def level(self, name: str, none: str) -> Severity | None:
        attribute = self._attributes[name]
        level = _choice(_text(attribute), (*_LEVELS, none), "level", attribute.line)
        return None if level == none else Severity(level)

    def patterns(self, name: str) -> tuple[str, ...]:
        attribute = self._attributes.get(name)
        return tuple(_pattern(text, attribute.line) for text in _texts(attribute)) if attribute else ()


def _label(block: Block, example: str) -> str:
    if len(block.labels) != 1 or not block.labels[0].strip():
        raise PolicyError(f'a {block.type} block takes one name, as in {block.type} "{example}"', block.line)
    return block.labels[0]


def _text(attribute: Attribute | _Spelled) -> str:
    return _string(attribute.expression, f"{attribute.name} must be a plain string that is not empty", attribute.line)


def _texts(attribute: Attribute | _Spelled) -> tuple[str, ...]:
    """A lone string is taken as a list of one."""
    value = attribute.expression
    items = value.items if isinstance(value, TupleOf) else (value,)
    reason = f"{attribute.name} must be a list of plain strings that are not empty"
    return tuple(_string(item, reason, attribute.line) for item in items)


def _string(expression: Expression, reason: str, line: int) -> str:
    match expression:
        case Literal(str(text)) if text.strip():
            return text.strip()
        case Variable(word):
            raise PolicyError(f'{word} needs quotes: did you mean "{word}"?', line)
    raise PolicyError(reason, line)


def _pattern(text: str, line: int) -> str:
    if "\\" in text:
        raise PolicyError(f"{text!r} has a backslash; paths are written with /", line)
    if text.startswith("!") or "{" in text:
        raise PolicyError(f"{text!r}: a pattern knows *, **, ? and [abc], but neither ! nor {{a,b}}", line)
    pattern = posixpath.normpath(text.lstrip("/"))
    if pattern.split("/")[0] == "..":
        raise PolicyError(f"{text!r} leaves the repository; paths start at its top", line)
    return pattern


def _choice(text: str, choices: Collection[str], what: str, line: int) -> str:
    if (word := text.strip().lower()) not in choices:
        raise _unknown(text, choices, what, line)
    return word


def _unknown(word: str, choices: Collection[str], what: str, line: int) -> PolicyError:
    close = closest(word.lower(), choices)
    hint = f"did you mean {close!r}?" if close else f"there are: {', '.join(choices)}"
    return PolicyError(f"unknown {what} {word!r}; {hint}", line)
