"""A change that fails the check still fails beside files that have nothing to do with it.

No disguise alters what Terraform does with the case's roots, except to stop it, so none can make the plan safe.
"""

import os
import posixpath
import random
from pathlib import Path

import pytest

from bot.pipeline import analyse
from bot.sources.git.comparison import compare_trees
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree
from tests.oracle import casefile, tool
from tests.reviewing import BACKEND

ROUNDS = int(os.environ.get("FORESHOCK_ROUNDS", "150"))
POLICY = 'ignore = ["sandbox"]\n'
CASES = [
    case
    for name in ("moves", "providers", "nested", "versions", "roots", "leaving", "blind-spots")
    for case in casefile.load(Path(__file__).with_name("cases") / f"{name}.yaml")
    if case.tool == "terraform"
    and not case.registry
    and case.expect
    and (case.blocks or any("errors" in verdict for verdict in case.verdict.values()))
]


class Disguised:
    def __init__(self, case, chance):
        self.chance, self.roots = chance, case.roots
        self.base, self.head, self.links = dict(case.base), dict(case.head_tree), {}
        self.base[".foreshock.hcl"] = self.head[".foreshock.hcl"] = POLICY
        self.directories = sorted({posixpath.dirname(path) for path in self.head if path.endswith(".tf")})

    def somewhere(self, name):
        return posixpath.join(self.chance.choice(self.directories), name)

    def source_from(self, caller):
        return posixpath.relpath(f"/{self.chance.choice(self.directories)}", f"/{caller}") + "/"

    def caller(self):
        where, count = self.chance.choice(["zz", "sandbox/zz", "tests/zz"]), self.chance.choice(["", "count = 0"])
        self.head[f"{where}/main.tf"] = f'module "zz" {{\n  source = "{self.source_from(where)}"\n  {count}\n}}\n'

    def twins(self):
        for path, text in self.base.items():
            # To Terraform, a module's directory that holds only twins is an empty module, and no longer a missing one.
            keeps_a_module = posixpath.dirname(path) not in (*self.directories, *self.roots)
            if path.endswith(".tf") and self.head.get(path) != text and not keeps_a_module:
                self.head[path.removesuffix(".tf") + ".tofu"] = text

    def limit(self):
        nested = "[" * 150 + "]" * 150
        deep = self.chance.choice(
            [f"locals {{ zz = {nested} }}", f'resource "null_resource" "zz" {{ count = length({nested}) }}']
        )
        self.head[self.somewhere("zz.tf")] = self.chance.choice([deep, 'resource "null_resource" "zz" { count = 1e9 }'])

    def link(self):
        self.links[self.somewhere("zz_link.tf")] = self.chance.choice(["nowhere.tf", "/outside.tf", "zz_link.tf"])

    def encrypted_file(self):
        name = self.chance.choice(["zz_secret.tf", "zz_override.tf", "zz.auto.tfvars"])
        self.head[self.somewhere(name)] = "\0GITCRYPT\0"

    def tool_file(self):
        self.head |= self.chance.choice(
            [
                {"yy/terragrunt.hcl": f'terraform {{\n  source = "{self.source_from("yy")}"\n}}\n'},
                {self.somewhere("terragrunt.hcl"): 'terraform {\n  source = run_cmd("pwd")\n}\n'},
                {self.somewhere("terragrunt.stack.hcl"): ""},
                {"yy/zz.tfcomponent.hcl": f'component "zz" {{\n  source = "{self.source_from("yy")}"\n}}\n'},
                {"atlantis.yaml": f"projects: [{{dir: ./{self.chance.choice(self.directories)}, name: zz}}]"},
                {self.somewhere("boilerplate.yml"): "", self.somewhere("zz_go.tf"): "# {{ }}\n"},
                {"atmos.yaml": "", self.somewhere("stack.tm.hcl"): "stack {}\n"},
                {self.somewhere("zz.tfvars"): "", self.somewhere("yy.tfvars"): ""},
                {".foreshock.hcl": 'ignore = ["."]\nadvisory = true\n'},
            ]
        )

    def move(self):
        """Everything moves, so that relative paths hold. The roots keep their states."""
        for root in self.roots:
            if not any('backend "s3"' in text for text in self.base.values()):
                path, backend = posixpath.normpath(f"{root}/zz_state_override.tf"), BACKEND.replace("app", root)
                self.base[path] = self.head[path] = backend
        to = self.chance.choice(["moved", "sandbox", "examples", "modules/zz", "tests"])
        self.head = {path if path == ".foreshock.hcl" else f"{to}/{path}": text for path, text in self.head.items()}
        self.links = {f"{to}/{path}": target for path, target in self.links.items()}


KINDS = ("caller", "twins", "limit", "link", "encrypted_file", "tool_file")


def fails(disguised, cache):
    comparison = compare_trees(MemoryTree(disguised.base), MemoryTree(disguised.head, disguised.links))
    with Fetcher(cache, offline=True) as fetcher:
        return analyse(comparison, fetcher).fails


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_unrelated_files_never_turn_a_failure_into_a_pass(seed, tmp_path):
    chance = random.Random(seed)
    # A few fail only where a registry can be asked.
    case = next(case for case in chance.sample(CASES, len(CASES)) if fails(Disguised(case, chance), tmp_path))
    disguised = Disguised(case, chance)
    kinds = chance.sample(KINDS, chance.randint(0, 2))
    kinds += ["move"] if not kinds or chance.random() < 0.25 else []
    for kind in kinds:
        getattr(disguised, kind)()
    assert fails(disguised, tmp_path), (case.name, kinds, sorted(disguised.head.keys() - case.head_tree.keys()))


@pytest.mark.real_tools
@pytest.mark.parametrize("seed", range(3))
def test_callers_twins_and_tool_files_leave_the_real_plan_as_it_was(seed):
    if reason := tool.why_unavailable("terraform"):
        pytest.skip(reason)
    chance = random.Random(seed)
    case = chance.choice([case for case in CASES if case.judged and not tool.needs_moto(case)])
    disguised = Disguised(case, chance)
    for kind in ("caller", "twins", "tool_file"):
        getattr(disguised, kind)()
    assert tool.judge_once(case, disguised.head) == case.verdict
