"""Reads a provider's refusal to plan, and tries the other arguments that it names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from bot.prober.plugin import Crashed, Refused
from bot.prober.samples import Samples
from bot.prober.shapes import Shape
from bot.prober.trials import Bench

MOST_STEPS = 8
MOST_ATTEMPTS = 10


def find_least(samples: Samples, bench: Bench) -> None:
    """Adds to the least configuration, or changes it, for as long as that ends one refusal after another."""

    def refusal() -> Refused | None:
        try:
            bench.created(samples.config(()))
        except Crashed:
            raise
        except Refused as error:
            return error
        return None

    current = refusal()
    for _ in range(MOST_STEPS):
        if current is None:
            return
        if samples.refit(current.complaints):
            current = refusal()
            continue
        for shape, variant in islice(_suggestions(samples, samples.top, str(current)), MOST_ATTEMPTS):
            always, scalars = list(samples.seeds.always), dict(samples.scalars)
            samples.seeds.always.extend(".".join(shape.path[: depth + 1]) for depth in range(len(shape.path)))
            if not shape.nesting:
                values = samples.scalars_of(shape)
                samples.scalars[shape.path] = values[variant:] + values[:variant]
            if str(after := refusal()) != str(current):
                current = after
                break
            samples.seeds.always[:], samples.scalars = always, scalars
        else:
            return


def attempts(samples: Samples, bench: Bench, shape: Shape) -> Iterator[None]:
    """Yields after each way of making an argument's change plannable. The last way is left in force."""
    for _ in range(MOST_STEPS):
        refusal = bench.refusals.get(shape)
        if isinstance(refusal, Crashed):
            return
        bench.refusals.pop(shape, None)
        if refusal and not samples.refit(refusal.complaints):
            bench.refusals[shape] = refusal
            break
        yield
        if shape not in bench.refusals:
            break
    if shape.dotted in samples.seeds.beside:
        return
    if refusal := bench.refusals.get(shape):
        others = _suggestions(samples, shape, str(refusal))
    else:
        others = _switches(samples.top, shape)
    for other, variant in islice(others, MOST_ATTEMPTS):
        samples.seeds.beside[shape.dotted] = {other.dotted: samples.value(other, variant)}
        yield
    samples.seeds.beside.pop(shape.dotted, None)


def _switches(top: Shape, shape: Shape) -> Iterator[tuple[Shape, int]]:
    """A change that a provider ignores is mostly that of a feature which is turned off."""
    parent = top[shape.path[:-1]]
    flags = (other for other in parent.children.values() if other.type == "bool" and "enable" in other.name)
    return ((flag, 0) for flag in flags if flag.use != "output" and flag is not shape)


def _suggestions(samples: Samples, tried: Shape, text: str) -> Iterator[tuple[Shape, int]]:
    """Arguments that the text names, each with the place of a value to try; values that it names come first."""
    words = set(re.findall(r"[\w-]+", text))
    named = [shape for shape in samples.top.walk() if shape.name in words and shape is not tried]
    # The nearest of several arguments with one name is the likeliest.
    named.sort(key=lambda shape: (shape.path[:-1] != tried.path[:-1], len(shape.path)))
    found = []
    for shape in named:
        is_listed = shape.type == "bool" or shape.path in samples.listed
        values = samples.scalars_of(shape) if is_listed else [None]
        found += [(str(value) not in words and min(place, 1), shape, place) for place, value in enumerate(values)]
    return ((shape, place) for _, shape, place in sorted(found, key=lambda each: each[0]))
