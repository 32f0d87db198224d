"""What a command line says of how the roots are run. It goes before the policy, and before what the files suggest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.findings import agreeing, listing
from bot.stacks.checkout import Checkout
from bot.terraform.config.description import Assignment, Deployment


class Overrides(Struct, frozen=True):
    variables: tuple[Assignment, ...] = ()
    # Paths in the repository, lowest precedence first.
    var_files: tuple[str, ...] = ()
    workspace: str | None = None
    # With none, every root that the change reaches is analysed.
    roots: frozenset[str] = frozenset()

    def selects(self, *directories: str | None) -> bool:
        return not self.roots or not self.roots.isdisjoint(directories)

    def applied_to(self, found: Sequence[Deployment]) -> list[Deployment]:
        """Variable files describe a deployment whole. A workspace chooses among those that were found, if it can."""
        if self.var_files:
            # A wrapper's environments choose its own files, and so they stay.
            kept = [each for each in found if each.environment] or [Deployment()]
            found = [replace(each, workspace=self.workspace, var_files=self.var_files) for each in kept]
        elif self.workspace:
            named = [each for each in found if (each.workspace or each.name) == self.workspace]
            fitting = named or [each for each in found if not each.workspace] or [Deployment()]
            found = [replace(each, workspace=self.workspace, guessed=each.guessed and not named) for each in fitting]
        return [replace(each, assignments=(*each.assignments, *self.variables)) for each in found]

    def notes(self, head: Checkout, analysed: Sequence[str]) -> Iterator[str]:
        if self.roots:
            yield f"Only {listing(sorted(self.roots))} {agreeing(self.roots, 'was', 'were')} checked."
        names = (each.name for each in self.variables if analysed and not any(map(head.is_wrapped, analysed)))
        if unused := [name for name in names if all(name not in head.module_at(root).variables for root in analysed)]:
            yield f"No root that this change reaches declares {listing(unused)}, given with `--var`."
