import pytest

from tests.reviewing import call, moves, placed, resource, review

QUEUE = {"delay_seconds": 5, "fifo_queue": "true", "max_message_size": 2048}
PROVIDERS = 'provider "aws" {\n  region = "eu-west-1"\n}\nprovider "aws" {\n  alias = "us"\n  region = "us-east-1"\n}\n'
STORE = 'variable "name" {}\n' + resource("aws_s3_bucket", "this", bucket="var.name") + resource("random_id", "x")


def queue(label, name, **more):
    return resource("aws_sqs_queue", label, name=f'"{name}"', **QUEUE | more)


def test_a_rename_with_edits_is_known_by_the_real_name():
    report = review(queue("a", "jobs"), queue("b", "jobs", delay_seconds=9, max_message_size=1))
    assert moves(report) == [(".", "aws_sqs_queue.a", "aws_sqs_queue.b")]
    assert "same `name`" in report.findings[0].evidence


@pytest.mark.parametrize(("ignored", "is_moved"), [("all", True), ("[triggers]", True), ("[]", False)])
def test_an_edit_that_the_block_ignores_does_not_hide_its_move(ignored, is_moved):
    def cache(size):
        triggers = f'triggers = {{ name = "worker", size = {size} }}'
        return f'resource "null_resource" "cache" {{\n{triggers}\nlifecycle {{\nignore_changes = {ignored}\n}}\n}}\n'

    report = review(cache(4), {"main.tf": call("web", "./web"), "web/main.tf": cache(6)})
    assert moves(report) == [(".", "null_resource.cache", "module.web.null_resource.cache")] * is_moved


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(queue("a", "jobs"), queue("b", "mail"), id="another real name"),
        pytest.param(
            resource("aws_sqs_queue", "a", name='"${var.env}-jobs"', **QUEUE),
            resource("aws_sqs_queue", "b", name='"${var.env}-mail"', **QUEUE),
            id="another real name, partly unknown",
        ),
        pytest.param(queue("a", "jobs"), queue("b", "jobs", provider="aws.us"), id="another region"),
        pytest.param(
            resource("aws_route53_record", "a", name='"www"', zone_id='"Z1"', ttl=60),
            resource("aws_route53_record", "b", name='"www"', zone_id='"Z2"', ttl=60),
            id="another parent",
        ),
        pytest.param(
            resource("aws_security_group_rule", "r", for_each='toset(["80"])', port="each.key", a=1, b=2, c=3),
            resource("aws_security_group_rule", "r", for_each='toset(["443"])', port="each.key", a=1, b=2, c=3),
            id="another item of one block",
        ),
        pytest.param(
            queue("a", "jobs") + resource("aws_x", "a", url="aws_sqs_queue.a.id", p=1, q=2),
            queue("b", "mail") + resource("aws_x", "b", url="aws_sqs_queue.b.id", p=1, q=2),
            id="belongs to another object",
        ),
        pytest.param(
            resource("google_sql_user", "a", name='"app"', instance='"pg13"', a=1),
            resource("google_sql_user", "b", name='"app"', instance='"pg16"', a=1),
            id="the same name on another server",
        ),
        pytest.param(
            resource("aws_sqs_queue", "a", name='lower("${var.env}-jobs-${var.env}")', **QUEUE),
            resource("aws_sqs_queue", "b", name='lower("${var.env}-mail-${var.env}")', **QUEUE),
            id="another word within a computed name",
        ),
    ],
)
def test_no_move_is_invented(before, after):
    base = {"main.tf": before, "other.tf": PROVIDERS + 'variable "env" {}\n'}
    assert review(base, after).findings == ()


def test_two_uses_of_one_module_are_not_paired_by_their_common_parts():
    base = {"main.tf": call("a", "./store", name='"logs"'), "store/main.tf": STORE}
    report = review(base, call("b", "./store", name='"assets"'))
    assert [finding.rule for finding in report.findings] == ["data-destroyed"]


def test_a_tie_is_a_question_with_no_cure():
    before, after = (resource("random_id", a, length=8) + resource("random_id", b, length=8) for a, b in ("ab", "xy"))
    report = review(before, after)
    assert {(one.rule, one.moves, one.edits) for one in report.findings} == {("missing-moved", (), ())}
    assert "Was it renamed?" in report.findings[0].consequence


def test_names_break_a_tie_last():
    before = resource("random_id", "api", length=8) + resource("random_id", "web", length=8)
    after = resource("random_id", "web_key", length=8) + resource("random_id", "api_key", length=8)
    assert moves(review(before, after)) == [
        (".", "random_id.api", "random_id.api_key"),
        (".", "random_id.web", "random_id.web_key"),
    ]


def test_a_long_chain_of_renames_explains_itself():
    def chain(prefix):
        links = (resource("aws_x", f"{prefix}{n}", parent=f"aws_x.{prefix}{n - 1}.id") for n in range(1, 40))
        return resource("aws_x", f"{prefix}0", parent='"top"') + "".join(links)

    assert moves(review(chain("a"), chain("b"))) == sorted((".", f"aws_x.a{n}", f"aws_x.b{n}") for n in range(40))


def test_calls_that_refer_to_each_other_are_renamed_together():
    module = 'variable "name" {}\nvariable "peer" {}\nvariable "size" {}\noutput "id" {\n  value = aws_x.this.id\n}\n'
    module += resource("aws_x", "this", name="var.name")

    def both(one, other):
        return call(one, "./end", name='"left"', size=1, peer=f"module.{other}.id") + call(
            other, "./end", name='"right"', size=1, peer=f"module.{one}.id"
        )

    report = review({"main.tf": both("a", "b"), "end/main.tf": module}, both("x", "y"))
    assert moves(report) == [(".", "module.a", "module.x"), (".", "module.b", "module.y")]


def test_a_call_and_a_resource_in_it_are_renamed_together():
    base = {"main.tf": call("a", "./store", name='"logs"'), "store/main.tf": STORE}
    head = {"main.tf": call("b", "./store", name='"logs"'), "store/main.tf": STORE.replace('"this"', '"main"')}
    assert moves(review(base, head)) == [
        (".", "module.a", "module.b"),
        ("store", "aws_s3_bucket.this", "aws_s3_bucket.main"),
    ]


def test_a_call_that_cannot_be_loaded_is_paired_by_its_source_and_inputs():
    report = review(call("a", "acme/vpc/aws", cidr='"10.0.0.0/16"'), call("b", "acme/vpc/aws", cidr='"10.0.0.0/16"'))
    assert moves(report) == [(".", "module.a", "module.b")]
    assert report.roots[0].undecided == ("module.a",)


def test_a_successor_type_gets_a_move_only_where_one_works():
    report = review(
        resource("null_resource", "a", triggers="{ x = 1 }") + resource("aws_alb", "a", name='"web"'),
        resource("terraform_data", "b", triggers_replace="{ x = 1 }") + resource("aws_lb", "a", name='"web"'),
    )
    assert moves(report) == [(".", "null_resource.a", "terraform_data.b")]
    assert "`removed`" in next(one.cure for one in report.findings if "aws_alb.a" in one.addresses)


def test_keys_that_a_caller_chose_are_moved_by_the_caller():
    def module(**repetition):
        return 'variable "users" {}\n' + resource("aws_iam_user", "this", **repetition)

    base = {"main.tf": call("team", "./team", users='["ann"]')}
    base["team/main.tf"] = module(count="length(var.users)", name="var.users[count.index]")
    report = review(base, {"team/main.tf": module(for_each="toset(var.users)", name="each.key")})
    assert moves(report) == [(".", "module.team.aws_iam_user.this[0]", 'module.team.aws_iam_user.this["ann"]')]


def test_a_published_module_is_paired_under_its_defaults():
    variables = 'variable "first" {\n  default = "eu"\n}\nvariable "second" {\n  default = "us"\n}\n'
    before = resource("aws_x", "a", region='"eu"', size=1) + resource("aws_x", "b", region='"us"', size=1)
    after = resource("aws_x", "p", region="var.second", size=1) + resource("aws_x", "q", region="var.first", size=1)
    report = review({"modules/m/main.tf": before}, {"modules/m/main.tf": variables + after})
    assert moves(report) == [("modules/m", "aws_x.a", "aws_x.q"), ("modules/m", "aws_x.b", "aws_x.p")]


@pytest.mark.parametrize(("directory", "severity"), [("live", "error"), ("examples/basic", "warning")])
def test_losing_data_blocks_only_where_there_is_state(directory, severity):
    path = f"{directory}/main.tf"
    before, after = (resource("aws_db_instance", label, identifier='"orders"') for label in "ab")
    assert placed(review({path: before}, {path: after})) == [("missing-moved", severity, f"{path}:1")]


def test_an_unsure_pairing_never_blocks():
    before, after = (resource("aws_ebs_volume", label, size=size, a=1, b=2) for label, size in (("a", 1), ("b", 2)))
    assert placed(review(before, after)) == [("missing-moved", "warning", "main.tf:1")]


def test_a_key_that_nothing_depends_on_may_be_another_object_and_never_blocks():
    before, after = (resource("aws_kms_key", "k", for_each=f'toset(["{key}"])') for key in ("acme", "globex"))
    (finding,) = review(before, after).findings
    assert (finding.rule, finding.severity) == ("missing-moved", "warning")
    assert "would be lost" in finding.evidence


def test_the_real_name_is_enough_where_nothing_speaks_against_it():
    before = resource("aws_s3_bucket", "a", bucket='"logs"', **{f"inline_{n}": n for n in range(8)})
    assert moves(review(before, resource("aws_s3_bucket", "b", bucket='"logs"'))) == [
        (".", "aws_s3_bucket.a", "aws_s3_bucket.b")
    ]


def test_a_reference_to_an_argument_matches_its_value():
    network = resource("azurerm_virtual_network", "main", name='"core"', location='"uksouth"')
    before = resource("azurerm_network_security_group", "a", name='"core-nsg"', location='"uksouth"')
    after = resource(
        "azurerm_network_security_group",
        "b",
        name='"${azurerm_virtual_network.main.name}-nsg"',
        location="azurerm_virtual_network.main.location",
    )
    (finding,) = review(network + before, network + after).findings
    assert "same `name`" in finding.evidence
    assert review(network + before.replace("core-nsg", "edge-nsg"), network + after).findings == ()


@pytest.mark.parametrize(("bucket", "expected"), [("aws_s3_bucket.logs.bucket", 1), ('"logs"', 1), ('"assets"', 0)])
def test_a_setting_that_its_parent_has_once_is_known_by_the_parent(bucket, expected):
    logs = resource("aws_s3_bucket", "logs", bucket='"logs"')
    before = resource("aws_s3_bucket_policy", "a", bucket="aws_s3_bucket.logs.id", policy='"old"')
    after = resource("aws_s3_bucket_policy", "b", bucket=bucket, policy='"new"')
    assert len(moves(review(logs + before, logs + after))) == expected


def test_a_region_that_the_resource_sets_tells_twins_apart():
    after = queue("b", "jobs", region='"us-east-1"') + queue("c", "jobs", region='"eu-west-1"')
    report = review({"main.tf": queue("a", "jobs"), "other.tf": PROVIDERS}, after)
    assert moves(report) == [(".", "aws_sqs_queue.a", "aws_sqs_queue.c")]


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("kind", ["resource", "module"])
def test_a_block_whose_keys_are_known_on_one_side_moves_whole(kind, swap):
    def block(label, keys):
        if kind == "module":
            return call(label, "./m", for_each=keys, name="each.key", size=1, tier=2)
        return resource("aws_sqs_queue", label, for_each=keys, name="each.key", **QUEUE)

    keys = ['toset(["jobs", "mail"])', "var.names"][:: -1 if swap else 1]
    module = 'variable "size" {}\nvariable "tier" {}\n' + STORE
    base = {"main.tf": block("a", keys[0]), "names.tf": 'variable "names" {}\n', "m/main.tf": module}
    prefix = "module" if kind == "module" else "aws_sqs_queue"
    report = review(base, block("b", keys[1]))
    assert moves(report) == [(".", f"{prefix}.a", f"{prefix}.b")]
    assert placed(report) == [("missing-moved", "warning", "main.tf:1")]


@pytest.mark.parametrize(("label", "expected"), [("jobs_eu", 1), ("mail_eu", 0), ("this", 0)])
def test_a_label_that_lives_on_in_a_module_backs_values_that_cannot_be_compared(label, expected):
    inputs = 'variable "a" {}\nvariable "b" {}\n'
    before = resource("aws_sqs_queue", label, name="var.a", policy="var.a", fifo_queue="true")
    inner = resource("aws_sqs_queue", "jobs", name="var.b", policy="var.b", fifo_queue="true")
    head = {"main.tf": inputs + call("eu", "./region", b="var.b"), "region/main.tf": 'variable "b" {}\n' + inner}
    assert len(moves(review(inputs + before, head))) == expected


def test_a_name_that_is_spelled_out_with_its_label_is_a_rename_that_may_replace():
    (finding,) = review(queue("form_api", "form-api"), queue("forms_api", "forms-api")).findings
    assert (finding.severity, finding.moves[0].target) == ("note", "aws_sqs_queue.forms_api")
    assert "its `name` changes too" in finding.cure


@pytest.mark.parametrize(
    "after",
    [
        pytest.param(queue("form_api_2", "form-api-2"), id="the next of a series"),
        pytest.param(queue("other", "forms-api"), id="an unrelated label"),
        pytest.param(queue("forms_api", "forms-api", delay_seconds=9), id="another setting too"),
    ],
)
def test_a_similar_name_alone_is_no_rename(after):
    assert review(queue("form_api", "form-api"), after).findings == ()


def test_no_move_hides_that_another_name_loses_data():
    before, after = (resource("aws_s3_bucket", name, bucket=f'"{name}"', a=1, b=2) for name in ("report", "reports"))
    assert [one.rule for one in review(before, after).findings] == ["data-destroyed"]


def test_a_bucket_may_have_gone_into_a_module_that_was_not_loaded():
    report = review(resource("aws_s3_bucket", "logs", bucket='"logs"'), call("logs", "acme/bucket/aws"))
    assert "If it has gone into `module.logs`" in report.findings[0].evidence


def test_a_move_that_is_written_and_skipped_is_not_also_missing():
    moved = "moved {\n  from = aws_sqs_queue.a\n  to   = aws_sqs_queue.b\n}\n"
    report = review(queue("a", "jobs") + queue("b", "mail", count=1), queue("b", "jobs") + moved)
    assert [one.rule for one in report.findings if "aws_sqs_queue.a" in one.addresses] == ["invalid-moved"]


UNKNOWNS = 'variable "env" {}\nvariable "names" {}\nvariable "number" {}\n'
BUCKETS = "".join(resource("aws_s3_bucket", name, bucket=f'"${{var.env}}-{name}"') for name in ("assets", "logs"))


def test_blocks_fold_into_a_for_each_that_cannot_be_computed():
    folded = resource("aws_s3_bucket", "all", for_each="toset(var.names)", bucket='"${var.env}-${each.key}"')
    assert moves(review(UNKNOWNS + BUCKETS, UNKNOWNS + folded)) == [
        (".", "aws_s3_bucket.assets", 'aws_s3_bucket.all["assets"]'),
        (".", "aws_s3_bucket.logs", 'aws_s3_bucket.all["logs"]'),
    ]


def test_calls_fold_into_a_for_each_that_cannot_be_computed():
    calls = call("a", "./store", name='"acme-assets"') + call("b", "./store", name='"acme-logs"')
    folded = call("all", "./store", for_each="toset(var.names)", name='"acme-${each.key}"')
    report = review({"main.tf": UNKNOWNS + calls, "store/main.tf": STORE}, UNKNOWNS + folded)
    assert moves(report) == [(".", "module.a", 'module.all["assets"]'), (".", "module.b", 'module.all["logs"]')]
    assert {finding.rule for finding in report.findings} == {"missing-moved"}


@pytest.mark.parametrize(
    ("name", "rule"), [("each.value.name", "missing-moved"), ('"${var.env}-${each.key}-copy"', "data-destroyed")]
)
def test_no_key_is_invented_for_a_fold(name, rule):
    report = review(UNKNOWNS + BUCKETS, UNKNOWNS + resource("aws_s3_bucket", "all", for_each="var.names", bucket=name))
    assert ({finding.rule for finding in report.findings}, moves(report)) == ({rule}, [])


def test_a_block_sinks_into_the_first_instance_of_an_unknown_count():
    base = {"main.tf": UNKNOWNS + resource("aws_s3_bucket", "logs", bucket='"logs"'), "store/main.tf": STORE}
    (finding,) = review(base, UNKNOWNS + call("m", "./store", count="var.number", name='"logs"')).findings
    assert [move.target for move in finding.moves] == ["module.m[0].aws_s3_bucket.this"] and finding.edits


@pytest.mark.parametrize(("name", "directory"), [('"app-jobs"', "m"), ('"app-${var.names[0]}"', ".")])
def test_a_fold_is_moved_in_its_module_only_if_the_module_spells_the_key(name, directory):
    variable = 'variable "names" {}\n'
    base = {"main.tf": call("m", "./m", names='["jobs"]'), "m/main.tf": variable + resource("aws_x", "a", name=name)}
    folded = variable + resource("aws_x", "all", for_each="toset(var.names)", name='"app-${each.key}"')
    assert [move[0] for move in moves(review(base, {"m/main.tf": folded}))] == [directory]


@pytest.mark.parametrize(("kind", "found"), [("virtualNetworks", 1), ("routeTables", 0)])
def test_an_azurerm_resource_becomes_an_azapi_resource_of_its_kind(kind, found):
    after = resource("azapi_resource", "this", name='"hub"', type=f'"Microsoft.Network/{kind}@2024-05-01"')
    report = review(resource("azurerm_virtual_network", "hub", name='"hub"'), after)
    assert moves(report) == [(".", "azurerm_virtual_network.hub", "azapi_resource.this")] * found


def test_an_argument_that_replaces_tells_two_objects_apart():
    before = resource("random_string", "a", length=8, upper="false", lower="true", special="false")
    assert review(before, before.replace('"a"', '"b"').replace("8", "9")).findings == ()


def test_a_move_is_not_said_to_keep_what_is_replaced_anyway():
    before = resource("aws_db_instance", "a", identifier='"orders"', engine='"postgres"', username='"app"')
    (finding,) = review(before, before.replace('"a"', '"b"').replace("postgres", "mysql")).findings
    assert (finding.severity, finding.edits) == ("error", ())
    assert finding.cure.startswith(
        "A `moved` block alone would not help, as its `engine` changes too, which forces a new object."
    )
