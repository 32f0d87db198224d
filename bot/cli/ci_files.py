"""The files that make a repository's CI run foreshock."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bot.sources.trees.tree import Tree, text_of

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the templates inside the package; a checkout has them at its top.
_TEMPLATES = (_PACKAGE / "ci_templates", _PACKAGE.parent / "templates")
_MARKS = {"gitlab": (".gitlab-ci.yml", ".gitlab"), "gitea": (".gitea", ".forgejo"), "github": (".github",)}
_HOSTS = {"gitlab": "gitlab", "gitea": "gitea|forgejo|codeberg", "github": "github"}
_ACTION = "OWNER/foreshock"
_GITLAB_FILE = ".gitlab/foreshock.yml"


class CiSetup(NamedTuple):
    files: dict[str, str]
    # What is left to do by hand.
    steps: list[str]


def forge_of(remotes: Sequence[str], tree: Tree) -> str | None:
    """By the remote's host, and failing that by the files of its CI."""
    hosts = " ".join(re.split(r"[:/]", re.sub(r"^(\w+://)?([^@/]*@)?", "", url))[0] for url in remotes[:1])
    by_host = (forge for forge, pattern in _HOSTS.items() if re.search(pattern, hosts))
    by_files = (forge for forge, names in _MARKS.items() if any(map(tree.entry, names)))
    return next(by_host, None) or next(by_files, None)


def ci_setup(forge: str | None, tree: Tree, source: str | None) -> CiSetup:
    if forge == "github":
        return _for_github(tree, source)
    if forge == "gitlab":
        return _for_gitlab(tree, source)
    if forge == "gitea":
        return CiSetup(
            {}, ["On Gitea and Forgejo, foreshock runs as a server and needs no CI file: see docs/install.md."]
        )
    return CiSetup({}, ["Neither the remote nor the files show the forge. Name it with --forge to get a CI file."])


def _for_github(tree: Tree, source: str | None) -> CiSetup:
    for path in tree.files(".github/workflows"):
        if re.search(rb"(?m)^[^#\n]*(?:/foreshock@|foreshock (?:review|check))", text_of(tree, path)):
            return CiSetup({}, [f"{path} already runs foreshock."])
    files = {
        ".github/workflows/foreshock.yml": _template("github-workflow.yml"),
        ".github/workflows/foreshock-forks.yml": _template("github-forks.yml"),
    }
    steps = [] if source else [f"In the workflow, put the repository that holds foreshock in place of {_ACTION}."]
    return CiSetup(
        {path: text.replace(f"uses: {_ACTION}@", f"uses: {source or _ACTION}@") for path, text in files.items()},
        [*steps, "Merge the workflows, and then require the status `foreshock` in the branch's ruleset."],
    )


def _for_gitlab(tree: Tree, source: str | None) -> CiSetup:
    if b"foreshock" in text_of(tree, ".gitlab-ci.yml"):
        return CiSetup({}, [".gitlab-ci.yml already runs foreshock."])
    address = source or "git+https://HOST/GROUP/foreshock.git@TAG"
    include = f"include:\n  - local: {_GITLAB_FILE}\n    inputs:\n      source: {address}\n"
    files = {_GITLAB_FILE: _template("gitlab-ci.yml")}
    steps = [] if source else ["As `source`, give the address to install foreshock from."]
    if tree.entry(".gitlab-ci.yml"):
        steps.insert(0, f"Add this to .gitlab-ci.yml:\n{include.rstrip()}")
    else:
        # GitLab makes no pipeline for a job of the default stage alone.
        files[".gitlab-ci.yml"] = f"{include}      stage: test\n"
    return CiSetup(files, [*steps, "Under Settings → Merge requests, turn on Pipelines must succeed."])


def _template(name: str) -> str:
    """Without the comment at its top, which says how to save it."""
    text = (next(folder for folder in _TEMPLATES if folder.is_dir()) / name).read_text(encoding="utf-8")
    return re.sub(r"\A(?:#.*\n)+", "", text)
