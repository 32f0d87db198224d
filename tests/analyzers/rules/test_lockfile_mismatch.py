import pytest

from tests.analyzers.rules.test_provider_schema import lock, root
from tests.reviewing import placed, resource, review


@pytest.mark.parametrize(
    ("script", "severity"),
    [
        ("terraform init -input=false -upgrade\nterraform -chdir=. apply\n", "warning"),
        ("tofu init -upgrade\r\ntofu plan\r\n", "warning"),
        ("terraform init\nterraform apply\n", "error"),
        ("terraform init -upgrade\n", "error"),
        ("terraform init -upgrade=false\nterraform apply\n", "error"),
        ("# terraform init -upgrade\nterraform apply\n", "error"),
        ("terraform init -upgrade\nterraform init\nterraform apply\n", "error"),
    ],
)
def test_a_pipeline_that_always_upgrades_heeds_no_lock(script, severity):
    base = root(">= 5.0") | lock("5.100.0") | {"deploy.sh": script}
    assert [each[:2] for each in placed(review(base, root(">= 6.0")))] == [("lockfile-mismatch", severity)]
    for name, expected in (("region", severity), ("regoin", "error")):
        report = review(base, {"main.tf": resource("aws_sqs_queue", "q", **{name: '"eu-west-1"'})})
        assert [each[:2] for each in placed(report)] == [("provider-schema", expected)]
