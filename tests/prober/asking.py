"""Has a provider plan given changes. It reads a JSON list of [type, old, new], and writes whether each replaces."""

import json
import sys
from pathlib import Path

from bot.prober.__main__ import release_of
from bot.prober.isolation import isolate
from bot.prober.offline import mock_cloud
from bot.prober.plugin import Plugin, Refused
from bot.prober.samples import Samples
from bot.prober.trials import Bench


def replaces(plugin, kind, old, new):
    """What the provider needs beside the given arguments is made up."""
    samples = Samples(kind, plugin.shape(kind)).fit(plugin)
    if "id" in old:
        samples.scalars["id",] = samples.seeds.values["id"] = [old["id"]]
    configs = (samples.config(((name,), side[name]) for name in side if name != "id") for side in (old, new))
    try:
        return bool(Bench(plugin, samples).update(*configs)[2])
    except Refused as refusal:
        return str(refusal)


if __name__ == "__main__":
    isolate()
    binary = Path(sys.argv[1])
    with mock_cloud(release_of(binary)[0]) as cloud, Plugin(binary, cloud) as running:
        running.configure()
        json.dump([replaces(running, *question) for question in json.load(sys.stdin)], sys.stdout)
