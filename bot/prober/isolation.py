"""Keeps a provider off the network, in a namespace that has only loopback."""

from __future__ import annotations

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

# From <linux/sockios.h> and <net/if.h>.
_SET_FLAGS, _UP = 0x8914, 0x1


def is_isolated() -> bool:
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def isolating_command() -> list[str]:
    """What to put before a command so that it has no network, and nothing outlives it. Empty where that fails."""
    unshare = shutil.which("unshare") or "unshare"
    command = [unshare, "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
    # A container may allow namespaces, and still no mounts.
    return next((each for each in (command, command[:3]) if _works(each)), [])


def _works(command: list[str]) -> bool:
    try:
        return subprocess.run([*command, "true"], capture_output=True).returncode == 0
    except OSError:
        return False


def raise_loopback() -> None:
    """In a new namespace it is down."""
    with socket.socket() as handle:
        try:
            fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
        except PermissionError:
            # The namespace is then somebody else's, such as that of a container with no network, where it is up.
            return


def isolate() -> None:
    """Runs this command again in a namespace of its own."""
    if not is_isolated():
        if not (command := isolating_command()):
            raise SystemExit("This needs `unshare`, and the right to make a network namespace.")
        os.execv(command[0], [*command, *sys.orig_argv])
    raise_loopback()
