"""Has a provider tell which updates in place leave which attributes unknown.

It reads a JSON object of types, each with arguments to hold fixed, and writes the arguments by type and attribute.
"""

import json
import sys
from itertools import product
from pathlib import Path

from bot.prober.__main__ import release_of
from bot.prober.coaxing import find_least
from bot.prober.isolation import isolate
from bot.prober.offline import mock_cloud
from bot.prober.plugin import Plugin
from bot.prober.probing import Probe
from bot.prober.trials import UPDATES, Trial


def recomputing(plugin, kind, fixed):
    probe, found = Probe(plugin, kind), {}
    find_least(probe.samples, probe.bench)
    probe.bench.settle()
    held = [Trial(probe.top.children[name], value, value) for name, value in fixed.items()]
    for shape, order in product(probe.leaves, ((0, 1), (1, 0))):
        if shape.use != "output" and shape.path[0] not in ("id", *fixed):
            probe.bench.recomputed.clear()
            trial = Trial(shape, *(probe.samples.value(shape, variant) for variant in order))
            if probe.bench.run([trial, *held]).get(shape) == UPDATES:
                for attribute in probe.bench.recomputed:
                    found.setdefault(attribute, {})[shape.path[0]] = None
    return {attribute: sorted(names) for attribute, names in found.items()}


if __name__ == "__main__":
    isolate()
    binary = Path(sys.argv[1])
    with mock_cloud(release_of(binary)[0]) as cloud, Plugin(binary, cloud) as running:
        running.configure()
        json.dump({kind: recomputing(running, kind, fixed) for kind, fixed in json.load(sys.stdin).items()}, sys.stdout)
