"""A module, a change to it, and roots that call it with other inputs and in other ways."""

from __future__ import annotations

import random
from pathlib import Path

from bot.pipeline.callers import Callers
from bot.pipeline.callers.publication import Publication, parse_address
from tests.oracle.casefile import Case, Verdict, write_tree
from tests.reviewing import call, review

ADDRESS = "git::https://example.com/acme/store.git"
# The real tool reads the module from beside its callers, so that each is planned with the change.
_LOCAL = "../module"
_MODULE = """\
variable "name" { type = string }
variable "size" { default = 1 }
variable "zones" { default = ["a"] }
variable "backup" { default = false }
variable "note" { default = "" }
locals {
  name = var.name != "" ? var.name : "unnamed"
}
resource "terraform_data" "main" {
  triggers_replace = [local.name, var.size]
  input            = var.note
}
resource "terraform_data" "zone" {
  for_each         = toset(var.zones)
  triggers_replace = each.key
}
resource "terraform_data" "backup" {
  count = var.backup ? 1 : 0
}
output "label" { value = local.name }
output "zones" { value = var.zones }
"""
_VALIDATION = (
    'variable "size" {\n  default = 1\n  validation {\n    condition = var.size < 3\n    error_message = "No."\n  }\n}'
)
# Each edit is a text and what takes its place.
_EDITS = (
    ("? var.name :", "? lower(var.name) :"),
    ('"unnamed"', '"nameless"'),
    ('variable "size" { default = 1 }', 'variable "size" { default = 2 }'),
    ('variable "size" { default = 1 }', _VALIDATION),
    ('variable "note" { default = "" }', 'variable "note" {}'),
    ('variable "note" { default = "" }', 'variable "note" {\n  type = number\n  default = 0\n}'),
    ("toset(var.zones)", 'toset([for zone in var.zones : zone if zone != "c"])'),
    ("toset(var.zones)", "toset([for zone in var.zones : lower(zone)])"),
    ("var.backup ? 1 : 0", "var.backup && var.size > 1 ? 1 : 0"),
    ('"terraform_data" "backup"', '"terraform_data" "copy"'),
    ('output "zones" { value = var.zones }', ""),
    ("value = local.name", "value = [local.name, var.zones[1]]"),
)
_INPUTS = {
    "size": ("1", "2", "3"),
    "zones": ('["a", "b"]', '["a", "c"]', '["B", "d"]', "[]"),
    "backup": ("true", "false"),
    "note": ('"7"', '"text"'),
}
# The built-in type holds no data, so its loss is a finding only where a policy protects it.
POLICY = 'protect "all" {\n  types = ["terraform_data"]\n}\n'


def build(seed: int, callers: int = 20) -> Case:
    chance = random.Random(seed)
    edits = chance.sample(_EDITS, 2)
    changed = _MODULE
    for old, new in edits:
        changed = changed.replace(old, new)
    roots = {f"root{number}": _root(chance) for number in range(callers)}
    base = {"module/main.tf": _MODULE} | {f"{name}/main.tf": text for name, text in roots.items()}
    return Case(f"callers-{seed}", repr(edits), base, {"module/main.tf": changed}, [], roots=list(roots))


def _root(chance: random.Random) -> str:
    inputs = {name: chance.choice(values) for name, values in _INPUTS.items() if chance.random() < 0.6}
    name = chance.choice(('"logs"', '"logs"', '"Logs"', '""', "null"))
    text = f'terraform {{\n  backend "local" {{}}\n}}\nvariable "name" {{\n  default = {name}\n}}\n'
    inputs["name"] = chance.choice((name, "var.name"))
    if chance.random() < 0.15:
        return text + call("m", _LOCAL, count="0", **inputs)
    if chance.random() < 0.3:
        return text + call("m", _LOCAL, for_each='toset(["x", "y"])', **inputs)
    read = chance.choice(("label", "label", "zones"))
    return text + call("m", _LOCAL, **inputs) + f'output "o" {{\n  value = module.m.{read}\n}}\n'


def fate(verdict: Verdict) -> str:
    return "fails" if "errors" in verdict else "loses" if {"destroyed", "replaced"} & verdict.keys() else "safe"


def forecast(case: Case, scratch: Path) -> dict[str, str]:
    """The fate of each caller, as the findings tell it."""
    live = {path: text.replace(_LOCAL, ADDRESS) for path, text in case.base.items() if not path.startswith("module/")}
    write_tree(scratch / "live", live | {".foreshock.hcl": POLICY})
    callers = Callers([scratch / "live"], Publication.of(None, None, [parse_address(ADDRESS)]))
    findings = review(case.base["module/main.tf"], case.head["module/main.tf"], callers=callers).findings
    fates = dict.fromkeys(case.roots, "safe")
    for finding in sorted(findings, key=lambda each: each.breaks_plan):
        named = (root.removeprefix("live:") for root in finding.roots if root != ".")
        fates |= dict.fromkeys(named, "fails" if finding.breaks_plan else "loses")
    return fates
