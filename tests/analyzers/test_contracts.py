import pytest

from bot.stacks.checkout import Checkout
from tests.reviewing import call, placed, resource, review


def backend(settings, kind='backend "s3"'):
    return f"terraform {{\n  {kind} {{\n    {settings}\n  }}\n}}\n"


def s3(key):
    return backend(f'bucket = "state"\n    key = "{key}"')


def output(name, value="aws_vpc.v.id"):
    return f'output "{name}" {{\n  value = {value}\n}}\n'


def remote(config='{ bucket = "state", key = "net" }', kind="s3", more=""):
    return f'data "terraform_remote_state" "net" {{\n  backend = "{kind}"\n  config = {config}\n  {more}\n}}\n'


READ = "data.terraform_remote_state.net.outputs.vpc_id"
VPC = resource("aws_vpc", "v", cidr_block='"10.0.0.0/16"')
NETWORK = {
    "net/backend.tf": s3("net"),
    "net/main.tf": VPC,
    "net/outputs.tf": output("vpc_id"),
    "app/backend.tf": s3("app"),
}
RENAME = {"net/outputs.tf": output("id")}
BROKEN = [("broken-reference", "error", "net/outputs.tf:1")]
CLOUD = backend('organization = "acme"\n    workspaces {\n      name = "net"\n    }', "cloud")


def using(value=READ, **arguments):
    return resource("aws_subnet", "s", vpc_id=value, **arguments)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"app/main.tf": remote() + using()}, BROKEN),
        ({"app/main.tf": remote() + using('data.terraform_remote_state.net.outputs["vpc_id"]')}, BROKEN),
        (
            {
                "app/main.tf": remote()
                + "locals {\n  n = data.terraform_remote_state.net.outputs\n}\n"
                + using("local.n.vpc_id")
            },
            BROKEN,
        ),
        ({"app/main.tf": remote(more="count = 1") + using(READ.replace("net.", "net[0]."))}, BROKEN),
        (
            {
                "app/main.tf": call("m", "../modules/m", key='"net"'),
                "modules/m/main.tf": 'variable "key" {}\n' + remote('{ bucket = "state", key = var.key }') + using(),
            },
            BROKEN,
        ),
        (
            {
                "net/backend.tf": CLOUD,
                "app/main.tf": 'data "tfe_outputs" "n" {\n  organization = "acme"\n  workspace = "net"\n}\n'
                + using("data.tfe_outputs.n.values.vpc_id"),
            },
            BROKEN,
        ),
        (
            {
                "net/backend.tf": CLOUD,
                "app/main.tf": remote('{ organization = "acme", workspaces = { name = "net" } }', "remote") + using(),
            },
            BROKEN,
        ),
        (
            {
                "app/main.tf": remote(more="workspace = terraform.workspace") + using(),
                "net/x.tf": output("w", "terraform.workspace"),
            },
            BROKEN,
        ),
        (
            {"app/main.tf": remote() + using(f'terraform.workspace == "a" ? {READ} : null')},
            [("broken-reference", "warning", "net/outputs.tf:1")],
        ),
        ({"app/main.tf": remote() + using(f"try({READ}, null)")}, []),
        ({"app/main.tf": remote() + using(count=0)}, []),
        ({"app/main.tf": remote(more='defaults = { vpc_id = "" }') + using()}, []),
        ({"app/main.tf": remote('{ bucket = "other", key = "net" }') + using()}, []),
        ({"app/main.tf": remote() + using(), "net/backend.tf": backend('key = "net"')}, []),
        ({"app/main.tf": remote() + using(), "twin/backend.tf": s3("net")}, []),
        ({"app/main.tf": remote() + using(), ".foreshock.hcl": 'ignore = ["app"]'}, []),
    ],
)
def test_an_output_goes_that_another_root_may_read(files, expected):
    assert placed(review(NETWORK | files, RENAME)) == expected


def test_one_finding_names_the_readers_and_no_other_root_is_loaded(monkeypatch):
    files = {
        f"r{n}/main.tf": s3(n) + remote() + (using() if n < 2 else using().replace("vpc_id", "cidr")) for n in range(9)
    }
    described, describe = set(), Checkout.describe
    monkeypatch.setattr(Checkout, "describe", lambda self, at, how: described.add(at) or describe(self, at, how))
    (finding,) = review(NETWORK | files, RENAME).findings
    assert (finding.roots, described) == (("r0", "r1"), {"net", "r0", "r1"})


def test_an_output_that_the_producer_lacks():
    report = review(NETWORK | {"app/main.tf": remote()}, {"app/use.tf": using(READ + "s")})
    assert placed(report) == [("broken-reference", "error", "app/use.tf:2")]
    assert review(NETWORK | {"app/main.tf": remote() + using(READ + "s")}, {"app/x.tf": ""}).findings == ()


def test_a_change_to_both_ends_gives_the_order():
    report = review(
        NETWORK | {"app/main.tf": remote() + using()},
        RENAME | {"app/main.tf": remote() + using(READ.replace("vpc_id", "id"))},
    )
    assert report.findings == ()
    assert report.notes == ("Apply `net`, then `app`. The output `id` of `net` is new, and is read by `app`.",)


def test_a_replaced_object_whose_id_is_read_gives_the_order():
    base = NETWORK | {
        "app/main.tf": remote() + using(),
        "net/main.tf": resource("terraform_data", "v", triggers_replace=1),
    }
    base["net/outputs.tf"] = output("vpc_id", "terraform_data.v.id")
    (note,) = review(base, {"net/main.tf": resource("terraform_data", "v", triggers_replace=2)}).notes
    assert note.startswith(
        "Apply `net`, then `app`. The output `vpc_id` of `net` changes as `terraform_data.v` is replaced"
    )


UNITS = {
    "live/net/terragrunt.hcl": 'terraform {\n  source = "../../net"\n}\n',
    "net/main.tf": VPC,
    "net/outputs.tf": output("vpc_id"),
    "app/main.tf": 'variable "id" {}\n',
}


def unit(settings="", read="dependency.net.outputs.vpc_id"):
    dependency = f'dependency "net" {{\n  config_path = "../net"\n  {settings}\n}}\n'
    return {
        "live/app/terragrunt.hcl": f'terraform {{\n  source = "../../app"\n}}\n'
        f"{dependency}inputs = {{\n  id = {read}\n}}\n"
    }


@pytest.mark.parametrize(
    ("reader", "expected"),
    [
        (unit(), BROKEN),
        (unit('mock_outputs = { vpc_id = "x" }'), BROKEN),
        (unit('mock_outputs = { vpc_id = "x" }\n  mock_outputs_merge_strategy_with_state = "shallow"'), []),
        (unit("skip_outputs = true"), []),
        (unit(read='try(dependency.net.outputs.vpc_id, "")'), []),
    ],
)
def test_a_terragrunt_dependency(reader, expected):
    assert placed(review(UNITS | reader, RENAME)) == expected


def test_a_dependency_that_lacks_the_output_or_is_deleted():
    assert placed(review(UNITS | unit(), unit(read="dependency.net.outputs.other"))) == [
        ("broken-reference", "error", "live/app/terragrunt.hcl:9")
    ]
    assert placed(review(UNITS | unit(), {"live/net/terragrunt.hcl": None})) == [
        ("invalid-config", "error", "live/net/terragrunt.hcl:1")
    ]


@pytest.mark.parametrize(("value", "has_note"), [('"b"', True), ('lower("A")', False)])
def test_an_output_that_gets_another_value_gives_the_order(value, has_note):
    base = NETWORK | {"app/main.tf": remote() + using(), "net/outputs.tf": output("vpc_id", '"a"')}
    note = "Apply `net`, then `app`. The output `vpc_id` of `net` gets another value, and is read by `app`."
    assert review(base, {"net/outputs.tf": output("vpc_id", value)}).notes == (note,) * has_note


@pytest.mark.parametrize(("file", "expected"), [("terraform.tfstate", BROKEN), ("other.tfstate", [])])
def test_a_producer_without_a_backend(file, expected):
    reader = remote(f'{{ path = "../net/{file}" }}', "local") + using()
    base = NETWORK | {"net/backend.tf": 'provider "aws" {}\n', "app/main.tf": reader}
    assert placed(review(base, RENAME)) == expected


@pytest.mark.parametrize(("key", "is_listed"), [("a", True), ("b", False)])
def test_a_copied_root_whose_workspaces_are_not_known(key, is_listed):
    queue = resource("aws_sqs_queue", "q", name="terraform.workspace")
    report = review({"a/main.tf": s3("a") + queue}, {"b/main.tf": s3(key) + queue})
    assert ([gap.path for gap in report.unchecked], report.findings) == (["b"] * is_listed, ())
