"""Writing a first policy."""

from __future__ import annotations

import glob
import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct, field

from bot.policy.deployments import ENVIRONMENT, is_pattern
from bot.terraform.config.description import Deployment

_UNUSED = """\
# No root seems to use these files: no unit reads them, and no root lacks a file that sets such variables.
# If a variable file is applied all the same, name it in a deployment block instead."""
_MATCHED = """\
# No root was known to use some of these variable files, and these roots declare most of what they set.
# Check each against your pipeline. A root that has a block here has no other deployments."""
_GUESSED = """\
# These deployments are inferred from the files, so an error that rests on one is only a warning.
# Uncomment those that are right, and such errors will block."""


class Draft(Struct):
    """What a policy could say of a repository. The mappings are by root."""

    unused: list[str] = field(default_factory=list)
    deployments: dict[str, list[Deployment]] = field(default_factory=dict)
    guesses: dict[str, list[Deployment]] = field(default_factory=dict)

    def text(self) -> str:
        """Empty if there is nothing to say."""
        ignored = "".join(f"  {_quoted(_pattern(path))},\n" for path in self.unused)
        guesses = ["\n".join(f"# {line}" for line in block.split("\n")) for block in _blocks(self.guesses)]
        parts = [
            *([f"{_UNUSED}\nignore = [\n{ignored}]"] if ignored else []),
            *([_MATCHED, *_blocks(self.deployments)] if self.deployments else []),
            *([_GUESSED, *guesses] if guesses else []),
        ]
        return "\n\n".join(parts) + "\n" if parts else ""


def _blocks(by_root: Mapping[str, Sequence[Deployment]]) -> Iterator[str]:
    """The deployments of a root that differ only by their names share a block."""
    for root, deployments in by_root.items():
        groups: dict[tuple[str, str], list[str]] = {}
        for each in deployments:
            paths = (posixpath.relpath(f"/{path}", f"/{root}") for path in each.var_files)
            workspace = _quoted(each.workspace, each.name) if each.workspace else ""
            var_files = _list(_quoted(path, each.name) for path in paths)
            groups.setdefault((workspace, var_files), []).append(each.name or "default")
        for (workspace, var_files), names in groups.items():
            settings = {
                "root": _quoted(_pattern(root)),
                "environments": _list(map(_quoted, names)) if names[1:] else "",
                "workspace": workspace,
                "var_files": var_files,
            }
            width = max(len(name) for name, text in settings.items() if text)
            lines = "".join(f"  {name:<{width}} = {text}\n" for name, text in settings.items() if text)
            yield f"deployment {_quoted('all' if names[1:] else names[0])} {{\n{lines}}}"


def _pattern(path: str) -> str:
    """A pattern may hold no braces, nor start with `!`."""
    return re.sub(r"[{}!]", "?", glob.escape(path))


def _list(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def _quoted(text: str, environment: str = "") -> str:
    """An HCL string, with the placeholder for the environment's name."""
    pieces = text.split(environment) if environment.replace("-", "").isalnum() and not is_pattern(text) else [text]
    escaped = (
        json.dumps(piece, ensure_ascii=False)[1:-1].replace("${", "$${").replace("%{", "%%{") for piece in pieces
    )
    return f'"{ENVIRONMENT.join(escaped)}"'
