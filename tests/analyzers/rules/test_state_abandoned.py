import pytest

from tests.reviewing import resource, review

THING = resource("aws_x", "x")


def cloud(workspaces, kind="cloud"):
    return f"terraform {{\n  {kind} {{\n    workspaces {{\n      {workspaces}\n    }}\n  }}\n}}\n{THING}"


@pytest.mark.parametrize(
    ("before", "after", "rule"),
    [
        (cloud('name = "a"'), cloud('name = "a"\n      project = "p"'), None),
        (cloud('name = "a"', 'backend "remote"'), cloud('name = "a"'), None),
        (cloud('name = ""', 'backend "remote"'), cloud('name = "a"', 'backend "remote"'), None),
        (cloud('name = "a"', 'backend "remote"'), cloud('name = "b"'), "state-abandoned"),
    ],
)
def test_where_the_state_lives(before, after, rule):
    assert [finding.rule for finding in review(before, after).findings] == ([rule] if rule else [])
