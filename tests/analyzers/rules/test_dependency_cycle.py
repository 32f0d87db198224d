import pytest

from tests.reviewing import BACKEND, call, placed, resource, review

MODULE = 'variable "peer" {}\noutput "id" { value = var.peer }\n'


def feeding(source, peer):
    return {
        "backend.tf": BACKEND,
        "main.tf": resource("x_y", "a", peer="module.m.id") + call("m", source, peer=peer),
        "m/main.tf": MODULE,
    }


def test_the_loop_is_drawn_and_stands_on_the_reference_that_closes_it():
    report = review(feeding("./m", 1), feeding("./m", "x_y.a.id"))
    assert placed(report) == [("dependency-cycle", "error", "main.tf:6")]
    assert [(link.source, link.target) for link in report.findings[0].diagram] == [
        ("module.m.var.peer", "x_y.a"),
        ("x_y.a", "module.m.output.id"),
        ("module.m.output.id", "module.m.var.peer"),
    ]


def test_no_loop_is_seen_through_a_module_that_is_not_loaded():
    source = "git::https://example.com/m.git?ref=v1"
    assert placed(review(feeding(source, 1), feeding(source, "x_y.a.id"))) == []


def test_an_old_loop_stays_quiet():
    base = feeding("./m", "x_y.a.id") | {"locals.tf": "locals {\n  more = 1\n}\n"}
    assert placed(review(base, feeding("./m", "[x_y.a.id, local.more]"))) == []


def waiting_for(target, **repetition):
    return resource("terraform_data", "a", depends_on=f"[{target}]", **repetition)


@pytest.mark.parametrize(
    ("before", "after", "is_cycle"),
    [
        (waiting_for("", count=2), waiting_for("terraform_data.a", count=1), True),
        (waiting_for("", count=2), waiting_for("terraform_data.a", count=0), True),
        (waiting_for("", count=2), waiting_for("terraform_data.a"), True),
        (waiting_for("terraform_data.a", count=1), waiting_for("terraform_data.a", count=2), True),
        (
            waiting_for("terraform_data.a", for_each="{ a = 1 }"),
            waiting_for("terraform_data.a", for_each="{ b = 1 }"),
            True,
        ),
        (waiting_for("", count=1), waiting_for("terraform_data.a", count=1), False),
        (waiting_for("", count=1), waiting_for("terraform_data.a", count=0), False),
        (waiting_for("", count=1), waiting_for("terraform_data.a"), False),
        (waiting_for("", count=2), waiting_for("terraform_data.a[0]", count=1), False),
    ],
)
def test_a_block_that_waits_for_itself_waits_for_its_orphans_too(before, after, is_cycle):
    assert ("dependency-cycle" in {finding.rule for finding in review(before, after).findings}) == is_cycle
