import re
import shlex

import pytest

from bot.analyzers.registry import RULES
from tests.analyzers.test_between_roots import oracle
from tests.reviewing import BACKEND, call, cured, moves, placed, requires, resource, review
from tests.test_cases import CASES


def severities(base, head, **options):
    return [(finding.rule, str(finding.severity)) for finding in review(base, head, **options).findings]


def test_the_real_tool_has_planned_the_advice_of_each_rule_that_it_can_judge():
    # The first is about what foreshock cannot read. The others are about the apply, which no plan shows.
    unjudged = {"unreadable-change", "replacement-conflict", "safeguard-removed"}
    followed = {rule for case in CASES if case.follow or (case.judged and case.fix is not None) for rule in case.expect}
    assert RULES.keys() - followed <= unjudged


def module(variable, argument="input"):
    return f'variable "{variable}" {{\n  default = false\n}}\n' + resource(
        "terraform_data", "a", **{argument: f"var.{variable}"}
    )


@pytest.mark.parametrize(("reader", "is_guess"), [("", False), ('output "o" {\n  value = var.new\n}\n', True)])
def test_a_variable_is_surely_renamed_only_if_it_is_used_as_before(reader, is_guess):
    base = {"main.tf": BACKEND + call("m", "./m", old="true"), "m/main.tf": module("old")}
    head = {"m/main.tf": module("new") + reader}
    (finding,) = review(base, head).findings
    assert (finding.fix_is_guess, "is a guess" in finding.cure, not cured(base, head)) == (is_guess,) * 3
    assert "new    = true" in cured(base, head, unsafe=True)["main.tf"]


def test_a_fix_is_a_guess_if_it_changes_a_value_in_any_deployment():
    base = {"main.tf": BACKEND + module("old"), "env/dev.tfvars": "old = false\n", "env/prod.tfvars": "old = true\n"}
    head = {"main.tf": base["main.tf"].replace('"old"', '"new"')}
    assert cured(base, head) == {
        "main.tf": BACKEND + module("new"),
        "env/dev.tfvars": "new = false\n",
        "env/prod.tfvars": "new = true\n",
    }
    # JSON is not edited, so this deployment would fall back on the default.
    base = base | {"env/prod.tfvars": None, "env/prod.tfvars.json": '{"old": true}'}
    base = {path: text for path, text in base.items() if text}
    assert "main.tf" not in cured(base, head)
    assert cured(base, head, unsafe=True)["main.tf"] == BACKEND + module("new")


def test_a_rename_that_is_only_likely_is_written_only_on_request():
    old = resource("terraform_data", "a", input='{ a = 1, b = 2, c = "x" }')
    new = old.replace('"a"', '"b"').replace('"x"', '"y"')
    assert (cured(old, new), "moved {" in cured(old, new, unsafe=True)["main.tf"]) == ({}, True)


NAMES = 'variable "names" {}\n' + 'terraform {\n  backend "local" {}\n}\n'
COUNTED = NAMES + resource("terraform_data", "a", count="length(var.names)", input="var.names[count.index]")
KEYED = NAMES + resource("terraform_data", "a", for_each="toset(var.names)", input="each.key")


@pytest.mark.real_tools
def test_terraform_plans_nothing_after_the_commands_for_one_deployment():
    base = {"main.tf": COUNTED, "env/dev.tfvars": 'names = ["a", "b"]\n', "env/prod.tfvars": 'names = ["c", "d"]\n'}
    (finding,) = review(base, {"main.tf": KEYED}).findings
    commands = re.findall(r"`terraform (.*)`", finding.cure.partition("(prod)")[0])
    assert (len(commands), finding.moves) == (2, ())
    values = {"terraform.tfvars": base["env/dev.tfvars"]}
    with oracle({"main.tf": COUNTED} | values, ["."]) as session:
        assert [session.run(".", *shlex.split(command)).returncode for command in commands] == [0, 0]
        session.check_out({"main.tf": KEYED} | values)
        assert session.plan(".") == {}


def buckets(repetition, **variables):
    declared = "".join(f'variable "{name}" {{\n  default = {value}\n}}\n' for name, value in variables.items())
    return BACKEND + declared + f'resource "aws_s3_bucket" "b" {{\n  {repetition}\n}}\n'


@pytest.mark.parametrize(
    ("repetition", "old", "new", "severity"),
    [
        ("count = var.x ? 1 : 0", "true", "false", "error"),
        ("count = var.x", "2", "1", "error"),
        ('for_each = toset(var.x ? ["a"] : [])', "true", "false", "error"),
        ("for_each = toset(var.x)", '["a", "b"]', '["a"]', "warning"),
        ('for_each = toset([for each in var.x : "logs-${each}"])', '["a", "b"]', '["a"]', "warning"),
        ("count = length(var.x)", '["a", "b"]', '["a"]', "warning"),
    ],
)
def test_data_that_is_lost_as_a_side_effect_fails_the_check(repetition, old, new, severity):
    assert severities(buckets(repetition, x=old), buckets(repetition, x=new)) == [("data-destroyed", severity)]


def test_a_count_that_is_lowered_in_place_is_a_plain_deletion():
    assert severities(buckets("count = 1"), buckets("count = 0")) == [("data-destroyed", "warning")]


def test_a_deletion_says_what_the_objects_own_settings_make_of_it():
    (finding,) = review(BACKEND + resource("aws_db_instance", "a", deletion_protection="true"), BACKEND).findings
    assert "has `deletion_protection = true`, so the apply will fail" in finding.evidence


def test_no_loss_is_a_finding_that_only_follows_from_a_refused_argument():
    def store(name):
        return f'variable "{name}" {{\n  default = []\n}}\n' + resource(
            "aws_s3_bucket", "b", for_each=f"toset(var.{name})"
        )

    base = {"main.tf": BACKEND + call("m", "./m", names='["a"]'), "m/main.tf": store("names")}
    assert severities(base, {"m/main.tf": store("buckets")}) == [("module-interface", "error")]


@pytest.mark.parametrize(("default", "found"), [("false", [("data-destroyed", "warning")]), ("true", [])])
def test_a_new_flag_of_a_published_module_that_is_off_by_default(default, found):
    flagged = f'variable "on" {{\n  default = {default}\n}}\n' + resource("aws_s3_bucket", "b", count="var.on ? 1 : 0")
    assert severities({"modules/m/main.tf": resource("aws_s3_bucket", "b")}, {"modules/m/main.tf": flagged}) == found


def test_a_namespace_that_is_replaced_loses_what_it_holds():
    old = BACKEND + 'resource "kubernetes_namespace" "a" {\n  metadata {\n    name = "shop"\n  }\n}\n'
    assert severities(old, old.replace("shop", "store")) == [("resource-replaced", "error")]


@pytest.mark.parametrize(
    ("connection", "is_other"),
    [("postgres://me:new@db.invalid:5432/state?sslmode=require", False), ("postgres://me:pw@db.invalid/other", True)],
)
def test_a_connection_string_names_another_state_by_its_host_and_database(connection, is_other):
    old = 'terraform {\n  backend "pg" {\n    conn_str = "postgres://me:pw@db.invalid/state"\n  }\n}\n'
    old += resource("terraform_data", "a")
    new = old.replace("postgres://me:pw@db.invalid/state", connection)
    assert severities(old, new) == [("state-abandoned", "warning")] * is_other


@pytest.mark.parametrize(("id", "is_wrong"), [("logs", False), ("logs@eu-west-1", False), ("assets", True)])
def test_an_import_whose_id_names_another_object(id, is_wrong):
    new = (
        BACKEND
        + resource("aws_s3_bucket", "b", bucket='"logs"')
        + f'import {{\n  to = aws_s3_bucket.b\n  id = "{id}"\n}}\n'
    )
    assert severities(BACKEND, new) == [("resource-replaced", "warning")] * is_wrong


def test_an_output_that_is_read_from_outputs_passed_whole_to_a_module():
    state = 'data "terraform_remote_state" "net" {\n  backend = "local"\n'
    state += '  config  = { path = "../net/terraform.tfstate" }\n}\n'
    local = 'terraform {\n  backend "local" {}\n}\n'
    base = {
        "net/main.tf": local + 'output "vpc" {\n  value = 1\n}\n',
        "app/main.tf": local + state + call("m", "../m", net="data.terraform_remote_state.net.outputs"),
        "m/main.tf": 'variable "net" {}\n' + resource("terraform_data", "a", input="var.net.vpc"),
    }
    assert placed(review(base, {"net/main.tf": local})) == [("broken-reference", "error", "net/main.tf:4")]


def test_one_cap_in_many_modules_is_one_warning():
    base = {"main.tf": BACKEND + "".join(call(name, f"./{name}") for name in "abc")}
    base |= {f"{name}/main.tf": requires(">= 5.0") for name in "abc"}
    (finding,) = review(base, {f"{name}/main.tf": requires("~> 5.0") for name in "abc"}).findings
    assert finding.evidence.endswith("The same holds in `b/main.tf` and `c/main.tf`.")


def test_another_role_in_the_same_account_is_the_same_place():
    def root(role):
        provider = f'provider "aws" {{\n  assume_role {{\n    role_arn = "arn:aws:iam::{role}"\n  }}\n}}\n'
        return provider + resource("aws_sqs_queue", "q")

    assert severities(root("111111111111:role/ci"), root("111111111111:role/deploy")) == []
    assert severities(root("111111111111:role/ci"), root("222222222222:role/ci")) == [
        ("provider-retargeted", "warning")
    ]


@pytest.mark.parametrize(("version", "fails"), [(">= 1.5", True), (">= 1.17", False)])
def test_a_form_that_only_a_later_release_could_allow_is_not_checked(version, fails):
    base = f'terraform {{\n  required_version = "{version}"\n}}\n' + resource("terraform_data", "a")
    report = review(base, base + 'variable "x" {\n  default = upper("a")\n}\n')
    assert (report.fails, bool(report.unchecked)) == (fails, not fails)


def test_a_wide_subnet_of_an_ipv6_range_is_no_error():
    assert severities(BACKEND, BACKEND + 'output "x" {\n  value = cidrsubnets("fd00::/16", 48)\n}\n') == []


def test_a_call_that_takes_another_module_gets_its_moves_beside_the_call():
    modules = {f"{name}/main.tf": resource("aws_s3_bucket", name, bucket='"logs"') for name in ("plain", "audited")}
    report = review(
        modules | {"main.tf": BACKEND + call("m", "./plain")}, {"main.tf": BACKEND + call("m", "./audited")}
    )
    assert moves(report) == [(".", "module.m.aws_s3_bucket.plain", "module.m.aws_s3_bucket.audited")]


def test_a_rename_of_the_real_name_too_is_known_by_what_refers_to_it():
    def root(word):
        group = resource("aws_security_group", word, name=f'"{word}"', vpc_id='"vpc-1"')
        return (
            BACKEND + group + resource("aws_instance", "app", vpc_security_group_ids=f"[aws_security_group.{word}.id]")
        )

    report = review(root("actor"), root("user"))
    assert moves(report) == [(".", "aws_security_group.actor", "aws_security_group.user")]
    # The new name replaces it with a move as without.
    assert [(finding.severity, finding.edits) for finding in report.findings] == [("note", ())]


def test_a_block_that_sinks_into_a_module_is_known_by_its_label():
    def board(text):
        return resource("google_monitoring_dashboard", "dashboard", dashboard_json=text)

    head = {
        "main.tf": BACKEND + 'variable "x" {}\n' + call("m", "./m", x="var.x"),
        "m/main.tf": 'variable "x" {}\n' + board("lower(var.x)"),
    }
    report = review(BACKEND + 'variable "y" {}\n' + board("var.y"), head)
    assert [target for *_, target in moves(report)] == ["module.m.google_monitoring_dashboard.dashboard"]


def test_two_variables_that_are_declared_alike_are_told_apart_by_their_readers():
    def root(first, second):
        return BACKEND + module(first) + module(second).replace('"a"', '"b"')

    base, head = {"main.tf": root("one", "two"), "terraform.tfvars": "one = true\ntwo = 2\n"}, root("red", "blue")
    assert severities(base, head) == [("module-interface", "warning")]
    assert cured(base, head, unsafe=True) == {"terraform.tfvars": "red = true\nblue = 2\n"}


def test_one_name_gone_and_another_come_is_not_called_a_rename():
    reader = resource("terraform_data", "a", input="local.enabled")
    (finding,) = review(reader + "locals {\n  enabled = false\n}\n", reader + "locals {\n  zones = {}\n}\n").findings
    assert finding.evidence.startswith("This removes") and "if that is meant" in finding.cure


def bucket(**arguments):
    policy = resource("aws_s3_bucket_policy", "a", bucket="aws_s3_bucket.a.id", policy='"{}"')
    return BACKEND + requires("6.46.0") + resource("aws_s3_bucket", "a", **arguments) + policy


def losses(report):
    (root,) = report.roots
    lines = [each.address for each in root.changes if each.action in ("delete", "replace")]
    assert sorted(lines) == sorted([*root.destroyed, *root.replaced, *root.maybe_replaced, *root.undecided])
    return sorted(lines)


def test_no_loss_is_listed_that_only_follows_from_what_the_provider_refuses():
    base = bucket(bucket='"logs"', object_lock_enabled="true")
    report = review(base, bucket(bucket='"logs"', object_lock_enable="true", bucket_prefx='"a"'))
    assert ({each.rule for each in report.findings}, losses(report)) == ({"provider-schema"}, [])
    report = review(base, bucket(bucket='"audit"', object_lock_enabled="true", tagz="{}"))
    assert losses(report) == ["aws_s3_bucket.a", "aws_s3_bucket_policy.a"]


def test_no_loss_is_listed_that_only_follows_from_what_a_module_refuses():
    counted = resource("terraform_data", "b", count="var.old ? 1 : 0")
    base = {"main.tf": BACKEND + call("m", "./m", old="true"), "m/main.tf": module("old", "triggers_replace") + counted}
    assert losses(review(base, {"m/main.tf": base["m/main.tf"].replace("old", "new")})) == []


@pytest.mark.parametrize(("count", "name", "created"), [(0, "a", ()), (1, "b", ("aws_s3_bucket.a[0]",))])
def test_what_destroy_false_leaves_behind_is_forgotten_and_not_lost(count, name, created):
    def root(count, name):
        block = resource("aws_s3_bucket", "a", count=count, bucket=f'"{name}"')
        return BACKEND + requires("6.46.0") + block.replace("}", "  lifecycle {\n    destroy = false\n  }\n}")

    report = review(root(1, "a"), root(count, name))
    (plan,) = report.roots
    assert (losses(report), plan.forgotten, plan.created) == ([], ("aws_s3_bucket.a[0]",), created)
    assert [each.action for each in plan.changes] == ["forget", *(["create"] if created else [])]


@pytest.mark.parametrize(
    ("old", "new", "guesses"), [("ci", "deploy", [False]), ("ci", "ci2", [True]), ("ci", "ci_v2", []), ("k1", "k2", [])]
)
def test_a_secret_whose_label_gains_a_number_may_be_rotated(old, new, guesses):
    report = review(*(resource("random_password", label, length=20) for label in (old, new)))
    assert [finding.fix_is_guess for finding in report.findings] == guesses


def test_no_removed_block_is_advised_where_the_provider_goes_too():
    own = 'provider "aws" {\n  region = "eu-west-1"\n}\n' + resource("aws_s3_bucket", "a", bucket='"a"')
    report = review({"main.tf": BACKEND + call("m", "./m"), "m/main.tf": own}, {"main.tf": BACKEND})
    assert {each.rule: "state rm" in each.cure and "`removed`" not in each.cure for each in report.findings} == {
        "provider-orphaned": True,
        "data-destroyed": True,
    }


def test_no_replacement_follows_from_a_syntax_error():
    sound = {"main.tf": bucket(bucket="local.name"), "locals.tf": 'locals {\n  name = "logs"\n}\n'}
    broken = sound | {"locals.tf": 'locals {\n  name = "logs" "x"\n}\n'}
    assert (severities(sound, broken), losses(review(sound, broken))) == ([("invalid-config", "error")], [])


@pytest.mark.parametrize("changes", [{"main.tf": BACKEND + call("m", "./gone")}, {"m/main.tf": "resource {{"}])
def test_nothing_is_undecided_only_because_its_module_no_longer_loads(changes):
    report = review({"main.tf": BACKEND + call("m", "./m"), "m/main.tf": resource("aws_sqs_queue", "q")}, changes)
    assert [each.rule for each in report.findings] == ["invalid-config"]
    assert not any(root.undecided for root in report.roots)


def test_a_key_is_plainly_deleted_though_new_keys_have_its_words():
    block = "for_each = toset(var.x)\n  bucket   = each.key"
    before, after = buckets(block, x='["a.net"]'), buckets(block, x='["eu.a.net", "us.a.net"]')
    assert severities(before, after) == [("data-destroyed", "warning")]


def test_moves_that_would_share_an_end_in_a_module_are_left_to_its_caller():
    def queue(label, **repetition):
        return resource("aws_sqs_queue", label, **repetition, name="var.name")

    declared = 'variable "name" {}\n'
    calls = call("a", "./m", name='"a"') + call("b", "./m", name='"b"')
    either = queue("one", count='var.name == "a" ? 1 : 0') + queue("two", count='var.name == "b" ? 1 : 0')
    base, head = {"main.tf": BACKEND + calls, "m/main.tf": declared + either}, {"m/main.tf": declared + queue("only")}
    assert moves(review(base, head)) == [
        (".", "module.a.aws_sqs_queue.one[0]", "module.a.aws_sqs_queue.only"),
        (".", "module.b.aws_sqs_queue.two[0]", "module.b.aws_sqs_queue.only"),
    ]
    assert review(base, head | cured(base, head)).findings == ()
