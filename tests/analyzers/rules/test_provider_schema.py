import pytest

from tests.reviewing import BACKEND, call, placed, requires, resource, review

pytestmark = pytest.mark.whole_blocks

EIP = resource("aws_eip", "nat", vpc="true")
QUEUE = resource("aws_sqs_queue", "q")
QUEUES = resource("aws_sqs_queue", "q", count=2)
GROUP = resource("aws_security_group", "g")
INSTANCE = 'resource "aws_instance" "i" {\n  ami = "a"\n  instance_type = "t"\n%s\n}\n'
POLICY = '<<-END\n    {"Statement": {"Resource": %s}}\n  END'
DOCUMENT, DECLARED = "data.aws_iam_policy_document.d", 'data "aws_iam_policy_document" "d" {}\n'
CONTAINER = "jsonencode({ name = aws_sqs_queue.q.arn })"
DYNAMIC = '  dynamic "%s" {\n    for_each = %s\n    content {\n      %s\n    }\n  }'


def root(version, text="", provider="aws"):
    return {"versions.tf": BACKEND + requires(version, provider), "main.tf": text}


def lock(version, provider="aws"):
    entry = f'provider "registry.terraform.io/hashicorp/{provider}" {{\n  version = "{version}"\n}}\n'
    return {".terraform.lock.hcl": entry}


def found(report):
    return [(severity, place) for rule, severity, place in placed(report) if rule == "provider-schema"]


def added(text, version="6.46.0", provider="aws"):
    return review(root(version, provider=provider), {"main.tf": text})


def output(value):
    return f'output "o" {{ value = {value} }}\n'


def variable(name, default):
    return f'variable "{name}" {{ default = {default} }}\n'


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (resource("aws_sqs_queue", "q", nmae='"q"'), 2, "Did you mean `name`?"),
        (resource("aws_sqs_queue", "q", count=0, nmae="null"), 3, "Unsupported argument"),
        (resource("aws_sqs_queu", "q"), 1, "Did you mean `aws_sqs_queue`?"),
        ('data "aws_subnet_ids" "s" {}\n', 1, "Invalid data source"),
        ('ephemeral "aws_ssm_parameter" "p" {}\n', 1, "requires `arn`"),
        ('check "c" {\n  data "aws_vpcc" "v" {}\n}\n', 2, "Invalid data source"),
        (INSTANCE % "  root_disk {}", 4, "Unsupported block type"),
        (INSTANCE % "  tags {}", 4, "is an argument"),
        (INSTANCE % "  root_block_device = {}", 4, "is a block"),
        (INSTANCE % "  root_block_device {}\n  root_block_device {}", 5, "at most 1 block"),
        (INSTANCE % "  ebs_block_device {}", 4, "requires `ebs_block_device.device_name`"),
        (INSTANCE % (DYNAMIC % ("root_block_device", "var.v", "size = 1")) + variable("v", "[]"), 7, "no argument"),
        (INSTANCE % (DYNAMIC % ("root_block_device", "var.v", "")) + variable("v", "[1, 2]"), 4, "at most 1 block"),
        (INSTANCE % '  arn = "a"', 4, "can be read, and not set"),
        (INSTANCE % '  id = "a"', 4, "can be read, and not set"),
        (INSTANCE % '  monitoring = "yes"', 4, "Give it a bool."),
        (INSTANCE % '  vpc_security_group_ids = "a"', 4, "Give it a set of strings."),
        (INSTANCE % "  lifecycle { ignore_changes = [tgas] }", 4, "no attribute `tgas`"),
        (resource("aws_iam_role", "r", assume_role_policy="null"), 2, "requires `assume_role_policy`"),
        (resource("aws_iam_role", "r", assume_role_policy='"{"'), 2, "must be a JSON object"),
        (resource("aws_iam_role", "r", assume_role_policy=POLICY % '["${aws_sqs_queue.q.arn}",]') + QUEUE, 2, "line 1"),
        (resource("aws_iam_role", "r", assume_role_policy=f"jsonencode({DOCUMENT}.json)") + DECLARED, 2, "JSON object"),
        (resource("aws_ecs_task_definition", "t", family='"t"', container_definitions=CONTAINER) + QUEUE, 3, "array"),
        (resource("aws_lb_target_group", "g", name='"web-"'), 2, "may not end with a hyphen"),
        (resource("aws_db_instance", "d", identifier='"1db"', instance_class='"c"'), 2, "may not start with a digit"),
        (resource("aws_sqs_queue", "r", name="aws_instance.i.root_block_device") + INSTANCE % "", 2, "not a list"),
        (resource("aws_s3_bucket_versioning", "v", bucket='"b"'), 1, "at least 1 block"),
        (resource("aws_security_group", "g", ingress="[{ from_port = 1 }]"), 2, "is required"),
        (resource("aws_sqs_queue", "q", delay_seconds=901), 2, "at least 0 and at most 900"),
        (resource("aws_sqs_queue", "q", name='"a"', name_prefix='"b"'), 2, "cannot both be set"),
        (resource("aws_ecr_repository", "r", name='"r"', image_tag_mutability='"mutable"'), 3, "mean `MUTABLE`?"),
        (
            resource("aws_lb_listener", "l", load_balancer_arn='"lb"')[:-2]
            + '  default_action { type = "forward" }\n}',
            2,
            "an ARN",
        ),
        (resource("aws_route", "r", route_table_id='"t"', gateway_id='"g"'), 1, "requires one of"),
        ('provider "aws" {\n  regoin = "eu-west-1"\n}\n' + QUEUE, 2, "Did you mean `region`?"),
        (resource("terraform_data", "d", input="var.v") + 'variable "v" { ephemeral = true }', 2, "not write-only"),
        (
            INSTANCE % (DYNAMIC % ("launch_template", "aws_sqs_queue.q", "id = launch_template.value.anr"))
            + QUEUE.replace("{", "{\n  count = 1"),
            7,
            "`anr`",
        ),
        (output("try(aws_sqs_queue.q.anr, null)") + QUEUE, 1, "no attribute `anr`"),
        (output("aws_sqs_queue.q[*].anr") + QUEUES, 1, "no attribute `anr`"),
        (output("aws_security_group.g.ingress[0]") + GROUP, 1, "is a set"),
        (output("aws_instance.i.root_block_device.volume_id") + INSTANCE % "", 1, "is a list"),
    ],
)
def test_what_the_release_refuses(text, line, said):
    report = added(text)
    assert set(found(report)) >= {("error", f"main.tf:{line}")}
    assert said in "".join(finding.message for finding in report.findings if finding.rule == "provider-schema")


@pytest.mark.parametrize(
    "text",
    [
        INSTANCE % (DYNAMIC % ("root_block_device", "[]", "size = 1")),
        INSTANCE % "\n".join(DYNAMIC % ("root_block_device", "var.v", each) for each in ("", "size = 1"))
        + variable("v", "[]"),
        *(
            resource("aws_iam_role", "r", assume_role_policy=POLICY % resources) + QUEUE
            for resources in (
                '["${aws_sqs_queue.q.arn}"]',
                '["a", ${aws_sqs_queue.q.arn} "b"]',
                "${jsonencode([aws_sqs_queue.q.arn])}",
                "{${jsonencode(aws_sqs_queue.q.arn)}: 1}",
                "1.${aws_sqs_queue.q.arn}",
                '"\\${aws_sqs_queue.q.arn}"',
            )
        ),
        resource("aws_iam_role", "r", assume_role_policy=f"{DOCUMENT}.json") + DECLARED,
        resource("aws_lb_target_group", "g", name_prefix='"web-"'),
        INSTANCE % '  monitoring = "true"\n  arn = null\n  tags = { a = 1 }',
        INSTANCE % "  count = 0\n  tenancy = var.v" + variable("v", '"none"'),
        INSTANCE
        % '  provider = aws\n  depends_on = []\n  timeouts { create = "5m" }\n  lifecycle { ignore_changes = all }',
        resource("aws_sqs_queue", "q", name='"a"', name_prefix="var.v") + variable("v", "null"),
        resource("aws_security_group", "g", ingress="[]"),
        resource(
            "aws_cloudwatch_metric_alarm",
            "a",
            alarm_name='"a"',
            metric_name='"m"',
            namespace='"n"',
            period=300,
            comparison_operator='"LessThanThreshold"',
            evaluation_periods=1,
            statistic='"Sum"',
        ),
        'provider "aws" {\n  regoin = "unused"\n}\n',
        output("try(aws_sqs_queue.q[*].anr, null)") + QUEUES,
        output("aws_sqs_queue.q[*].anr") + resource("aws_sqs_queue", "q", count=0),
        output("aws_sqs_queue.q.*.arn[0]") + QUEUES,
        output("aws_sqs_queue.q.tags.any") + QUEUE,
    ],
)
def test_what_terraform_takes(text):
    assert found(added(text)) == []


def test_json_may_spell_blocks_as_objects():
    written = (
        '{"resource": {"aws_instance": {"i": {"ami": "a", "instance_type": "t", "root_block_device": {"%s": 1}}}}}'
    )
    assert found(review(root("6.46.0"), {"main.tf.json": written % "volume_size"})) == []
    assert found(review(root("6.46.0"), {"main.tf.json": '{"resource": {"aws_vpc": {"v": {"cdir": 1}}}}'})) != []


def test_a_value_is_followed_into_a_module_and_blamed_where_it_changes():
    inner = 'variable "days" {}\n' + resource("aws_cloudwatch_log_group", "g", retention_in_days="var.days")
    base = root("6.46.0", call("m", "./m", days=30)) | {"m/main.tf": inner}
    assert found(review(base, {"main.tf": call("m", "./m", days=45)})) == [("error", "main.tf:3")]


def test_a_refused_value_is_not_shown():
    text = resource("aws_iam_role", "r", assume_role_policy='"hunter2-swordfish"')
    assert [finding.message for finding in added(text).findings if "hunter2" not in finding.message]


@pytest.mark.parametrize(
    ("argument", "locked", "allowed", "severity"),
    [
        ("vpc", "6.2.0", ">= 4", "error"),
        ("vpc", None, "~> 6.0", "error"),
        ("vpc", None, ">= 7.0", "error"),
        ("vpc", None, ">= 5.0", "warning"),
        ("vpc", None, "~> 5.0", None),
        ("vpc", "5.31.0", ">= 4", None),
        ("region", "5.31.0", ">= 4", "error"),
        ("region", "5.2.0", ">= 4", "error"),
        ("region", None, "~> 4.0", "error"),
        ("region", None, ">= 5.0", None),
        ("instnace", "6.8.0", ">= 4", "error"),
        ("instnace", "6.99.0", ">= 4", "error"),
        ("instnace", "9.0.0", ">= 4", "error"),
        ("instnace", None, ">= 4", "error"),
        ("instances", "6.8.0", ">= 4", "error"),
        ("instances", "6.99.0", ">= 4", "warning"),
        ("instances", "9.0.0", ">= 4", "unchecked"),
        ("instances", "1.0.0", ">= 1", "unchecked"),
    ],
)
def test_how_sure_an_unknown_name_is(argument, locked, allowed, severity):
    base = root(allowed) | (lock(locked) if locked else {})
    report = review(base, {"main.tf": resource("aws_eip", "e", **{argument: "null"})})
    told = [*(each for each, _ in found(report)), *("unchecked" for gap in report.unchecked if "learn" in gap.cause)]
    assert told == ([severity] if severity else [])


@pytest.mark.parametrize(("version", "severity"), [("6.8.0", "error"), ("6.99.0", "warning")])
def test_a_later_release_may_do_without_a_required_argument(version, severity):
    assert found(added(resource("aws_iam_role", "r"), version)) == [(severity, "main.tf:1")]


def test_a_name_that_came_between_two_releases_is_not_checked():
    report = added(resource("azurerm_dev_center", "d"), "3.116.0", "azurerm")
    assert [gap.cause for gap in report.unchecked if "azurerm_dev_center" in gap.cause]


def test_google_beta_has_more_names_and_no_slips():
    def judged(**arguments):
        report = added(
            resource("google_pubsub_topic", "t", provider="google-beta", **arguments), "7.33.0", "google-beta"
        )
        return [severity for severity, _ in found(report)], len(report.unchecked)

    assert judged(name='"t"', only_in_beta=1) == ([], 1)
    assert judged(name='"t"', lables="{}") == (["error"], 0)
    assert judged() == (["error"], 0)


def test_an_upgrade_lists_each_use_once_with_its_successor():
    used = output("aws_ssm_association.a.instance_id") + resource("aws_ssm_association", "a", name='"a"')
    base = root("~> 5.0", call("m", "./m") + used) | {"m/main.tf": EIP}
    report = review(base, {"versions.tf": BACKEND + requires("~> 6.0")})
    assert found(report) == [("error", "versions.tf:8")] * 2
    assert sorted(line for finding in report.findings for line in finding.evidence.splitlines()[1:]) == [
        "- `m/main.tf:2`: `aws_eip` has no argument `vpc`. Use `domain`.",
        "- `main.tf:4`: `aws_ssm_association` has no attribute `instance_id`. Use `targets`.",
    ]


def test_an_argument_that_only_changes_its_spelling_is_renamed():
    old, new = "enable_ip_forwarding", "ip_forwarding_enabled"
    inner = '  ip_configuration {\n    name = "a"\n    private_ip_address_allocation = "Dynamic"\n  }\n}\n'
    text = resource(
        "azurerm_network_interface", "n", name='"n"', location='"l"', resource_group_name='"g"', **{old: "true"}
    )
    base = root("~> 3.0", text[:-2] + inner, "azurerm")
    (finding,) = review(base, {"versions.tf": BACKEND + requires("~> 4.0", "azurerm")}).findings
    assert [line.split() for edit in finding.edits if not edit.only_aligns for line in edit.lines] == [
        [new, "=", "true"]
    ]
    assert not finding.fix_is_guess


def test_an_upgrade_in_the_lock_file_stands_there():
    assert found(review(root(">= 5.0", EIP) | lock("5.90.0"), lock("6.3.0"))) == [("error", ".terraform.lock.hcl:2")]


def test_constraints_that_still_allow_the_old_major_only_warn():
    assert found(review(root("~> 5.0", EIP), root(">= 5.0", EIP))) == [("warning", "versions.tf:8")]


def test_an_old_fault_stays_quiet():
    assert found(review(root("~> 6.0", EIP), {"main.tf": resource("aws_eip", "nat", vpc="false")})) == []


def test_a_fork_of_the_provider_is_not_judged():
    fork = {"versions.tf": BACKEND + requires("6.46.0").replace("hashicorp/", "acme/")}
    assert found(review(fork, {"main.tf": EIP})) == []


def test_a_block_that_became_an_attribute():
    text = (
        'resource "helm_release" "r" {\n  name = "r"\n  chart = "c"\n  set {\n    name = "a"\n    value = 1\n  }\n}\n'
    )
    report = review(root("~> 2.0", text, "helm"), {"versions.tf": BACKEND + requires("~> 3.0", "helm")})
    assert found(report) == [("error", "versions.tf:8")]


def test_an_alias_is_no_provider():
    text = 'provider "aws" {\n  alias = "west"\n}\n' + resource("aws_sqs_queue", "q", provider="west")
    report = added(text)
    assert found(report) == [("error", "main.tf:5")]
    assert "Write `aws.west`." in [finding.cure for finding in report.findings]


def test_a_provider_with_no_source_that_hashicorp_does_not_have_is_a_warning_offline():
    assert found(added(resource("asw_sqs_queue", "q"))) == [("warning", "main.tf:1")]


def test_to_rename_a_misspelt_attribute_is_a_guess():
    (finding,) = added(output("aws_sqs_queue.q[0].name_prefx") + QUEUES).findings
    assert [line for edit in finding.edits for line in edit.lines] == [output("aws_sqs_queue.q[0].name_prefix").strip()]
    assert finding.fix_is_guess


def test_an_index_into_a_list_that_became_an_object():
    text = resource("helm_release", "r", name='"r"', chart='"c"') + output("helm_release.r.metadata[0].version")
    assert found(added(text, "2.17.0", "helm")) == []
    assert found(added(text, "3.1.2", "helm")) == [("error", "main.tf:5")]


def storage(**arguments):
    place = {"resource_group_name": '"g"', "location": '"l"', "account_replication_type": '"LRS"'}
    return resource("azurerm_storage_account", "a", name='"abc"', account_tier='"Standard"', **place, **arguments)


def upgraded_azure(old, new=None):
    base = root("~> 3.0", old, "azurerm") | lock("3.117.0", "azurerm")
    return review(base, root("~> 4.0", new or old, "azurerm") | lock("4.30.0", "azurerm"))


def test_a_rename_is_offered_though_the_block_has_more_to_adapt():
    old = {"enable_auto_scaling": "true", "custom_ca_trust_enabled": "true", "kubernetes_cluster_id": '"a/b"'}
    report = upgraded_azure(resource("azurerm_kubernetes_cluster_node_pool", "p", name='"p"', vm_size='"s"', **old))
    offered = {"Rename it" in each.evidence: bool(each.edits) for each in report.findings}
    assert offered == {True: True, False: False}


def test_what_is_left_in_a_half_adapted_block_keeps_its_finding():
    text = resource("aws_eip", "nat", vpc="true", instance='"i"')
    untouched, edited = (review(root("~> 5.0", EIP), root("~> 6.0", each)).findings for each in (EIP, text))
    assert [each.id for each in edited] == [each.id for each in untouched]


@pytest.mark.parametrize(("value", "updated"), [("true", ()), ("false", ("azurerm_storage_account.a",))])
def test_a_renamed_argument_is_compared_with_its_old_value(value, updated):
    report = upgraded_azure(storage(enable_https_traffic_only="true"), storage(https_traffic_only_enabled=value))
    assert (report.findings, report.roots[0].updated, report.roots[0].maybe_updated) == ((), updated, ())
    assert not [gap for gap in report.unchecked if "learn" in gap.cause]


def test_a_removed_name_is_linked_to_one_with_its_words():
    text = resource("aws_batch_compute_environment", "b", type='"UNMANAGED"', compute_environment_name='"b"')
    (finding,) = review(root("~> 5.0", text), root("~> 6.0", text)).findings
    assert "It seems to have become `name`." in finding.evidence
    adapted = review(root("~> 5.0", text), root("~> 6.0", text.replace("compute_environment_name", "name")))
    assert (adapted.findings, adapted.roots[0].changes) == ((), ())


def test_a_successor_whose_value_cannot_be_compared_may_change_nothing():
    old, new = (
        resource("aws_cloudwatch_event_rule", "r", schedule_expression='"rate(1 day)"', **each)
        for each in ({"is_enabled": "true"}, {"state": '"ENABLED"'})
    )
    (forecast,) = review(root("6.46.0", old), {"main.tf": new}).roots
    assert (forecast.updated, forecast.maybe_updated) == ((), ("aws_cloudwatch_event_rule.r",))


ATTRIBUTE = '  attribute {\n    name = %s\n    type = "S"\n  }\n'
INDEX = '  global_secondary_index {\n    name = "by-user"\n    projection_type = "ALL"\n    %s\n  }\n'


@pytest.mark.parametrize(
    ("more", "is_refused"),
    [
        ("", True),
        ("  count = 0\n", False),
        ('  range_key = "user"\n', False),
        ("  range_key = var.v\n", False),
        (INDEX % 'hash_key = "user"', False),
        (INDEX % 'key_schema {\n attribute_name = "user"\n key_type = "HASH"\n }', False),
        (INDEX % 'hash_key = "usr"', True),
        (DYNAMIC % ("global_secondary_index", "var.v", 'name = "abc"\n projection_type = "ALL"') + "\n", False),
        ("  lifecycle { ignore_changes = [global_secondary_index] }\n", False),
    ],
)
def test_a_table_declares_just_the_attributes_of_its_keys(more, is_refused):
    table = resource("aws_dynamodb_table", "t", name='"abc"', hash_key='"id"')[:-2]
    text = table + ATTRIBUTE % '"id"' + ATTRIBUTE % '"user"' + more + '}\nvariable "v" {}\n'
    assert {severity for severity, _ in found(added(text))} == ({"error"} if is_refused else set())


def test_a_later_release_may_name_a_key_in_a_new_way():
    table = resource("aws_dynamodb_table", "t", name='"abc"', hash_key='"id"')[:-2]
    text = table + ATTRIBUTE % '"id"' + ATTRIBUTE % '"user"' + INDEX % 'partition_by = "user"' + "}\n"
    assert {severity for severity, _ in found(added(text, "6.99.0"))} == {"warning"}


@pytest.mark.parametrize(
    ("old", "new", "replaced"),
    [("null", '"eu-west-1"', ()), ("null", '"us-east-1"', ("aws_s3_bucket.b",)), ('"us-east-1"', "null", ())],
)
def test_a_region_is_compared_with_that_of_the_provider(old, new, replaced):
    before, after = (
        'provider "aws" { region = "eu-west-1" }\n' + resource("aws_s3_bucket", "b", region=each) for each in (old, new)
    )
    (forecast,) = review(root("~> 6.0", before) | lock("6.20.0"), {"main.tf": after}).roots
    assert (forecast.replaced, forecast.maybe_replaced) == (replaced, ())


def test_an_upgrade_drops_a_removed_argument_from_the_state():
    report = review(root("~> 5.0", EIP), root("~> 6.0", resource("aws_eip", "nat")))
    assert (report.findings, report.roots[0].changes) == ((), ())


@pytest.mark.parametrize(
    ("arguments", "sound", "refused"),
    [
        ({"delay_seconds": "var.v"}, "1", "901"),
        ({"delay_seconds": "var.v"}, "1", "true"),
        ({"tags": "var.v"}, '{ a = "b" }', '{ a = ["b"] }'),
        ({"name": '"q"', "name_prefix": "var.v"}, "null", '"q"'),
    ],
)
def test_what_one_call_may_give_a_block_says_nothing_of_the_next(arguments, sound, refused):
    inner = {"m/main.tf": 'variable "v" {}\n' + resource("aws_sqs_queue", "q", **arguments)}
    calls = call("a", "./m", v=sound) + call("b", "./m", v=refused)
    report = review(root("6.46.0"), {"main.tf": calls} | inner)
    assert {each for finding in report.findings for each in finding.addresses} == {"module.b.aws_sqs_queue.q"}


@pytest.mark.parametrize(
    ("locked", "argument", "severity"),
    [("1.26.0", "gone_since", "error"), ("1.14.0", "gone_since", "warning"), ("1.14.0", "pasword", "error")],
)
def test_one_release_alone_says_little_of_those_before_it(locked, argument, severity):
    base = {"versions.tf": BACKEND + requires(locked, "postgresql").replace("hashicorp/", "cyrilgdn/")}
    report = review(base, {"main.tf": resource("postgresql_role", "r", name='"r"', **{argument: '"a"'})})
    assert found(report) == [(severity, "main.tf:3")]


def test_an_old_fault_stays_quiet_when_the_lock_passes_the_known_releases():
    base = root("~> 6.0", resource("aws_sqs_queue", "q", delay_seconds=901)) | lock("6.46.0")
    assert found(review(base, lock("6.99.0"))) == []
    assert found(review(base | lock("6.99.0"), lock("6.46.0"))) == [("error", ".terraform.lock.hcl:2")]


@pytest.mark.parametrize(
    ("version", "provider", "text", "expected"),
    [
        ("~> 6.0", "google", resource("google_pubsub_topic", "t", name='"t"', name_prefix='"t"'), ["error"]),
        ("~> 6.0", "google-beta", resource("google_pubsub_topic", "t", provider="google-beta", name='"t"', x=1), []),
        ("~> 3.0", "azurerm", resource("azurerm_resource_group", "g", name='"g"', location='"l"', x=1), ["warning"]),
    ],
)
def test_the_start_of_the_next_major_speaks_for_the_end_of_one(version, provider, text, expected):
    assert [severity for severity, _ in found(added(text, version, provider))] == expected


def test_a_new_block_of_a_provider_without_data_is_not_checked():
    base = {"versions.tf": BACKEND + requires("1.0.0", "acme").replace("hashicorp/", "acme/")}
    disk, renamed = (resource("acme_disk", name, size=1) for name in ("a", "b"))
    [gap] = review(base, {"main.tf": disk}).unchecked
    assert (gap.path, gap.kind) == ("main.tf", "provider")
    moved = "moved {\n  from = acme_disk.a\n  to   = acme_disk.b\n}\n"
    assert review(base | {"main.tf": disk}, {"main.tf": renamed + moved}).unchecked == ()


@pytest.mark.parametrize(
    ("body", "is_checked"),
    [
        ("size = 9\n", True),
        ('size = 9\ncount = 2\nzone = "a"\nrule {\nport = 2\n}\n', True),
        ('size = 9\ndynamic "rule" {\nfor_each = []\ncontent {\nport = 2\n}\n}\n', True),
        ("size = 9\nzoen = 1\n", False),
        ("size = 9\nrule {\nprot = 2\n}\n", False),
        ("size = 9\nrule = 1\n", False),
        ('zone = "a"\n', False),
    ],
)
def test_the_blocks_of_the_base_show_what_a_provider_without_data_takes(body, is_checked):
    old = (
        resource("acme_disk", "a", size=1)
        + 'resource "acme_disk" "b" {\nsize = 1\nzone = "z"\nrule {\nport = 1\n}\n}\n'
    )
    base = {"versions.tf": BACKEND + requires("1.0.0", "acme").replace("hashicorp/", "acme/"), "old.tf": old}
    assert bool(review(base, {"main.tf": f'resource "acme_disk" "c" {{\n{body}}}\n'}).unchecked) is not is_checked


def test_a_name_that_another_module_of_the_base_uses_is_taken():
    queue = resource("aws_sqs_queue", "q", brand_new_setting=1)
    base = root("~> 6.0", call("m", "./m")) | lock("6.99.0")
    assert found(review(base | {"m/main.tf": QUEUE}, {"new.tf": queue})) == [("warning", "new.tf:2")]
    assert found(review(base | {"m/main.tf": queue}, {"new.tf": queue})) == []


@pytest.mark.parametrize(
    ("block", "meant"),
    [
        ('data "aws_cloudwatch_event_replay" "a" {}\n', None),
        ('resource "aws_sqs_queue_policies" "a" {}\n', "aws_sqs_queue_policy"),
        (resource("aws_sqs_queue", "q", sqs_managed_kms_disabled=1), None),
        (resource("aws_sqs_queue", "q", max_message_size_bytes=1), "max_message_size"),
    ],
)
def test_a_shared_prefix_alone_suggests_no_name(block, meant):
    (finding,) = review(root("6.46.0"), {"new.tf": block}).findings
    assert "The configuration holds `hashicorp/aws` at `6.46.0`." in finding.evidence
    assert (f"Did you mean `{meant}`?" in finding.cure) if meant else ("Did you mean" not in finding.cure)


def test_an_ephemeral_string_keeps_its_mark_through_flatten():
    text = 'variable "a" {\n  type = string\n}\n' + resource("terraform_data", "x", input="flatten([[var.a]])[0]")
    report = review(
        {"main.tf": BACKEND + text}, {"main.tf": BACKEND + text.replace("string", "string\n  ephemeral = true")}
    )
    assert [(each.rule, each.severity.value) for each in report.findings] == [("provider-schema", "error")]


SUBNETS = resource("aws_subnet", "s", for_each='toset(["a"])', vpc_id='"v"')
HANDED_ON = {
    "m/main.tf": resource("aws_vpc", "v") + 'output "vpc" {\n  value = aws_vpc.v\n}\n',
    "optional/main.tf": 'variable "it" {\n  type = object({ more = optional(string) })\n}\n'
    + resource("aws_sqs_queue", "q", name="var.it.more"),
}


@pytest.mark.parametrize(
    ("arguments", "is_refused"),
    [
        ({"for_each": "aws_subnet.s", "name": "each.value.ids"}, True),
        ({"for_each": "aws_subnet.s", "name": "each.value.id"}, False),
        ({"name": "[for subnet in aws_subnet.s : subnet.ids][0]"}, True),
        ({"name": '"${module.m.vpc.ids}-a"'}, True),
        ({"name": "try(module.m.vpc.ids, null)"}, False),
        ({"name": 'lookup(module.m.vpc, "ids", null)'}, False),
        ({"name": "merge(module.m.vpc, { ids = 1 }).ids"}, False),
        ({"name": 'split(",", module.m.vpc.id)'}, True),
        ({"tags": "jsonencode({ a = module.m.vpc.id })"}, True),
        ({"name": "module.m.vpc"}, True),
    ],
)
def test_a_resource_that_is_handed_on_keeps_its_schema(arguments, is_refused):
    base = root("6.46.0", SUBNETS + call("m", "./m")) | HANDED_ON
    head = {"new.tf": resource("aws_sqs_queue", "q", **arguments) + call("o", "./optional", it="module.m.vpc")}
    assert [severity for severity, _ in found(review(base, head))] == ["error"] * is_refused


def test_deeply_nested_blocks_are_checked_within_the_limits():
    nested = 'resource "aws_sqs_queue" "q" {\n' + "inner {\nnames = [1]\n" * 30 + "}\n" * 31
    report = review(requires("6.46.0"), requires("6.46.0") + nested)
    assert ([finding.rule for finding in report.findings], report.unchecked) == (["provider-schema"], ())
