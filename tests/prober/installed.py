"""Finds a real provider for a test."""

import os
from pathlib import Path

import pytest

from bot.prober.isolation import isolating_command
from bot.providers.releases import tables_of


def installed(provider):
    """The binary of the newest release that has a table. The test is skipped if that cannot be run."""
    table, tools = tables_of(provider)[-1], Path(os.environ.get("TF_TOOLS", "missing")).absolute()
    found = list(tools.glob(f"plugins/*/hashicorp/{provider}/{table.version}/*/terraform-*"))
    if not found:
        pytest.skip(f"needs terraform-provider-{provider} {table.version} in $TF_TOOLS")
    if not isolating_command():
        pytest.skip("needs a network namespace")
    return found[0]
