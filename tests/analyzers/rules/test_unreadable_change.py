import pytest

from bot.hcl.values.budget import Budget
from tests.reviewing import BACKEND, call, placed, resource, review

ENCRYPTED = b"\0GITCRYPT\0abc"
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"
DEEP = resource("aws_x", "x", for_each="[" * 150 + "]" * 150)
DATABASE = resource("aws_db_instance", "main", identifier='"orders"')
RENAMED = DATABASE.replace('"main"', '"orders"')
BASE = {"backend.tf": BACKEND, "main.tf": DATABASE}


def blocked_at(report):
    return [place for rule, severity, place in placed(report) if (rule, severity) == ("unreadable-change", "error")]


@pytest.mark.parametrize(
    "text",
    [ENCRYPTED, POINTER, DEEP, resource("aws_x", "x", count=10**9), "#" * (17 << 20)],
    ids=["encrypted", "pointer", "nesting", "count", "size"],
)
def test_a_gap_blocks_only_where_the_change_opens_it(text):
    assert blocked_at(review(BASE, {"pad.tf": text})) == ["pad.tf:1"]
    # A provider block bears on every resource, so this change reaches whatever the gap holds.
    lasting = review(BASE | {"pad.tf": text}, {"aws.tf": 'provider "aws" {}\n'})
    assert lasting.unchecked and not lasting.fails
    new_root = review(BASE, {"new/main.tf": DATABASE, "new/pad.tf": text})
    assert new_root.unchecked and not new_root.fails


@pytest.mark.parametrize("text", [DEEP, resource("aws_x", "x", count=10**9)], ids=["nesting", "count"])
def test_a_block_past_a_limit_does_not_hide_a_rename_beside_it(text):
    report = review(BASE | {"pad.tf": text}, {"main.tf": RENAMED})
    assert [(rule, severity) for rule, severity, _ in placed(report)] == [("missing-moved", "error")]


def test_a_link_that_comes_to_dangle():
    report = review(BASE | {"shared/x.txt": ""}, {"shared/x.txt": None}, {"link.tf": "shared/x.txt"})
    assert blocked_at(report) == ["link.tf:1"]


@pytest.mark.parametrize(
    ("source", "places"), [('"../../outside"', ["main.tf:2"]), ("var.x", ["main.tf:2"]), ('"acme/db/aws"', [])]
)
def test_a_module_with_resources_goes_out_of_sight(source, places):
    base = {"main.tf": call("m", "./m"), "vars.tf": 'variable "x" {}\n', "m/main.tf": DATABASE}
    assert blocked_at(review(base, call("m", "./m").replace('"./m"', source))) == places


def test_a_root_that_moves_and_becomes_unreadable_is_still_followed():
    head = {"old/main.tf": None, "new/all.tf": (BACKEND + RENAMED).encode() + b"#" * (17 << 20)}
    assert blocked_at(review({"old/main.tf": BACKEND + DATABASE}, head)) == ["new/all.tf:1"]


@pytest.mark.parametrize(("count", "places"), [("var.n", ["x.auto.tfvars:1"]), (1, [])])
def test_a_new_encrypted_variable_file_blocks_if_something_hangs_on_it(count, places):
    main = 'variable "n" {\n  default = 1\n}\n' + resource("aws_x", "x", count=count)
    report = review(BACKEND + main, {"x.auto.tfvars": "# ENC[AES256_GCM,\nn = 0\n"})
    assert (blocked_at(report), [gap.path for gap in report.unchecked]) == (places, ["x.auto.tfvars"])


def test_a_data_file_that_becomes_a_pointer():
    base = {"main.tf": BACKEND + resource("aws_x", "x", for_each='yamldecode(file("x.yaml"))'), "x.yaml": "a: 1\n"}
    report = review(base, {"x.yaml": POINTER})
    assert (blocked_at(report), report.unchecked[0].cause) == (["x.yaml:1"], "it is a Git LFS pointer")
    later = review(base | {"x.yaml": POINTER}, {"x.yaml": POINTER + "\n"})
    assert ([gap.path for gap in later.unchecked], later.fails) == (["x.yaml"], False)


def test_a_limit_in_a_new_deployment_hides_nothing_in_the_others():
    base = BASE | {"n.tf": 'variable "n" {}\n' + resource("aws_x", "x", count="var.n"), "prod.tfvars": "n = 1\n"}
    report = review(base, {"main.tf": RENAMED, "huge.tfvars": "n = 1e9\n"})
    assert placed(report) == [("missing-moved", "error", "main.tf:1")]


def test_a_root_that_was_costly_already_is_not_the_changes_fault(monkeypatch):
    monkeypatch.setattr(Budget.__init__, "__defaults__", (3000,))
    costly = resource("aws_x", "x", count="length([for a in range(30) : [for b in range(30) : a]])")
    report = review(BASE | {"x.tf": costly}, {"x.tf": costly.replace("count", "size = 1\n  count")})
    assert ("limit" in [gap.kind for gap in report.unchecked], report.fails) == (True, False)
