"""The standard library. A function that is not here gives an unknown."""

from __future__ import annotations

from typing import cast

from bot.hcl.evaluation.scope import Function
from bot.hcl.functions import (
    collections,
    conversions,
    dates,
    encoding,
    formatting,
    network,
    numeric,
    patterns,
    sets,
    strings,
    yaml_text,
)
from bot.hcl.functions.files import Files, IsMissed, OutOfReach, file_functions
from bot.hcl.functions.signature import Builtin
from bot.hcl.values.traits import TRAITS

__all__ = ["FILE_FUNCTIONS", "FORMS", "STANDARD", "Files", "OutOfReach", "functions_for"]

_FAMILIES = (
    collections,
    conversions,
    dates,
    encoding,
    formatting,
    network,
    numeric,
    patterns,
    sets,
    strings,
    yaml_text,
)
STANDARD: dict[str, Builtin] = {name: function for family in _FAMILIES for name, function in family.FUNCTIONS.items()}
# These are written as calls, and are forms of the evaluator or of the console.
FORMS = frozenset({"try", "can", "convert", "type"})
# No file is read until one of these functions is called.
TRAITS.update(STANDARD | file_functions(cast(Files, None), STANDARD))
FILE_FUNCTIONS = frozenset(name for name, traits in TRAITS.items() if traits.reads_file)


def functions_for(
    files: Files, is_missed: IsMissed | None = None, table: type[dict[str, Function]] = dict
) -> dict[str, Function]:
    """Templates look their functions up in the same table."""
    functions = table(STANDARD)
    functions.update(file_functions(files, functions, is_missed))
    return functions
