"""python -m tests.differential.replacements PATH/terraform-provider-aws_v6.46.0 --changes 350 --seed 1"""

import argparse
import json
import os
import sys
from pathlib import Path
from random import Random

from bot.prober.__main__ import release_of
from bot.prober.isolation import isolate
from bot.prober.offline import mock_cloud
from bot.prober.plugin import Plugin
from bot.prober.shapes import shape_of
from bot.providers.history import PROVIDER_BLOCK
from tests.differential.replacements.changes import Maker
from tests.differential.replacements.planning import Planner, files_of
from tests.reviewing import BACKEND, requires, review

LEAST_RIGHT, LEAST_FOUND = 0.99, 0.95
SAVED = Path(__file__).parents[3] / ".tools" / "replacements"


def judged(binary, provider, count, seed):
    """The changes that Terraform plans without an error, and whose base it would leave standing."""
    with mock_cloud(provider) as cloud:
        with Plugin(binary, cloud) as plugin:
            plugin.configure()
            maker = Maker(plugin, Random(seed))
            changes = [maker.change(f"c{number}") for number in range(count)]
            settings = shape_of(plugin.declared(PROVIDER_BLOCK))
            planner = Planner(Path(os.environ["TF_TOOLS"], "bin", "terraform"), binary, cloud, settings)
        for side in ("base", "head"):
            while True:
                replaced, failed = planner.plan([thing for change in changes for thing in change], side)
                unfit = failed | replaced if side == "base" else failed
                changes = [change for change in changes if not any(thing.name in unfit for thing in change)]
                if not failed:
                    break
    things = [thing for change in changes for thing in change]
    return {
        "changes": len(changes),
        **{side: files_of(things, side) for side in ("base", "head")},
        "edits": {thing.address: thing.edit for thing in things},
        "replaced": [thing.address for thing in things if thing.name in replaced],
    }


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential.replacements")
    parser.add_argument("binary", type=Path)
    parser.add_argument("--changes", type=int, default=350)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    provider, version = release_of(options.binary)
    isolate()

    # Terraform's answers are kept, so that a change to foreshock can be scored again at once.
    saved = SAVED / f"{provider}-{version}-{options.changes}-{options.seed}.json"
    if not saved.exists():
        SAVED.mkdir(parents=True, exist_ok=True)
        saved.write_text(json.dumps(judged(options.binary.absolute(), provider, options.changes, options.seed)))
    run = json.loads(saved.read_text())
    (forecast,) = review(run["base"] | {"terraform.tf": BACKEND + requires(str(version), provider)}, run["head"]).roots

    real, sure, unsure = set(run["replaced"]), set(forecast.replaced), set(forecast.maybe_replaced)
    for word, addresses in (("wrong", sure - real), ("missed", real - sure - unsure)):
        for address in sorted(addresses):
            print(f"{word}: {address}: {run['edits'][address]}")
    print(
        f"{provider} {version}: {run['changes']} changes, {len(run['edits'])} resources. "
        f"{len(sure & real)} of {len(sure)} `replaced` are right, and {len(unsure & real)} of {len(unsure)} "
        f"`maybe_replaced` happen. {len(real & (sure | unsure))} of {len(real)} real replacements are in a list."
    )
    sys.exit(len(sure & real) < LEAST_RIGHT * len(sure) or len(real & (sure | unsure)) < LEAST_FOUND * len(real))


if __name__ == "__main__":
    main()
