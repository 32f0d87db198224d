"""What foreshock takes each directory of one commit for, and why."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from bot.diff.lines import TreeDiff
from bot.diff.roles import Roles, is_root_file
from bot.findings import Unchecked
from bot.hcl.syntax import HclSyntaxError
from bot.interpreter import tuned_interpreter
from bot.limits import LimitExceeded
from bot.pipeline.accounting import TERRAMATE_SUFFIXES, unaccounted
from bot.policy import Policy, load_policy
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import Tree
from bot.stacks.checkout import Checkout
from bot.terraform.config.description import Deployment
from bot.terraform.config.files import parent_of
from bot.terraform.eval.workspaces import workspaces_of


class Directory(NamedTuple):
    path: str
    role: str
    reason: str
    deployments: tuple[Deployment, ...] = ()


class Inventory(Struct, frozen=True):
    directories: list[Directory]
    unclaimed: list[Unchecked]


@tuned_interpreter
def take_inventory(tree: Tree, fetcher: Fetcher, policy: Policy | None = None) -> Inventory:
    policy = policy or load_policy(tree)
    return inventory_of(Checkout(tree, fetcher, policy), policy)


def inventory_of(checkout: Checkout, policy: Policy) -> Inventory:
    tree = checkout.layout.tree
    roles = Roles(checkout, checkout, policy.role)
    directories, claimed = [], set[str]()
    for path in filter(checkout.holds_root, checkout.directories()):
        role = roles.of(path)
        directory = Directory(path, role.kind, role.reason)
        if role.kind == "root":
            described = [checkout.describe(path, deployment) for deployment in checkout.deployments_of(path)]
            claimed.update(
                *(each.var_files for each in described), (site.path for each in described for site in each.trail)
            )
            is_ignored = policy.ignores(path)
            directory = (
                Directory(path, "ignored", "the policy says so")
                if is_ignored
                else directory._replace(deployments=_deployments(checkout, path))
            )
        elif role.kind == "module" and roles.is_published(path):
            directory = Directory(path, "published", f"{role.reason}; no live root reaches it")
        directories.append(directory)

    def is_claimed(path: str) -> bool:
        folder = parent_of(path)
        is_automatic = is_root_file(path.rpartition("/")[2]) and checkout.holds_root(folder)
        is_loaded = is_automatic and (roles.is_root(folder) or any(checkout.wrapped_calling(folder, pinned=True)))
        return path in claimed or path.endswith(TERRAMATE_SUFFIXES) or is_loaded or policy.ignores(path)

    unclaimed = unaccounted((path for path in tree.files() if not is_claimed(path)), TreeDiff(tree, tree))
    return Inventory(directories, [gap for gap in unclaimed if not checkout.wrapper.roots_using([gap.path])])


def _deployments(checkout: Checkout, directory: str) -> tuple[Deployment, ...]:
    found = []
    for deployment in checkout.deployments_of(directory):
        names = []
        if not deployment.workspace and not checkout.is_wrapped(directory):
            with suppress(LimitExceeded, HclSyntaxError):
                root = checkout.root(directory, deployment)
                spelled = root.environment.budget.run(workspaces_of, root).found
                names = [workspace.name for workspace in spelled if workspace.goes_with(deployment)]
        reason = "; ".join(filter(None, (deployment.reason, "the workspace picks a row or a file of this name")))
        found += [replace(deployment, name=deployment.name or name, workspace=name, reason=reason) for name in names]
        found += [deployment] if not names and deployment != Deployment() else []
    return tuple(found)
