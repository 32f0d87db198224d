"""What `terraform console` and our evaluator make of an expression, in a form that can be compared."""

import base64
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from bot.hcl.functions import STANDARD
from bot.hcl.values import EvaluationError, ListValue, MapValue, SetValue, is_known
from tests.hcl.evaluation import run

BATCH = 500
_MARKERS = {ListValue: "list", SetValue: "set", MapValue: "map"}


class Answer(NamedTuple):
    json: str
    # JSON hides which collections are lists, sets and maps. These are they, in order of appearance.
    collections: tuple = ()


ERROR = Answer("error")
UNKNOWN = Answer("unknown")


def ours(expression):
    try:
        value = run(expression)
    except EvaluationError:
        return ERROR
    return Answer(STANDARD["jsonencode"](value), tuple(_collections(value))) if is_known(value) else UNKNOWN


def _collections(value):
    if type(value) in _MARKERS:
        yield _MARKERS[type(value)]
    if isinstance(value, dict):
        value = tuple(value[key] for key in sorted(value))
    if isinstance(value, tuple | SetValue):
        for item in value:
            yield from _collections(item)


def theirs(tool, expressions):
    batches = [expressions[start : start + BATCH] for start in range(0, len(expressions), BATCH)]
    return [answer for batch in batches for answer in _ask(tool, batch)]


def _ask(tool, expressions):
    # The console stops at the first error, so each expression is tried on its own.
    entries = "".join(
        f'try([for v in [{each}] : ["@@${{base64encode(jsonencode(v))}}", v]], "@@"),\n' for each in expressions
    )
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "main.tf").write_text(f"locals {{\nall = [\n{entries}]\n}}\n", encoding="utf-8")
        Path(directory, "cli.tfrc").touch()
        console = subprocess.run(
            [Path(os.environ["TF_TOOLS"], "bin", tool).absolute(), "console", "-no-color"],
            input="local.all\n",
            cwd=directory,
            env={"CHECKPOINT_DISABLE": "1", "HOME": directory, "TF_CLI_CONFIG_FILE": "cli.tfrc"},
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
    printed = re.findall(r'"@@([^"]*)"(.*?)(?="@@|\Z)', console.stdout, re.DOTALL)
    if len(printed) != len(expressions):
        raise RuntimeError(f"{tool} console failed:\n{console.stderr[:4000]}{console.stdout[:1000]}")
    return [
        Answer(base64.b64decode(encoded).decode(), tuple(re.findall(r"to(list|set|map)\([\[{]", shown)))
        if encoded
        else ERROR
        for encoded, shown in printed
    ]
