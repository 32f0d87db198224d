"""A shortcut may save time, and nothing else."""

import gc
import sys

import pytest

from bot import shortcuts
from bot.pipeline import root_analysis
from bot.terraform.config.module_tree import Modules
from bot.terraform.eval.root import Root
from tests.oracle import subject
from tests.reviewing import BACKEND, call, requires, resource, review
from tests.test_cases import CASES


def without_shortcuts(monkeypatch):
    monkeypatch.setattr(shortcuts, "ENABLED", False)


def test_looking_only_at_what_a_change_reaches_changes_no_report(tmp_path, monkeypatch):
    cases = [case for case in CASES if not case.registry]
    short = [subject.report(case, case.head_tree, tmp_path) for case in cases]
    without_shortcuts(monkeypatch)
    for case, report in zip(cases, short, strict=True):
        assert subject.report(case, case.head_tree, tmp_path) == report, case.name


def variable(name, **arguments):
    return f'variable "{name}" {{\n' + "".join(f"  {key} = {value}\n" for key, value in arguments.items()) + "}\n"


def local(**values):
    return "locals {\n" + "".join(f"  {name} = {value}\n" for name, value in values.items()) + "}\n"


def output(name, value):
    return f'output "{name}" {{\n  value = {value}\n}}\n'


def idle(value):
    return resource("terraform_data", "idle", count=0, input=value)


def bucket(name, **arguments):
    return resource("aws_s3_bucket", "b", bucket=name, **arguments)


def waiting_through_an_idle_resource(size):
    return {
        "main.tf": resource("terraform_data", "first", input=size)
        + idle("terraform_data.first.output")
        + call("m", "./m", given="terraform_data.idle[*].id")
        + 'data "aws_caller_identity" "me" {\n  depends_on = [module.m]\n}\n'
        + bucket("data.aws_caller_identity.me.account_id"),
        "m/main.tf": variable("given") + resource("terraform_data", "inner", input="var.given"),
    }


def for_both_tools(main, tofu_settings):
    return {"main.tf": main, "versions.tf": requires("~> 5.0"), "versions.tofu": tofu_settings}


# Each stands just past the edge of a shortcut: the files, their two fillings, and the rule that must speak.
EDGES = {
    "the keys of a map that is zipped from an argument": (
        lambda name: (
            BACKEND
            + resource("terraform_data", "a", input=name)
            + bucket("keys(zipmap([terraform_data.a.input], [1]))[0]")
        ),
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "a mark that an argument of a resource carries, and that is no longer taken off": (
        lambda function: {
            "main.tf": BACKEND
            + resource("terraform_data", "a", input='sensitive("x")')
            + local(name=f"{function}(terraform_data.a.input)")
            + resource("terraform_data", "b", for_each="toset([local.name])")
        },
        ("nonsensitive", ""),
        "unknown-instances",
    ),
    "a template that only a block without instances reads": (
        lambda text: {"main.tf": BACKEND + idle('templatefile("t.md", {})'), "t.md": text},
        ("a", "${b}"),
        "invalid-expression",
    ),
    "a file above a module that loops over its own place": (
        lambda text: {
            "live/main.tf": BACKEND + call("m", "../modules/m"),
            "modules/m/main.tf": bucket('[for at in [path.module] : file("${dirname(at)}/name.md")][0]'),
            "modules/name.md": text,
        },
        ("a", "b"),
        "resource-replaced",
    ),
    "a file above an absolute path that a caller hands to a loop": (
        lambda text: {
            "envs/live/main.tf": BACKEND + call("m", "../../modules/m", places="[abspath(path.root)]"),
            "modules/m/main.tf": variable("places") + bucket('[for at in var.places : file("${dirname(at)}/n.md")][0]'),
            "envs/n.md": text,
        },
        ("a", "b"),
        "resource-replaced",
    ),
    "an upward path that a module in the middle hands to its reader": (
        lambda text: {
            "envs/live/main.tf": BACKEND + call("m", "../../modules/middle"),
            "modules/middle/main.tf": call("m", "../reader", path='"../../names/a.md"'),
            "modules/reader/main.tf": variable("path") + bucket("file(var.path)"),
            "names/a.md": text,
        },
        ("a", "b"),
        "resource-replaced",
    ),
    "an error in a root whose workspaces are all named": (
        lambda name: {
            "main.tf": BACKEND
            + local(size="{ dev = 1, prod = 2 }[terraform.workspace]")
            + resource("terraform_data", "a", input=f"local.{name}")
        },
        ("size", "sise"),
        "broken-reference",
    ),
    "an edited local in a resource without instances": (
        lambda key: local(a=f"{{ {key} = 1 }}") + idle("local.a.x"),
        ("x", "y"),
        "invalid-expression",
    ),
    "a data file in one": (
        lambda key: {"main.tf": local(a='jsondecode(file("a.json"))') + idle("local.a.x"), "a.json": f'{{"{key}": 1}}'},
        ("x", "y"),
        "invalid-expression",
    ),
    "a deleted variable in one": (lambda name: variable(name, default=1) + idle("var.a"), "ab", "broken-reference"),
    "an empty for_each of the wrong kind": (
        lambda empty: {
            "main.tf": call("m", "./m", keys=empty),
            "m/main.tf": variable("keys") + resource("terraform_data", "a", for_each="var.keys"),
        },
        ("{}", "[]"),
        "invalid-expression",
    ),
    "another type for the same value": (
        lambda kind: {
            "main.tf": variable("given") + call("m", "./m", a="var.given"),
            "m/main.tf": variable("a", type=kind) + local(b="var.a", c="local.b", d="local.c[0]"),
        },
        ("list(string)", "set(string)"),
        "invalid-expression",
    ),
    "a local in a module without instances": (
        lambda key: {
            "main.tf": call("m", "./m", count=0),
            "m/main.tf": local(a=f"{{ {key} = 1 }}", b="local.a", c="local.b.x"),
        },
        ("x", "y"),
        "invalid-expression",
    ),
    "an output of a call whose instances are unknown": (
        lambda name: {
            "main.tf": variable("keys")
            + local(name=name, all='[local.name == "" ? "" : "", module.m][1]')
            + call("m", "./m", for_each="var.keys", a="local.name")
            + bucket('local.all["k"].name'),
            "m/main.tf": variable("a") + local(b="var.a", c="local.b") + output("name", "local.c"),
        },
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "a published module's default": (
        lambda name: {"modules/m/main.tf": variable("a", default=name) + local(b="var.a") + bucket("local.b")},
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "each.value under the same keys": (
        lambda name: local(names=f"{{ a = {name} }}") + bucket("each.value", for_each="local.names"),
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "an unchanged argument that decides": (
        lambda data: (
            local(data=data)
            + resource(
                "aws_instance", "a", user_data="local.data", user_data_replace_on_change="true", ami='"x"'
            ).replace("}\n", "  lifecycle {\n    prevent_destroy = true\n  }\n}\n")
        ),
        ('"old"', '"new"'),
        "resource-protected",
    ),
    "a data source that waits past a resource without instances": (
        waiting_through_an_idle_resource,
        (1, 2),
        "resource-replaced",
    ),
    "one attribute of an object": (
        lambda name: {
            "main.tf": call("m", "./m", given=f"{{ same = 1, inner = {{ name = {name} }} }}"),
            "m/main.tf": variable("given") + bucket('var.given.inner["name"]'),
        },
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "an attribute that an object loses": (
        lambda key: local(a=f"{{ same = 1, {key} = 2 }}") + bucket("local.a.x"),
        "xy",
        "invalid-expression",
    ),
    "a key that has the name of an output": (
        lambda name: {
            "main.tf": call("m", "./m", for_each='toset(["a"])', given=name) + bucket("module.m.a.a.b"),
            "m/main.tf": variable("given") + output("a", "{ a = { b = 1 }, b = var.given }"),
        },
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "an output that a loop over unknown instances reads": (
        lambda name: {
            "main.tf": variable("keys")
            + call("m", "./m", for_each="var.keys", given=name)
            + bucket('{ for key, each in module.m : key => each.name }["k"]'),
            "m/main.tf": variable("given") + output("name", "var.given") + output("same", 1),
        },
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "an output that only one of several possible instances changes": (
        lambda name: {
            "main.tf": variable("on")
            + local(name=name, names="{ for key, each in module.m : key => each.name }")
            + call("m", "./m", for_each='toset(var.on ? ["a", "b"] : [])', given='each.key == "b" ? local.name : ""')
            + bucket('local.names["b"]'),
            "m/main.tf": variable("given") + output("name", "var.given"),
        },
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "each.value of a call under the same unknown keys": (
        lambda name: {
            "main.tf": variable("keys")
            + local(rows=f"{{ for key in var.keys : key => {{ name = {name} }} }}")
            + call("m", "./m", for_each="local.rows", given="each.value.name"),
            "m/main.tf": variable("given") + bucket("var.given"),
        },
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "all the instances of such a call": (
        lambda name: {
            "main.tf": variable("keys")
            + local(rows=f"{{ for key in var.keys : key => {name} }}")
            + call("m", "./m", for_each="local.rows")
            + bucket("jsonencode(module.m)"),
            "m/main.tf": output("same", 1),
        },
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "an attribute that an update computes again": (
        lambda image: (
            resource("aws_launch_template", "a", image_id=image) + bucket("aws_launch_template.a.latest_version")
        ),
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "an argument that another resource updates in place": (
        lambda text: resource("aws_iam_role", "a", description=text) + bucket("aws_iam_role.a.description"),
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "an update that a call's each.value hands on": (
        lambda text: {
            "main.tf": resource("terraform_data", "a", input=text)
            + call("m", "./m", for_each="{ a = terraform_data.a.output }", given="each.value"),
            "m/main.tf": variable("given") + bucket("var.given"),
        },
        (1, 2),
        "resource-replaced",
    ),
    "an update behind a key that is written as an attribute": (
        lambda text: (
            resource("terraform_data", "a", for_each='toset(["id"])', input=text) + bucket("terraform_data.a.id.output")
        ),
        (1, 2),
        "resource-replaced",
    ),
    "an update behind an attribute that is written as an index": (
        lambda text: (
            resource("terraform_data", "a", input=f"{{ id = {text} }}") + bucket('terraform_data.a["input"].id')
        ),
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "an update that triggers a replacement": (
        lambda text: (
            resource("aws_iam_role", "a", description=text)
            + bucket('"b"').replace("}\n", "  lifecycle {\n    replace_triggered_by = [aws_iam_role.a]\n  }\n}\n")
        ),
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "an update that holds up a data source which reads only its id": (
        lambda text: (
            resource("aws_iam_role", "a", description=text)
            + 'data "aws_iam_role" "a" {\n  name = aws_iam_role.a.unique_id\n}\n'
            + bucket("data.aws_iam_role.a.path")
        ),
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "a count that waits for an update": (
        lambda text: resource("terraform_data", "a", input=text) + bucket('"b"', count="terraform_data.a.output"),
        (1, 2),
        "unknown-instances",
    ),
    "a value under both tools": (
        lambda name: for_both_tools(local(name=name) + bucket("local.name"), requires("~> 5.0")),
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "a value that only OpenTofu's file reads": (
        lambda name: for_both_tools(local(name=name), requires("~> 5.0") + bucket("local.name")),
        ('"old"', '"new"'),
        "resource-replaced",
    ),
    "OpenTofu's own settings": (
        lambda bound: for_both_tools(bucket('"a"'), requires(bound)),
        ("~> 5.0", "~> 4.0"),
        "version-downgrade",
    ),
}


@pytest.mark.parametrize(("files", "fillings", "rule"), EDGES.values(), ids=EDGES)
def test_no_shortcut_reaches_too_far(files, fillings, rule, monkeypatch):
    short = review(*map(files, fillings))
    assert rule in [finding.rule for finding in short.findings]
    without_shortcuts(monkeypatch)
    assert review(*map(files, fillings)) == short


HUGE = BACKEND + resource("null_resource", "first") + resource("null_resource", "huge", count=1000000)
MODULE = {"m/main.tf": bucket('"a"')}


@pytest.mark.parametrize(
    ("head", "rules"),
    [
        (HUGE, ["data-destroyed"]),
        (HUGE + call("new", "./m"), ["missing-moved"]),
        (HUGE + call("new", "./m") + "moved {\n  from = module.old\n  to   = module.new\n}\n", []),
    ],
    ids=["deleted", "renamed", "moved"],
)
def test_a_call_that_goes_or_moves_leaves_the_rest_of_the_root_unexpanded(head, rules):
    report = review(MODULE | {"main.tf": HUGE + call("old", "./m")}, head)
    assert ([finding.rule for finding in report.findings], report.unchecked) == (rules, ())


def test_a_value_that_comes_out_the_same_leaves_its_readers_unevaluated():
    def files(spare):
        tables = f"locals {{\n  table = {{ used = 1, spare = {spare} }}\n  size  = local.table.used\n}}\n"
        return tables + resource("null_resource", "huge", count="local.size * 1000000")

    assert review(files(1), files(2)).unchecked == ()


def test_an_edited_description_reaches_nothing():
    def files(description):
        variable = f'variable "size" {{\n  description = "{description}"\n  type        = number\n}}\n'
        return {"modules/m/main.tf": variable + resource("null_resource", "huge", count="var.size > 0 ? 1e9 : 0")}

    assert review(files("How many"), files("How many there are")).unchecked == ()
    assert review(files("x"), {"modules/m/main.tf": files("x")["modules/m/main.tf"].replace("number", "any")}).unchecked


def test_an_analysis_leaves_the_interpreter_as_it_was():
    before = sys.getrecursionlimit(), gc.isenabled()
    review("", resource("null_resource", "a"))
    assert (sys.getrecursionlimit(), gc.isenabled()) == before


def test_an_attribute_that_comes_out_the_same_leaves_its_readers_unevaluated():
    def files(spare):
        return local(table=f"{{ used = 1, spare = {spare} }}") + bucket('"a"', count="local.table.used * 1000000")

    assert review(files(1), files(2)).unchecked == ()


def test_new_default_tags_leave_the_other_arguments_uncompared():
    def files(team):
        endless = 'join("", [for a in range(999) : join("", [for b in range(999) : join("", range(999))])])'
        tags = f'provider "aws" {{\n  default_tags {{\n    tags = {{ team = "{team}" }}\n  }}\n}}\n'
        return BACKEND + tags + bucket(endless)

    report = review(files("a"), files("b"))
    assert (report.roots[0].updated, report.unchecked) == (("aws_s3_bucket.b",), ())


def with_two_deployments(main, first, second):
    return {"main.tf": BACKEND + main, "envs/a.tfvars": first, "envs/b.tfvars": second}


def test_a_module_that_passes_with_no_instance_is_still_planned_in_the_deployment_that_has_one():
    def files(value):
        main = variable("size") + call("m", "./m", count="var.size", names='["a"]')
        inner = {"m/main.tf": variable("names") + resource("terraform_data", "a", input=value)}
        return with_two_deployments(main, "size = 0\n", "size = 1\n") | inner

    [finding] = review(files("var.names[0]"), files("var.names[1]")).findings
    assert (finding.rule, finding.deployments) == ("invalid-expression", (". (b)",))


def test_deployments_that_compute_a_source_each_get_their_own_modules():
    def files(name):
        main = variable("kind", const="true") + 'module "m" {\n  source = "./${var.kind}"\n}\n'
        modules = {"one/main.tf": bucket('"a"'), "two/main.tf": bucket(name)}
        return with_two_deployments(main, 'kind = "one"\n', 'kind = "two"\n') | modules

    [root] = [root for root in review(files('"a"'), files('"b"')).roots if root.path == "."]
    assert {each.deployment: each.replaced for each in root.deployments} == {"b": ("module.m.aws_s3_bucket.b",)}


def test_roots_that_are_done_are_let_go_and_the_report_stays(monkeypatch):
    def files(name):
        main = BACKEND + call("far", "org/far/aws") + call("m", "../../m")
        return {f"live/{number}/main.tf": main for number in range(6)} | {"m/main.tf": bucket(name)}

    def counting(self, target):
        alive.append(sum(isinstance(each, Root) and each.path.startswith("live/") for each in gc.get_objects()))
        return examine(self, target)

    whole, alive, examine = review(files('"a"'), files('"b"')), [], root_analysis.RootAnalyser._deployments
    monkeypatch.setattr(root_analysis, "_SPARE_MEGABYTES_AMONG_OTHERS", -sys.maxsize)
    monkeypatch.setattr(root_analysis.RootAnalyser, "_deployments", counting)
    assert review(files('"a"'), files('"b"')) == whole
    assert len(whole.roots) == 6
    assert max(alive[2:]) == alive[1]


def test_modules_are_let_go_between_roots_and_not_between_deployments(monkeypatch):
    forgotten = []
    monkeypatch.setattr(Modules, "forget", lambda modules: forgotten.append(modules))
    monkeypatch.setattr(root_analysis, "_SPARE_MEGABYTES_AMONG_OTHERS", -sys.maxsize)
    base = {"main.tf": BACKEND + 'variable "n" {}\n'} | {f"{name}.tfvars": "n = 1\n" for name in ("a", "b", "c")}
    report = review(base, {"more.tf": resource("aws_sqs_queue", "q", count="var.n")})
    assert [root.created for root in report.roots] == [("aws_sqs_queue.q[0]",)]
    assert len(forgotten) == len(("base", "head"))
