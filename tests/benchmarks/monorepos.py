"""Speed on two public monorepos, as ratios within one run.

python -m tests.benchmarks.monorepos --components CLONE --environments CLONE

The clones are of cloudposse/terraform-aws-components and ministryofjustice/cloud-platform-environments, and are only
read. tflint comes from $TF_TOOLS/bin or the PATH.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

from tests.benchmarks.measure import (
    CURRENT,
    argument_parser,
    borrow,
    check_out,
    commit,
    git,
    medians,
    peak_megabytes,
    prepare,
    timed,
    verdict,
)

ADDED = '\nresource "null_resource" "benchmark" {}\n'


def check(repository):
    return CURRENT.check(repository, "--offline")


def checkout(source, target):
    check_out(borrow(source, target))
    commit(target)
    return sorted({(target / path).parent for path in git(target, "ls-files", "*.tf").splitlines()})


def add_resource(directory):
    files = [file for file in sorted(directory.glob("*.tf")) if not file.is_symlink() and "override" not in file.name]
    with next((file for file in files if file.name == "main.tf"), files[0]).open("a") as file:
        file.write(ADDED)


def against_tflint(source, scratch, runs):
    tflint = shutil.which("tflint", path=f"{os.environ.get('TF_TOOLS', '.')}/bin:{os.environ['PATH']}")
    if not tflint:
        raise SystemExit("tflint is neither in $TF_TOOLS/bin nor on the PATH")
    clone = scratch / "components"
    directories = checkout(source, clone)
    for directory in directories:
        add_resource(directory)
    commit(clone)

    def ours():
        seconds, output = timed(check(clone), tempfile.mkdtemp(dir=scratch))
        assert len(json.loads(output)["roots"]) > len(directories) / 2
        return seconds

    def theirs():
        return timed([tflint, "--recursive"], scratch, cwd=clone, statuses=(0, 1, 2))[0]

    times = medians({"ours": ours, "theirs": theirs}, runs)
    ratio, memory = times["theirs"] / times["ours"], peak_megabytes(check(clone), tempfile.mkdtemp(dir=scratch))
    text = f"{len(directories)} directories: {times['ours']:.2f} s, tflint {times['theirs']:.2f} s, ratio {ratio:.1f}"
    return [verdict(text, ratio >= 10), verdict(f"{memory:.0f} MB", memory < 500)]


def one_root_of_many(source, scratch, runs):
    whole, alone = scratch / "whole", scratch / "alone"
    directories = checkout(source, whole)
    # Of the median size, so that it is neither trivial nor large enough to hide the rest.
    root = sorted(directories, key=lambda one: sum(file.lstat().st_size for file in one.glob("*.tf")))[
        len(directories) // 2
    ]
    copy = alone / root.relative_to(whole)
    shutil.copytree(root, copy)
    git(alone, "init", "--quiet")
    commit(alone)
    for repository, directory in ((whole, root), (alone, copy)):
        add_resource(directory)
        commit(repository)

    def run(repository, cache):
        seconds, output = timed(check(repository), cache or tempfile.mkdtemp(dir=scratch))
        assert [one["path"] for one in json.loads(output)["roots"]] == [str(root.relative_to(whole))]
        return seconds

    results = []
    for name, cache, most in (("warm", scratch / "warm", 2), ("cold", None, 4)):
        contenders = {one: lambda one=one, cache=cache: run(one, cache) for one in (whole, alone)}
        medians(contenders, 1)
        times = medians(contenders, 3 * runs)
        ratio = times[whole] / times[alone]
        text = (
            f"1 root of {len(directories)}, {name}: {times[whole]:.2f} s, alone {times[alone]:.2f} s, ratio {ratio:.1f}"
        )
        results.append(verdict(text, ratio <= most))
    return results


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--components", type=Path)
    parser.add_argument("--environments", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    if not arguments.components and not arguments.environments:
        parser.error("name at least one clone")
    prepare()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        for source, benchmark in ((arguments.components, against_tflint), (arguments.environments, one_root_of_many)):
            results += benchmark(source.resolve(), Path(scratch), arguments.runs) if source else []
    return int(not all(results))


if __name__ == "__main__":
    raise SystemExit(main())
