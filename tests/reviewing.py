"""Reviewing a change that a test writes inline."""

from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import dedent

from bot.pipeline import analyse, cure
from bot.sources.git.comparison import compare_trees
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree

BACKEND = 'terraform {\n  backend "s3" {\n    key = "app"\n  }\n}\n'


def _files(tree):
    tree = {"main.tf": tree} if isinstance(tree, str) else tree
    return {path: dedent(text).lstrip("\n") if isinstance(text, str) else text for path, text in tree.items()}


def _run(step, base, changes, links, **options):
    """A side is one main.tf or a mapping; the head is the base with `changes`, where None deletes."""
    base = _files(base)
    head = {path: text for path, text in (base | _files(changes)).items() if text is not None}
    with TemporaryDirectory() as cache, Fetcher(Path(cache), offline=True) as fetcher:
        return step(compare_trees(MemoryTree(base, links), MemoryTree(head, links)), fetcher, **options)


def review(base, changes, links=None, **options):
    return _run(analyse, base, changes, links, **options)


def cured(base, changes, **options):
    return {path: data.decode() for path, data in _run(cure, base, changes, None, **options)[0].items()}


def placed(report):
    return [(one.rule, str(one.severity), f"{one.place.path}:{one.place.line}") for one in report.findings]


def moves(report):
    return sorted((move.module, move.source, move.target) for one in report.findings for move in one.moves)


def resource(kind, label, /, **arguments):
    width = max(map(len, arguments), default=0)
    lines = "".join(f"  {name:<{width}} = {value}\n" for name, value in arguments.items())
    return f'resource "{kind}" "{label}" {{\n{lines}}}\n'


def call(label, source, /, **arguments):
    return resource("", label, source=f'"{source}"', **arguments).replace('resource ""', "module")


def requires(version, name="aws"):
    entry = f'    {name} = {{ source = "hashicorp/{name}", version = "{version}" }}\n'
    return f"terraform {{\n  required_providers {{\n{entry}  }}\n}}\n"


def git_call(ref):
    return call("m", f"git::https://example.com/m.git{f'?ref={ref}' if ref else ''}")
