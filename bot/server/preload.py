"""Imported once by the process that analyses are forked from, so that none of them pays for an import."""

import gc
import importlib
import pkgutil

from bot.hcl.syntax.parse import warm_up

# With every module inside them, since several are imported only on demand.
_PARTS = (
    "bot.hcl",
    "bot.sources",
    "bot.terraform",
    "bot.stacks",
    "bot.diff",
    "bot.analyzers",
    "bot.pipeline",
    "bot.review",
)
_OTHERS = ("bot.cli", "bot.server.isolation", "rapidfuzz", "requests", "yaml")

for _part in _PARTS:
    for _module in pkgutil.walk_packages(importlib.import_module(_part).__path__, f"{_part}."):
        importlib.import_module(_module.name)
for _name in _OTHERS:
    importlib.import_module(_name)
warm_up()

# The collector would otherwise write to every shared page in every child.
gc.freeze()
