"""foreshock against real `terraform validate`, on seeded slips in the terraform-aws-modules and their examples.

python -m tests.trials.mutations vpc=CLONE rds=CLONE s3-bucket=CLONE --called security-group=CLONE@v5.3.0
"""

import argparse
import difflib
import posixpath
import re
import sys
from collections import Counter
from random import Random
from typing import NamedTuple

from tests.trials.slips import slipped
from tests.trials.validator import files_of, loaded, reviewed, validated

PROVIDERS = ("aws", "null", "random")
# Starting the AWS provider takes longer than validating an example, so each start judges many.
COPIES_AT_ONCE = 25
REGISTRY_CALL = re.compile(r'source += "terraform-aws-modules/([\w-]+)/aws(?:/(/[\w/-]+))?"\n +version += .*')
MODULE_SOURCE = re.compile(r'^module .*\n(?:(?: .*)?\n)*?  source += "(.*)"', re.M)
PROVIDER_BLOCK = re.compile(r'^provider "aws" \{\n(?:(?: .*)?\n)*?\}\n', re.M)
# Inside a resource or a data source, it is the provider's schema that gives rise to these.
OF_SCHEMA = re.compile(
    "Unsupported (argument|block type)|Missing required argument|Incorrect attribute value|Insufficient"
    "|Too many .* blocks|Invalid (Attribute|combination of arguments)|Conflicting|expected |invalid value"
)


class Mutant(NamedTuple):
    example: str
    slip: str
    base: dict[str, str]
    changed: dict[str, str]

    @property
    def head(self):
        return self.base | self.changed

    def __str__(self):
        ((path, text),) = self.changed.items()
        lines = difflib.unified_diff(self.base[path].splitlines(), text.splitlines(), n=0, lineterm="")
        return "\n    ".join([f"{self.example}: {self.slip} in {path}", *list(lines)[2:6]])


def configuration(clones):
    """Each clone under its name. Calls between them become local, and the default provider is left to the caller."""
    files = {}
    for name, clone in clones.items():
        for path, text in files_of(clone, ".tf").items():
            up = "../" * (path.count("/") + 1)
            files[f"{name}/{path}"] = PROVIDER_BLOCK.sub("", REGISTRY_CALL.sub(rf'source = "{up}\1\2"', text))
    return files


def with_its_modules(files, directory):
    """None if it needs a module that is not there, or a provider alias."""
    found = {path: text for path, text in files.items() if posixpath.dirname(path) == directory}
    if not found or any(re.search(r"= aws\.\w", text) for text in found.values()):
        return None
    for source in {source for text in found.values() for source in MODULE_SOURCE.findall(text)}:
        if not (called := with_its_modules(files, posixpath.normpath(f"{directory}/{source}"))):
            return None
        found |= called
    return found


def as_copies(trees):
    """One root that calls each of the numbered examples."""
    calls = "".join(
        f'module "m{number}" {{ source = "./m{number}/{example}" }}\n' for number, (example, _) in trees.items()
    )
    copies = {f"m{number}/{path}": text for number, (_, files) in trees.items() for path, text in files.items()}
    return copies | {"main.tf": calls}


def verdicts(trees):
    """The errors of each example. One that fails can hide the others' errors, so those are asked about again."""
    errors = {number: loaded("terraform", as_copies({0: tree})) for number, tree in enumerate(trees)}
    waiting = [number for number, found in errors.items() if not found]
    while waiting:
        batch, waiting = waiting[:COPIES_AT_ONCE], waiting[COPIES_AT_ONCE:]
        _, found = validated("terraform", as_copies({number: trees[number] for number in batch}), PROVIDERS)
        for error in found:
            if copy := re.search(r"(?:^|module\.)m(\d+)\b", error.path or error.title):
                errors[int(copy[1])].append(error)
        if found and not any(errors[number] for number in batch):
            raise RuntimeError(f"an error belongs to no copy: {found}")
        # An error in a block stops only what depends on it. One with no block stops the whole graph.
        if any(not error.block and not error.detail for error in found):
            waiting += [number for number in batch if not errors[number]]
    return list(errors.values())


def needs_schema(error):
    in_resource = error.block.startswith(("resource", "data"))
    return "exported attribute" in error.detail or (in_resource and bool(OF_SCHEMA.match(error.title)))


def mutants(options):
    subjects = dict(entry.split("=", 1) for entry in options.clones)
    files = configuration(subjects | dict(entry.split("=", 1) for entry in options.called))
    directories = sorted(
        {posixpath.dirname(path) for path in files if re.fullmatch(r"[^/]+/examples/[^/]+/main.tf", path)}
    )
    trees = [
        (example, with_its_modules(files, example)) for example in directories if example.split("/")[0] in subjects
    ]
    trees = [(example, tree) for example, tree in trees if tree]
    sound = [tree for tree, errors in zip(trees, verdicts(trees), strict=True) if not errors]
    by_subject = [[tree for tree in sound if tree[0].startswith(f"{name}/")] for name in subjects]
    for seed in range(options.first, options.first + options.count):
        random = Random(seed)
        example, base = random.choice(random.choice(by_subject))
        own = {path: text for path, text in base.items() if path.split("/")[0] == example.split("/")[0]}
        slip, changed = slipped(own, random)
        yield Mutant(example, slip, base, changed)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", nargs="+", metavar="NAME=CLONE[@REVISION]")
    parser.add_argument("--called", nargs="*", default=[], help="further modules that the examples call")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--record", action="store_true", help="only ask Terraform, and remember its answers")
    options = parser.parse_args()
    drawn = list(mutants(options))
    judged = verdicts([(mutant.example, mutant.head) for mutant in drawn])
    if options.record:
        return 0
    tally = Counter()
    for seed, (mutant, errors) in enumerate(zip(drawn, judged, strict=True), options.first):
        failures = [finding for finding in reviewed(mutant.base, mutant.head).findings if finding.breaks_plan]
        kind = "valid" if not errors else "schema" if all(map(needs_schema, errors)) else "invalid"
        tally[kind, bool(failures)] += 1
        if failures and not errors:
            print(f"{seed} blocked, and validate passes: {mutant}\n    {failures[0].message!r}", flush=True)
        elif errors and not failures:
            print(f"{seed} missed ({kind}): {mutant}\n    {errors[-1]}", flush=True)
    for kind, words in (("invalid", "fail with no provider schema"), ("schema", "fail by a schema"), ("valid", "pass")):
        print(f"{tally[kind, True] + tally[kind, False]} {words}; {tally[kind, True]} of them are blocked")
    return tally["invalid", True] < 0.95 * (tally["invalid", True] + tally["invalid", False])


if __name__ == "__main__":
    sys.exit(main())
