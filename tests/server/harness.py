"""Real foreshock processes and a real PostgreSQL, all on loopback."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psycopg

ROOT = Path(__file__).parents[2]


def tool(name):
    return shutil.which(name, path=f"{os.environ.get('TF_TOOLS', '/nonexistent')}/bin") or shutil.which(name)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=60, explain=str):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"nothing came of it in {seconds} s\n{explain()}"
        time.sleep(0.05)
    return result


def damage(cache_dir, chance, files=1):
    """Overwrites eight bytes in the middle of some cached objects, packs and items. Returns how many."""
    found = sorted(path for pattern in ("clones/*/objects/*/*", "items/*") for path in cache_dir.glob(pattern))
    damaged = 0
    for path in chance.sample(found, min(files, len(found))):
        with contextlib.suppress(OSError):
            path.chmod(0o600)
            with path.open("r+b") as file:
                file.seek(path.stat().st_size // 2)
                damaged += bool(file.write(chance.randbytes(8)))
    return damaged


def environment(directory, *forges, **settings):
    """Offline, quick to retry, and with no sweep unless asked for, since a sweep would hide a lost job."""
    defaults = {
        "data_dir": directory / "data",
        "cache_dir": directory / "cache",
        "offline": True,
        "github_pauses": False,
        "retry_seconds": 0.05,
        "sweep_seconds": 0,
    }
    variables = {f"FORESHOCK_{name.upper()}": str(value) for name, value in (defaults | settings).items()}
    return {name: value for forge in forges for name, value in forge.items()} | variables


class Process:
    """`foreshock ARGUMENTS`, with its standard error in a file."""

    def __init__(self, directory, variables, *arguments, module="bot"):
        self.log_file = directory / f"{uuid.uuid4().hex}.log"
        # A killed process cannot clear away its own. It is not in `directory`, since a socket's path must be short.
        self._temporary = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("FORESHOCK_")}
        with self.log_file.open("w") as log:
            self.popen = subprocess.Popen(
                [sys.executable, "-m", module, *map(str, arguments)],
                env=inherited | {"TMPDIR": self._temporary.name} | variables,
                cwd=ROOT,
                stderr=log,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill()
        self._temporary.cleanup()

    @property
    def log(self):
        return self.log_file.read_text()

    def events(self, name):
        field = f'"event": {json.dumps(name)}'
        return [json.loads(line) for line in self.log.splitlines(True) if field in line and line[-1] == "\n"]

    def started(self):
        eventually(lambda: self.events("started") or self.popen.poll() is not None, 180, explain=lambda: self.log)
        assert self.events("started"), self.log
        return self

    @property
    def url(self):
        return self.started().events("started")[0]["url"]

    def kill(self, children=True):
        if self.popen.poll() is None:
            (os.killpg if children else os.kill)(self.popen.pid, signal.SIGKILL)
            self.popen.wait()

    def terminate(self):
        self.popen.terminate()
        return self.popen.wait(60)


class Postgres:
    def __init__(self):
        self._port = free_port()
        self._directory = Path(tempfile.mkdtemp(prefix="foreshock-postgres-"))
        # PostgreSQL refuses to run as root.
        self._as = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(self._directory, "nobody")

    def __enter__(self):
        options = ["--no-sync", "--auth=trust", "--username=foreshock", "--encoding=UTF8", "--locale=C"]
        subprocess.run([tool("initdb"), *options, self._directory], check=True, capture_output=True, **self._as)
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self._directory)

    def start(self):
        command = [tool("postgres"), "-D", self._directory, "-h", "127.0.0.1", "-p", str(self._port), "-k", ""]
        self._server = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._as)
        eventually(self._answers)

    def stop(self):
        self._server.send_signal(signal.SIGINT)
        self._server.wait(60)

    def _url(self, database):
        return f"postgresql://foreshock@127.0.0.1:{self._port}/{database}"

    def _answers(self):
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self._url("postgres")):
            return True

    def new_database(self):
        name = f"queue_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)
