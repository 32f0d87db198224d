import re
import shlex

import pytest

from tests.oracle import tool
from tests.oracle.casefile import Case
from tests.reviewing import call, cured, placed, resource, review

REGISTRY = resource("aws_ecr_repository", "logs", name='"acme-logs"')
REMOVED = "removed {\n  from = aws_ecr_repository.logs\n\n  lifecycle {\n    destroy = false\n  }\n}\n"
IMPORT = 'import {\n  to = aws_ecr_repository.logs\n  id = "acme-logs"\n}\n'
BASE = {"a/main.tf": REGISTRY, "b/main.tf": ""}
MOVE = {"a/main.tf": "", "b/main.tf": REGISTRY}


def oracle(base, roots):
    if reason := tool.why_unavailable("terraform"):
        pytest.skip(reason)
    return tool.applied(Case("aws-move" if "aws" in str(base) else "contract", "", base, {}, [], roots=roots))


@pytest.mark.parametrize(
    ("written", "expected", "cure"),
    [
        ({}, [("error", "a/main.tf:1")], {"a/removed.tf": REMOVED, "b/main.tf": f"{IMPORT}\n{REGISTRY}"}),
        ({"b/imports.tf": IMPORT}, [("error", "a/main.tf:1")], {"a/removed.tf": REMOVED}),
        ({"a/removed.tf": REMOVED}, [("warning", "b/main.tf:1")], {"b/main.tf": f"{IMPORT}\n{REGISTRY}"}),
        ({"a/removed.tf": REMOVED, "b/imports.tf": IMPORT}, [], {}),
    ],
)
def test_fix_writes_what_is_missing(written, expected, cure):
    assert placed(review(BASE, MOVE | written)) == [("missing-moved", *place) for place in expected]
    assert cured(BASE, MOVE | written) == cure


def test_a_move_into_a_module_is_imported_from_the_root():
    files = cured(BASE, {"a/main.tf": "", "b/main.tf": call("m", "../m"), "m/main.tf": REGISTRY})
    assert "to = module.m.aws_ecr_repository.logs" in files["b/main.tf"]


def test_the_old_root_forgets_and_commands_do_the_rest_where_the_id_does_not_follow_from_the_files():
    zone = resource("aws_route53_zone", "z", name='"example.com"')
    base, head = {"a/main.tf": zone, "b/main.tf": ""}, {"a/main.tf": "", "b/main.tf": zone}
    (finding,) = review(base, head).findings
    assert finding.severity == "error"
    assert "state mv -state=old.tfstate -state-out=new.tfstate aws_route53_zone.z aws_route53_zone.z`" in finding.cure
    assert cured(base, head) == {"a/removed.tf": REMOVED.replace("aws_ecr_repository.logs", "aws_route53_zone.z")}


def test_what_has_no_name_goes_along_and_takes_its_id_from_what_it_refers_to():
    both = REGISTRY + resource(
        "aws_ecr_lifecycle_policy", "p", repository="aws_ecr_repository.logs.name", policy='"{}"'
    )
    files = cured({"a/main.tf": both, "b/main.tf": ""}, {"a/main.tf": "", "b/main.tf": both})
    assert "from = aws_ecr_lifecycle_policy.p" in files["a/removed.tf"]
    assert 'to = aws_ecr_lifecycle_policy.p\n  id = "acme-logs"' in files["b/main.tf"]


@pytest.mark.parametrize(
    ("text", "id"),
    [
        (
            'provider "google" { project = "p" }\n' + resource("google_pubsub_topic", "x", name='"t"'),
            "projects/p/topics/t",
        ),
        (resource("google_pubsub_topic", "x", name='"t"'), None),
        (resource("aws_dynamodb_table", "x", name='"t"', region='"eu-west-2"'), "t@eu-west-2"),
        ('resource "kubernetes_namespace_v1" "x" {\n  metadata {\n    name = "shop"\n  }\n}\n', "shop"),
        (
            'provider "azurerm" {\n  subscription_id = "s"\n  features {}\n}\n'
            + resource("azurerm_dns_zone", "x", name='"a.example"', resource_group_name='"g"'),
            "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/dnsZones/a.example",
        ),
    ],
)
def test_an_id_is_built_from_arguments_and_provider_settings(text, id):
    files = cured({"a/main.tf": text, "b/main.tf": ""}, {"a/main.tf": text.partition("resource")[0], "b/main.tf": text})
    assert re.findall(r'\n  id = "(.*)"', files.get("b/main.tf", "")) == ([id] if id else [])


@pytest.mark.real_tools
def test_terraform_neither_destroys_nor_creates_after_the_commands():
    thing = resource("null_resource", "x", triggers="{ a = 1 }") + resource(
        "local_file", "f", filename='"f"', content=1
    )
    backend = 'terraform {\n  backend "local" {}\n}\n'
    base = {"a/main.tf": backend + thing, "b/main.tf": backend + resource("null_resource", "own")}
    head = {"a/main.tf": backend, "b/main.tf": base["b/main.tf"] + thing}
    findings = review(base, head).findings
    with oracle(base, ["a", "b"]) as session:
        session.check_out(head | cured(base, head))
        assert [session.run(root, "init").returncode for root in "ab"] == [0, 0]
        (session.repo / "b/f").write_text("1")
        for command in (each for finding in findings for each in re.findall(r"`terraform (.*)`", finding.cure)):
            words, _, target = command.replace("$PWD", str(session.repo)).partition(" > ")
            done = session.run(".", *shlex.split(words))
            assert done.returncode == 0, done.stderr
            if target:
                (session.repo / target).write_text(done.stdout)
        assert session.plan("a") == {"forgotten": ["local_file.f", "null_resource.x"]}
        assert session.plan("b") == {}


@pytest.mark.real_tools
def test_terraform_neither_destroys_nor_creates_after_the_cure():
    pytest.importorskip("moto.server", reason="needs moto: install the oracle extra")
    provider = 'provider "aws" {\n  region = "eu-west-1"\n}\n'
    base = BASE | {"a/provider.tf": provider, "b/provider.tf": provider}
    with oracle(base, ["a", "b"]) as session:
        session.check_out(base | MOVE)
        assert session.plan("a") == {"destroyed": ["aws_ecr_repository.logs"]}
        session.check_out(base | MOVE | cured(base, MOVE))
        assert session.plan("a") == {"forgotten": ["aws_ecr_repository.logs"]}
        assert session.plan("b") == {}


def contract(produced, read):
    backend = 'terraform {\n  backend "local" {}\n}\n'
    state = 'data "terraform_remote_state" "net" {\n  backend = "local"\n'
    state += '  config = { path = "../net/terraform.tfstate" }\n}\n'
    return {
        "net/main.tf": backend + f'output "{produced}" {{\n  value = 1\n}}\n',
        "app/main.tf": backend
        + state
        + resource("terraform_data", "x", input=f"data.terraform_remote_state.net.outputs.{read}"),
    }


@pytest.mark.real_tools
def test_terraform_confirms_the_failure_and_the_order():
    base, broken, both = contract("old", "old"), contract("new", "old"), contract("newer", "newer")
    (finding,) = review(base, broken).findings
    assert (finding.roots, "Unsupported attribute" in finding.consequence) == (("app",), True)
    assert review(base, both).notes[0].startswith("Apply `net`, then `app`.")
    with oracle(base, ["net", "app"]) as session:
        session.check_out(broken)
        assert session.plan("app") == {}
        session.apply(["net"])
        assert session.plan("app") == {"errors": ["Unsupported attribute"]}
        session.check_out(both)
        assert session.plan("app") == {"errors": ["Unsupported attribute"]}
        session.apply(["net", "app"])
        assert session.plan("app") == {}
