"""A block that only the defaults of root variables leave with no instance."""

import pytest

from tests.reviewing import BACKEND, call, cured, moves, placed, resource, review


def variable(default):
    return BACKEND + f'variable "on" {{\n  default = {default}\n}}\n'


def bucket(label, **repetition):
    return resource("aws_s3_bucket", label, **repetition, bucket='"logs"')


@pytest.mark.parametrize(
    ("default", "repetition"),
    [
        ("false", {"count": "var.on ? 1 : 0"}),
        ("true", {"count": "var.on ? 0 : 1"}),
        ('""', {"count": 'var.on == "" ? 0 : 1'}),
        ("null", {"count": "var.on == null ? 0 : 1"}),
        ("[]", {"for_each": "toset(var.on)"}),
    ],
)
def test_its_rename_is_a_warning(default, repetition):
    base = {"v.tf": variable(default), "main.tf": bucket("a", **repetition)}
    report = review(base, bucket("b", **repetition))
    assert placed(report) == [("missing-moved", "warning", "main.tf:1")]
    assert moves(report) == [(".", "aws_s3_bucket.a", "aws_s3_bucket.b")]
    assert "`var.on`" in report.findings[0].evidence


def test_the_fix_cures_it():
    base = {"v.tf": variable("false"), "main.tf": bucket("a", count="var.on ? 1 : 0")}
    head = {"main.tf": bucket("b", count="var.on ? 1 : 0")}
    fix = cured(base, head)
    assert fix
    assert review(base, head | fix).findings == ()


def test_so_is_a_rename_in_a_module_that_they_switch_off():
    base = {"main.tf": variable("false") + call("m", "./m", count="var.on ? 1 : 0"), "m/main.tf": bucket("a")}
    assert moves(review(base, {"m/main.tf": bucket("b")})) == [("m", "aws_s3_bucket.a", "aws_s3_bucket.b")]


@pytest.mark.parametrize(
    ("files", "head"),
    [({}, ""), ({"terraform.tfvars": "on = false\n"}, bucket("b", count="var.on ? 1 : 0"))],
    ids=["it is only deleted", "a file switches it off"],
)
def test_otherwise_it_is_taken_to_be_off(files, head):
    report = review(files | {"v.tf": variable("false"), "main.tf": bucket("a", count="var.on ? 1 : 0")}, head)
    assert (report.findings, report.roots[0].undecided) == ((), ())


@pytest.mark.parametrize(("sample", "severity"), [("on = true\n", "warning"), ("other = true\n", "error")])
def test_a_failure_under_a_default_that_a_sample_overrides_is_a_warning(sample, severity):
    base = {"main.tf": variable("false") + bucket("a", count="var.on ? 1 : 0"), "terraform.tfvars.example": sample}
    report = review(base, {"o.tf": 'output "id" {\n  value = aws_s3_bucket.a[0].id\n}\n'})
    assert placed(report) == [("broken-reference", severity, "o.tf:2")]


@pytest.mark.parametrize(("prefix", "severity"), [("dev.", "warning"), ("staging.", "error")])
def test_the_state_may_be_given_one_of_the_first_variable_files(prefix, severity):
    def root(name):
        return BACKEND + resource("aws_s3_bucket", "b", bucket=name)

    head = {"main.tf": root('"${var.prefix}site"'), "v.tf": 'variable "prefix" {\n  default = ""\n}\n'}
    report = review(root('"dev.site"'), head | {"tfvars/a.tfvars": f'prefix = "{prefix}"\n'})
    assert [(each.rule, each.severity) for each in report.findings] == [("resource-replaced", severity)]
