"""What reads a provider's default tags follows them."""

import pytest

from tests.reviewing import requires, resource, review


def files(name, stage="live", owner="us"):
    defaults = (
        f'provider "aws" {{\n  default_tags {{\n    tags = {{ stage = "{stage}", owner = "{owner}" }}\n  }}\n}}\n'
    )
    readers = 'data "aws_default_tags" "all" {}\n' + resource("aws_sns_topic", "t")
    return requires("6.46.0") + defaults + readers + resource("aws_sqs_queue", "q", name=name)


@pytest.mark.parametrize("tags", ["data.aws_default_tags.all.tags", "aws_sns_topic.t.tags_all"])
@pytest.mark.parametrize(
    ("key", "edit", "replaced"),
    [
        ("stage", {"stage": "prod"}, ("aws_sqs_queue.q",)),
        ("stage", {"owner": "them"}, ()),
        ("other", {"stage": "a"}, ()),
    ],
)
def test_a_name_that_is_made_of_a_tag(tags, key, edit, replaced):
    (root,) = review(files(f"{tags}.{key}"), files(f"{tags}.{key}", **edit)).roots
    assert (root.replaced, root.maybe_replaced) == (replaced, ())


def test_a_tag_may_be_written_out_in_place_of_reading_it():
    assert not review(files("data.aws_default_tags.all.tags.stage"), files('"live"')).roots[0].changes
