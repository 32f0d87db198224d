"""A marker is planted wherever a secret may stand in the cases, and looked for in all that foreshock says."""

import difflib
import os
import posixpath
import random
import re
from dataclasses import replace

import pytest

from bot.commenter.positions import Diff
from bot.report.markdown_finding import render_finding
from bot.review.verdict import status_of
from tests.oracle import subject
from tests.test_cases import CASES

MARKER = "hunter2"
# Of each rule's cases, so many are tried. Raise it for a longer run.
PER_RULE = int(os.environ.get("FORESHOCK_CASES_PER_RULE", "4"))
# Most are names that no list of secret names would have.
SETTINGS = ["uri", "pat", "external_id", "key", "path", "dsn", "passphrase", "sas", "x", "endpoint_url", "user"]
VALUES = [
    '"{}"',
    '"mongodb://app:{}@db.invalid"',
    '"https://me:p/{}@one.invalid"',
    '"https://one.invalid/?sig={}"',
    '"${{path.module}}/{}"',
    '["a", "{}"]',
    '{{ "{}" = "a" }}',
    'base64encode("{}")',
    "<<EOT\n{0}\n  name = {0}\nEOT",
]
COMMENTS = ["# {}", "// {}", "/* {} */", '# secret_key = "{}"', "/*\n{}\n*/"]
_OPENING = re.compile(r'^(provider|module) "[\w-]+" \{$', re.M)


def planted(text, seed, side):
    """Lines that both sides share get the same secrets, unless a secret is one that the change rotates."""

    def chosen(*key):
        return random.Random(f"{seed} {key}")

    def secret(chance):
        return chance.choice([MARKER, f"{MARKER}-{side}"])

    def with_setting(opening):
        chance = chosen(opening[0])
        if opening[1] == "module":
            return f"{opening[0]}\n  planted = {chance.choice(VALUES).format(MARKER)}"
        name = chance.choice(SETTINGS)
        return f"{opening[0]}\n  {name} = {chance.choice(VALUES).format(secret(chance))}"

    def with_comment(line):
        chance = chosen(line)
        comment = chance.choice(COMMENTS).format(MARKER)
        return chance.choice([line, f"{line} {comment}", f"{comment}\n{line}"])

    lines = text.split("\n") if "<<" not in text else [text]
    text = _OPENING.sub(with_setting, text)
    if len(lines) > 1:
        original = set(filter(None, lines))
        text = "\n".join(with_comment(line) if line in original else line for line in text.split("\n"))
    return re.sub(r'(source\s*=\s*"git::https://)', rf"\1me:{MARKER}@", text)


def with_secrets(case, seed):
    def tree(files, side):
        result = {
            path: planted(text, seed, side) if text and path.endswith(".tf") else text for path, text in files.items()
        }
        variable = f'variable "planted" {{\n  sensitive = true\n  default   = "{MARKER}"\n}}\n'
        directories = {posixpath.dirname(path) for path, text in files.items() if text and path.endswith(".tf")}
        return result | {posixpath.join(directory, "planted.tf"): variable for directory in directories}

    base, head = tree(case.base, "old"), tree(case.head_tree, "new")
    registry = {release: tree(files, "old") for release, files in case.registry.items()}
    return replace(case, base=base, head=dict.fromkeys(base) | head, registry=registry)


def comments(case, report):
    """Each thread, with its suggestion if it gets one, and the status."""
    sides = {path: (case.base.get(path, ""), case.head_tree.get(path, "")) for path in {*case.base, *case.head_tree}}
    unified = (
        line
        for path, texts in sides.items()
        for line in difflib.unified_diff(*(text.splitlines() for text in texts), f"a/{path}", f"b/{path}", lineterm="")
    )
    diff = Diff("\n".join(unified), {path: new.encode().splitlines() for path, (_, new) in sides.items()})
    for finding in report.findings:
        cure = diff.suggestion(finding)
        yield render_finding(finding, lambda _: "link", cure and "\n".join(cure.after))
    yield repr(status_of(report, lambda _: "link"))


def said(case, tmp_path, capfd, caplog):
    with caplog.at_level("DEBUG"):
        report = subject.report(case, case.head_tree, tmp_path / "cache")
    texts = [*subject.printed(case, report).values(), *comments(case, report), *capfd.readouterr(), caplog.text]
    return report, "\n".join(texts)


def leaks(text):
    return [line for line in text.splitlines() if MARKER in line.lower()]


@pytest.mark.parametrize("rule", sorted({rule for case in CASES for rule in case.expect}))
def test_secrets_beside_a_finding(rule, tmp_path, capfd, caplog):
    cases = [case for case in CASES if rule in case.expect]
    found = set()
    for seed, case in enumerate(random.Random(rule).sample(cases, min(len(cases), PER_RULE))):
        report, text = said(with_secrets(case, seed), tmp_path, capfd, caplog)
        assert leaks(text) == [], case.name
        found |= {finding.rule for finding in report.findings}
    assert rule in found
