import pytest

from tests.reviewing import BACKEND, call, placed, requires, resource, review


@pytest.mark.parametrize(("kind", "rules"), [("aws_vpc", []), ("tls_private_key", ["version-capped"])])
def test_a_bound_on_a_provider_that_is_new_to_the_root_holds_nobody_back(kind, rules):
    base = {"main.tf": BACKEND + call("m", "./m") + resource(kind, "a"), "m/main.tf": "locals {}\n"}
    assert [rule for rule, *_ in placed(review(base, {"m/versions.tf": requires("~> 4.0", "tls")}))] == rules
