"""The standard library. A function that is not here, such as `timestamp`, gives an unknown."""

from __future__ import annotations

from collections.abc import Mapping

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
from bot.hcl.functions.files import Files, OutOfReach, file_functions
from bot.hcl.scope import Function

__all__ = ["STANDARD", "Files", "OutOfReach", "functions_for"]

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
STANDARD: Mapping[str, Function] = {name: body for family in _FAMILIES for name, body in family.FUNCTIONS.items()}


def functions_for(files: Files) -> Mapping[str, Function]:
    functions = dict(STANDARD)
    functions.update(file_functions(files, in_templates=functions))
    return functions
