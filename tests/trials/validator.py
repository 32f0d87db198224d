"""What real `init` and `validate` say of some files. Nothing is downloaded, and no backend is configured."""

import hashlib
import json
import os
import re
import subprocess
import tarfile
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.pipeline import analyse
from bot.sources.git.comparison import compare_trees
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


def files_of(clone, *paths):
    """The text files of `DIRECTORY` or `DIRECTORY@REVISION`."""
    directory, _, revision = clone.partition("@")
    archive = subprocess.check_output(["git", "-C", directory, "archive", revision or "HEAD", *paths])
    with tarfile.open(fileobj=BytesIO(archive)) as tar:
        return {entry.name: tar.extractfile(entry).read().decode(errors="replace") for entry in tar if entry.isfile()}


def lock_of(tool):
    """A lock file that only tells which tool runs the root."""
    return {LOCK: f'provider "{REGISTRIES[tool]}/hashicorp/unused" {{\n  version = "1.0.0"\n}}\n'}


def reviewed(base, head):
    with TemporaryDirectory() as cache, Fetcher(Path(cache), offline=True) as fetcher:
        return analyse(compare_trees(MemoryTree(base), MemoryTree(head)), fetcher)


def validated(tool, files, providers=("null",), get_modules=True):
    """The first command that fails, or "validate", and its errors. Those of `validate` have their file."""
    question = json.dumps([version(tool), files, providers, get_modules], sort_keys=True)
    saved = VERDICT_CACHE / f"validate-{hashlib.sha256(question.encode()).hexdigest()}.json"
    if not saved.exists():
        with TemporaryDirectory() as scratch:
            answer = _ask(tool, Path(scratch), files, providers, get_modules)
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_text(json.dumps(answer))
    return json.loads(saved.read_text())


def _ask(tool, home, files, providers, get_modules):
    prefix = Path(os.environ["TF_TOOLS"]).absolute()
    mirror = home / "mirror" / REGISTRIES[tool] / "hashicorp"
    mirror.mkdir(parents=True)
    for name in providers:
        for build in prefix.glob(f"plugins/registry.terraform.io/hashicorp/{name}/*/*_*"):
            link = mirror.joinpath(*build.parts[-3:])
            link.parent.mkdir(parents=True)
            link.symlink_to(build)
    write_tree(home / "root", files)
    environment = {**ENVIRONMENT, "PATH": os.environ["PATH"], "HOME": str(home), "GOGC": "200"}

    def run(*words):
        command = [prefix / "bin" / tool, *words, "-no-color"]
        return subprocess.run(command, cwd=home / "root", env=environment, capture_output=True, text=True, check=False)

    done = run("init", "-input=false", "-backend=false", f"-get={get_modules}".lower(), f"-plugin-dir={home}/mirror")
    if done.returncode:
        errors = re.findall(r"^Error: (.+)\n(?:\n  on (\S+) line)?", done.stderr, re.M)
        return "init", errors or [(done.stderr.strip()[:200], "")]
    diagnostics = json.loads(run("validate", "-json").stdout)["diagnostics"]
    errors = [entry for entry in diagnostics if entry["severity"] == "error"]
    return "validate", [(error["summary"], error.get("range", {}).get("filename", "")) for error in errors]
