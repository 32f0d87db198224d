import pytest

from tests.reviewing import BACKEND, call, placed, requires, resource, review


@pytest.mark.parametrize(("kind", "rules"), [("aws_vpc", []), ("tls_private_key", ["version-capped"])])
def test_a_bound_on_a_provider_that_is_new_to_the_root_holds_nobody_back(kind, rules):
    base = {"main.tf": BACKEND + call("m", "./m") + resource(kind, "a"), "m/main.tf": "locals {}\n"}
    assert [rule for rule, *_ in placed(review(base, {"m/versions.tf": requires("~> 4.0", "tls")}))] == rules


@pytest.mark.parametrize(("bound", "rules"), [("5.1.0", []), ("5.0.0", ["version-conflict"]), ("~> 5.1", [])])
def test_a_new_submodule_that_repeats_a_published_bound_holds_nobody_back(bound, rules):
    base = {"modules/a/main.tf": requires("5.1.0") + resource("aws_vpc", "a")}
    head = {"modules/a/more.tf": call("b", "./b"), "modules/a/b/main.tf": requires(bound) + resource("aws_vpc", "b")}
    assert [rule for rule, *_ in placed(review(base, head))] == rules
    loose = {"modules/a/main.tf": requires(">= 5.0") + resource("aws_vpc", "a")}
    assert [rule for rule, *_ in placed(review(loose, head))] == ["version-capped"]
