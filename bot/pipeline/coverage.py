"""How much of a repository is understood with no further set-up, and the policy that would close the gap."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

from msgspec import Struct

from bot.findings import GapKind, Unchecked
from bot.hcl.syntax import HclSyntaxError
from bot.interpreter import tuned_interpreter
from bot.limits import LimitExceeded
from bot.pipeline.inventory import Inventory, inventory_of
from bot.policy import Policy
from bot.policy.drafting import Draft
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import Tree
from bot.stacks.backend_files import is_backend_file
from bot.stacks.checkout import Checkout
from bot.stacks.evidence import mostly_within, names_in
from bot.stacks.file_names import label_of, stem_of
from bot.stacks.terragrunt.names import is_for_terragrunt
from bot.terraform.config.description import Deployment
from bot.terraform.config.inputs import TFVARS_SUFFIXES


class Coverage(Struct, frozen=True):
    inventory: Inventory
    # For each root, what of it cannot be read.
    gaps: dict[str, list[Unchecked]]
    draft: Draft


@tuned_interpreter
def coverage_of(tree: Tree, fetcher: Fetcher, policy: Policy) -> Coverage:
    checkout = Checkout(tree, fetcher, policy)
    inventory = inventory_of(checkout, policy)
    roots = [each.path for each in inventory.directories if each.role == "root"]
    gaps = {root: list(dict.fromkeys(_gaps(checkout, root))) for root in roots}
    plain = [root for root in roots if not checkout.is_wrapped(root)]
    # A unit that is not understood may read any file.
    units_are_known = all(gap.kind is GapKind.MODULE for root in {*roots} - {*plain} for gap in gaps[root])
    draft = _draft(checkout, plain, [gap.path for gap in inventory.unclaimed], bool(roots) and units_are_known)
    return Coverage(inventory, gaps, draft)


def _gaps(checkout: Checkout, directory: str) -> Iterator[Unchecked]:
    for deployment in checkout.deployments_of(directory):
        try:
            root = checkout.root(directory, deployment)
        except (LimitExceeded, HclSyntaxError) as error:
            yield Unchecked(directory, str(error), kind=GapKind.LIMIT)
            continue
        errors = root.description.errors
        yield from (Unchecked(error.site.path, error.reason, kind=GapKind.SETUP) for error in errors)
        unloaded = (node.gap for node in root.nodes.values() if node.gap and not errors)
        yield from (Unchecked(directory, gap.reason, kind=GapKind.MODULE) for gap in unloaded)
        yield from (Unchecked(file.path, reason) for file, reason in root.unread if file.local)


def _draft(checkout: Checkout, roots: Sequence[str], unclaimed: Sequence[str], sees_all: bool) -> Draft:
    """An unclaimed variable file goes to the roots that declare the most of it and lack its environment."""
    draft, tree = Draft(), checkout.tree
    for path in unclaimed:
        names = names_in(tree, path) if path.endswith(TFVARS_SUFFIXES) and not is_backend_file(tree, path) else None
        if sees_all and checkout.wrapper.directories() and is_for_terragrunt(path, tree):
            draft.unused.append(path)
        if not names:
            continue
        name = label_of(stem_of(path)) or posixpath.basename(posixpath.dirname(path))
        declared = {root: checkout.module_at(root).variables for root in roots}
        shares = {
            root: len(names.intersection(declared[root]))
            for root in roots
            if mostly_within(names, declared[root]) and all(each.name != name for each in checkout.deployments_of(root))
        }
        if not shares and sees_all:
            draft.unused.append(path)
        for root in (root for root, share in shares.items() if share == max(shares.values())):
            # A declared deployment takes the place of all that were found.
            found = draft.deployments.setdefault(root, list(checkout.deployments_of(root)))
            found.append(Deployment(path if any(each.name == name for each in found) else name, None, (path,)))
    for root in roots:
        if root not in draft.deployments and any(each.guessed for each in checkout.deployments_of(root)):
            draft.guesses[root] = [each for each in checkout.deployments_of(root) if each.var_files]
    return draft
