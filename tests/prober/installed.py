"""Finds a real provider for a test."""

import os
from pathlib import Path

import pytest

from bot.providers.releases import tables_of
from tests.prober.offline import why_not_isolable


def installed(provider):
    """The binary of the newest release that has a table. The test is skipped if that cannot be run."""
    table, tools = tables_of(provider)[-1], Path(os.environ.get("TF_TOOLS", "missing")).absolute()
    found = list(tools.glob(f"plugins/*/hashicorp/{provider}/{table.version}/*/terraform-*"))
    if reason := why_not_isolable() if found else f"needs terraform-provider-{table} in $TF_TOOLS":
        pytest.skip(reason)
    return found[0]
