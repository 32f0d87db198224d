"""The arguments in which the plan shows a change, whether or not it replaces the object."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from bot.diff.plan.differences import Differences
from bot.diff.plan.policies import NORMALISED, normalised
from bot.hcl.values import Unknown, Value, is_known
from bot.hcl.values.marks import MarkKind, Marks, marks_within, reveal
from bot.providers.answers import Answer
from bot.providers.comparison import SPELLINGS
from bot.providers.edits import Arguments, Differ, Edit
from bot.providers.schema import Field, Schema
from bot.providers.selection import Selection
from bot.terraform.eval.instances import Instance

# Terraform keeps a write-only argument out of the plan. The providers all name them so.
_WRITE_ONLY = "_wo"


def edits_between(
    tables: Selection, kind: str, before: Arguments, after: Arguments, differences: Differences
) -> Iterator[Edit]:
    """An edit is sure only if it is in every release that the root may use."""
    old, new = ({name: side[name] for name in side if not name.endswith(_WRITE_ONLY)} for side in (before, after))
    for name in old.keys() & new.keys():
        if kind.startswith("aws_") and "polic" in name:
            old[name], new[name] = _as_policies(old[name], new[name])
    answers = tables.updates(kind, old, new, differences)
    schemas = tables.schemas(kind) or [Schema()]
    # The older plugin SDK plans nothing if only the timeouts differ.
    if answers.keys() == {"timeouts"} and all(schema.legacy for schema in schemas):
        return
    for name, answer in answers.items():
        sides = [{name: side[name]} if name in side else {} for side in (old, new)]
        by_schema = ([*Differ(schema, differences).within(schema, (), *sides)] for schema in reversed(schemas))
        for edit in next(filter(None, by_schema), []):
            is_sure = edit.is_sure and answer is Answer.YES and not (tables.knows(kind) and _is_respelled(kind, edit))
            yield replace(edit, is_sure=is_sure)


def remarked(
    tables: Selection, sides: tuple[Instance, Instance], before: Arguments, after: Arguments, is_upgraded: bool
) -> Iterator[Edit]:
    """The state records which values are sensitive, so Terraform plans an update where only that changes.

    Across an upgrade, what the provider marks seems to change only because less is known of one release.
    """

    def marks_of(value: Value) -> Marks:
        marks = marks_within([value], forcing=True)
        return frozenset(m for m in marks if m.kind is MarkKind.SENSITIVE and not (is_upgraded and m.attribute))

    block = sides[1].block
    for name in (name for name in after if name in before and not name.endswith(_WRITE_ONLY)):
        fields, seen = tables.fields(block.name.kind, (name,)) or [Field()], (before[name], after[name])
        # A view moves marks to the leaves, and drops those of bools. It serves where a block or ignored value is set.
        written = [each.scope.configured(each.address, name) for each in sides]
        old, new = map(marks_of, seen if None in written else written)
        if bool(old) != bool(new) and not fields[-1].sensitive:
            is_sure = not block.ignores((name,)) and is_known(reveal(seen))
            is_sure &= any(not mark.is_idle for mark in old | new | marks_of(seen))
            yield Edit((name,), fields[-1], "change", *seen, is_sure)


def _as_policies(old: Value, new: Value) -> tuple[Value, Value]:
    """The provider takes two policies that say the same for equal."""
    before, after = normalised(old), normalised(new)
    return (Unknown(NORMALISED, (before,)), Unknown(NORMALISED, (after,))) if before and after else (old, new)


def _is_respelled(kind: str, edit: Edit) -> bool:
    """The tables say what a provider ignores only of the arguments that can replace. Most ignore JSON's layout."""
    old, new, canonical = edit.old, edit.new, SPELLINGS["json"]
    is_text = isinstance(old, str) and isinstance(new, str) and kind != "terraform_data"
    return is_text and canonical(str(old)) == canonical(str(new))
