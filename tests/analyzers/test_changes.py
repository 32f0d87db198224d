"""The lines of a forecast: updates in place, the values that are shown, and each line's cause."""

import json

import pytest

from bot.forecasts.reasons import reason
from bot.report.json import render_json
from tests.reviewing import BACKEND, call, requires, resource, review

AWS = BACKEND + requires("6.46.0")


def lines(before, after):
    root = review(before, after).roots[0]
    return [(f"{each.action}{'' if each.sure else '?'}", each.address, reason(each)) for each in root.changes]


def of(files, old, new):
    return lines(files(old), files(new))


def queue(**arguments):
    return AWS + resource("aws_sqs_queue", "q", **arguments)


def policy(text):
    return AWS + resource("aws_iam_policy", "p", name='"p"', policy=text)


def document(*statements, more=""):
    body = "".join(f"  statement {{\n    {statement}\n  }}\n".replace("; ", "\n    ") for statement in statements)
    return policy("data.aws_iam_policy_document.d.json") + f'data "aws_iam_policy_document" "d" {{\n{more}\n{body}}}\n'


def encoded(**statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})


READ = 'actions = ["s3:GetObject", "s3:ListBucket"]; resources = ["*"]'


def test_an_update_shows_its_harmless_values_and_the_changed_line():
    def files(seconds):
        return f"locals {{\n  delay = {seconds}\n}}\n" + queue(delay_seconds="local.delay")

    root = review(files(5), files(9)).roots[0]
    (change,) = root.changes
    assert (root.updated, reason(change)) == (("aws_sqs_queue.q",), "delay_seconds: 5 → 9")
    assert (change.cause.place.line, [each.line for each in change.cause.through]) == (2, [15])


@pytest.mark.parametrize(
    "spelled",
    [
        '{{ owner = "{}" }}',
        '{{ {} = "a" }}',
        '{{ a = sensitive("{}") }}',
        '{{ a = var.all["{}"] }}',
        '{{ a = aws_sns_topic.t.tags_all["{}"] }}',
    ],
)
def test_no_value_or_key_that_may_be_secret_is_shown(spelled):
    def files(word):
        return 'variable "all" {}\n' + resource("aws_sns_topic", "t") + queue(tags=spelled.format(word))

    report = review(files("hunter1"), files("hunter2"))
    assert report.roots[0].changes
    assert "hunter" not in render_json(report)


@pytest.mark.parametrize(
    ("name", "spelled", "said"),
    [
        ("message_retention_seconds", "{}", "message_retention_seconds: 3600 → 7200"),
        ("message_retention_seconds", "sensitive({})", "message_retention_seconds changes"),
        ("kms_master_key_id", "{}", "kms_master_key_id changes"),
        ("tags", "{{ delay_seconds = {} }}", "tags changes"),
    ],
)
def test_a_long_number_is_shown_only_where_the_provider_asks_for_a_number(name, spelled, said):
    assert of(lambda n: queue(**{name: spelled.format(n)}), 3600, 7200) == [("update", "aws_sqs_queue.q", said)]


def test_a_sensitive_number_is_not_shown():
    assert of(lambda n: queue(delay_seconds=f"sensitive({n})"), 5, 9) == [
        ("update", "aws_sqs_queue.q", "delay_seconds changes")
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (queue(), queue(delay_seconds=0)),
        (queue(delay_seconds=5), queue(delay_seconds='"5"')),
        (queue(), queue().replace('"q" {\n', '"q" {\n  timeouts {\n    create = "5m"\n  }\n')),
        (document(READ), policy(json.dumps(encoded(Action=["s3:ListBucket", "s3:GetObject"], Resource="*")))),
        (document(READ), policy(f"jsonencode({encoded(Action=['s3:ListBucket', 's3:GetObject'], Resource=['*'])})")),
        (document(READ, 'actions = ["sqs:*"]'), document('actions = ["sqs:*"]', READ)),
    ],
    ids=["a default", "a conversion", "timeouts", "text", "jsonencode", "order"],
)
def test_what_the_provider_ignores_is_no_update(before, after):
    assert lines(before, after) == []


@pytest.mark.parametrize(
    ("after", "said"),
    [
        (document(READ.replace(', "s3:ListBucket"', "")), "no longer allows s3:ListBucket"),
        (document(READ, 'actions = ["iam:*"]; resources = ["*"]'), "now allows iam:* on *"),
        (
            document(READ, 'effect = "Deny"; actions = ["s3:*"]; resources = ["${aws_s3_bucket.b.arn}/*"]')
            + resource("aws_s3_bucket", "b"),
            "now denies s3:* on ${aws_s3_bucket.b.arn}/*",
        ),
        (
            document(
                READ, 'actions = ["sts:AssumeRole"]; principals {; type = "AWS"; identifiers = ["111122223333"]; }'
            ),
            "now allows sts:AssumeRole for 111122223333",
        ),
        (document(READ, 'actions = ["hunter2"]; resources = ["hunter2"]'), "now allows … on …"),
        (
            document(READ, more=f"source_policy_documents = [{json.dumps(encoded(Action='kms:Decrypt'))}]"),
            "now allows kms:Decrypt",
        ),
    ],
)
def test_a_policy_says_what_it_gains_and_loses(after, said):
    action, _, text = lines(document(READ), after)[0]
    assert (action, text.partition(";")[0]) == ("update", said)


def test_an_override_takes_the_place_of_the_statement_with_its_sid():
    def files(action):
        more = f"override_policy_documents = [{json.dumps(encoded(Sid='A', Action='kms:Decrypt'))}]"
        return document(f'sid = "A"; actions = ["{action}"]', more=more)

    assert of(files, "s3:GetObject", "s3:PutObject") == []


def test_a_statement_that_may_not_exist_is_a_maybe():
    dynamic = 'dynamic "statement" {\nfor_each = var.more\ncontent {\nactions = ["iam:*"]\n}\n}'
    declared = 'variable "more" {}\n'
    assert lines(declared + document(READ), declared + document(READ, more=dynamic)) == [
        ("update?", "aws_iam_policy.p", "policy may change; depends on var.more")
    ]


def test_default_tags_update_only_what_does_not_set_the_tag_itself():
    def files(team):
        provider = f'provider "aws" {{\n  default_tags {{\n    tags = {{ team = "{team}" }}\n  }}\n}}\n'
        own = resource("aws_sns_topic", "own", tags='{ team = "c" }')
        return {"main.tf": provider + AWS + own + call("m", "./m"), "m/main.tf": resource("aws_sns_topic", "t")}

    (change,) = review(files("a"), files("b")).roots[0].changes
    assert (change.address, change.sure, change.cause.place.line) == ("module.m.aws_sns_topic.t", True, 3)


def test_a_type_without_provider_data_is_only_maybe_updated():
    assert of(lambda size: resource("acme_thing", "a", size=size), 1, 2) == [
        ("update?", "acme_thing.a", "size: 1 → 2; depends on whether its provider can update acme_thing in place")
    ]


def test_a_cascade_names_each_link():
    def files(block):
        return (
            AWS
            + resource("aws_vpc", "v", cidr_block=f'"{block}"')
            + 'data "aws_subnet" "s" {\n  vpc_id = aws_vpc.v.id\n}\n'
            + resource("aws_network_interface", "n", subnet_id="data.aws_subnet.s.id")
        )

    assert of(files, "10.0.0.0/16", "10.1.0.0/16") == [
        (
            "replace",
            "aws_network_interface.n",
            "subnet_id is known only after the apply; follows data.aws_subnet.s; set off by aws_vpc.v",
        ),
        ("replace", "aws_vpc.v", "cidr_block: 10.0.0.0/16 → 10.1.0.0/16"),
        ("read", "data.aws_subnet.s", "waits for aws_vpc.v"),
    ]


def test_what_comes_and_goes_says_why():
    inner = {"m/main.tf": resource("terraform_data", "x")}
    before = (
        'variable "n" {}\n'
        + call("m", "./m")
        + "".join(
            resource("null_resource", name, **arguments)
            for name, arguments in {"a": {"count": 2}, "b": {"count": "var.n"}, "c": {}}.items()
        )
    )
    after = (
        before.replace(call("m", "./m"), "").replace("= 2", "= 1").replace("var.n", "var.n - 1").replace('"c"', '"d"')
    )
    after += "moved {\n  from = null_resource.c\n  to   = null_resource.d\n}\n" + resource("random_pet", "e")
    assert lines(inner | {"main.tf": before}, after) == [
        ("delete", "module.m.terraform_data.x", "module.m is deleted"),
        ("delete", "null_resource.a[1]", "count changes"),
        ("delete?", "null_resource.b[*]", "count may change; depends on var.n"),
        ("create", "random_pet.e", "the block is new"),
        ("move", "null_resource.d", "moved from null_resource.c"),
    ]


def test_a_slice_of_what_waits_for_the_apply_has_no_length():
    new = resource("random_shuffle", "s", input='["a", "b"]')
    counted = resource("null_resource", "a", count="length(slice(random_shuffle.s.result, 0, 2))")
    assert [each.rule for each in review(BACKEND, BACKEND + new + counted).findings] == ["unknown-instances"]


def test_a_name_that_the_provider_made_up_may_be_written_out():
    before = AWS + resource("aws_sqs_queue", "q", name_prefix='"jobs-"')
    assert lines(before, queue(name='"jobs"'))[0][0] == "replace"
    assert lines(before, queue(name='"jobs-20240101120000000000000001"'))[0][0] == "replace?"


def test_a_value_that_only_becomes_sensitive_is_an_update_and_is_not_shown():
    reader = resource("terraform_data", "b", triggers_replace="terraform_data.a.id")
    reader += resource("null_resource", "c", triggers="{ a = terraform_data.a.output }")
    assert of(lambda value: resource("terraform_data", "a", input=value) + reader, "5", "sensitive(5)") == [
        ("update", "terraform_data.a", "input changes")
    ]


def test_a_resource_that_is_only_spelled_otherwise_is_neither_gained_nor_lost():
    def files(arn):
        return 'variable "arn" {}\n' + document(f'actions = ["s3:GetObject"]; resources = [{arn}]')

    assert of(files, '"arn:aws:s3:::logs"', "var.arn") == [
        ("update?", "aws_iam_policy.p", "policy may change; depends on var.arn")
    ]


@pytest.mark.parametrize(("region", "expected"), [("eu-west-1", []), ("us-east-1", ["replace?"])])
def test_a_data_source_is_the_same_under_any_provider_that_points_at_the_same_place(region, expected):
    def files(provider):
        providers = (
            f'provider "aws" {{\n  alias = "b"\n  region = "{region}"\n}}\nprovider "aws" {{ region = "eu-west-1" }}\n'
        )
        source = f'data "aws_vpc" "v" {{\n  provider = {provider}\n}}\n'
        return AWS + providers + source + resource("aws_subnet", "s", vpc_id="data.aws_vpc.v.id")

    assert [action for action, *_ in of(files, "aws", "aws.b")] == expected


@pytest.mark.parametrize(
    ("items", "lines"),
    [
        ('"a", "b", "c", var.env == "x" ? "x" : null', [("create", "c", True)]),
        ('"a", "", var.env == "x" ? "x" : ""', [("delete", "b", True)]),
        ('"a", "b"', [("delete", "x", False)]),
    ],
)
def test_compact_keeps_the_keys_that_hang_on_no_condition(items, lines):
    def root(items):
        return 'variable "env" {}\n' + resource("terraform_data", "r", for_each=f"toset(compact([{items}]))")

    (plan,) = review(root('"a", "b", var.env == "x" ? "x" : null'), root(items)).roots
    expected = [(action, f'terraform_data.r["{key}"]', sure) for action, key, sure in lines]
    assert [(each.action, each.address, each.sure) for each in plan.changes] == expected


def test_a_replacement_in_one_case_waits_for_what_chooses_the_case():
    def files(name):
        return queue(name=f'var.small ? "{name}" : "big"') + 'variable "small" {}\n'

    ((action, _, why),) = of(files, "a", "b")
    assert (action, why) == ("replace?", "name: a → b; depends on var.small")


@pytest.mark.parametrize(("kind", "argument"), [("aws_sqs_queue", "policy"), ("terraform_data", "input")])
def test_an_upgrade_does_not_make_an_attribute_newly_sensitive(kind, argument):
    def files(version, name):
        source = 'data "aws_ssm_parameter" "p" {\n  name = "p"\n}\n'
        source += f"locals {{\n  {name} = data.aws_ssm_parameter.p.value\n}}\n"
        return BACKEND + requires(version) + source + resource(kind, "q", **{argument: f"local.{name}"})

    assert lines(files("~> 3.59", "a"), files("~> 4.67", "b")) == []
