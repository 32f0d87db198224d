"""Old debt stays quiet when its root gains a deployment, and when its directory moves."""

import pytest

from tests.reviewing import BACKEND, call, placed, requires, resource, review

ESTATE = {
    "main.tf": BACKEND + 'variable "size" {}\n',
    "vars/dev.tfvars": "size = 1\n",
    "vars/prod.tfvars": "size = 2\n",
}
STAGING = {"vars/staging.tfvars": "size = 0\n"}
MOVED = "moved {{\n  from = terraform_data.{}\n  to = terraform_data.{}\n}}\n"

DEBTS = {
    "broken-reference": {"debt.tf": resource("terraform_data", "a", input="local.generated")},
    "dependency-cycle": {"debt.tf": "locals {\n  a = local.b\n  b = local.a\n}\n"},
    "invalid-config": {"debt.tf": call("m", "./vendor/m")},
    "invalid-moved": {"debt.tf": MOVED.format("a", "b") + MOVED.format("b", "a")},
    "module-interface": {"debt.tf": call("m", "./m", extra=1), "m/main.tf": "\n"},
    "provider-schema": {"debt.tf": requires("3.3.0", "null") + resource("null_resource", "a", trigger=1)},
    "provider-wiring": {"debt.tf": resource("null_resource", "a", provider="null.other")},
    "version-conflict": {"debt.tf": requires("> 6.0") + call("m", "./m"), "m/main.tf": requires("< 5.0")},
}

MODULE_DEBTS = {
    "an input": {"debt.tf": call("m", "./m"), "m/main.tf": 'variable "v" {}\n'},
    "an output": {"debt.tf": call("m", "./m") + "locals {\n  a = module.m.a\n}\n", "m/main.tf": "\n"},
    "a name": {"debt.tf": call("m", "./m"), "m/main.tf": 'variable "version" {\n  default = 1\n}\n'},
    "an alias": {"debt.tf": call("m", "./m"), "m/main.tf": resource("null_resource", "a", provider="null.other")},
    "a move": {"debt.tf": call("m", "./m"), "m/main.tf": MOVED.format("a", "b") + MOVED.format("b", "a")},
}


def copied(debt):
    return {"debt.tf": debt["debt.tf"].replace("./m", "./modules/m"), "modules/m/main.tf": debt["m/main.tf"]}


@pytest.mark.parametrize("debt", [*DEBTS.values(), *MODULE_DEBTS.values(), {"a.tftest.hcl": "run {\n"}])
def test_old_debt_moves_with_its_root(debt):
    base = ESTATE | debt

    assert placed(review(base, dict.fromkeys(base) | {f"live/{path}": text for path, text in base.items()})) == []


@pytest.mark.parametrize("debt", MODULE_DEBTS.values(), ids=MODULE_DEBTS)
def test_old_debt_moves_with_its_module(debt):
    assert placed(review(ESTATE | debt, copied(debt) | {"m/main.tf": None})) == []


def test_a_copy_of_a_module_answers_for_itself():
    debt = MODULE_DEBTS["an input"]

    assert placed(review(ESTATE | debt, copied(debt))) == [("module-interface", "error", "modules/m/main.tf:1")]


@pytest.mark.parametrize("rule", DEBTS)
def test_a_new_deployment_does_not_answer_for_old_debt(rule):
    assert placed(review(ESTATE | DEBTS[rule], STAGING)) == []


@pytest.mark.parametrize("rule", DEBTS)
def test_the_same_fault_is_told_of_the_new_deployment_if_it_comes_with_it(rule):
    (finding,) = review(ESTATE, DEBTS[rule] | STAGING).findings

    assert (finding.rule, finding.breaks_plan) == (rule, True)
    assert ". (staging)" in finding.deployments


def test_a_module_that_was_always_missing_is_still_not_checked():
    (gap,) = review(ESTATE | DEBTS["invalid-config"], STAGING).unchecked

    assert gap.module == "module.m"


def test_a_new_deployment_answers_for_its_own_values():
    code = resource("terraform_data", "a", count="var.size") + 'output "a" {\n  value = terraform_data.a[0].id\n}\n'
    (finding,) = review(ESTATE | {"a.tf": code}, STAGING).findings

    assert (finding.rule, finding.breaks_plan, finding.deployments) == ("broken-reference", True, (". (staging)",))


def test_a_new_deployment_lacks_what_the_others_have_applied():
    code = resource("terraform_data", "a") + resource("terraform_data", "b", count="length(terraform_data.a.id)")
    (finding,) = review(ESTATE | {"a.tf": code}, STAGING).findings

    assert (finding.rule, finding.breaks_plan, finding.deployments) == ("unknown-instances", True, (". (staging)",))


def test_modules_in_one_directory_that_git_ignores_are_one_warning():
    calls = {"a.tf": call("a", "./vendor/a"), "b.tf": call("b", "./vendor/b")}

    assert placed(review(ESTATE | {".gitignore": "vendor\n"}, calls)) == [("invalid-config", "warning", "a.tf:2")]


@pytest.mark.parametrize(("before", "severity"), [("", "warning"), ("region = 1\n", "error")])
def test_a_renamed_variable_is_missed_only_by_a_file_that_set_it(before, severity):
    base = ESTATE | {
        "region.tf": 'variable "region" {}\n',
        "vars/dev.tfvars": "size = 1\nregion = 1\n",
        "vars/prod.tfvars": "size = 2\n" + before,
    }
    head = {
        "region.tf": 'variable "aws_region" {}\n',
        "vars/dev.tfvars": "size = 1\naws_region = 1\n",
        "vars/prod.tfvars": "size = 2\n",
    }

    assert placed(review(base, head)) == [("module-interface", severity, "region.tf:1")]
