"""The small providers, kept running so that a case needs neither `init` nor a start of each for every command."""

from __future__ import annotations

import ctypes
import functools
import json
import signal
import subprocess
from pathlib import Path

from tests.oracle.registry import REGISTRY_HOSTS

NAMES = ("null", "random", "tls")
_PR_SET_PDEATHSIG = 1


def _end_with_parent() -> None:
    """A pool's workers run no exit handlers."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


@functools.cache
def _started(binary: Path) -> tuple[subprocess.Popen[str], object]:
    process = subprocess.Popen(
        [binary, "-debug"],
        env={"TF_LOG": "off"},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        preexec_fn=_end_with_parent,
    )
    assert process.stdout
    announcement = next(line for line in process.stdout if "TF_REATTACH_PROVIDERS=" in line)
    (connection,) = json.loads(announcement.split("'")[1]).values()
    return process, connection


def reattach_setting(tools: Path) -> str:
    """The value of TF_REATTACH_PROVIDERS, the tools' own way to use a provider that is already running."""
    binaries = {name: next(tools.glob(f"plugins/*/hashicorp/{name}/*/*/terraform-provider-*")) for name in NAMES}
    return json.dumps(
        {
            f"{host}/hashicorp/{name}": _started(binary)[1]
            for name, binary in binaries.items()
            for host in REGISTRY_HOSTS
        }
    )
