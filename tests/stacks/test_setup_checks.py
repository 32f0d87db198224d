"""Files that do not parse, and deployments that do not fit among the others."""

import pytest

from tests.reviewing import BACKEND, placed, review

ROOT = BACKEND + 'variable "stage" {}\nvariable "team" {}\n'
VALUES = 'stage = "a"\nteam  = "b"\n'
UNITS = {"live/terragrunt.hcl": "inputs = {}\n", "live/main.tf": ""}


@pytest.mark.parametrize(
    ("others", "path", "good", "bad"),
    [
        ({}, "nobody/reads.tfvars", "a = 1\n", "a = 1\nb = [\n"),
        ({}, "nobody/reads.tfvars", "a = 1\n", "a = 1\na = 2\n"),
        ({}, "nobody/reads.tfvars.json", "{}", '{\n"a": 1,}'),
        ({"a/main.tf": ROOT, "b/main.tf": ROOT}, "env/prod.tfvars", VALUES, 'stage = "a"\nteam = "b\n'),
        ({"a/main.tf": ROOT}, "a/prod.tfvars", VALUES, 'stage = "a"\nteam = "b\n'),
        ({}, "parent/terragrunt.hcl", "inputs = {}\n", "\ninputs = {\n"),
        (UNITS, "unused.hcl", "locals {\n}\n", "locals {\n  a = = 1\n}\n"),
    ],
)
def test_a_file_that_comes_not_to_parse_blocks_once(others, path, good, bad):
    for base in (others, others | {path: good}):
        report = review(base, {path: bad})
        assert [(each.rule, each.place.path) for each in report.findings] == [("invalid-config", path)]
        assert report.fails
    assert not review(others | {path: bad}, {path: f"\n{bad}"}).fails


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("examples/a.tfvars", "a = ...\n"),
        ("new/prod.tfvars", "a = ${TOKEN}\n"),
        ("new/prod.tfvars", "a = {{ token }}\n"),
        ("new/prod.tfvars", b"\0GITCRYPT\0\xff"),
        ("image.pkr.hcl", "locals {\n"),
        ("ignored/a.tfvars", "a = [\n"),
    ],
)
def test_a_file_that_terraform_does_not_read_as_it_stands(path, text):
    assert review(UNITS | {".foreshock.hcl": 'ignore = ["ignored"]\n'}, {path: text}).findings == ()


ESTATE = {"main.tf": ROOT, "dev.tfvars": VALUES, "prod.tfvars": VALUES}
SCRIPT = {"apply.sh": 'terraform apply -var-file="$1.tfvars"\n'}


@pytest.mark.parametrize(
    ("others", "severities"),
    [
        ({}, ["warning"]),
        (SCRIPT, ["error"]),
        ({"apply.sh": 'terraform apply -var-file="$1.tfvars" $MORE\n'}, ["warning"]),
        ({"apply.sh": "export TF_VAR_team=$2\n" + SCRIPT["apply.sh"]}, []),
        ({"dev.tfvars": 'stage = "a"\n'}, []),
    ],
)
def test_a_new_environment_lacks_a_variable(others, severities):
    report = review(ESTATE | others, {"qa.tfvars": 'stage = "qa"\n'})
    assert placed(report) == [("module-interface", severity, "qa.tfvars:1") for severity in severities]


@pytest.mark.parametrize(("keys", "is_shared"), [("abb", True), ("abc", False), ("aaa", False)])
def test_a_new_environment_takes_the_state_of_another(keys, is_shared):
    dev, prod, qa = (f'bucket = "b"\nkey = "{key}"\n' for key in keys)
    base = ESTATE | {"dev.tfbackend": dev, "prod.tfbackend": prod}
    report = review(base, {"qa.tfvars": VALUES, "qa.tfbackend": qa})
    assert placed(report) == [("state-shared", "error", "qa.tfbackend:1")] * is_shared


ENVIRONMENTS = {
    "a/main.tf": ROOT + 'resource "terraform_data" "a" {}\n',
    "a/dev.tfvars": VALUES,
    "a/prod.tfvars": 'stage = "prod"\nteam  = "c"\n',
}


@pytest.mark.parametrize(
    ("changes", "places"),
    [
        ({"a/dev.tfvars": None}, ["a/dev.tfvars:1"]),
        ({"a/dev.tfvars": None, "a/test.tfvars": VALUES}, []),
        (dict.fromkeys(ENVIRONMENTS), ["a/main.tf:2"]),
    ],
    ids=["one deployment", "renamed", "the whole root"],
)
def test_a_deleted_variable_file_abandons_its_state_once(changes, places):
    report = review(ENVIRONMENTS, changes)
    assert placed(report) == [("state-abandoned", "warning", place) for place in places]
    assert not report.unchecked


@pytest.mark.parametrize(
    ("path", "form"), [("a/terraform.tfvars", "%s\n"), ("a/terragrunt.hcl", "inputs = {\n%s\n}\n")]
)
@pytest.mark.parametrize(
    ("port", "fails"),
    [("#{port}#", False), ("80#{app.port}#", False), ("__PORT__", False), ("#port", True), ("a__B__", True)],
)
def test_a_token_that_the_pipeline_replaces_is_unknown(path, form, port, fails):
    root = BACKEND + 'variable "ports" {\n  type = list(number)\n}\n'
    report = review({"a/main.tf": root, path: form % "ports = [1]"}, {path: form % f'ports = ["{port}"]'})
    assert report.fails is fails


@pytest.mark.parametrize(
    ("values", "fails"),
    [
        ('name = "<NAME>"', False),
        ('name = "app-<your name>"\nothers = ["<LIST_OF_OTHERS>"]', False),
        ('name = "app-<b>"', True),
        ('name = "app-<b>"\n# others = ["<LIST_OF_OTHERS>"]', True),
        ('name = "App"\nothers = ["<LIST_OF_OTHERS>"]', True),
    ],
)
def test_the_blanks_of_a_form_are_unknown(values, fails):
    rule = 'validation {\n    condition     = can(regex("^[a-z-]+$", var.name))\n    error_message = "No."\n  }'
    root = BACKEND + f'variable "name" {{\n  {rule}\n}}\nvariable "others" {{\n  default = []\n}}\n'
    report = review({"a/main.tf": root, "a/terraform.tfvars": 'name = "a"\n'}, {"a/terraform.tfvars": values + "\n"})
    assert report.fails is fails
