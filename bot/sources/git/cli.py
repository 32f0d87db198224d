"""Running git so that it only reads: no hooks, no prompts, no locks, no network."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from bot.limits import LimitExceeded
from bot.sources.trees.base import decode
from bot.sources.trees.tree import SourceError

# A few tree objects that name each other can describe billions of files.
MAX_GIT_OUTPUT_BYTES = 256 * 2**20

# Set when foreshock itself runs inside a hook; they would point every command at that repository.
_LOCATION_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        "DIR",
        "WORK_TREE",
        "COMMON_DIR",
        "INDEX_FILE",
        "OBJECT_DIRECTORY",
        "ALTERNATE_OBJECT_DIRECTORIES",
        "NAMESPACE",
        "PREFIX",
        "SHALLOW_FILE",
        "QUARANTINE_PATH",
    )
)


class Result(Struct, frozen=True):
    status: int
    output: bytes
    errors: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.output).removesuffix("\n")

    def checked(self) -> Result:
        if self.status:
            raise SourceError(f"git failed: {self.errors or f'exit status {self.status}'}")
        return self


def environment() -> dict[str, str]:
    """The user's own configuration applies."""
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
    quiet = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1"}
    return configured(inherited | quiet, {"core.hooksPath": os.devnull, "core.fsmonitor": "false"})


def isolated_environment() -> dict[str, str]:
    """No configuration, credentials or tracing of the user's applies; certificates and proxies do."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GIT_", "FORESHOCK_", "TF_TOKEN_", "XDG_", "SSH_", "NETRC"))
        or name.startswith(("GIT_SSL_", "GIT_EXEC_PATH"))
    }
    return kept | {
        "LC_ALL": "C",
        "HOME": os.devnull,
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
    }


def configured(env: Mapping[str, str], settings: Mapping[str, str]) -> dict[str, str]:
    """Adds settings through the environment, which other users cannot see as they can a command line."""
    result = dict(env)
    given = result.get("GIT_CONFIG_COUNT", "")
    first = int(given) if given.isdecimal() else 0
    for number, (key, value) in enumerate(settings.items(), first):
        result[f"GIT_CONFIG_KEY_{number}"] = key
        result[f"GIT_CONFIG_VALUE_{number}"] = value
    result["GIT_CONFIG_COUNT"] = str(first + len(settings))
    return result


def start(arguments: Sequence[str], env: Mapping[str, str], **options: Any) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(["git", *arguments], env=env, stdout=subprocess.PIPE, **options)
    except FileNotFoundError:
        raise SourceError("git is not installed, or not on the PATH; foreshock needs git 2.38 or newer") from None


def run(arguments: Sequence[str], env: Mapping[str, str]) -> Result:
    with tempfile.TemporaryFile() as errors, start(arguments, env, stdin=subprocess.DEVNULL, stderr=errors) as process:
        assert process.stdout
        output = bytearray()
        while chunk := process.stdout.read(2**18):
            output += chunk
            if len(output) > MAX_GIT_OUTPUT_BYTES:
                process.kill()
                raise LimitExceeded(f"git's answer is larger than the limit of {MAX_GIT_OUTPUT_BYTES // 2**20} MiB")
        status = process.wait()
        errors.seek(0)
        return Result(status, bytes(output), decode(errors.read()).strip().removeprefix("fatal: "))


def create_bare(git_dir: Path, algorithm: str = "sha1") -> None:
    """What `git init --bare` makes, without a process and without the user's templates."""
    (git_dir / "objects" / "info").mkdir(parents=True, exist_ok=True)
    (git_dir / "refs").mkdir(exist_ok=True)
    (git_dir / "config").write_text(
        "[core]\nbare = true\n"
        + ("" if algorithm == "sha1" else f"repositoryformatversion = 1\n[extensions]\nobjectformat = {algorithm}\n")
    )
    (git_dir / "HEAD").write_text("ref: refs/heads/main\n")
