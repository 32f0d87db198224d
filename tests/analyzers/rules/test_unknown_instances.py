import pytest

from tests.reviewing import BACKEND, call, placed, resource, review

ROOT = {"backend.tf": BACKEND}
USER = resource("terraform_data", "user", for_each="toset([terraform_data.key.id])")


def test_it_stands_on_the_change_that_replaces_the_object():
    base = ROOT | {"user.tf": USER, "main.tf": resource("terraform_data", "key", triggers_replace=1)}
    report = review(base, resource("terraform_data", "key", triggers_replace=2))
    assert placed(report) == [("unknown-instances", "error", "main.tf:2")]
    assert report.findings[0].evidence == (
        "The `for_each` of `terraform_data.user` depends on `terraform_data.key.id`, which is known only after "
        "the apply, since this change replaces that object."
    )


def test_an_update_in_place_keeps_the_id():
    base = ROOT | {"user.tf": USER, "main.tf": resource("terraform_data", "key", input=1)}
    assert placed(review(base, resource("terraform_data", "key", input=2))) == []


def test_a_module_that_may_have_no_instance_is_no_sure_failure():
    head = {
        "main.tf": 'variable "n" {}\n' + call("m", "./m", count="var.n"),
        "m/main.tf": USER + resource("terraform_data", "key"),
    }
    assert "error" not in [severity for _, severity, _ in placed(review(ROOT, head))]


def test_the_records_that_validate_a_new_certificate_are_known():
    records = "{ for option in aws_acm_certificate.a.domain_validation_options : option.domain_name => option }"
    head = resource("aws_acm_certificate", "a", domain_name='"example.com"') + resource(
        "terraform_data", "a", for_each=records
    )
    assert placed(review(ROOT, head)) == []


SECRET_LIST = 'data "aws_ssm_parameter" "names" {\n  name = "names"\n}\n'


@pytest.mark.parametrize(
    ("attribute", "expected"), [("value", [("unknown-instances", "error", "main.tf:5")]), ("insecure_value", [])]
)
def test_keys_may_not_come_from_a_sensitive_attribute_of_a_data_source(attribute, expected):
    loop = resource("terraform_data", "each", for_each=f'toset(split(",", data.aws_ssm_parameter.names.{attribute}))')
    base = {"backend.tf": BACKEND, "main.tf": SECRET_LIST}
    assert placed(review(base, SECRET_LIST + loop)) == expected


def test_a_sensitive_attribute_is_a_warning_in_a_module_that_may_have_no_instance():
    inner = resource("random_password", "p", length=8)
    base = {"main.tf": BACKEND + 'variable "n" {}\n' + call("m", "./m", count="var.n"), "m/main.tf": inner}
    loop = resource("terraform_data", "each", for_each="toset([random_password.p.result])")
    assert placed(review(base, {"m/main.tf": inner + loop})) == [("unknown-instances", "warning", "m/main.tf:5")]


def test_an_object_that_may_be_replaced_gives_a_warning():
    def key(trigger):
        return 'variable "a" {}\nvariable "b" {}\n' + resource("terraform_data", "key", triggers_replace=trigger)

    report = review(ROOT | {"user.tf": USER, "main.tf": key("var.a")}, key("var.b"))
    assert placed(report) == [("unknown-instances", "warning", "main.tf:4")]
    assert "may replace" in report.findings[0].evidence
