"""The arguments that read files, such as templates and YAML."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from bot.hcl.references import calls
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.terraform.addresses import Name
from bot.terraform.config.declarations import Argument
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.graph import Vertex, holder
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import Placed, mentions

_FILE_CALL = rb"file\w*+(?:\s|/\*.*?\*/)*+\("


def reads_files(argument: Argument) -> bool:
    try:
        return any("file" in name for name in calls(argument.expression))
    except (HclSyntaxError, LimitExceeded):
        return False


def file_readers(node: ModuleNode) -> Iterator[Vertex]:
    return (holder(node, name, placed) for name, placed in (_reading(node.module) if node.module else ()))


def read_data_files(root: Root) -> None:
    """Evaluates every argument that reads a file, so that the working directory notes which they are."""
    for node, module in root.loaded:
        for name, placed in _reading(module):
            block = module.block(name)
            for scope in root.scopes_of(node):
                for key in scope.expansion(block) if block else [None]:
                    if block and placed.iterators:
                        scope.arguments(block, key)
                    else:
                        evaluate_or_unknown(placed.argument, scope.within(block, key) if block else scope.hcl)


@lru_cache(maxsize=2048)
def _reading(module: Module) -> list[tuple[Name, Placed]]:
    return [(name, placed) for name, placed in mentions(module, _FILE_CALL) if reads_files(placed.argument)]
