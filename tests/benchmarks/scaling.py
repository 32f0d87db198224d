"""What ten times the input costs, in time and memory.

python -m tests.benchmarks.scaling [--only roots]

Times are of the whole command, so each includes start-up, which is reported too.
"""

import json
import tempfile

from tests.benchmarks import shapes
from tests.benchmarks.measure import CURRENT, argument_parser, medians, peak_megabytes, prepare, timed, verdict

MOST = 12
SIZES = {
    shapes.roots: 150,
    shapes.resources: 2000,
    shapes.instances: 15000,
    shapes.renames: 500,
    shapes.references: 2000,
    shapes.deployments: 20,
    shapes.cascade: 300,
    shapes.faults: 300,
    shapes.findings: 300,
    shapes.updates: 500,
    shapes.chain: 1000,
}


def build(scratch, shape):
    command = CURRENT.check(shape.build(scratch), "--offline")

    def run():
        seconds, output = timed(command, tempfile.mkdtemp(dir=scratch))
        shape.verify(json.loads(output))
        return seconds

    return run, peak_megabytes(command, tempfile.mkdtemp(dir=scratch))


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--only", choices=[shape.__name__ for shape in SIZES])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--fraction", type=float, default=1, help="of the usual sizes, for a quick trial")
    arguments = parser.parse_args()
    prepare()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        idle, _ = build(scratch, shapes.resources(1))
        print(f"start-up: {medians({'idle': idle}, arguments.runs)['idle']:.2f} s")
        for shape, usual in SIZES.items():
            count = max(2, round(usual * arguments.fraction))
            if arguments.only in (None, shape.__name__):
                (small, little), (large, much) = (build(scratch, shape(size)) for size in (count, 10 * count))
                times = medians({"small": small, "large": large}, arguments.runs)
                slower, larger = times["large"] / times["small"], much / little
                text = (
                    f"{count} to {10 * count} {shape.__name__}: {times['small']:.2f} to {times['large']:.2f} s, "
                    f"{slower:.1f} times; {little:.0f} to {much:.0f} MB, {larger:.1f} times"
                )
                results.append(verdict(text, max(slower, larger) <= MOST))
    return int(not all(results))


if __name__ == "__main__":
    raise SystemExit(main())
