"""What real `init` and `validate` say of some files. Nothing is downloaded, and no backend is configured."""

import hashlib
import json
import os
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bot.pipeline import analyse
from bot.sources.git.comparison import compare_trees
from bot.sources.git.repository import Repository
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree
from tests.oracle.casefile import write_tree
from tests.oracle.tool import ENVIRONMENT, LOCK, VERDICT_CACHE, version

REGISTRIES = {"terraform": "registry.terraform.io", "tofu": "registry.opentofu.org"}
CONFIG_SUFFIXES = (".tf", ".tf.json", ".tofu", ".tofu.json")
# These say that something is not installed here, and nothing about the files.
NOT_INSTALLED = {
    "Failed to query available provider packages",
    "Failed to resolve provider packages",
    "Module not installed",
}


class Error(NamedTuple):
    title: str
    path: str
    detail: str = ""
    # The header of the top-level block that it stands in.
    block: str = ""


def files_of(clone, suffixes, directory="."):
    """The text of some files in `DIRECTORY` or `DIRECTORY@REVISION`."""
    path, _, revision = clone.partition("@")
    with Repository.open(Path(path)) as repository:
        tree = repository.tree(revision or "HEAD")
        return {path: tree.read(path).decode() for path, _ in tree.walk(directory) if path.endswith(suffixes)}


def lock_of(tool):
    """A lock file that only tells which tool runs the root."""
    return {LOCK: f'provider "{REGISTRIES[tool]}/hashicorp/unused" {{\n  version = "1.0.0"\n}}\n'}


def reviewed(base, head):
    with TemporaryDirectory() as cache, Fetcher(Path(cache), offline=True) as fetcher:
        return analyse(compare_trees(MemoryTree(base), MemoryTree(head)), fetcher)


def validated(tool, files, providers=("null",), get_modules=True):
    """The first command that fails, or "validate", and its errors."""
    command, errors = _remembered(_validate, tool, files, providers, get_modules)
    return command, [Error(*error) for error in errors]


def loaded(tool, files):
    """The errors of `get`, which reads the module tree and needs no provider."""
    return [Error(*error) for error in _remembered(_load, tool, files)]


def _remembered(ask, tool, *question):
    digest = hashlib.sha256(json.dumps([version(tool), *question], sort_keys=True).encode()).hexdigest()
    saved = VERDICT_CACHE / f"{ask.__name__}-{digest}.json"
    if not saved.exists():
        with TemporaryDirectory() as scratch:
            write_tree(Path(scratch, "root"), question[0])
            answer = ask(tool, Path(scratch), *question[1:])
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_text(json.dumps(answer))
    return json.loads(saved.read_text())


def _run(tool, home, *words):
    command = [Path(os.environ["TF_TOOLS"]).absolute() / "bin" / tool, *words, "-no-color"]
    environment = {**ENVIRONMENT, "PATH": os.environ["PATH"], "HOME": str(home), "GOGC": "300"}
    return subprocess.run(command, cwd=home / "root", env=environment, capture_output=True, text=True, check=False)


def _printed_errors(done):
    errors = re.findall(r"^Error: (.+)\n(?:\n  on (\S+) line)?", done.stderr, re.M)
    return errors or ([(done.stderr.strip(), "")] if done.returncode else [])


def _load(tool, home):
    return _printed_errors(_run(tool, home, "get"))


def _validate(tool, home, providers, get_modules):
    mirror = home / "mirror" / REGISTRIES[tool] / "hashicorp"
    mirror.mkdir(parents=True)
    for name in providers:
        for build in Path(os.environ["TF_TOOLS"]).absolute().glob(f"plugins/*/hashicorp/{name}/*/*_*"):
            link = mirror.joinpath(*build.parts[-3:])
            link.parent.mkdir(parents=True)
            link.symlink_to(build)
    flags = ("-input=false", "-backend=false", f"-get={get_modules}".lower(), f"-plugin-dir={home}/mirror")
    if errors := _printed_errors(_run(tool, home, "init", *flags)):
        return "init", errors
    return "validate", [
        (
            entry["summary"],
            entry.get("range", {}).get("filename", ""),
            entry.get("detail", ""),
            entry.get("snippet", {}).get("context") or "",
        )
        for entry in json.loads(_run(tool, home, "validate", "-json").stdout)["diagnostics"]
        if entry["severity"] == "error"
    ]
