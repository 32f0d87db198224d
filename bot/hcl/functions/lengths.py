"""Functions whose result has a length that their other arguments give, even where the first is unknown.

Terraform has no such length while that argument waits for the apply, so these hold only for applied values.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from bot.hcl.values import ListValue, Unknown, Value, operators

# A longer list is rare, and each item is a term.
_LONGEST = 256


def with_known_lengths(functions: Mapping[str, Callable[..., Value]]) -> dict[str, Callable[..., Value]]:
    return {name: partial(_listed, functions[name]) for name in ("slice", "cidrsubnets")}


def _listed(function: Callable[..., Value], *arguments: Value) -> Value:
    match result := function(*arguments):
        case Unknown(op="slice", args=(source, int(start), int(end))) if 0 <= start <= end <= start + _LONGEST:
            return ListValue(operators.index(source, position) for position in range(start, end))
        case Unknown(op="cidrsubnets", args=(_, *sizes)):
            return ListValue(operators.index(result, position) for position in range(len(sizes)))
    return result
