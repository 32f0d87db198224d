import pytest

from tests.reviewing import BACKEND, call, cured, moves, resource, review


def moved(source, target):
    return f"moved {{\n  from = aws_s3_bucket.{source}\n  to   = aws_s3_bucket.{target}\n}}\n"


def test_a_move_joins_the_start_of_a_chain_that_already_ends_at_its_target():
    chain = {"moved.tf": moved("a", "b") + moved("b", "c")}
    before, after = (resource("aws_s3_bucket", label, bucket='"logs"') for label in ("old", "c"))
    (finding,) = review(chain | {"main.tf": before}, after).findings
    assert finding.cure == (
        "Add a `moved` block: from `aws_s3_bucket.old` to `aws_s3_bucket.a`, from where a block already leads to "
        "`aws_s3_bucket.c`."
    )
    assert moved("old", "a") in cured(chain | {"main.tf": before}, after)["main.tf"]


def test_a_move_into_a_module_joins_the_chain_that_the_module_has():
    inner = {"m/main.tf": moved("a", "b") + moved("b", "c") + resource("aws_s3_bucket", "c", bucket='"logs"')}
    report = review(inner | {"main.tf": resource("aws_s3_bucket", "old", bucket='"logs"')}, call("m", "./m"))
    assert moves(report) == [(".", "aws_s3_bucket.old", "module.m.aws_s3_bucket.a")]
    assert report.findings[0].edits


@pytest.mark.parametrize(("name", "is_paired"), [("nightly-load", True), ("manual-debug", False)])
def test_names_that_cannot_be_computed_differ_by_their_words(name, is_paired):
    def crawler(label, name):
        settings = {"role": '"r"', "database_name": '"d"', "table_prefix": '"t"', "schedule": '"s"'}
        return BACKEND + 'variable "p" {}\n' + resource("aws_glue_crawler", label, name=name, **settings)

    before = crawler("old", 'replace(lower("${var.p}nightly_load"), "_", "-")')
    assert bool(moves(review(before, crawler("new", f'"${{var.p}}{name}"')))) is is_paired
