from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

import click

from bot.cli.options import offline_option, opened, path_argument, policy_option
from bot.pipeline.inventory import Inventory, take_inventory
from bot.policy import Policy
from bot.report.text import plain


@click.command()
@path_argument
@click.option("--head", metavar="REV", help="The commit to look at.  [default: the files on disk]")
@click.option("--format", "form", type=click.Choice(["text", "json"], case_sensitive=False), default="text")
@policy_option
@offline_option
def roots(path: Path, head: str | None, form: str, policy: Policy | None, offline: bool) -> None:
    """List the roots, modules and deployments, with the reason for each, and the files that no root is known to use."""
    with opened(path, head or str(path.resolve()), head, offline) as (comparison, fetcher):
        inventory = take_inventory(comparison.head, fetcher, policy)
    click.echo(_as_json(inventory) if form == "json" else "\n".join(map(plain, _as_text(inventory))))


def _as_json(inventory: Inventory) -> str:
    directories = [
        {
            **directory._asdict(),
            "deployments": [
                {"name": each.name, "workspace": each.workspace, "var_files": each.var_files, "reason": each.reason}
                for each in directory.deployments
            ],
        }
        for directory in inventory.directories
    ]
    unclaimed = [{"path": gap.path, "reason": gap.reason} for gap in inventory.unclaimed]
    return json.dumps({"version": 1, "directories": directories, "unclaimed": unclaimed}, indent=2)


def _as_text(inventory: Inventory) -> Iterator[str]:
    for role in ("root", "published", "module", "ignored", "neither"):
        for directory in inventory.directories:
            if directory.role == role:
                yield f"{role:<10} {directory.path}: {directory.reason}"
                unnamed = "its one deployment" if len(directory.deployments) == 1 else "any other"
                for each in directory.deployments:
                    yield f"{'':<12} {each.name or unnamed}: {each.reason}"
                    yield from [f"{'':<14} workspace {each.workspace}"] if each.workspace else []
                    yield from (f"{'':<14} {path}" for path in each.var_files)
    yield from (f"{'unclaimed':<10} {gap.path}: {gap.reason}" for gap in inventory.unclaimed)
    if not inventory.directories:
        yield "There is no Terraform configuration here."
