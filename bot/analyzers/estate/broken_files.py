"""invalid-config, for a changed variable, test or Terragrunt file that does not parse, whoever reads it."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.analyzers.drafts.drafting import code
from bot.analyzers.estate.setups import Setups, finding
from bot.analyzers.registry import RULES
from bot.diff.lines import lines_of
from bot.encryption import hides_values
from bot.findings import Finding, Place, Severity
from bot.hcl.messages import Message
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.sources.trees.tree import Tree, Unavailable
from bot.stacks.file_names import is_surely_a_sample
from bot.stacks.terragrunt.names import is_for_terragrunt
from bot.terraform.config.files import file_at, parent_of
from bot.terraform.config.inputs import TFVARS_SUFFIXES
from bot.terraform.config.layout import is_tool_data

# `init` reads these too.
_TEST_SUFFIXES = (".tftest.hcl", ".tofutest.hcl")
# What a pipeline fills in before Terraform reads the file, as envsubst, Jinja, ERB and token replacers write it.
_PLACEHOLDER = deferred(rb"\{[{%]|<%|#\{|(?:^|[=:\[,])\s*(?:\$[{(\w]|[@%]+\w)")


def with_broken_files(findings: Sequence[Finding], setups: Setups, paths: frozenset[str]) -> list[Finding]:
    """A root that surely reads such a file has said so already. What a guessed deployment says of it gives way."""
    reported = {
        each.place.path for each in findings if each.rule == "invalid-config" and each.severity is Severity.ERROR
    }
    added = {each.place: each for each in _broken(sorted(paths - reported), setups)}
    # The subject stays, as an acceptance of the guess may rest on it.
    subjects = {each.place: each.subject for each in findings if each.rule == "invalid-config" and each.place in added}
    kept = [each for each in findings if each.rule != "invalid-config" or each.place not in added]
    return [*kept, *(replace(each, subject=subjects.get(place, each.subject)) for place, each in added.items())]


def _broken(paths: Sequence[str], setups: Setups) -> Iterator[Finding]:
    old, new = setups.trees.old, setups.trees.new
    for path in paths:
        is_values = path.endswith((*TFVARS_SUFFIXES, ".tfbackend"))
        is_own = is_values or path.endswith(_TEST_SUFFIXES)
        if not (is_own or is_for_terragrunt(path, old) or is_for_terragrunt(path, new)):
            continue
        if is_tool_data(path) or is_surely_a_sample(path) or not (error := _error(new, path)) or _error(old, path):
            continue
        if any(map(_PLACEHOLDER.search, lines_of(new, path))) and not (is_values and old.entry(path)):
            continue
        if setups.head.is_template(parent_of(path)) or _has_only_moved(path, setups):
            continue
        line, message = error
        yield finding(
            RULES["invalid-config"],
            f"syntax {posixpath.basename(path)}",
            Place(path, line),
            None,
            Severity.ERROR,
            breaks_plan=True,
            consequence=f"{'Terraform' if is_own else 'Terragrunt'} will fail wherever it reads {code(path)}.",
            evidence=f"It does not parse: {message.worded(code)}.",
            cure="Correct the syntax.",
        )


def _has_only_moved(path: str, setups: Setups) -> bool:
    old, new = setups.trees.old, setups.trees.new
    namesakes = (each for each in setups.changed if posixpath.basename(each) == posixpath.basename(path))
    return any(old.entry(each) == new.entry(path) and not new.entry(each) for each in namesakes)


def _error(tree: Tree, path: str) -> tuple[int, Message] | None:
    try:
        if not (file := file_at(tree, path)) or hides_values(file.read()) or path.endswith(".hcl.json"):
            return None
        bodies = [file.body()]
        for body in bodies:
            bodies += (block.body for block in body.blocks)
            for again in body.duplicates:
                return again.line, Message("{} is set twice", again.name)
            # Some mistakes show only when an expression is built.
            _ = [attribute.expression for attribute in body.attributes.values()]
    except HclSyntaxError as error:
        return error.line, Message(error.reason)
    except (Unavailable, LimitExceeded):
        pass
    return None
