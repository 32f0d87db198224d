"""Imported once by the process that analyses are forked from, so that none of them pays for an import."""

import gc
import importlib

for _module in ("bot.cli", "bot.commenter", "bot.pipeline", "bot.server.isolation"):
    importlib.import_module(_module)

# The collector would otherwise write to every shared page in every child.
gc.freeze()
