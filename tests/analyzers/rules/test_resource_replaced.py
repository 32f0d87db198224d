import pytest

from bot.findings import Severity
from tests.reviewing import BACKEND, call, placed, requires, resource, review

ROOT = BACKEND + requires("6.46.0")
STORE = 'variable "name" {}\n' + resource("aws_s3_bucket", "this", bucket="var.name")


def bucket(name, label="logs"):
    return resource("aws_s3_bucket", label, bucket=name)


def test_the_finding_stands_on_a_variable_file_three_modules_away():
    passing = 'variable "name" {}\n' + call("next", "./next", name="var.name")
    base = {
        "main.tf": ROOT + passing,
        "next/main.tf": passing,
        "next/next/main.tf": passing,
        "next/next/next/main.tf": STORE + resource("aws_s3_bucket_policy", "this", bucket="aws_s3_bucket.this.id"),
        "terraform.tfvars": '# The bucket.\nname = "acme-logs"\n',
    }
    report = review(base, {"terraform.tfvars": '# Renamed.\nname = "acme-audit"\n'})
    assert placed(report) == [("resource-replaced", "error", "terraform.tfvars:2")]
    path = "module.next.module.next.module.next"
    assert report.findings[0].evidence == (
        f"The `bucket` of `{path}.aws_s3_bucket.this` changes from `acme-logs` to `acme-audit`, which forces a new "
        "object. That is a bucket, and what it holds goes with it. "
        f"That may in turn replace `{path}.aws_s3_bucket_policy.this`."
    )


def test_a_cascade_is_told_from_its_start():
    suffix = resource("random_id", "suffix", byte_length=4)
    base = {"main.tf": ROOT + bucket('"logs-${random_id.suffix.hex}"'), "suffix.tf": suffix}
    report = review(base, {"suffix.tf": suffix.replace("4", "8")})
    assert placed(report) == [("resource-replaced", "error", "suffix.tf:2")]
    assert report.findings[0].evidence.startswith(
        "The `byte_length` of `random_id.suffix` changes from `4` to `8`, which forces a new object. "
        "The `bucket` of `aws_s3_bucket.logs` is then known only after the apply, which forces a new object."
    )


def test_a_rename_upstream_is_cured_by_its_moved_block():
    base = ROOT + resource("random_id", "a", byte_length=4) + bucket("random_id.a.hex")
    replaced, renamed = review(base, base.replace('"a"', '"b"').replace("random_id.a", "random_id.b")).findings
    assert (replaced.rule, renamed.rule) == ("resource-replaced", "missing-moved")
    assert "no `moved` block leads to it from `random_id.a`" in replaced.evidence
    assert renamed.edits


def test_one_line_that_replaces_several_objects_is_one_finding():
    buckets = ROOT + bucket('"${local.prefix}-logs"') + bucket('"${local.prefix}-assets"', "assets")
    report = review({"main.tf": buckets, "a.tf": 'locals { prefix = "a" }'}, {"a.tf": 'locals { prefix = "b" }'})
    assert [set(finding.addresses) for finding in report.findings] == [{"aws_s3_bucket.logs", "aws_s3_bucket.assets"}]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param(bucket('"a"'), bucket("var.name"), [Severity.WARNING], id="not sure"),
        pytest.param(
            resource("aws_vpc", "a", cidr_block='"10.0.0.0/16"'),
            resource("aws_vpc", "a", cidr_block='"10.1.0.0/16"'),
            [Severity.WARNING],
            id="holds no data",
        ),
        pytest.param(
            resource("aws_db_instance", "a", replicate_source_db='"main"', storage_encrypted="false"),
            resource("aws_db_instance", "a", replicate_source_db='"main"', storage_encrypted="true"),
            [Severity.WARNING],
            id="a replica",
        ),
        pytest.param(
            resource("aws_ecs_task_definition", "a", family='"a"', cpu=256),
            resource("aws_ecs_task_definition", "a", family='"a"', cpu=512),
            [],
            id="routine",
        ),
    ],
)
def test_only_a_sure_loss_of_data_blocks(before, after, expected):
    report = review({"main.tf": before, "root.tf": ROOT + 'variable "name" {}\n'}, after)
    assert [finding.severity for finding in report.findings] == expected
    assert report.roots[0].replaced or report.roots[0].maybe_replaced


def test_a_value_that_is_not_known_to_be_safe_is_not_printed():
    before = ROOT + resource("aws_db_instance", "a", snapshot_identifier='"hunter1"')
    (finding,) = review(before, before.replace("hunter1", "hunter2")).findings
    assert "hunter" not in finding.message


def test_crossed_moves_are_blamed_on_the_moved_block():
    before = ROOT + resource("aws_s3_bucket", "b", count=2, bucket='["x", "y"][count.index]')
    after = ROOT + resource("aws_s3_bucket", "b", for_each='toset(["x", "y"])', bucket="each.key")
    moves = "".join(
        f'moved {{\n  from = aws_s3_bucket.b[{index}]\n  to = aws_s3_bucket.b["{key}"]\n}}\n'
        for index, key in enumerate("yx")
    )
    (finding,) = review(before, {"main.tf": after, "moved.tf": moves}).findings
    assert finding.place.path == "moved.tf"
    assert finding.cure == 'Correct the `moved` blocks, so that `aws_s3_bucket.b[1]` goes to `aws_s3_bucket.b["y"]`.'


def test_a_changed_type_without_a_table_is_unchecked():
    before = BACKEND + resource("acme_disk", "a", size=1) + resource("acme_host", "a", size=9)
    report = review(before, before.replace("size = 1", "size = 2"))
    assert report.findings == ()
    (gap,) = report.unchecked
    assert (gap.path, "acme_disk" in gap.cause, "acme_host" in gap.cause) == ("main.tf", True, False)


def test_a_refused_call_is_not_also_said_to_replace():
    store = STORE.replace("{}", '{ default = "unnamed" }', 1)
    base = {"main.tf": ROOT + call("m", "./m", name='"logs"', count=1), "m/main.tf": store}
    report = review(base, {"m/main.tf": store.replace('"name"', '"title"').replace("var.name", "var.title")})
    assert [finding.rule for finding in report.findings] == ["module-interface"]


@pytest.mark.parametrize(
    ("old_name", "others", "severity"),
    [
        ("my-app", {"engine": '"postgres"'}, Severity.WARNING),
        ("myapp", {"engine": '"postgres"'}, Severity.ERROR),
        ("my-app", {"engine": '"oracle-ee"'}, Severity.ERROR),
        ("my-app", {"engine": '"postgres"', "snapshot_identifier": '"last"'}, Severity.ERROR),
    ],
)
def test_correcting_a_name_that_the_cloud_refuses_does_not_block(old_name, others, severity):
    before, after = (resource("aws_db_instance", "db", db_name=f'"{name}"', **others) for name in (old_name, "my_app"))
    (finding,) = review(ROOT + before, ROOT + after).findings
    assert finding.severity is severity
    assert ("probably never been created" in finding.evidence) == (severity is Severity.WARNING)


@pytest.mark.parametrize(
    ("kind", "setting", "severity"),
    [
        ("persistent_volume", "", "warning"),
        ("persistent_volume_v1", 'persistent_volume_reclaim_policy = "Retain"', "warning"),
        ("persistent_volume", 'persistent_volume_reclaim_policy = "Delete"', "error"),
        ("persistent_volume_claim", 'volume_name = "data"', "warning"),
        ("persistent_volume_claim_v1", "", "error"),
    ],
)
def test_a_kubernetes_volume_loses_data_only_if_its_storage_goes_with_it(kind, setting, severity):
    def volume(name):
        parts = f'  metadata {{\n    name = "{name}"\n  }}\n  spec {{\n    {setting}\n  }}\n'
        return BACKEND + requires("3.1.0", "kubernetes") + f'resource "kubernetes_{kind}" "a" {{\n{parts}}}\n'

    assert [found[:2] for found in placed(review(volume("old"), volume("new")))] == [("resource-replaced", severity)]


@pytest.mark.parametrize(("source", "severity"), [("image", "warning"), ("snapshot", "error")])
def test_a_boot_disk_holds_no_data_of_its_own(source, severity):
    def disk(value):
        return BACKEND + resource("google_compute_disk", "boot", name='"boot"', **{source: f'"{value}"'})

    assert [each[:2] for each in placed(review(disk("v1"), disk("v2")))] == [("resource-replaced", severity)]


@pytest.mark.parametrize(("location", "severity"), [("us-central1-c", "warning"), ("us-east1", "error")])
def test_no_bucket_was_ever_made_in_a_zone(location, severity):
    def store(location):
        return BACKEND + resource("google_storage_bucket", "b", name='"b"', location=f'"{location}"')

    report = review(store(location), store("us-west1"))
    assert [each[:2] for each in placed(report)] == [("resource-replaced", severity)]


def test_types_without_data_are_listed_in_order():
    def blocks(size):
        return BACKEND + resource("x_z", "a", size=size) + resource("x_y", "a", size=size)

    (gap,) = review({"main.tf": blocks(1)}, blocks(2)).unchecked
    assert "x_y, x_z" in gap.reason
