"""The memory that a long replay takes.

python -m tests.benchmarks.replay [--last 1000] CLONE
"""

import tempfile
import time
from pathlib import Path

from tests.benchmarks.measure import CURRENT, argument_parser, peak_megabytes, prepare, verdict

MOST_MEGABYTES = 500


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--last", type=int, default=1000)
    arguments = parser.parse_args()
    prepare()
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as cache:
        peak = peak_megabytes(CURRENT.command("replay", arguments.clone, "--last", arguments.last, "--offline"), cache)
    text = f"{arguments.last} changes: {time.perf_counter() - began:.0f} s, {peak:.0f} MB"
    return int(not verdict(text, peak < MOST_MEGABYTES))


if __name__ == "__main__":
    raise SystemExit(main())
