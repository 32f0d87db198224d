import pytest

from bot.policy import PolicyError
from tests.reviewing import BACKEND, call, placed, resource, review

PETS = resource("random_pet", "a", for_each='toset(["x", "y"])', prefix="each.key")
INNER = {
    "m/main.tf": resource("random_id", "key", byte_length=4) + resource("null_resource", "n", triggers="{ a = 1 }")
}


def under(policy, base, changes):
    return review({".foreshock.hcl": policy, "backend.tf": BACKEND, **base}, changes)


def protect(**settings):
    return resource("", "p", **settings).replace('resource ""', "protect")


@pytest.mark.parametrize(
    ("settings", "is_protected"),
    [
        ({"types": '["random_pet"]'}, True),
        ({"types": '"RANDOM_*"'}, True),
        ({"types": '["random_id"]'}, False),
        ({"addresses": '["random_pet.a"]'}, True),
        ({"addresses": r'["random_pet.a[\"y\"]"]'}, True),
        ({"addresses": r'["random_pet.a[\"x\"]"]'}, False),
        ({"addresses": '["random_pet.ab", "module.a"]'}, False),
        ({"types": '["random_pet"]', "paths": '["envs/prod"]'}, False),
    ],
)
def test_the_policy_protects_types_and_addresses(settings, is_protected):
    report = under(protect(**settings), {"main.tf": PETS}, PETS.replace(', "y"', ""))
    assert placed(report) == [("resource-protected", "error", "main.tf:2")] * is_protected


def test_the_policy_outlasts_the_block_and_its_own_deletion():
    base = {"main.tf": resource("aws_s3_bucket", "a", bucket='"a"')}
    report = under(protect(types='["aws_s3_bucket"]'), base, {"main.tf": "", ".foreshock.hcl": None})
    assert placed(report) == [("resource-protected", "error", "main.tf:1")]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("4", "8", [("resource-protected", "error", "m/main.tf:2")]), ("a = 1", "a = 2", [])],
    ids=["replaced", "replaced as a matter of course"],
)
def test_a_protected_module_covers_its_replacements(old, new, expected):
    base = {"main.tf": call("m", "./m", count=1), **INNER}
    report = under(protect(addresses='["module.m"]'), base, {"m/main.tf": INNER["m/main.tf"].replace(old, new)})
    assert placed(report) == expected


def test_a_module_that_is_not_loaded_may_hold_the_protected_address():
    base = {"main.tf": call("db", "git::https://example.com/db.git")}
    assert under(protect(addresses='["module.db.aws_db_instance.this"]'), base, {"main.tf": ""}).fails


def test_a_protected_instance_that_may_go_is_a_warning():
    after = 'variable "keys" {}\n' + PETS.replace('["x", "y"]', "var.keys")
    report = under(protect(types='["random_pet"]'), {"main.tf": PETS}, after)
    assert placed(report) == [("resource-protected", "warning", "main.tf:3")]


def test_to_forget_a_protected_object_is_not_to_destroy_it():
    removed = "removed {\n  from = random_pet.a\n  lifecycle { destroy = false }\n}\n"
    assert under(protect(types='["random_pet"]'), {"main.tf": PETS}, removed).findings == ()


@pytest.mark.parametrize(("cap", "fails"), [(2, True), (3, False)])
def test_the_cap_adds_up_what_all_roots_destroy_and_replace(cap, fails):
    base = {".foreshock.hcl": f"max_destroyed = {cap}\n", "a/main.tf": BACKEND + PETS}
    base["b/main.tf"] = BACKEND.replace("app", "b") + INNER["m/main.tf"]
    report = review(base, {"a/main.tf": BACKEND, "b/main.tf": base["b/main.tf"].replace("4", "8").replace("1", "2")})
    assert [(finding.rule, finding.roots) for finding in report.findings] == [
        ("resource-protected", ("a", "b"))
    ] * fails
    assert all("That makes 3 objects" in finding.evidence for finding in report.findings)


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        ("max_destroyed = -1", "whole number"),
        ("max_destroyed = true", "whole number"),
        (protect(paths='["a"]'), "needs types or addresses"),
        (protect(types='["aws_vpc.main"]'), "an address belongs in addresses"),
        (protect(addresses='["aws_vpc"]'), "'aws_vpc' is no address"),
        (protect(addresses='["aws_vpc.main.id"]'), "is no address"),
        (protect(addresses='["data.aws_vpc.main"]'), "is no address"),
    ],
)
def test_a_setting_that_could_protect_nothing_is_refused(policy, reason):
    with pytest.raises(PolicyError, match=reason):
        under(policy, {"main.tf": PETS}, "")
