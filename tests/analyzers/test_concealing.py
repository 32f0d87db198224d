"""What comes from a private module stays out of a more public report, and the verdict stays as it is."""

import random
import re
from dataclasses import replace
from unittest import mock

import pytest
from msgspec import structs

from bot.sources.modules.fetcher import Fetcher
from tests.oracle import subject
from tests.oracle.casefile import Case
from tests.test_cases import CASES
from tests.test_no_secret_is_shown import PER_RULE, comments

SECRET = "initech"


def told(case, tmp_path, private):
    fetch = Fetcher.module

    def module(self, source, *arguments, **options):
        return structs.replace(fetch(self, source, *arguments, **options), is_private=private in str(source))

    with mock.patch.object(Fetcher, "module", module):
        report = subject.report(case, case.head_tree, tmp_path / "cache")
    return report, "\n".join([*subject.printed(case, report).values(), *comments(case, report)])


def verdict(report):
    findings = [(each.id, each.severity, each.breaks_plan, each.place, len(each.addresses)) for each in report.findings]
    counts = [(len(root.destroyed), len(root.replaced), len(root.undecided)) for root in report.roots]
    return report.fails, findings, counts, len(report.unchecked)


def upgrade(old, new, beside=""):
    def call(version):
        return f'module "m" {{\n  source  = "acme/private/null"\n  version = "{version}"\n}}\n{beside}'

    registry = {"acme/private/null@1.0.0": old, "acme/private/null@2.0.0": new}
    return Case("upgrade", "", {"main.tf": call("1.0.0")}, {"main.tf": call("2.0.0")}, [], registry=registry)


def tf(text):
    return {"main.tf": text.replace("; ", "\n") + "\n"}


def buckets(keys):
    return {
        **tf('resource "aws_s3_bucket" "b" {; for_each = toset(jsondecode(file("${path.module}/k.json"))); }'),
        "k.json": keys,
    }


def keys_out(keys):
    return tf(f'output "keys" {{ value = [for key in {keys} : upper(key)] }}')


UPGRADES = {
    "keys in a data file": upgrade(buckets(f'["{SECRET}", "{SECRET}-2"]'), buckets("[]")),
    "a renamed resource": upgrade(
        tf(f'resource "aws_db_instance" "{SECRET}" {{ identifier = "a" }}'),
        tf(f'resource "aws_db_instance" "{SECRET}_new" {{ identifier = "a" }}'),
    ),
    "keys that leave through an output": upgrade(
        keys_out(f'["{SECRET}"]'), keys_out("[]"), 'resource "aws_s3_bucket" "b" { for_each = toset(module.m.keys) }\n'
    ),
    "a provider alias": upgrade(tf(""), tf(f'provider "aws" {{; alias = "{SECRET}"; region = "eu-west-1"; }}')),
    "a nested call that cannot be fetched": upgrade(tf(""), tf(f'module "{SECRET}" {{ source = "s3::https://a/b" }}')),
    "a broken file": upgrade(tf(""), {f"{SECRET}.tf": "resource {"}),
    "a new variable": upgrade(tf(""), tf(f'variable "{SECRET}" {{}}; resource "a_b" "c" {{ provider = a.{SECRET} }}')),
    "a capped provider": upgrade(
        tf(""), tf(f'terraform {{; required_providers {{; x = {{ source = "{SECRET}/x", version = "~> 1.0" }}; }}; }}')
    ),
}


@pytest.mark.parametrize("case", UPGRADES.values(), ids=UPGRADES)
def test_only_the_call_and_counts_are_shown(case, tmp_path):
    (full, everything), (report, text) = (told(case, tmp_path, private) for private in ("nothing", "acme/private"))
    assert SECRET in everything.lower()
    assert [line for line in text.splitlines() if SECRET in line.lower()] == []
    assert verdict(report) == verdict(full)


def test_the_forecast_counts_what_it_does_not_name(tmp_path):
    report, text = told(UPGRADES["keys in a data file"], tmp_path, "acme/private")
    assert report.roots[0].destroyed == ("module.m.<private 1>", "module.m.<private 2>")
    assert "this concerns 2 addresses in `module.m`." in text


def test_the_rename_of_a_private_call_keeps_its_cure(tmp_path):
    case = UPGRADES["a renamed resource"]
    case = replace(case, head={"main.tf": case.base["main.tf"].replace('"m"', '"n"')})
    report, text = told(case, tmp_path, "acme/private")
    assert ("  from = module.m" in report.findings[0].edits[0].lines, SECRET in text) == (True, False)


@pytest.mark.parametrize("rule", sorted({rule for case in CASES for rule in case.expect}))
def test_a_private_module_hides_nothing_of_a_finding_beside_it(rule, tmp_path):
    """If this fails for a word that the rule itself quotes, the word belongs in the list in privacy.py."""
    cases = [case for case in CASES if rule in case.expect and case.judged and case.roots == ["."]]
    call = {"private.tf": 'module "unrelated" { source = "acme/private/null" }\n'}
    for case in random.Random(rule).sample(cases, min(len(cases), PER_RULE // 2)):
        case = replace(case, base=case.base | call, registry=case.registry | {"acme/private/null@1.0.0": tf("")})
        full, report = (told(case, tmp_path, private)[0] for private in ("nothing", "acme/private"))
        assert [each.message for each in report.findings] == [each.message for each in full.findings], case.name


def test_no_name_from_the_releases_of_the_cases_is_shown(tmp_path):
    cases = [case for case in CASES if case.registry and case.expect]
    for case in random.Random(0).sample(cases, min(len(cases), 3 * PER_RULE)):
        public = " ".join([*case.base.values(), *case.head_tree.values()])
        inner = " ".join(text for files in case.registry.values() for text in files.values())
        names = {f"{kind}.{name}" for kind, name in re.findall(r'resource "(\w+)" "(\w+)"', inner)}
        _, text = told(case, tmp_path, "/")
        assert [name for name in names if name in text and name.partition(".")[2] not in public] == [], case.name
