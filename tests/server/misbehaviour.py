"""Analyses that go wrong, in a module light enough for a child process to import."""

import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path


def hang_with_a_child(record):
    Path(record).write_text(f"{subprocess.Popen(['sleep', '60'], start_new_session=True).pid} {tempfile.mkdtemp()}")
    time.sleep(60)


def fill(megabytes):
    return len([bytearray(2**20) for _ in range(megabytes)])


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def pid(_):
    return os.getpid()


def fill_400_megabytes(_):
    return fill(400)


def crash(_):
    raise KeyError("text from the repository")
