"""Signs of files that are kept out of the repository, and that a pipeline supplies."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from bot.analyzers.drafts.drafting import code
from bot.sources.trees.tree import Tree, text_of
from bot.stacks.file_names import is_sample_file
from bot.stacks.scripts import script_that_makes
from bot.terraform.config.files import ancestors, join

_TEMPLATES = tuple(f".tf.{suffix}" for suffix in ("j2", "jinja", "jinja2", "erb", "tpl", "tmpl", "tftpl", "template"))


def is_in_template(tree: Tree, directory: str, word: str) -> bool:
    """Whether a file such as `main.tf.j2` has it."""
    templates = (join(directory, name) for name in tree.entries(directory) if name.endswith(_TEMPLATES))
    return any(word.encode() in text_of(tree, path) for path in templates)


def is_set_in_a_sample(tree: Tree, directory: str, variable: str) -> bool:
    """A file such as `terraform.tfvars.example` shows that the real one is kept out of the repository."""
    files = (name for name in tree.entries(directory) if ".tfvars" in name and is_sample_file(name))
    return any(sets(tree, join(directory, name), variable) for name in files)


def sets(tree: Tree, path: str, variable: str) -> bool:
    """By its text, as a sample need not parse."""
    text = text_of(tree, path).decode("utf-8-sig", errors="replace")
    return bool(re.search(rf'(?m)^[ \t]*"?{re.escape(variable)}"?[ \t]*[=:]', text))


def unless_made(tree: Tree, path: str) -> str:
    """The proviso for a missing file or directory that a script seems to put in place."""
    script = script_that_makes(tree, path)
    return f"That holds unless the pipeline puts it there, as {code(script)} suggests." if script else ""


def is_ignored(tree: Tree, path: str) -> bool:
    places = [PurePosixPath(each) for each in (path, *ancestors(path))]
    return any(place.match(pattern) for pattern in _patterns(tree, path) for place in places)


def ignores_configuration(tree: Tree, directory: str) -> bool:
    """The stock list ignores override files, which declare nothing."""
    patterns = (each for each in _patterns(tree, join(directory, "main.tf")) if each.endswith(".tf"))
    return any(
        PurePosixPath(directory, posixpath.basename(each)).match(each) for each in patterns if "override" not in each
    )


def _patterns(tree: Tree, path: str) -> Iterator[str]:
    """Anchors and exceptions are left out, which at worst makes a warning of an error."""
    for folder in ancestors(path):
        for line in text_of(tree, join(folder, ".gitignore")).decode("utf-8-sig", errors="replace").splitlines():
            pattern = line.strip().removeprefix("**/").strip("/")
            if pattern.strip("*./") and not pattern.startswith(("#", "!")):
                yield pattern
