"""The Terraform commands in a repository's workflows, pipelines, Makefiles and scripts. Nothing is run."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import msgpack

from bot.caching import code_version
from bot.patterns import deferred
from bot.sources.cache import Cache
from bot.sources.trees.base import selector
from bot.sources.trees.tree import Tree, text_of
from bot.stacks.file_names import is_sample_file
from bot.stacks.scripts.names import MAKE_SUFFIXES, YAML_SUFFIXES
from bot.terraform.config.files import Site, ancestors
from bot.terraform.config.layout import is_tool_data

# Imported when a script is met, for a quick start in repositories that have none.
if TYPE_CHECKING:
    from bot.stacks.scripts.commands import Command, Run

MAX_SCRIPT_BYTES = 256 * 2**10

_SCRIPTS = (
    *(".sh", ".bash", ".ps1", "Jenkinsfile", *MAKE_SUFFIXES),
    # A task runner at the top often has no suffix. Atlantis's file has a reader of its own.
    r"^[^./]+",
    r"^(?!atlantis\.)[^/]+\.ya?ml",
    # A repository may hold thousands of other YAML files, so only the places that CI systems use are searched.
    r"^(?:\.[^/]+|(?:[^/]*[_-])?(?:ci|cicd|pipelines?))/.*\.ya?ml",
)
_OPTION = deferred(
    rb"-var(?:-file)?[= ]|-backend-config|TF_(?:VAR_|WORKSPACE)|workspace +(?:select|new)|[vV]ars?[-_]?[fF]ile"
    rb"|backend_config|\.tfvars"
)
_COMMAND = deferred(
    rb"(?m)^[^#\n]{0,200}?\b(?:terraform|tofu|terragrunt)(?: +-\S+| +run-all)* +(init\b[^\n#]{0,200}|plan\b|apply\b)"
)
# The end of the last word, as far as no variable or `..` is part of it.
_DESTINATION = deferred(
    rb"(?m)^[^#\n]{0,200}?(?:\b(?:cp|mv|ln|rsync|clone) | >)[^#;&|\n]{0,400}?(?<=[ />\"'])"
    rb"((?:\w[\w.-]*/){0,9}\w[\w.-]*)/?[\"']?[ \t]*\r?$"
)


class Scripts:
    """Finds the scripts of one commit that say how Terraform is run, and reads them once."""

    def __init__(self, tree: Tree, cache: Cache) -> None:
        self._tree, self._cache = tree, cache

    @cached_property
    def runs(self) -> list[Run]:
        paths = self._tree.search(_OPTION, _SCRIPTS)
        return [run for path in paths for run in runs_in(path, text_of(self._tree, path), self._cache)]


def upgrading_script(tree: Tree) -> str | None:
    """A script that plans or applies and whose every `init` has `-upgrade`, so that no lock file holds there."""
    for path, commands in sorted(tree.search(_COMMAND, _SCRIPTS).items()):
        inits = [re.search(r"-upgrade(?!=false)", each) for each in commands if each.startswith("init")]
        if inits and all(inits) and len(inits) < len(commands) and not is_sample_file(path):
            return path
    return None


def script_that_makes(tree: Tree, path: str) -> str | None:
    """One that copies, moves, writes or clones something to a path with that ending, or to a directory above it."""
    endings = {f"/{place}" for place in (path, *ancestors(path))}
    for script, destinations in sorted(tree.search(_DESTINATION, _SCRIPTS).items()):
        made = (place for each in destinations for place in endings if place.endswith(f"/{each}"))
        if not is_sample_file(script) and any(not tree.entry(place[1:]) for place in made):
            return script
    return None


def is_script(path: str) -> bool:
    return selector(_SCRIPTS)(path)


# Both commits have nearly the same scripts, and the result depends on nothing but the text.
@lru_cache(maxsize=256)
def runs_in(path: str, data: bytes, cache: Cache | None = None) -> list[Run]:
    if len(data) > MAX_SCRIPT_BYTES or is_tool_data(path) or is_sample_file(path) or not _OPTION.search(data):
        return []
    from bot.stacks.scripts.commands import Command, runs_of

    # Loading the YAML parser alone takes a twentieth of a small review.
    key = "commands", code_version(*sorted(Path(__file__).parent.glob("*.py"))), path, sha256(data).hexdigest()
    if cache and (stored := cache.load(key)) is not None:
        return runs_of(msgpack.decode(stored, type=list[Command]))
    commands = _commands_in(path, data)
    if cache:
        cache.store(key, msgpack.encode(commands))
    return runs_of(commands)


def _commands_in(path: str, data: bytes) -> list[Command]:
    from bot.stacks.scripts.pipelines import commands_of_pipeline
    from bot.stacks.scripts.shell import commands_of_script

    text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    read = commands_of_pipeline if path.endswith(YAML_SUFFIXES) else commands_of_script
    return list(read(text, Site(path, 1, 1)))
