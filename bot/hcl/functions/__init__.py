"""The standard library. A function that is not here, such as `timestamp`, gives an unknown."""

from __future__ import annotations

from collections.abc import Mapping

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

__all__ = ["OTHER_FUNCTIONS", "STANDARD", "Files", "OutOfReach", "functions_for"]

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
# What Terraform or OpenTofu has besides: the evaluator's own forms, and those that give an unknown.
OTHER_FUNCTIONS = frozenset({
    "try", "can", "convert", "type", "base64gunzip", "base64gzip", "bcrypt", "ephemeralasnull", "issensitive",
    "nonsensitive", "plantimestamp", "rsadecrypt", "timestamp", "uuid",
})  # fmt: skip


def functions_for(files: Files, is_missed: IsMissed | None = None) -> Mapping[str, Function]:
    functions = dict(STANDARD)
    functions.update(file_functions(files, functions, is_missed))
    return functions
