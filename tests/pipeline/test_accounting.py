import pytest

from tests.reviewing import BACKEND, call, placed, resource, review

ROOT = {"app/main.tf": BACKEND + 'variable "size" {}\n'}
DECLARED = 'deployment "prod" {\n  root = "app"\n  var_files = ["../values/live.tfvars"]\n}\n'


@pytest.mark.parametrize(
    ("path", "others", "is_listed"),
    [
        ("values/live.tfvars", {}, True),
        ("app/other.tfvars", {}, True),
        ("app/prod.s3.tfbackend", {}, True),
        ("backend-api/nginx.conf", {}, False),
        ("app/db.tm.yml", {}, True),
        ("app/stack.tm.hcl", {}, True),
        ("deployments.tfdeploy.hcl", {}, True),
        ("stacks/catalog/db.yaml", {"atmos.yaml": ""}, True),
        ("stacks/catalog/db.yaml", {}, False),
        ("values/live.tfvars", {".foreshock.hcl": DECLARED}, False),
        ("values/live.tfvars", {".foreshock.hcl": DECLARED + 'ignore = ["app"]\n'}, False),
        ("values/live.tfvars", {".foreshock.hcl": 'ignore = ["values"]\n'}, False),
        ("app/terraform.tfvars", {}, False),
        ("values/email-templates.tfvars", {}, True),
        ("templates/live.tfvars", {}, False),
        ("app/example.tfvars", {}, False),
        ("README.md", {}, False),
    ],
)
def test_a_changed_file_is_read_or_listed(path, others, is_listed):
    report = review(ROOT | others | {path: "x = 1\n"}, {path: "x = 2\n"})
    assert [gap.path for gap in report.unchecked] == [path] * is_listed


def test_a_declared_variable_file_that_does_not_exist():
    report = review(ROOT | {".foreshock.hcl": DECLARED}, {"app/more.tf": ""})
    assert [gap.path for gap in report.unchecked] == ["values/live.tfvars"]


def test_a_policy_that_only_the_head_has():
    assert "not yet in force" in review(ROOT, {".foreshock.hcl": DECLARED}).notes[0]


@pytest.mark.parametrize(("path", "is_listed"), [("app/env/prod.yaml", True), ("app/other/prod.yaml", False)])
@pytest.mark.parametrize(
    "read",
    [
        'yamldecode(file("env/${var.size}.yaml"))',
        'yamldecode(file(abspath("env/${var.size}.yaml")))',
        'fileexists("env/${var.size}.yaml") ? { a = 1 } : {}',
        'fileset(path.module, "env/${var.size}.{yaml,yml}")',
        'fileset("en${var.size}", "*.yaml")',
    ],
)
def test_a_data_file_whose_name_is_not_known(read, path, is_listed):
    reader = resource("aws_x", "x", for_each=read)
    report = review(ROOT | {"app/x.tf": reader, path: "a: 1\n"}, {path: "b: 1\n"})
    assert [gap.path for gap in report.unchecked] == [path] * is_listed


@pytest.mark.parametrize(
    ("name", "is_listed"), [('${run_cmd("stage")}', True), ('${get_env("STAGE")}', False), ("prod", False)]
)
def test_terragrunt_settings_whose_name_is_not_known(name, is_listed):
    unit = f'inputs = read_terragrunt_config("../{name}.hcl").inputs\n'
    report = review(
        ROOT | {"app/terragrunt.hcl": unit, "prod.hcl": "inputs = {}\n"}, {"prod.hcl": "inputs = { a = 1 }\n"}
    )
    assert [gap.path for gap in report.unchecked] == ["prod.hcl"] * is_listed


def test_a_terragrunt_value_that_comes_to_fail():
    report = review(
        ROOT | {"app/terragrunt.hcl": "inputs = {}\n"}, {"app/terragrunt.hcl": 'inputs = { size = tonumber("a") }\n'}
    )
    assert [gap.path for gap in report.unchecked] == ["app/terragrunt.hcl"]


@pytest.mark.parametrize(("path", "is_listed"), [("app/env/prod.yaml", True), ("app/other/prod.yaml", False)])
def test_a_terragrunt_data_file_whose_name_is_not_known(path, is_listed):
    unit = 'inputs = yamldecode(file("env/${run_cmd("stage")}.yaml"))\n'
    report = review(ROOT | {"app/terragrunt.hcl": unit, path: "size: 1\n"}, {path: "size: 2\n"})
    assert ([gap.path for gap in report.unchecked], report.findings) == ([path] * is_listed, ())


STACK = ROOT | {
    "live/env.hcl": "locals {\n  size = 1\n}\n",
    "live/prod/terragrunt.stack.hcl": """
        unit "app" {
          source = "../../unit"
          path   = "app"
          values = { size = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.size }
        }
    """,
    "unit/terragrunt.hcl": 'terraform {\n  source = "${get_repo_root()}/app"\n}\ninputs = { size = values.size }\n',
}


def test_a_value_of_a_stack_that_comes_to_fail():
    report = review(STACK, {"live/env.hcl": "locals {\n  scale = 1\n}\n"})
    assert placed(report) == [("broken-reference", "error", "live/env.hcl:2")]
    path = "live/prod/terragrunt.stack.hcl"
    report = review(STACK, {path: STACK[path].replace(".locals.size", ".locals.size.gb")})
    assert [gap.path for gap in report.unchecked] == [path]


def test_a_file_that_a_stack_needs_is_deleted():
    assert placed(review(STACK, {"live/env.hcl": None})) == [("invalid-config", "error", "live/env.hcl:1")]


@pytest.mark.parametrize(
    ("block", "path", "is_listed"),
    [
        ('data "local_file" "x" {\n  filename = "${path.module}/a.yaml"\n}\n', "app/a.yaml", False),
        (
            'data "local_file" "x" {\n  filename = "a.yaml"\n  depends_on = [aws_x.x]\n}\n' + resource("aws_x", "x"),
            "app/a.yaml",
            True,
        ),
        ('data "sops_file" "x" {\n  source_file = "../secrets/a.yaml"\n}\n', "secrets/a.yaml", True),
        ('data "local_file" "x" {\n  filename = "b.yaml"\n}\n', "app/a.yaml", False),
        (resource("local_file", "x", filename='"a.yaml"'), "app/a.yaml", False),
        (call("m", "acme/m/aws", factory='{ teams = "data/teams" }'), "app/data/teams/a.yaml", True),
        (call("m", "acme/m/aws", path='"../data/a.yaml"'), "data/a.yaml", True),
        (call("m", "acme/m/aws", name='"data"'), "app/data/a.yaml", False),
    ],
)
def test_a_data_file_that_is_read_out_of_sight(block, path, is_listed):
    report = review(ROOT | {"app/x.tf": block, path: "a: 1\n"}, {path: "b: 1\n"})
    assert [gap.path for gap in report.unchecked] == [path] * is_listed


@pytest.mark.parametrize(("argument", "is_listed"), [("cidr_block", True), ("map_public_ip_on_launch", False)])
def test_an_unloaded_module_that_is_given_the_id_of_a_replaced_object(argument, is_listed):
    settings = {"vpc_id": '"v"', "cidr_block": '"10.0.0.0/24"', "map_public_ip_on_launch": "true"}
    edited = settings | {argument: '"10.0.1.0/24"' if argument == "cidr_block" else "false"}
    base = {"app/m.tf": call("m", "acme/m/aws", subnet="aws_subnet.a.id")}
    base["app/a.tf"] = resource("aws_subnet", "a", **settings)
    report = review(ROOT | base, {"app/a.tf": resource("aws_subnet", "a", **edited)})
    assert [gap.module for gap in report.unchecked] == ["module.m"] * is_listed


@pytest.mark.parametrize(
    ("kind", "old", "new", "is_listed"),
    [
        ("aws_s3_bucket", "1", "var.size", True),
        ("aws_s3_bucket", "var.size > 1 ? 1 : 0", "var.size > 2 ? 1 : 0", True),
        ("aws_s3_bucket", "var.size > 1 ? 1 : 0", "1", False),
        ("aws_sqs_queue", "1", "var.size", False),
    ],
)
def test_data_whose_fate_cannot_be_computed(kind, old, new, is_listed):
    report = review(ROOT | {"app/x.tf": resource(kind, "x", count=old)}, {"app/x.tf": resource(kind, "x", count=new)})
    assert ([gap.path for gap in report.unchecked], report.findings) == (["app/x.tf"] * is_listed, ())


ATLANTIS = """version: 3
projects:
- dir: app
  workspace: {}
workflows:
  default:
    plan:
      steps:
      - plan:
          extra_args: [{}]
"""


@pytest.mark.parametrize(("flags", "lost"), [("-var, size=0", 1), ("-var=size=1, -lock=false", 0)])
def test_atlantis_passes_another_value(flags, lost):
    base = ROOT | {"atlantis.yaml": ATLANTIS.format("prod", "-var, size=1")}
    base["app/x.tf"] = resource("aws_s3_bucket", "x", count="var.size")
    report = review(base, {"atlantis.yaml": ATLANTIS.format("prod", flags)})
    assert ([each.place.path for each in report.findings], report.unchecked) == (["atlantis.yaml"] * lost, ())


def test_atlantis_picks_another_workspace():
    base = ROOT | {"app/x.tf": resource("aws_x", "x"), "atlantis.yaml": ATLANTIS.format("prod", "")}
    report = review(base, {"atlantis.yaml": ATLANTIS.format("live", "")})
    assert placed(report) == [("state-abandoned", "warning", "atlantis.yaml:4")]


@pytest.mark.parametrize(
    "read", ['sops_decrypt_file("../prod.yaml")', 'file(find_in_parent_folders("${run_cmd("stage")}.yaml"))']
)
def test_a_file_whose_values_terragrunt_alone_knows(read):
    base = ROOT | {"app/terragrunt.hcl": f"inputs = yamldecode({read})\n", "prod.yaml": "size: 1\n"}
    assert [gap.path for gap in review(base, {"prod.yaml": "size: 2\n"}).unchecked] == ["prod.yaml"]
    assert review(base, {"app/more.tf": ""}).unchecked == ()
    assert review(ROOT | {"app/terragrunt.hcl": "inputs = {}\n"}, base).unchecked == ()


@pytest.mark.parametrize(("name", "is_listed"), [("nett", True), ("net", False)])
def test_a_new_dependency_on_a_unit_that_is_not_there(name, is_listed):
    base = ROOT | {"app/terragrunt.hcl": "inputs = {}\n", "net/terragrunt.hcl": "inputs = {}\n", "net/main.tf": ""}
    report = review(base, {"app/terragrunt.hcl": f'dependency "n" {{\n  config_path = "../{name}"\n}}\n'})
    assert [gap.path for gap in report.unchecked] == ["app/terragrunt.hcl"] * is_listed


PLAIN = 'variable "v" {\n  default = { n = 1 }\n}\n'
OPTIONAL = 'variable "v" {\n  type = object({ n = optional(number, 1) })\n}\n'
ENCRYPTED = {"app/a.auto.tfvars": b"\0GITCRYPT\0"}


@pytest.mark.parametrize(
    ("variable", "others", "kind", "is_listed"),
    [
        (PLAIN, ROOT | ENCRYPTED, "aws_s3_bucket", True),
        (PLAIN, ROOT | ENCRYPTED, "aws_sqs_queue", False),
        (PLAIN, ROOT | ENCRYPTED | {"app/z.auto.tfvars": "v = { n = 1 }\n"}, "aws_s3_bucket", False),
        (PLAIN, {"app/o.tf": 'output "published" {\n  value = 1\n}\n'}, "aws_s3_bucket", True),
        (OPTIONAL, ROOT, "aws_s3_bucket", True),
        (OPTIONAL, ROOT | {"app/terraform.tfvars": "v = { n = 1 }\n"}, "aws_s3_bucket", False),
    ],
)
def test_a_default_that_may_be_in_force(variable, others, kind, is_listed):
    base = others | {"app/v.tf": variable, "app/x.tf": resource(kind, "x", count="var.v.n")}
    report = review(base, {"app/v.tf": variable.replace("1", "0")})
    assert ([gap.path for gap in report.unchecked], report.findings) == (["app/v.tf"] * is_listed, ())


@pytest.mark.parametrize("is_regenerated", [True, False])
def test_a_terramate_change_is_checked_through_what_it_generates(is_regenerated):
    header = "// TERRAMATE: GENERATED AUTOMATICALLY DO NOT EDIT\n"
    base = ROOT | {"globals.tm.hcl": "globals {\n}\n", "app/_made.tf": header}
    changes = {"globals.tm.hcl": "globals {\n  a = 1\n}\n", "app/main.tf": ROOT["app/main.tf"] + "\n"}
    report = review(base, changes | ({"app/_made.tf": header + "locals {\n}\n"} if is_regenerated else {}))
    assert ["terramate generate" in gap.cause for gap in report.unchecked] == [True] * (not is_regenerated)


@pytest.mark.parametrize("start", ["${path.module}/", "${path.cwd}/", ""])
def test_the_file_of_a_local_file_data_source_is_read(start):
    source = f'data "local_file" "x" {{\n  filename = "{start}../values/a.yaml"\n}}\n'
    buckets = resource("aws_s3_bucket", "b", for_each="yamldecode(data.local_file.x.content)")
    hashed = resource("terraform_data", "t", triggers_replace="data.local_file.x.content_sha256")
    base = ROOT | {"app/x.tf": source + buckets + hashed, "values/a.yaml": "a: 1\nb: 1\n"}
    report = review(base, {"values/a.yaml": "a: 1\n"})
    assert (placed(report), report.unchecked) == ([("data-destroyed", "warning", "values/a.yaml:2")], ())
    assert "terraform_data.t" in (*report.roots[0].replaced, *report.roots[0].maybe_replaced)


@pytest.mark.parametrize(
    ("setting", "is_listed"),
    [
        ('env_vars = { TF_WORKSPACE = "b" }', True),
        ('env_vars = { AWS_PROFILE = "b" }', True),
        ('arguments = ["-replace", "aws_s3_bucket.b"]', True),
        ('arguments = ["-destroy"]', True),
        ('env_vars = { TF_LOG = "debug" }', False),
        ('arguments = ["-lock-timeout=5m"]', False),
    ],
)
def test_what_extra_arguments_do_to_a_plan_beyond_its_variables(setting, is_listed):
    def unit(text):
        block = f'  extra_arguments "e" {{\n    commands = ["plan"]\n    {text}\n  }}\n'
        return {"app/terragrunt.hcl": f"terraform {{\n{block}}}\n"}

    assert [gap.path for gap in review(ROOT | unit(""), unit(setting)).unchecked] == ["app/terragrunt.hcl"] * is_listed
    undecided = {"app/u.tf": 'variable "n" {}\n' + resource("terraform_data", "u", count="var.n")}
    assert not review(ROOT | unit("") | undecided, unit(setting) | {"app/u.tf": None}).fails
    assert review(ROOT | unit(setting), {"app/more.tf": resource("terraform_data", "a")}).unchecked == ()
