"""Has a provider plan given changes. It reads a JSON list of [type, old, new], and writes whether each replaces."""

import json
import sys
from pathlib import Path

from tests.prober.__main__ import release_of
from tests.prober.offline import isolate, mock_cloud
from tests.prober.plugin import Plugin, Refused
from tests.prober.samples import Samples
from tests.prober.trials import Bench


def replaces(plugin, kind, old, new):
    """What the provider needs beside the given arguments is made up."""
    samples = Samples(kind, plugin.shape(kind)).fit(plugin)
    configs = (samples.config(((name,), value) for name, value in side.items()) for side in (old, new))
    try:
        return bool(Bench(plugin, samples).update(*configs)[2])
    except Refused as refusal:
        return str(refusal)


if __name__ == "__main__":
    isolate()
    binary = Path(sys.argv[1])
    with mock_cloud(release_of(binary)[0]) as cloud, Plugin(binary, cloud) as running:
        json.dump([replaces(running, *question) for question in json.load(sys.stdin)], sys.stdout)
