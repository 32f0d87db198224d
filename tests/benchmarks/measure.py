"""Timing whole commands side by side."""

import compileall
import os
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

import bot

FORESHOCK = [sys.executable, "-m", "bot"]


def prepare():
    """An installed package has its bytecode, and a checkout may not."""
    compileall.compile_dir(Path(bot.__file__).parent, quiet=1)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")


def git(repository, *words):
    author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    return subprocess.run(["git", "-C", repository, *author, *words], check=True, capture_output=True, text=True).stdout


def commit(repository):
    git(repository, "add", "--all", "--force")
    git(repository, "commit", "--quiet", "--allow-empty", "--message", "benchmark")


def check(repository):
    return [*FORESHOCK, "check", repository, "--base", "HEAD~1", "--head", "HEAD", "--offline", "--format", "json"]


def start(command, cache, cwd=None):
    environment = os.environ | {"FORESHOCK_CACHE_DIR": str(cache)}
    return psutil.Popen(command, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def timed(command, cache, cwd=None, statuses=(0, 1)):
    """The seconds that it took, and its output."""
    began = time.perf_counter()
    process = start(command, cache, cwd)
    output, errors = process.communicate()
    seconds = time.perf_counter() - began
    if process.returncode not in statuses:
        raise SystemExit(f"{command} ended with {process.returncode}: {errors.decode()[-500:]}")
    return seconds, output


def medians(contenders, runs):
    """Takes turns, so that a change in the machine's load hits all alike."""
    rounds = [{name: run() for name, run in contenders.items()} for _ in range(runs)]
    return {name: statistics.median(one[name] for one in rounds) for name in contenders}


def peak_megabytes(command, cache):
    """Of the command and all its children together, with shared pages counted once. Sampled in a run of its own."""
    environment = os.environ | {"FORESHOCK_CACHE_DIR": str(cache)}
    process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_full_info().pss for one in (process, *process.children(recursive=True))))
        time.sleep(0.02)
    return peak / 1e6


def verdict(text, holds):
    print(f"{'ok    ' if holds else 'MISSED'} {text}", flush=True)
    return holds
