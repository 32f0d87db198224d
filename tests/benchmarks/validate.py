"""Three changes to terraform-aws-modules/terraform-aws-vpc, beside `terraform init` and `validate`.

python -m tests.benchmarks.validate CLONE [--modules DIRECTORY]

Each changes a local: in one example a tag, and the address range, which replaces nearly all that it has; and a
condition in the module that the examples share. Terraform runs once in every directory that foreshock reports, with
its providers on the disk already; foreshock starts with an empty cache. One example calls terraform-aws-s3-bucket,
and is left out of Terraform's time unless that is among the modules.
"""

import json
import tempfile
from pathlib import Path

from tests.benchmarks import local_modules
from tests.benchmarks.measure import (
    CURRENT,
    argument_parser,
    borrow,
    check_out,
    commit,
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
    (clone / path).write_text(text.replace(old, new))
    commit(clone)

    def ours():
        return timed(CURRENT.check(clone), tempfile.mkdtemp(dir=scratch), variables=variables)

    roots = [root["path"] for root in json.loads(ours()[1])["roots"]]
    theirs = [seconds for root in roots if (seconds := terraform(clone / root, variables))]
    seconds = medians({name: lambda: ours()[0]}, runs)[name]
    ratio = sum(theirs) / seconds
    text = f"{seconds:.2f} s, Terraform {sum(theirs):.1f} s in {len(theirs)} of {len(roots)} directories"
    return verdict(f"the {name}: {text}, ratio {ratio:.0f}", ratio >= at_least)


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
