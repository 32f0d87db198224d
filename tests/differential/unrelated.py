"""Names are renamed by halves, and unrelated ones go and come. A plain `fix` must add nothing of its own to the plan.

TF_TOOLS=PREFIX python -m tests.differential.unrelated --count 500 --seed 1

Each value that the real tool gives the fixed head must be the base's, the head's, or that of the finished change.
"""

import argparse
import json
import random
import subprocess
import tempfile
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

from tests.oracle import subject, tool
from tests.oracle.casefile import Case, write_tree

WORDS = ["versioning", "force_destroy", "protect", "public", "size", "tier", "owner", "zone", "audit", "backup"]
WORDS += [f"{word}_{end}" for word in WORDS for end in ("enabled", "mode")]
VALUES = ["true", "false", "1", "2", '"a"', '"b"']


@dataclass
class Module:
    variables: dict = field(default_factory=dict)
    locals: dict = field(default_factory=dict)
    # By label, the expression of each key of its input.
    resources: dict = field(default_factory=dict)
    outputs: dict = field(default_factory=dict)
    # What its call or its variable file sets.
    given: dict = field(default_factory=dict)

    def text(self):
        blocks = [f'variable "{name}" {{\n  default = {value}\n}}' for name, value in self.variables.items()]
        blocks += [f"locals {{\n  {name} = {value}\n}}" for name, value in self.locals.items()]
        for label, keys in self.resources.items():
            items = "".join(f"    {key} = {value}\n" for key, value in keys.items())
            blocks.append(f'resource "terraform_data" "{label}" {{\n  input = {{\n{items}  }}\n}}')
        blocks += [f'output "{name}" {{\n  value = {value}\n}}' for name, value in self.outputs.items()]
        return "\n\n".join(blocks) + "\n"

    def respell(self, old, new):
        for table in (self.locals, self.outputs, *self.resources.values()):
            table.update({key: new for key, value in table.items() if value == old})


def tree(root, child):
    arguments = "".join(f"  {name} = {value}\n" for name, value in child.given.items())
    return {
        "main.tf": f'terraform {{\n  backend "local" {{}}\n}}\n\nmodule "m" {{\n  source = "./m"\n{arguments}}}\n',
        "own.tf": root.text(),
        "terraform.tfvars": "".join(f"{name} = {value}\n" for name, value in root.given.items()),
        "m/main.tf": child.text(),
    }


def grown(chance, names, readable=()):
    module = Module()
    module.variables = {next(names): chance.choice(VALUES[:3]) for _ in range(2)}
    module.given = {name: chance.choice(VALUES) for name in module.variables if chance.random() < 0.8}
    module.locals = {next(names): chance.choice(VALUES[:3]) for _ in range(2)}
    sources = [*(f"var.{name}" for name in module.variables), *(f"local.{name}" for name in module.locals), *readable]
    for half in (sources[::2], sources[1::2]):
        label = next(names)
        module.resources[label] = {"kind": '"thing"', "serial": f'"{label}"'} | {
            f"k{number}": source for number, source in enumerate(half)
        }
    module.outputs = {next(names): chance.choice([*sources, *VALUES[:2]]) for _ in range(2)}
    return module


def step(chance, new, written, meant):
    """Changes both as the author did, and finishes the change in `meant`. Each is a root and its module."""
    index, is_rename = chance.randrange(2), chance.random() < 0.4
    table = chance.choice(["variables", "variables", "locals", "resources", "outputs" if index else "variables"])
    old = chance.choice(sorted(getattr(written[index], table)))
    prefix = {"variables": "var.", "locals": "local.", "outputs": "module.m."}.get(table, "")
    other, updates_readers, reader = chance.choice(VALUES[:3]), chance.random() < 0.5, chance.random()
    for modules in (written, meant):
        module = modules[index]
        readers = modules[0] if table == "outputs" else module
        declared = getattr(module, table).pop(old)
        if table == "resources":
            module.resources[new] = declared if is_rename else declared | {"serial": f'"{new}"'}
            continue
        getattr(module, table)[new] = declared if is_rename or reader < 0.7 else other
        if modules is meant and table == "variables" and old in module.given:
            value = module.given.pop(old)
            module.given |= {new: value} if is_rename else {}
        if updates_readers or modules is meant:
            readers.respell(prefix + old, prefix + new if is_rename else '"gone"')
        if not is_rename and reader > 0.2:
            readers.resources[min(readers.resources)][new] = prefix + new
    return f"{table} {old} {'becomes' if is_rename else 'goes, and there comes'} {new}"


def build(seed):
    chance = random.Random(seed)
    names = iter(chance.sample(WORDS, len(WORDS)))
    child = grown(chance, names)
    base = grown(chance, names, [f"module.m.{name}" for name in child.outputs]), child
    written, meant = deepcopy(base), deepcopy(base)
    why = "; ".join(step(chance, next(names), written, meant) for _ in range(chance.choice([1, 1, 2, 3])))
    return Case(f"unrelated-{seed}", why, tree(*base), tree(*written), []), tree(*meant)


def applied(folder, files, state=None):
    """What the state holds after an apply: each value, and which object each address has. None if the plan fails."""
    write_tree(folder, files)
    if state:
        (folder / "terraform.tfstate").write_text(state)
    for words in (["init"], ["apply", "-auto-approve"]):
        env = tool.ENVIRONMENT | {"HOME": str(folder), "GOMAXPROCS": "1"}
        if subprocess.run([tool._binary("terraform"), *words], cwd=folder, env=env, capture_output=True).returncode:
            return None
    return (folder / "terraform.tfstate").read_text()


def facts(state, base):
    state = json.loads(state)
    found = {("output", name): each["value"] for name, each in state["outputs"].items()}
    for resource in state["resources"]:
        address, attributes = (resource.get("module"), resource["name"]), resource["instances"][0]["attributes"]
        found[address, "object"] = attributes["id"] if attributes["id"] in base else "new"
        found |= {(address, key): value for key, value in attributes["input"]["value"].items()}
    return found


def judged(seed, scratch, unsafe=False):
    case, meant = build(seed)
    fixed = subject.cured(case, scratch / "cache", unsafe)
    if fixed == case.head_tree:
        return "nothing written"
    folder = scratch / str(seed)
    base = applied(folder / "base", case.base)
    if not (after := applied(folder / "fixed", fixed, base)):
        return "written, and the rest still fails"
    ours, before, wanted = (facts(state, base) for state in (after, base, applied(folder / "meant", meant, base)))
    # A move takes the base's values along, and a rename that is left undone creates its object anew.
    origins = {value: key[0] for key, value in before.items() if key[1] == "object"}
    for (address, key), value in ours.items():
        was = before.get((origins.get(ours.get((address, "object")), address), key), ...)
        allowed = (wanted.get((address, key), ...), was)
        if key == "object" and value in origins and ours[address, "serial"] != before[origins[value], "serial"]:
            return f"HARM: {address} takes over another object. {case.why}"
        if key != "object" and json.dumps(value) not in (json.dumps(each) for each in allowed if each is not ...):
            written = applied(folder / f"written-{address}-{key}", case.head_tree, base)
            if written and json.dumps(facts(written, base).get((address, key))) == json.dumps(value):
                continue
            return f"HARM: {address} {key} is {value!r}. {case.why}"
    return "written, and right"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--unsafe", action="store_true", help="write the guesses too, which does harm")
    options = parser.parse_args()
    tally = Counter()
    for seed in range(options.seed, options.seed + options.count):
        with tempfile.TemporaryDirectory() as scratch:
            word = judged(seed, Path(scratch), options.unsafe)
        tally[word.partition(":")[0]] += 1
        if word.startswith("HARM"):
            print(seed, word, flush=True)
    print(dict(tally))
    return int("HARM" in tally)


if __name__ == "__main__":
    raise SystemExit(main())
