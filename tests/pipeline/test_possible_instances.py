"""What fails wherever a block has an instance is told, though the files do not show that it has one."""

import pytest

from tests.reviewing import BACKEND, call, placed, resource, review

ROOT = BACKEND + 'variable "u" {}\n'
REPETITIONS = [{"count": "var.u ? 1 : 0"}, {"count": "var.u"}, {"for_each": "var.u"}]
OTHERS = (
    resource("terraform_data", "one")
    + resource("terraform_data", "none", count=0)
    + 'variable "sizes" {\n  default = { small = 1 }\n}\n'
)
FAILING = {
    'input = "at ${var.sizes}"': "invalid-expression",
    'input = var.sizes["large"]': "invalid-expression",
    "input = terraform_data.none[0].id": "broken-reference",
    "lifecycle {\nreplace_triggered_by = [terraform_data.none]\n}": "broken-reference",
    'lifecycle {\nprecondition {\ncondition = var.sizes.small > 1\nerror_message = "No."\n}\n}': "invalid-expression",
}


def block(*lines):
    return 'resource "terraform_data" "a" {\n' + "\n".join(lines) + "\n}\n"


def verdicts(report):
    return [(rule, severity) for rule, severity, _ in placed(report)]


def in_module(repetition, text, **inputs):
    return {"main.tf": ROOT + call("m", "./m", **repetition, **inputs), "m/main.tf": text}


@pytest.mark.parametrize("repetition", REPETITIONS)
@pytest.mark.parametrize("body", FAILING)
def test_a_fault_in_a_module_that_may_have_an_instance_is_a_warning(repetition, body):
    report = review(in_module(repetition, OTHERS), {"m/a.tf": block(body)})

    assert verdicts(report) == [(FAILING[body], "warning")]


@pytest.mark.parametrize("body", FAILING)
@pytest.mark.parametrize(("count", "severities"), [("0", []), ("var.u", ["warning"]), ("1", ["error"])])
def test_a_fault_is_as_sure_as_its_block(body, count, severities):
    report = review(in_module({}, OTHERS + 'variable "u" {}\n', u="var.u"), {"m/a.tf": block(f"count = {count}", body)})

    assert verdicts(report) == [(FAILING[body], severity) for severity in severities]


@pytest.mark.parametrize("repetition", REPETITIONS)
def test_an_input_of_a_call_that_may_have_an_instance_is_validated(repetition):
    module = 'variable "v" {\nvalidation {\ncondition = var.v < 5\nerror_message = "No."\n}\n}\n'
    size = 'variable "size" {\n  default = %d\n}\n'
    base = in_module(repetition, module, v="var.size") | {"size.tf": size % 1}

    assert verdicts(review(base, {"size.tf": size % 9})) == [("module-interface", "warning")]


def test_a_possible_fault_of_the_base_is_new_only_once_it_is_sure():
    base = in_module({"count": "var.u"}, OTHERS + block('input = var.sizes["large"]'))

    assert verdicts(review(base, {"main.tf": ROOT + call("m", "./m", count="var.u + 1")})) == []
    assert verdicts(review(base, {"main.tf": ROOT + call("m", "./m", count=1)})) == [("invalid-expression", "error")]


@pytest.mark.parametrize(
    "repetition",
    [
        "count = terraform_data.one.id == null ? 1 : 0",
        'count = var.u && terraform_data.one.id == "" ? 1 : 0',
        "count = terraform_data.one.id != null || var.u ? 0 : 1",
        "for_each = { for k, v in var.u : k => v if false }",
        "for_each = toset([for v in var.u : v if false])",
    ],
)
def test_what_has_no_instance_whatever_the_unknown_is_neither_fails_nor_is_created(repetition):
    report = review(ROOT + OTHERS, {"a.tf": block(repetition, "input = terraform_data.none[0].id")})

    assert (verdicts(report), report.roots[0].created) == ([], ())


@pytest.mark.parametrize(
    "repetition",
    [
        'count = terraform_data.new.id == "" ? 1 : 0',
        "for_each = { for v in terraform_data.new.output : v => v if false }",
    ],
)
def test_the_plan_still_waits_for_what_is_decided_once_applied(repetition):
    report = review(ROOT, {"a.tf": resource("terraform_data", "new", input="var.u") + block(repetition)})

    assert verdicts(report) == [("unknown-instances", "error")]


def test_a_fallback_surely_goes_when_its_module_is_given_an_existing_object():
    module = 'variable "key" {}\n' + resource("aws_kms_key", "own", count="var.key == null ? 1 : 0")
    shared = {"key.tf": resource("aws_kms_key", "shared")}
    base, head = (in_module({}, module, key=key) | shared for key in ("null", "aws_kms_key.shared.arn"))

    assert review(base, head).roots[0].destroyed == ("module.m.aws_kms_key.own[0]",)


@pytest.mark.parametrize(("other", "lost"), [("var.u ? 1 : 0", ("terraform_data.a[0]",)), ("var.u ? 0 : 1", ())])
def test_a_move_is_skipped_where_its_target_exists_whenever_its_source_does(other, lost):
    base = ROOT + resource("terraform_data", "a", count="var.u ? 1 : 0") + resource("terraform_data", "b", count=other)
    moved = "moved {\n  from = terraform_data.a\n  to   = terraform_data.b\n}\n"
    report = review(base, ROOT + resource("terraform_data", "b", count=1) + moved)

    assert report.roots[0].undecided == lost
    assert verdicts(report) == [("invalid-moved", "warning")] * len(lost)
