"""Three changes to terraform-aws-modules/terraform-aws-vpc, beside `terraform init` and `validate`.

python -m tests.benchmarks.validate CLONE [--modules DIRECTORY]

Each changes a local: in one example a tag, and the address range, which replaces nearly all that it has; and a
condition in the module that the examples share. Terraform runs in every directory that foreshock reports, with its
providers on the disk already. foreshock runs with an empty cache, and with the one that its review of another edit to
the same file left. One example calls terraform-aws-s3-bucket, and is left out of Terraform's time unless that is among
the modules.
"""

import json
import shutil
import statistics
import tempfile
from pathlib import Path

from tests.benchmarks import local_modules
from tests.benchmarks.measure import (
    CURRENT,
    argument_parser,
    borrow,
    check_out,
    commit,
    git,
    medians,
    prepare,
    timed,
    verdict,
)
from tests.benchmarks.yardsticks import terraform

# The file, what is replaced in it and by what, and the least ratio.
CHANGES = {
    "tag": ("examples/simple/main.tf", 'GithubOrg  = "terraform-aws-modules"', 'GithubOrg  = "acme"', 20),
    "range": ("examples/simple/main.tf", 'vpc_cidr = "10.0.0.0/16"', 'vpc_cidr = "10.1.0.0/16"', 20),
    "module": ("main.tf", "create_vpc = var.create_vpc && var.putin_khuylo", "create_vpc = var.create_vpc", 100),
}


def compare(name, clone, runs, scratch, variables):
    path, old, new, at_least = CHANGES[name]
    text = (clone / path).read_text()
    assert old in text, f"{path} no longer has: {old}"
    earlier = Path(tempfile.mkdtemp(dir=scratch))
    (clone / path).write_text(f"{text}\n# An earlier edit.\n")
    commit(clone)
    timed(CURRENT.check(clone), earlier, variables=variables)
    git(clone, "reset", "--quiet", "--hard", "HEAD~1")
    (clone / path).write_text(text.replace(old, new))
    commit(clone)

    def ours(given=None):
        cache = tempfile.mkdtemp(dir=scratch)
        if given:
            shutil.copytree(given, cache, dirs_exist_ok=True)
        return timed(CURRENT.check(clone), cache, variables=variables)

    def theirs():
        return [seconds for root in roots if (seconds := terraform(clone / root, variables))]

    roots = [root["path"] for root in json.loads(ours()[1])["roots"]]
    # One directory is timed several times, as many directories even each other out.
    rounds = [theirs() for _ in range(runs if len(roots) == 1 else 1)]
    total = statistics.median(map(sum, rounds))
    print(f"       the {name}: Terraform {total:.1f} s in {len(rounds[0])} of {len(roots)} directories")
    times = medians({"an empty": lambda: ours()[0], "a warm": lambda: ours(earlier)[0]}, runs)
    ratios = {f"with {cache} cache: {seconds:.3f} s": total / seconds for cache, seconds in times.items()}
    results = [verdict(f"{text}, ratio {ratio:.1f}", ratio >= at_least) for text, ratio in ratios.items()]
    return all(results)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--modules", help=local_modules.HELP)
    parser.add_argument("--only", choices=CHANGES)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    prepare()
    with tempfile.TemporaryDirectory() as scratch, local_modules.local_modules(arguments.modules, scratch) as variables:
        check_out(clone := borrow(arguments.clone, Path(scratch, "vpc")))
        names = [arguments.only] if arguments.only else CHANGES
        results = [compare(name, clone, arguments.runs, scratch, variables) for name in names]
    return int(not all(results))


if __name__ == "__main__":
    raise SystemExit(main())
