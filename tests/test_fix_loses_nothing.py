"""The files of the cases are littered with what an edit could damage, and `fix` must leave all of it as it was."""

import difflib
import os
import posixpath
import random
import re
from dataclasses import replace

import pytest

from tests.oracle import subject
from tests.test_cases import CASES

PER_RULE = int(os.environ.get("FORESHOCK_CASES_PER_RULE", "6"))
COMMENTS = ["# kept  a = 1", '// kept "1.0.0"', "/* kept */", "# kept caf\udce9"]
BLOCKS = [
    'locals {{\n\tkept{0}   = <<EOT\na = 1 # kept\nlong_name = 2\nresource "a" "b" {{\nEOT\n  kept_too{0}="x"   \n}}',
    "/* kept\nversion = 1\n# kept\n*/",
]
INPUT = "  kept = <<EOT\na = 1\nlong_name = 2 # kept\nEOT"
# A cure may rewrite these, and what its finding names. What stands after them on their line must stay.
_CURED = re.compile(r"\b(version|source|from|to|count|for_each)\s*=|count\.index")
_ALIGNMENT = re.compile(r"[ \t]+(?==|#|//|/\*)")


def littered(text, path, seed):
    lines = []
    for line in text.splitlines():
        chance = random.Random(f"{seed} {line}")
        if line[:1].isalpha() and chance.random() < 0.3 and "<<" not in text:
            lines.append(chance.choice(BLOCKS).format(f"_{re.sub(r'[^a-z]', '', path)}{len(lines)}"))
        lines.append(
            f"{line} {chance.choice(COMMENTS)}" if line and chance.random() < 0.5 and "<<" not in text else line
        )
        if line.startswith("module ") and line.endswith("{"):
            lines.append(INPUT)
    chance = random.Random(f"{seed} {path}")
    ends = chance.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
    text = "".join(line + chance.choice(ends) for line in "\n".join(lines).split("\n"))
    return chance.choice(["", "\ufeff"]) + (text.rstrip("\r\n") if chance.random() < 0.3 else text)


def with_litter(files, seed):
    result = {path: littered(text, path, seed) if path.endswith(".tf") else text for path, text in files.items()}
    directories = {posixpath.dirname(path) for path in files if path.endswith(".tf")}
    return result | {posixpath.join(each, "kept.tf"): 'variable "kept" { default = "" }\n' for each in directories}


def damage(before, after, named):
    """The old lines that do not survive, with their line ends, but for their alignment or the cure itself."""
    if before.startswith("\ufeff") != after.startswith("\ufeff"):
        yield "the byte order mark"
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix("\ufeff")) for text in (before, after))
    if old and not old[-1].endswith("\n"):
        last, lines = _ALIGNMENT.sub("", old[-1]), (_ALIGNMENT.sub("", line) for line in reversed(new))
        old[-1] += next((line.removeprefix(last) for line in lines if line.startswith(last)), "")
    for _, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for line in old[start:end]:
            rest = [_ALIGNMENT.sub("", each) for each in new[new_start:new_end]]
            tail = re.search(r"(?:(?:#|//|/\*) kept.*)?\r?\n?\Z", line)[0]
            is_meant = _CURED.search(line) or any(name in line for name in named)
            is_cured = is_meant and any(each.endswith(_ALIGNMENT.sub("", tail)) for each in rest)
            if _ALIGNMENT.sub("", line) not in rest and not is_cured:
                yield line
    for text in (r"<<EOT\r?\n.*?EOT", r"(?:#|//) kept[^\r\n]*", r"/\* kept.*?\*/"):
        remaining = iter(re.findall(text, after, re.S))
        yield from (each for each in re.findall(text, before, re.S) if each not in remaining)


CURABLE = [case for case in CASES if case.fix is not None or (case.keeps and not case.unwritten)]


@pytest.mark.parametrize("rule", sorted({rule for case in CURABLE for rule in case.expect}))
def test_fix_changes_nothing_but_what_it_cures(rule, tmp_path):
    cases = [case for case in CURABLE if rule in case.expect]
    chance = random.Random(rule)
    for seed in range(PER_RULE):
        case = chance.choice(cases)
        base, head = (with_litter(files, seed) for files in (case.base, case.head_tree))
        registry = {name: files | {"kept.tf": 'variable "kept" {}\n'} for name, files in case.registry.items()}
        case = replace(case, base=base, head=dict.fromkeys(base) | head, registry=registry)
        fixed = subject.cured(case, tmp_path / "cache", unsafe=True)
        findings = subject.report(case, head, tmp_path / "cache").findings
        named = {name for finding in findings for name in re.findall(r"`(\w+[._]\S+)`", finding.evidence)}
        named |= {name.removeprefix("var.") for name in named}
        assert fixed != head, (case.name, seed)
        assert [line for path in head for line in damage(head[path], fixed[path], named)] == [], (case.name, seed)
