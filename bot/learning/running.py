"""Has the prober read one release, in a process that is given no environment and, where possible, no network."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

import bot
from bot.learning.packages import verified_binary
from bot.learning.wanted import CannotLearn, Wanted
from bot.prober.isolation import isolating_command
from bot.providers.library import learned_paths
from bot.sources.modules.fetcher import Fetcher

# The largest providers take a quarter of this.
DEFAULT_SECONDS = 3600
_GRACE_SECONDS = 2
_PROBER = (sys.executable, "-P", "-m", "bot.prober.learning")


class Learned(Struct, frozen=True):
    path: Path
    # Whether it is also known what forces a replacement.
    has_table: bool
    was_isolated: bool


def learn(
    wanted: Wanted, fetcher: Fetcher, directory: Path, mirrors: Sequence[Path] = (), seconds: float = DEFAULT_SECONDS
) -> Learned:
    """Writes into the directory only once all has gone well. Raises CannotLearn."""
    if not find_spec("grpc") or not find_spec("msgpack"):
        raise CannotLearn("that needs the extra `learn`: install foreshock as `foreshock[learn]`")
    table, schema = learned_paths(directory, wanted.provider, wanted.version)
    try:
        schema.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="foreshock-", ignore_cleanup_errors=True) as name:
            scratch, isolating = Path(name), isolating_command()
            binary = verified_binary(wanted, fetcher, mirrors, scratch / "package")
            made = scratch / table.name, scratch / schema.name
            address = "/".join((wanted.host, *wanted.provider[1:]))
            _run([*isolating, *_PROBER, binary, address, str(wanted.version), *made], scratch, seconds)
            if has_table := made[0].exists():
                _publish(made[0], table)
            _publish(made[1], schema)
    except OSError as error:
        raise CannotLearn(f"{error.filename or directory} cannot be written: {error.strerror}") from None
    return Learned(schema, has_table, bool(isolating))


def _run(command: Sequence[str | Path], scratch: Path, seconds: float) -> None:
    environment = {"PYTHONPATH": str(Path(bot.__file__).parents[1]), "TMPDIR": str(scratch)}
    # Some builds of Python find their own library only by this.
    environment |= {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
    with (
        (scratch / "errors").open("w+", errors="replace") as errors,
        subprocess.Popen(command, cwd=scratch, env=environment, stdin=subprocess.DEVNULL, stderr=errors) as process,
    ):
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise CannotLearn(f"it was not done within {seconds:g} seconds") from None
        finally:
            _end(process)
        if process.returncode:
            errors.seek(0)
            lines = errors.read().strip().splitlines()
            raise CannotLearn(lines[-1] if lines else f"the prober ended with status {process.returncode}")


def _end(process: subprocess.Popen[bytes]) -> None:
    """The prober ends its provider on this signal, and a namespace ends with its first process."""
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_GRACE_SECONDS)
    process.kill()


def _publish(made: Path, target: Path) -> None:
    """A review may read the directory at any time."""
    partial = target.with_name(f".{target.name}.{os.urandom(8).hex()}.partial")
    shutil.copyfile(made, partial)
    partial.replace(target)
