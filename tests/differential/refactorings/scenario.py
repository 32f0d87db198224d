"""One seed's base and head, and what its author meant by the change."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from tests.differential.refactorings import address_edits, links, provider_edits, reference_edits, render, update_edits
from tests.differential.refactorings.editor import Editor
from tests.differential.refactorings.grow import Grower, Inapplicable, pass_defaults
from tests.differential.refactorings.model import Module, instances
from tests.oracle.casefile import Case

WEIGHTS: dict[Callable[[Editor], None], int] = {
    address_edits.rename: 14,
    address_edits.rekey: 9,
    address_edits.gain_repetition: 8,
    address_edits.lose_repetition: 7,
    address_edits.shrink: 7,
    address_edits.fold: 9,
    address_edits.extract: 9,
    address_edits.relocate: 11,
    address_edits.delete: 6,
    address_edits.remove: 6,
    address_edits.reimport: 4,
    provider_edits.rename_alias: 11,
    provider_edits.drop_provider_block: 6,
    provider_edits.nest_provider: 5,
    provider_edits.rewire: 5,
    provider_edits.drop_provider_instance: 8,
    reference_edits.add_reference: 12,
    reference_edits.add_depends_on: 4,
    reference_edits.feed_each_other: 5,
    reference_edits.rename_variable: 4,
    reference_edits.change_output: 5,
    reference_edits.add_variable: 8,
    reference_edits.add_validation: 4,
    reference_edits.mark_sensitive: 5,
    reference_edits.add_expression: 12,
    reference_edits.drop_toset: 2,
    reference_edits.add_gate: 14,
    reference_edits.resize: 8,
}


@dataclass(frozen=True)
class Recipe:
    """All that a scenario is made from. The last two fields are for shrinking it."""

    tool: str
    seed: int
    skipped_steps: frozenset[int] = frozenset()
    dropped_blocks: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Scenario:
    recipe: Recipe
    case: Case
    # By address, what each instance is. One that is in the base and not in the head is meant to go.
    before: dict[str, str]
    after: dict[str, str]
    misdirects: bool
    steps: dict[int, str]
    blocks: list[str]
    # The instances whose arguments hold another's id, so that a right move may still end in a replacement.
    linked: frozenset[str] = frozenset()

    def smaller(self) -> Iterator[Recipe]:
        recipe = self.recipe
        if len(self.steps) > 1:
            yield from (replace(recipe, skipped_steps=recipe.skipped_steps | {step}) for step in self.steps)
        yield from (replace(recipe, dropped_blocks=recipe.dropped_blocks | {block}) for block in self.blocks)


def _refactor(editor: Editor) -> None:
    """Apply one refactoring that fits the tree, if any does."""
    untried = dict(WEIGHTS)
    while untried:
        (edit,) = editor.grower.dice.choices(list(untried), list(untried.values()))
        editor.notes.append(edit.__name__.replace("_", " "))
        try:
            edit(editor)
        except Inapplicable:
            editor.notes.pop()
            del untried[edit]
        else:
            return


def _drop(root: Module, births: frozenset[str]) -> None:
    for module in root.tree():
        for block in module.blocks:
            if block.birth in births:
                module.remove(block)


def build(recipe: Recipe) -> Scenario:
    grower = Grower(recipe.seed, recipe.tool)
    base = grower.module()
    pass_defaults(base)
    links.weave(grower, base)
    head = copy.deepcopy(base)
    editor = Editor(grower, head)
    steps = [step for step in range(grower.dice.randint(1, 3)) if step not in recipe.skipped_steps]
    for step in steps:
        # Each step has its own dice, so that it tends to stay the same when another is left out.
        grower.dice.seed(f"{recipe.tool} {recipe.seed} {step}")
        _refactor(editor)
    links.forget_some(grower, head)
    grower.dice.seed(f"{recipe.tool} {recipe.seed} updates")
    if update_edits.relabel(grower, head):
        editor.notes.append("relabel")
    for root in (base, head):
        _drop(root, recipe.dropped_blocks)
    old, new = (render.files(root, grower.provider, recipe.tool) for root in (base, head))
    case = Case(
        name=f"{recipe.tool}-seed-{recipe.seed}",
        why=f"Seed {recipe.seed}: {', '.join(editor.notes)}.",
        base=old,
        head={path: new.get(path) for path in {**old, **new} if old.get(path) != new.get(path)},
        expect=[],
        tool=recipe.tool,
    )
    before, after = ({each.address: each.identity for each in instances(root)} for root in (base, head))
    blocks = [block.birth for module in base.tree() for block in reversed(module.blocks)]
    linked = frozenset(each.address for each in instances(head) if each.block.link)
    notes = dict(zip(steps, editor.notes, strict=False))
    return Scenario(recipe, case, before, after, editor.misdirects, notes, blocks, linked)
