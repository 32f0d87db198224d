"""Timing whole commands side by side."""

import argparse
import compileall
import os
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

import bot


@dataclass(frozen=True)
class Program:
    """A checkout of foreshock. Each runs with this interpreter and its packages."""

    name: str
    top: Path

    def command(self, *words):
        return ["env", f"PYTHONPATH={self.top}", sys.executable, "-P", "-m", "bot", *map(str, words)]

    def check(self, repository, *options, base="HEAD~1", head="HEAD"):
        return self.command("check", repository, "--base", base, "--head", head, "--format", "json", *options)


CURRENT = Program("current", Path(bot.__file__).parents[1])


def argument_parser(description, baseline=False):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    if baseline:
        parser.add_argument("--baseline", type=_baseline, required=True, help="a checkout of an earlier foreshock")
    return parser


def _baseline(path):
    if not Path(path, "bot/__main__.py").exists():
        raise argparse.ArgumentTypeError(f"{path} is no checkout of foreshock")
    return Program("baseline", Path(path).resolve())


def prepare(*others):
    """An installed package has its bytecode, and a checkout may not."""
    for program in (CURRENT, *others):
        compileall.compile_dir(program.top / "bot", quiet=1)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}", flush=True)


def git(repository, *words):
    author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    return subprocess.run(["git", "-C", repository, *author, *words], check=True, capture_output=True, text=True).stdout


def commit(repository):
    git(repository, "add", "--all", "--force")
    git(repository, "commit", "--quiet", "--allow-empty", "--message", "benchmark")


def borrow(source, target):
    """A clone that shares the objects of `source`, which is only read."""
    git(target.parent, "clone", "--quiet", "--shared", "--no-checkout", Path(source).resolve(), target)
    return target


def check_out(clone, revision="HEAD"):
    # A clone made with a limit on file size lacks a few large pictures, which are left out.
    with suppress(subprocess.CalledProcessError):
        git(clone, "checkout", "--quiet", "--force", "--detach", revision)
    git(clone, "clean", "--quiet", "-dxff")
    assert git(clone, "rev-parse", "HEAD") == git(clone, "rev-parse", f"{revision}^{{commit}}")


def environment(cache, variables=None):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("FORESHOCK_")}
    return inherited | {"FORESHOCK_CACHE_DIR": str(cache)} | (variables or {})


def timed(command, cache, cwd=None, statuses=(0, 1), variables=None):
    """The seconds that it took, and its output."""
    began = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, env=environment(cache, variables), capture_output=True)
    seconds = time.perf_counter() - began
    if done.returncode not in statuses:
        raise SystemExit(f"{command} ended with {done.returncode}: {done.stderr.decode()[-500:]}")
    return seconds, done.stdout


def medians(contenders, runs):
    """Takes turns, so that a change in the machine's load hits all alike."""
    rounds = [{name: run() for name, run in contenders.items()} for _ in range(runs)]
    return {name: statistics.median(one[name] for one in rounds) for name in contenders}


def peak_megabytes(command, cache):
    """Of the command and all its children together, with shared pages counted once. Sampled in a run of its own."""
    process = psutil.Popen(command, env=environment(cache), stdout=subprocess.DEVNULL)
    peak, began = 0, time.perf_counter()
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_full_info().pss for one in (process, *process.children(recursive=True))))
        # Reading a large process's pages takes time, which a long run need not spend so often.
        time.sleep(min(0.02 + (time.perf_counter() - began) / 200, 0.5))
    if process.returncode not in (0, 1):
        raise SystemExit(f"{command} ended with {process.returncode}")
    return peak / 1e6


def verdict(text, holds):
    print(f"{'ok    ' if holds else 'MISSED'} {text}", flush=True)
    return holds
