"""The values of outputs reach the roots that read them."""

import pytest

from tests.reviewing import call, placed, resource, review


def backend(key):
    return f'terraform {{\n  backend "s3" {{\n    bucket = "b"\n    key    = "{key}"\n  }}\n}}\n'


def output(value, more=""):
    return f'output "names" {{\n  value = {value}\n{more}}}\n'


def buckets(names):
    return resource("aws_s3_bucket", "b", for_each=f"toset({names})", bucket="each.key")


CORE = "core/outputs.tf"
BOTH, ONE = output('["a", "b"]'), output('["a"]')
SOURCE = 'data "terraform_remote_state" "core" {\n  backend = "s3"\n  config  = { bucket = "b", key = "core" }\n}\n'
OUTPUTS = "data.terraform_remote_state.core.outputs"
PLAIN = {"core/main.tf": backend("core"), CORE: BOTH, "app/main.tf": backend("app") + SOURCE}
DEPENDENCY = 'dependency "core" {\n  config_path = "../core"\n}\ninputs = { names = dependency.core.outputs.names }\n'
ESTATES = {
    "named": PLAIN | {"app/b.tf": buckets(f"{OUTPUTS}.names")},
    "passed whole": PLAIN
    | {
        "app/b.tf": call("m", "../modules/m", core=OUTPUTS),
        "modules/m/main.tf": 'variable "core" {\n  type = any\n}\n' + buckets("var.core.names"),
    },
    "terragrunt": {
        "core/terragrunt.hcl": "inputs = {}\n",
        CORE: BOTH,
        "app/terragrunt.hcl": DEPENDENCY,
        "app/b.tf": 'variable "names" {}\n' + buckets("var.names"),
    },
}


def of_app(report):
    (forecast,) = (root for root in report.roots if root.path == "app")
    return [address.rpartition(".")[2] for address in forecast.destroyed], bool(forecast.undecided)


@pytest.mark.parametrize("name", ESTATES)
class TestEachWayOfReading:
    def test_another_value_destroys_what_the_reader_made_of_the_old(self, name):
        report = review(ESTATES[name], {CORE: ONE})
        assert of_app(report) == (['b["b"]'], False)
        assert [(rule, place) for rule, _, place in placed(report)] == [("data-destroyed", f"{CORE}:2")]
        assert "once `core` is applied" in report.findings[0].message

    def test_a_lost_output_breaks_the_reader(self, name):
        report = review(ESTATES[name], {CORE: output("1").replace("names", "other")})
        assert [(each.rule, each.roots) for each in report.findings] == [("broken-reference", ("app",))]

    def test_a_change_that_leaves_the_value_reaches_no_reader(self, name):
        assert [root.path for root in review(ESTATES[name], {CORE: output('concat(["a"], ["b"])')}).roots] == ["core"]


LITERAL = {"app/b.tf": buckets('["a", "b"]')}
READING = {"app/b.tf": ESTATES["named"]["app/b.tf"]}


@pytest.mark.parametrize(
    ("core", "is_known"),
    [
        ({}, True),
        ({CORE: call("m", "./m") + output("module.m.names"), "core/m/main.tf": BOTH}, True),
        ({CORE: 'variable "n" {\n  default = ["a", "b"]\n}\n' + output("var.n")}, True),
        ({CORE: 'variable "n" {\n  default = ["a", "b"]\n}\nvariable "unset" {}\n' + output("var.n")}, False),
        ({CORE: output('["a", "b"]', "  sensitive = true\n")}, False),
        ({CORE: 'variable "n" {}\n' + output("var.n"), "core/a.tfvars": "n = []", "core/b.tfvars": "n = [1]"}, False),
    ],
    ids=["literal", "from a module", "default", "doubtful default", "sensitive", "two deployments"],
)
def test_a_literal_gives_way_to_an_output(core, is_known):
    assert of_app(review(PLAIN | core | LITERAL, READING)) == ([], not is_known)


def test_a_reader_that_follows_the_new_shape_in_the_same_change():
    changes = {CORE: output('{ all = ["a", "b"] }'), "app/b.tf": buckets(f"{OUTPUTS}.names.all")}
    report = review(ESTATES["named"], changes)
    assert (of_app(report), report.findings) == (([], False), ())


def test_the_unknown_part_of_an_altered_output_stays_the_same():
    core = resource("aws_vpc", "v") + output("{ id = aws_vpc.v.id, size = 1 }")
    base = PLAIN | {CORE: core, "app/b.tf": resource("aws_s3_bucket", "b", bucket=f"{OUTPUTS}.names.id")}
    report = review(base, {CORE: core.replace("1", "2")})
    assert (report.findings, report.unchecked, [root.maybe_replaced for root in report.roots]) == ((), (), [(), ()])


def test_mocks_that_stand_in_for_the_outputs_take_no_value():
    base = ESTATES["terragrunt"] | {"app/terragrunt.hcl": DEPENDENCY.replace("\n}", "\n  skip_outputs = true\n}", 1)}
    assert review(base, {CORE: ONE}).findings == ()


@pytest.mark.parametrize(
    ("config", "is_another"),
    [('key = "core", profile = "ci", use_path_style = true', False), ('key = "other"', True)],
)
def test_only_another_state_has_other_outputs(config, is_another):
    base = {"app/main.tf": backend("app") + SOURCE, "app/b.tf": buckets(f"{OUTPUTS}.names")}
    report = review(base, {"app/main.tf": backend("app") + SOURCE.replace('key = "core"', config)})
    assert of_app(report) == ([], is_another)


def mocked(*lines):
    settings = "".join(f"\n  {line}" for line in ('mock_outputs = { names = ["a"] }', *lines))
    return {"app/terragrunt.hcl": DEPENDENCY.replace("\n}", f"{settings}\n}}", 1)}


@pytest.mark.parametrize("switch", ["skip_outputs = true", "enabled = false"])
def test_a_dependency_that_is_switched_off_gives_its_mocks(switch):
    assert of_app(review(ESTATES["terragrunt"] | mocked(), mocked(switch))) == (['b["b"]'], False)


def test_mocks_for_the_plan_alone_leave_the_outputs_unknown():
    only = 'mock_outputs_allowed_terraform_commands = ["plan"]'
    assert of_app(review(ESTATES["terragrunt"] | mocked(only), mocked(only, "skip_outputs = true"))) == ([], True)
