"""Read and write case files (see tests/cases/README.md)."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

Tree = dict[str, str]
# What the tool did in one root: "errors", or else the addresses by action.
Verdict = dict[str, Any]


@dataclass
class Case:
    name: str
    why: str
    base: Tree
    head: dict[str, str | None]
    expect: list[str]
    allow: list[str] = field(default_factory=list)
    at: dict[str, str] = field(default_factory=dict)
    mentions: list[str] = field(default_factory=list)
    roots: list[str] = field(default_factory=lambda: ["."])
    registry: dict[str, Tree] = field(default_factory=dict)
    tool: str = "terraform"
    fix: list[str] | None = None
    static: bool = True
    judged: bool = True
    forecast: dict[str, Verdict] = field(default_factory=dict)
    blocks: bool | None = None
    told: bool = False
    exact: bool = False
    unwritten: list[str] = field(default_factory=list)
    never: list[str] = field(default_factory=list)
    keeps: list[str] = field(default_factory=list)
    follow: list[str | dict[str, str | None]] = field(default_factory=list)
    then: Verdict = field(default_factory=dict)
    verdict: dict[str, Verdict] = field(default_factory=dict)

    @property
    def head_tree(self) -> Tree:
        return {path: text for path, text in {**self.base, **self.head}.items() if text is not None}


def verdict_file(source: Path) -> Path:
    return source.with_suffix(".verdicts.json")


def load(source: Path) -> list[Case]:
    recorded = verdict_file(source)
    verdicts = json.loads(recorded.read_text()) if recorded.exists() else {}
    return [
        Case(name=name, verdict=verdicts.get(name, {}), **fields)
        for name, fields in yaml.load(source.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)).items()
    ]


def write_tree(folder: Path, tree: Tree, replacing: Tree | None = None) -> None:
    for path in replacing or {}:
        (folder / path).unlink(missing_ok=True)
        # Git keeps no empty directory, and Terraform would take one for an empty module.
        for parent in Path(path).parents[:-1]:
            if not any((folder / parent).iterdir()):
                (folder / parent).rmdir()
    for path, text in tree.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())


class _Dumper(yaml.SafeDumper):
    """Writes files as literal blocks, as people do."""


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
)


def save(target: Path, case: Case) -> None:
    """Write a file with this one case, and its verdict beside it."""
    fields = {key: getattr(case, key) for key in ("why", "tool", "expect", "base", "head")}
    target.write_text(yaml.dump({case.name: fields}, Dumper=_Dumper, sort_keys=False, width=120))
    save_verdicts(target, [case])


def save_verdicts(source: Path, cases: list[Case]) -> None:
    verdicts = {case.name: case.verdict for case in cases if case.verdict}
    verdict_file(source).write_text(json.dumps(verdicts, indent=1) + "\n")
