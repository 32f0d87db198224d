"""Running git against a remote: without prompts, within limits, and with no secret in a command line or an error."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from bot.patterns import deferred
from bot.redaction import public_url, redact
from bot.sources.access import BOT, Denied, Remote
from bot.sources.address import host_of
from bot.sources.cache import disk_usage
from bot.sources.git import cli as git
from bot.sources.git.damage import tells_of_damage
from bot.sources.trees.base import decode
from bot.sources.trees.tree import HostDown, NoSuchRef, Unavailable

STALLED_AFTER_SECONDS = 60

_NO_SUCH_REF = deferred(r"couldn't find remote ref|not our ref|unadvertised object")
_UNREACHABLE = deferred(
    r"Could not resolve|Failed to connect|Couldn't connect|unable to connect|Connection (refused|timed out)"
    r"|Network is unreachable|No route to host|CONNECT tunnel failed|from proxy after CONNECT"
)
_INTERRUPTED = deferred(
    r"error: (5\d\d|429|408)|RPC failed|early EOF|Connection reset|Empty reply|too slow|hung up unexpectedly"
    r"|unexpected disconnect|transfer closed|Recv failure|No space left|non-properly terminated|SSL_ERROR_SYSCALL"
)
_REFUSED = deferred(
    r"Authentication failed|could not read (Username|Password)|not found|error: 40[134]|Permission denied"
    r"|does not appear to be a git repository"
)


class Redirected(Unavailable):
    """Git was not allowed to follow, because it would not ask whether the new host is allowed."""


class Garbled(Unavailable):
    """What git had, or what it received, is damaged."""


def run_remote(
    git_dir: Path,
    remote: Remote,
    arguments: Sequence[str],
    *,
    timeout: float,
    max_bytes: int | None = None,
    lock: int | None = None,
) -> str:
    """Runs git in `git_dir`, where the remote is called `source`. Git holds `lock` too, in case it outlives us."""
    deadline = time.monotonic() + timeout
    # In a session of its own, ssh has no terminal to prompt on, and one signal reaches all of git's helpers.
    with git.start(
        arguments,
        _environment(git_dir, remote),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
        pass_fds=() if lock is None else (lock,),
    ) as process:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(timeout=0.25)
                    break
                _check_size(git_dir, max_bytes)
                if time.monotonic() > deadline:
                    raise HostDown(f"{_place(remote)} did not answer within {timeout:g} seconds")
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode:
        raise _failure(remote, decode(errors), killed=process.returncode < 0)
    _check_size(git_dir, max_bytes)
    return decode(output)


def fetch_command(refspecs: Sequence[str], *options: str) -> list[str]:
    plain = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--no-write-fetch-head"]
    return ["fetch", *plain, *options, "--", "source", *refspecs]


def _environment(git_dir: Path, remote: Remote) -> dict[str, str]:
    settings = {
        "remote.source.url": remote.url,
        "http.lowSpeedLimit": "1",
        "http.lowSpeedTime": str(STALLED_AFTER_SECONDS),
        # One pack, which appears whole or not at all.
        "fetch.unpackLimit": "1",
    }
    if remote.authorization:
        settings[f"http.{remote.url}.extraHeader"] = f"Authorization: {remote.authorization}"
    if remote.authorization or not remote.as_user:
        settings["http.followRedirects"] = "false"
    if remote.as_user:
        env = git.environment() | {"SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
    else:
        env = git.isolated_environment() | {"GIT_ALLOW_PROTOCOL": "http:https"}
    return git.configured(env | {"GIT_DIR": str(git_dir), "GIT_ASKPASS": ""}, settings)


def _check_size(git_dir: Path, max_bytes: int | None) -> None:
    if max_bytes is not None and disk_usage(git_dir) > max_bytes:
        raise Unavailable(f"the repository is larger than the limit of {max_bytes // 2**20} MiB")


def _place(remote: Remote) -> str:
    return host_of(urlsplit(remote.url)) or remote.url


def _failure(remote: Remote, errors: str, *, killed: bool) -> Unavailable:
    url = public_url(remote.url)
    if _NO_SUCH_REF.search(errors):
        missing = re.search(r"(?:remote ref|our ref|unadvertised object) (\S+)", errors)
        return NoSuchRef(f"{url} has no {missing[1] if missing else 'such ref'}")
    if re.search(r"error: 30[1278]", errors):
        return Redirected(f"{url} redirects to another address")
    if cause := _UNREACHABLE.search(errors):
        return HostDown(f"{_place(remote)} cannot be reached ({cause[0].lower()})")
    # A forge says 404 for what the bot may not see, and 403 when it limits the rate.
    if remote.scope == BOT and "error: 403" in errors:
        return Denied(f"{_place(remote)} refused to serve {url} (status 403)", temporary=True)
    if _REFUSED.search(errors):
        return Denied(f"{url} does not exist, or the credentials at hand cannot read it")
    if tells_of_damage(errors.replace(remote.url, "")):
        return Garbled(f"fetching {url} failed (git met damaged data)", temporary=True)
    if (cause := _INTERRUPTED.search(errors)) or killed:
        return Unavailable(f"fetching {url} failed ({cause[0] if cause else 'git was killed'})", temporary=True)
    # What the server said is left out: it has seen the token, and could repeat it.
    own = next((line for line in errors.splitlines() if not re.match("remote:|warning:|.*remote error", line)), "")
    said = redact(own, [(remote.authorization or "").partition(" ")[2]])
    return Unavailable(f"fetching {url} failed: {said.removeprefix('fatal: ')[:200]}")
