import pytest

from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree
from bot.terraform.config.layout import Layout
from bot.terraform.config.module_tree import Modules
from tests.reviewing import BACKEND, call, placed, requires, resource, review

QUEUE = resource("aws_sqs_queue", "jobs", name='"jobs"')
OUTPUT = 'output "x" {\n  value = 1\n}\n'


def roots(report):
    return {root.path: "published" if root.published else "root" for root in report.roots}


@pytest.mark.parametrize(
    ("others", "path", "expected"),
    [
        ({}, "app/main.tf", {"app": "root"}),
        ({"app/outputs.tf": OUTPUT}, "app/main.tf", {"app": "published"}),
        ({"app/outputs.tf": OUTPUT + BACKEND}, "app/main.tf", {"app": "root"}),
        ({"app/outputs.tf": OUTPUT, "app/prod.tfvars": ""}, "app/main.tf", {"app": "root"}),
        ({"modules/app/.terraform.lock.hcl": ""}, "modules/app/main.tf", {"modules/app": "published"}),
        ({"templates/app/x.tf": "{% if x %}"}, "templates/app/main.tf", {}),
        ({}, "modules/app/main.tf", {"modules/app": "published"}),
        ({"examples/a/outputs.tf": OUTPUT}, "examples/a/main.tf", {"examples/a": "root"}),
        ({"live/main.tf": call("a", "../app")}, "app/main.tf", {"live": "root"}),
        ({"examples/a/main.tf": call("a", "../../app")}, "app/main.tf", {"app": "published", "examples/a": "root"}),
        ({"live/main.tf": '# source = "../app"\n'}, "app/main.tf", {"app": "root"}),
        ({".foreshock.hcl": 'modules = ["app"]\n'}, "app/main.tf", {"app": "published"}),
        ({}, "app/.terraform/modules/x/main.tf", {}),
    ],
)
def test_roles(others, path, expected):
    assert roots(review({path: "", **others}, {path: QUEUE})) == expected


def test_a_module_is_reached_through_links():
    base = {"shared/calls.tf": call("a", "../lib/app"), "vendor/app/main.tf": QUEUE, "live/own.tf": BACKEND}
    links = {"live/calls.tf": "../shared/calls.tf", "lib": "vendor"}
    report = review(base, {"vendor/app/main.tf": ""}, links)
    assert {root.path: root.destroyed for root in report.roots}["live"] == ("module.a.aws_sqs_queue.jobs",)


def test_a_computed_source_is_followed():
    main = 'locals {\n  app = "../app"\n}\nmodule "a" {\n  source = local.app\n}\n'
    report = review({"live/main.tf": main, "app/main.tf": QUEUE}, {"app/main.tf": ""})
    assert {root.path: root.destroyed for root in report.roots}["live"] == ("module.a.aws_sqs_queue.jobs",)


@pytest.mark.parametrize(
    ("changes", "destroyed"),
    [
        ({"data/teams/b.yaml": None}, {"live": ('aws_x.team["b.yaml"]',)}),
        ({"data/other/b.yaml": "", "README.md": "new"}, {}),
    ],
)
def test_a_data_file_reaches_only_the_roots_that_read_it(changes, destroyed):
    main = resource("aws_x", "team", for_each='fileset("${path.module}/../data/teams", "*.yaml")')
    report = review({"live/main.tf": main, "data/teams/a.yaml": "", "data/teams/b.yaml": ""}, changes)
    assert {root.path: root.destroyed for root in report.roots} == destroyed


@pytest.mark.parametrize("written", ["../size.txt", "../si${local.rest}", "../${local.whole}", "../x/../size.txt"])
def test_a_path_that_leads_upward_may_be_computed_in_part(written):
    names = 'locals {\n  rest  = "ze.txt"\n  whole = "size.txt"\n}\n'
    main = names + resource("aws_x", "x", count=f'tonumber(file("${{path.module}}/{written}"))')
    report = review({"envs/live/main.tf": main, "envs/size.txt": "1"}, {"envs/size.txt": "0"})
    assert {root.path: root.destroyed for root in report.roots} == {"envs/live": ("aws_x.x[0]",)}


def test_a_root_whose_directory_moves_is_followed():
    before = BACKEND + QUEUE + resource("aws_s3_bucket", "a", bucket='"logs"')
    report = review({"old/main.tf": before}, {"old/main.tf": None, "new/main.tf": before.replace('"a"', '"b"')})
    assert placed(report) == [("missing-moved", "error", "new/main.tf:9")]


@pytest.mark.parametrize("left", [OUTPUT, requires("~> 5.0"), BACKEND.replace('"app"', '"other"')])
def test_a_root_is_followed_though_files_stay_behind(left):
    before = BACKEND + QUEUE + resource("aws_s3_bucket", "a", bucket='"logs"')
    head = {"old/main.tf": None, "old/rest.tf": left, "new/main.tf": before.replace('"a"', '"b"')}
    assert placed(review({"old/main.tf": before, "old/rest.tf": ""}, head)) == [
        ("missing-moved", "error", "new/main.tf:9")
    ]


def test_a_root_that_keeps_its_resources_is_not_taken_to_follow_its_old_state():
    head = {"old/backend.tf": BACKEND.replace('"app"', '"other"'), "new/main.tf": BACKEND + resource("aws_x", "x")}
    report = review({"old/main.tf": QUEUE, "old/backend.tf": BACKEND}, head)
    assert placed(report) == [("state-abandoned", "warning", "old/backend.tf:3")]


def test_another_state_is_blamed_on_the_setting_that_names_it():
    after = BACKEND.replace('key = "app"', 'encrypt = true\n    key = "other"')
    assert placed(review(BACKEND + QUEUE, after + QUEUE)) == [("state-abandoned", "warning", "main.tf:4")]


def test_a_root_made_from_the_same_template_is_another_root():
    other = BACKEND.replace('"app"', '"other"') + QUEUE
    report = review({"old/main.tf": BACKEND + QUEUE}, {"old/main.tf": None, "new/main.tf": other})
    assert [(one.rule, one.roots, one.place.side) for one in report.findings] == [("state-abandoned", ("old",), "base")]


def test_one_cause_is_one_finding_that_names_its_roots():
    base = {f"envs/{n}/main.tf": call("a", "../../app") for n in range(6)} | {"app/main.tf": QUEUE}
    (finding,) = review(base, {"app/main.tf": QUEUE.replace('"jobs" {', '"work" {')}).findings
    assert finding.roots == tuple(f"envs/{n}" for n in range(6))
    assert "in `envs/0`, `envs/1`, `envs/2` and 3 more" in finding.consequence


def test_an_id_survives_other_edits():
    renamed = QUEUE.replace('"jobs" {', '"work" {')
    one, other = (review(QUEUE, head).findings[0] for head in (renamed, OUTPUT + renamed))
    assert (one.id, one.message) == (other.id, other.message)
    assert one.place != other.place


def test_workers_give_what_one_process_does(monkeypatch):
    monkeypatch.setattr("bot.pipeline.parallel._WORTH_SHARING_SECONDS", 0)
    monkeypatch.setattr("threading.active_count", lambda: 1)
    base = {f"envs/{n}/main.tf": call("a", "../../app") + requires("~> 5.0") for n in range(9)} | {"app/main.tf": QUEUE}
    head = {"app/main.tf": QUEUE.replace('"jobs" {', '"work" {')}
    alone = review(base, head)
    assert len(alone.roots) == 9
    assert review(base, head, processes=2) == alone


def test_workers_share_the_deployments_of_one_root(monkeypatch):
    monkeypatch.setattr("bot.pipeline.parallel._WORTH_SHARING_SECONDS", 0)
    monkeypatch.setattr("threading.active_count", lambda: 1)
    main = BACKEND + 'variable "name" {}\n'
    base = {f"envs/{name}.tfvars": f'name = "{name}"\n' for name in "abcd"} | {"main.tf": main + QUEUE}
    alone = review(base, {"main.tf": main})
    assert len(alone.roots[0].deployments) == 4
    assert review(base, {"main.tf": main}, processes=2) == alone


def test_a_linked_file_is_analysed_where_it_is_linked_and_is_one_cause():
    alias = BACKEND + 'provider "aws" {\n  alias = "us"\n}\n'
    base = {"shared/main.tf": QUEUE, "a/own.tf": alias, "b/own.tf": alias}
    links = {"a/main.tf": "../shared/main.tf", "b/main.tf": "../shared/main.tf"}
    head = resource("aws_sqs_queue", "work", name='"jobs"') + resource("aws_x", "x", provider="aws.us")
    report = review(base, {"shared/main.tf": head}, links)
    assert [(one.rule, one.roots) for one in report.findings] == [("missing-moved", ("a", "b"))]


def test_a_root_that_hands_its_backend_to_a_new_caller_is_followed():
    bucket = resource("aws_s3_bucket", "logs", bucket='"logs"')
    head = {"app/backend.tf": None, "envs/prod/main.tf": BACKEND + call("app", "../../app")}
    (finding,) = review({"app/main.tf": bucket, "app/backend.tf": BACKEND}, head).findings
    assert (finding.rule, finding.severity, finding.roots) == ("missing-moved", "error", ("envs/prod",))
    assert finding.addresses == ("aws_s3_bucket.logs", "module.app.aws_s3_bucket.logs")


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"envs/test/main.tf": BACKEND + call("a", "../../app")}, {"envs/test": "root"}),
        ({"test/main.tf": call("a", "../app"), "app/backend.tf": BACKEND}, {"app": "root", "test": "root"}),
    ],
)
def test_a_backend_makes_a_root_live(others, expected):
    assert roots(review({"app/main.tf": "", **others}, {"app/main.tf": QUEUE})) == expected


def test_only_a_module_call_or_a_file_that_does_not_parse_may_compute_a_source(tmp_path):
    files = {
        "ends/main.tf": resource("aws_x", "x", Resource='"${var.arn}/*"', source='"${path.module}/x"'),
        "object/main.tf": resource("aws_s3_object", "x", source="var.x") + call("m", "../m"),
        "call/main.tf": call("m", "${var.x}"),
        "json/main.tf.json": '{"module": {"m": {"source": "${local.x}"}}}',
        "broken/main.tf": "module {{ source = var.x",
    }
    layout = Layout(MemoryTree(files), Modules(Fetcher(tmp_path, offline=True), lambda _: None))
    assert layout.computing_sources == {"call", "json", "broken"}


DATABASE = resource("aws_db_instance", "main", identifier='"orders"')
RENAMED = DATABASE.replace('"main"', '"orders"')
UNIT = 'terraform {\n  source = "../prod"\n}\n'


@pytest.mark.parametrize(
    ("base", "head"),
    [
        pytest.param({"x/main.tf": call("p", "../prod", count=0)}, {}, id="called before"),
        pytest.param({".foreshock.hcl": 'ignore = ["x"]'}, {"x/main.tf": call("p", "../prod")}, id="ignored caller"),
        pytest.param({"prod/backend.tf": ""}, {"x/main.tf": call("p", "../prod")}, id="no backend"),
        pytest.param({}, {"x/terragrunt.hcl": UNIT}, id="unit"),
        pytest.param({}, {"x.tfcomponent.hcl": 'component "p" {\n  source = "./prod"\n}\n'}, id="stack"),
        pytest.param({}, {"prod/backend.tofu": "", "x/main.tf": call("p", "../prod")}, id="twin of the backend"),
        pytest.param({}, {"prod/boilerplate.yml": "", "prod/x.tf": "# {{"}, id="template"),
        pytest.param(
            {"prod/a.tfvars": "", "prod/b.tfvars": "#"}, {"atlantis.yaml": "projects: [{dir: prod}]"}, id="projects"
        ),
    ],
)
def test_a_root_stays_a_root(base, head):
    report = review({"prod/backend.tf": BACKEND, "prod/main.tf": DATABASE, **base}, {"prod/main.tf": RENAMED, **head})
    assert any(one.severity == "error" and "prod" in one.roots for one in report.findings)


@pytest.mark.parametrize(
    ("place", "policy"),
    [
        ("sandbox/prod", 'ignore = ["sandbox"]'),
        ("sandbox/prod", 'rule "*" {\n  severity = "off"\n  paths = ["sandbox"]\n}'),
        ("lib/prod", 'modules = ["lib/*"]'),
        ("examples/prod", ""),
        ("x/.boilerplate", ""),
    ],
)
def test_a_root_cannot_move_out_of_sight(place, policy):
    base = {"prod/main.tf": BACKEND + DATABASE, ".foreshock.hcl": policy}
    report = review(base, {"prod/main.tf": None, f"{place}/main.tf": BACKEND + RENAMED})
    assert placed(report) == [("missing-moved", "error", f"{place}/main.tf:6")]


def test_a_unit_stays_one_when_another_includes_it():
    base = {"live/terragrunt.hcl": UNIT, "prod/main.tf": DATABASE}
    head = {"x/terragrunt.hcl": 'include {\n  path = "../live/terragrunt.hcl"\n}\n', "prod/main.tf": RENAMED}
    assert [one.roots for one in review(base, head).findings] == [("live",)]


def test_a_published_module_stays_one_when_it_gains_a_caller():
    head = {"modules/db/main.tf": RENAMED, "x/main.tf": call("db", "../modules/db")}
    assert placed(review({"modules/db/main.tf": DATABASE}, head)) == [
        ("missing-moved", "error", "modules/db/main.tf:1")
    ]


@pytest.mark.parametrize(
    ("directory", "others"),
    [
        ('"${abspath("${path.module}/..")}/data"', {}),
        ('"${var.at}/../data"', {"envs/live/terraform.tfvars": 'at = "../other"\n'}),
        ('"${split("/live", abspath(path.root))[0]}/data"', {}),
        ("var.at", {"envs/live/env/prod.tfvars": 'at = "../data"\n'}),
        ("var.at", {"values/prod/live.tfvars": 'at = "../data"\n'}),
        (
            "module.data.at",
            {"envs/live/m.tf": call("data", "../data"), "envs/data/o.tf": 'output "at" { value = path.module }\n'},
        ),
    ],
)
def test_the_ways_to_a_data_file_outside_the_root(directory, others):
    main = f'variable "at" {{}}\nlocals {{\n  at = {directory}\n}}\n'
    main += resource("aws_x", "x", count='tonumber(file("${local.at}/size.txt"))')
    base = {"envs/live/main.tf": BACKEND + main, "envs/data/size.txt": "1"}
    report = review(base | others, {"envs/data/size.txt": "0"})
    assert {root.path: root.destroyed for root in report.roots} == {"envs/live": ("aws_x.x[0]",)}


def test_a_root_reads_the_variable_file_of_another():
    main = resource("aws_x", "x", count='jsondecode(file("../net/terraform.tfvars.json")).n')
    base = {"live/main.tf": main, "net/main.tf": 'variable "n" {}\n', "net/terraform.tfvars.json": '{"n": 1}'}
    report = review(base, {"net/terraform.tfvars.json": '{"n": 0}'})
    assert {root.path: root.destroyed for root in report.roots}["live"] == ("aws_x.x[0]",)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("main.tofu", 'module "a" {\n  source = format("../%s", "app")\n}\n'),
        ("main.tofu", 'module "a" {\n  source = "${lower("../APP")}"\n}\n'),
        ("main.tf.json", '{"module": {"a": {"source": "..\\/app"}}}'),
    ],
)
@pytest.mark.parametrize("changes", [{"app/main.tf": ""}, {"app/size.txt": "0"}])
def test_other_spellings_of_a_source(name, text, changes):
    main = resource("aws_x", "x", count='tonumber(file("${path.module}/size.txt"))')
    report = review({f"live/{name}": text, "app/main.tf": main, "app/size.txt": "1"}, changes)
    assert {root.path: root.destroyed for root in report.roots}["live"] == ("module.a.aws_x.x[0]",)
