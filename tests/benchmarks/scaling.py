"""What ten times the input costs, in time and memory.

python -m tests.benchmarks.scaling [--only roots]

Times are of the whole command, so each includes start-up, which is reported too.
"""

import argparse
import json
import tempfile
from pathlib import Path

from tests.benchmarks.measure import check, commit, git, medians, peak_megabytes, prepare, timed, verdict

MOST = 12


def queue(name, number):
    return f'resource "aws_sqs_queue" "{name}" {{\n  name = "queue-{number}"\n  delay_seconds = {number % 7}\n}}\n\n'


def roots(count):
    call = 'module "app" {\n  source = "../../modules/app"\n}\n'
    base = {f"envs/{n}/main.tf": call + queue("own", n) for n in range(count)}
    shared = "".join(queue(f"q{n}", n) for n in range(10))
    return base | {"modules/app/main.tf": shared}, {"modules/app/main.tf": shared.replace('"q0"', '"first"')}, count


def resources(count):
    text = "".join(queue(f"q{n}", n) for n in range(count))
    return {"main.tf": text + queue("last", count)}, {"main.tf": text}, 1


def instances(count):
    text = 'resource "aws_sqs_queue" "q" {{\n  count = {}\n  name  = "queue-${{count.index}}"\n}}\n'
    return {"main.tf": text.format(count)}, {"main.tf": text.format(count // 2)}, count - count // 2


def renames(count):
    base, head = ("".join(queue(f"{prefix}{n}", n) for n in range(count)) for prefix in ("old", "new"))
    return {"main.tf": base}, {"main.tf": head}, count


SIZES = {roots: 150, resources: 2000, instances: 15000, renames: 500}


def build(scratch, shape, count):
    base, head, destroyed = shape(count)
    repository = Path(tempfile.mkdtemp(dir=scratch))
    git(repository, "init", "--quiet")
    for files in (base, head):
        for path, text in files.items():
            (repository / path).parent.mkdir(parents=True, exist_ok=True)
            (repository / path).write_text(text)
        commit(repository)

    def run():
        seconds, output = timed(check(repository), tempfile.mkdtemp(dir=scratch))
        report = json.loads(output)
        assert sum(len(root["destroyed"]) for root in report["roots"]) == destroyed, report["unchecked"]
        assert all(finding["edits"] for finding in report["findings"])
        return seconds

    return run, peak_megabytes(check(repository), tempfile.mkdtemp(dir=scratch))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=[shape.__name__ for shape in SIZES])
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    prepare()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        idle, _ = build(scratch, resources, 1)
        print(f"start-up: {medians({'idle': idle}, arguments.runs)['idle']:.2f} s")
        for shape, count in SIZES.items():
            if arguments.only in (None, shape.__name__):
                (small, little), (large, much) = (build(scratch, shape, size) for size in (count, 10 * count))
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
