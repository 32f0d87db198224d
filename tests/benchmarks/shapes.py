"""Changes of any size. Each says how many objects it loses, so that a run which skips the work cannot pass for fast."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.measure import commit, git
from tests.sources.support import write

BACKEND = 'terraform {\n  backend "local" {}\n}\n\n'


class Shape(NamedTuple):
    base: dict
    head: dict
    # Destroyed or replaced, over all roots and deployments. None if that is not known in advance.
    lost: int | None
    # At least so many.
    updated: int = 0
    findings: int = 0

    def build(self, scratch):
        repository = Path(tempfile.mkdtemp(dir=scratch))
        git(repository, "init", "--quiet", "--initial-branch=main")
        for files in (self.base, self.head):
            commit(write(repository, files))
        return repository

    def verify(self, report):
        lost = sum(len(root[fate]) for root in report["roots"] for fate in ("destroyed", "replaced", "maybe_replaced"))
        assert report["roots"] and self.lost in (None, lost), (lost, self.lost, report["unchecked"])
        assert sum(len(root.get("updated", ())) for root in report["roots"]) >= self.updated
        assert len(report["findings"]) >= self.findings
        assert all(finding["edits"] for finding in report["findings"] if finding["rule"] == "missing-moved")


def queue(name, number):
    return f'resource "aws_sqs_queue" "{name}" {{\n  name = "queue-{number}"\n  delay_seconds = {number % 7}\n}}\n\n'


def _renamed_in_module(callers, count):
    shared = "".join(queue(f"q{n}", n) for n in range(10))
    head = {"modules/app/main.tf": shared.replace('"q0"', '"first"')}
    return Shape(callers | {"modules/app/main.tf": shared}, head, count)


def roots(count):
    """A rename in a module that they all call."""
    call = 'module "app" {\n  source = "../../modules/app"\n}\n'
    return _renamed_in_module({f"envs/{n}/main.tf": call + queue("own", n) for n in range(count)}, count)


def units(count):
    """The same in a Terragrunt stack, whose units share an include and depend on one another."""
    state = 'remote_state {\n  backend = "local"\n  config = { path = "${path_relative_to_include()}/state" }\n}\n'
    unit = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n\n'
    unit += 'terraform {\n  source = "../../modules/app"\n}\n\n'
    needs = 'dependency "earlier" {{\n  config_path = "../{}"\n}}\n'
    files = {f"live/{n}/terragrunt.hcl": unit + (needs.format(n // 2) if n else "") for n in range(count)}
    return _renamed_in_module(files | {"root.hcl": state}, count)


def resources(count):
    text = "".join(queue(f"q{n}", n) for n in range(count))
    return Shape({"main.tf": text + queue("last", count)}, {"main.tf": text}, 1)


def instances(count):
    text = 'resource "aws_sqs_queue" "q" {{\n  count = {}\n  name  = "queue-${{count.index}}"\n}}\n'
    return Shape({"main.tf": text.format(count)}, {"main.tf": text.format(count // 2)}, count - count // 2)


def renames(count):
    base, head = ("".join(queue(f"{prefix}{n}", n) for n in range(count)) for prefix in ("old", "new"))
    return Shape({"main.tf": base}, {"main.tf": head}, count)


def references(count):
    """A changed local that reaches a `count` through a tree of that many others."""
    branches = "".join(f"  n{n} = local.n{(n - 1) // 10}\n" for n in range(1, count))
    every = ", ".join(f"local.n{n}" for n in range(count))
    used = f'locals {{\n{branches}}}\n\nresource "aws_sqs_queue" "q" {{\n  count = max({every})\n}}\n'
    size = "locals {{\n  n0 = {}\n}}\n"
    return Shape({"main.tf": used, "size.tf": size.format(2)}, {"size.tf": size.format(1)}, 1)


def deployments(count):
    """Workspaces of one root, each of which loses a queue of its own."""
    projects = "".join(f"  - dir: app\n    workspace: w{n}\n" for n in range(count))
    keys = 'toset([for name in {} : "${{terraform.workspace}}-${{name}}"])'
    text = 'resource "aws_sqs_queue" "each" {{\n  for_each = ' + keys + "\n}}\n"
    others = BACKEND + "".join(queue(f"q{n}", n) for n in range(50))
    base = {"atlantis.yaml": f"version: 3\nprojects:\n{projects}", "app/others.tf": others}
    return Shape(base | {"app/main.tf": text.format('["a", "b"]')}, {"app/main.tf": text.format('["a"]')}, count)


def cascade(count):
    """Each object is replaced because the one before it is."""
    link = 'resource "terraform_data" "d{}" {{\n  triggers_replace = {}\n}}\n\n'
    chain = BACKEND + "".join(link.format(n, f"terraform_data.d{n - 1}.id") for n in range(1, count))
    return Shape({"chain.tf": chain, "main.tf": link.format(0, '"old"')}, {"main.tf": link.format(0, '"new"')}, count)


def faults(count):
    """Each queue comes to read a variable of its own that is not declared."""
    text = "".join(queue(f"q{n}", n) for n in range(count))
    broken = "".join(queue(f"q{n}", n).replace(f'"queue-{n}"', f"var.name{n}") for n in range(count))
    return Shape({"main.tf": BACKEND + text}, {"main.tf": BACKEND + broken}, None, findings=count)


def findings(count):
    """Each bucket is renamed, and so replaced."""
    bucket = 'resource "aws_s3_bucket" "b{0}" {{\n  bucket = "{1}-{0}"\n}}\n\n'
    base, head = (BACKEND + "".join(bucket.format(n, name) for n in range(count)) for name in ("old", "new"))
    return Shape({"main.tf": base}, {"main.tf": head}, count, findings=count)


def updates(count):
    text = BACKEND + "".join(queue(f"q{n}", n) for n in range(count))
    return Shape({"main.tf": text}, {"main.tf": text.replace("delay_seconds = ", "delay_seconds = 1")}, 0, count)


def chain(count):
    """A changed local that reaches a `count` through a chain of that many others."""
    links = "".join(f"  n{n} = local.n{n - 1}\n" for n in range(1, count))
    used = f'locals {{\n{links}}}\n\nresource "aws_sqs_queue" "q" {{\n  count = local.n{count - 1}\n}}\n'
    size = "locals {{\n  n0 = {}\n}}\n"
    return Shape({"main.tf": used, "size.tf": size.format(2)}, {"size.tf": size.format(1)}, 1)


def eks_upgrade():
    """A major release of terraform-aws-modules/eks, which must be among the local modules."""
    call = """\
module "eks" {{
  source  = "terraform-aws-modules/eks/aws"
  version = "{}"

  cluster_name    = "main"
  cluster_version = "1.29"
  vpc_id          = "vpc-1"
  subnet_ids      = ["subnet-1", "subnet-2"]

  eks_managed_node_groups = {{
    blue  = {{ instance_types = ["m6i.large"] }}
    green = {{ instance_types = ["m6i.xlarge"] }}
  }}
}}
"""
    return Shape({"main.tf": BACKEND + call.format("19.21.0")}, {"main.tf": BACKEND + call.format("20.8.5")}, None)
