import pytest

from bot.report.json import render_json
from tests.reviewing import call, resource, review

THING = resource("kubernetes_namespace", "x")


def provider(name, **settings):
    return resource("", name, **settings).replace('resource ""', "provider")


def sensitive(value):
    return f'variable "host" {{\n  sensitive = true\n  default = "{value}"\n}}\n' + provider(
        "kubernetes", host="var.host"
    )


@pytest.mark.parametrize(
    ("before", "after", "rule"),
    [
        (sensitive("hunter2-a") + THING, sensitive("hunter2-b") + THING, "provider-retargeted"),
        (
            provider("kubernetes", host='"https://me:hunter2@one"') + THING,
            provider("kubernetes", host='"https://two/?token=hunter2"') + THING,
            "provider-retargeted",
        ),
        (
            provider("aws", alias='"a"', secret_key='"hunter2"') + resource("aws_x", "x", provider="aws.a"),
            "",
            "provider-orphaned",
        ),
        (
            provider("aws", alias='"a"', secret_key='coalesce(path.cwd, "hunter2")')
            + resource("aws_x", "x", provider="aws.a"),
            "",
            "provider-orphaned",
        ),
        (
            call("m", "git::https://me:hunter2@example.com/m.git?ref=v2.0.0"),
            call("m", "git::https://me:hunter2@example.com/m.git?ref=v1.0.0"),
            "version-downgrade",
        ),
        (
            'terraform {\n  backend "http" {\n    address = "https://me:hunter2@one"\n  }\n}\n' + THING,
            'terraform {\n  backend "http" {\n    address = "https://me:hunter2@two"\n  }\n}\n' + THING,
            "state-abandoned",
        ),
        (resource("aws_x", "a", password='"hunter2"'), resource("aws_x", "b", password='"hunter2"'), "missing-moved"),
    ],
)
def test_a_secret_is_never_quoted(before, after, rule):
    report = review(before, after)
    assert [finding.rule for finding in report.findings] == [rule]
    assert "hunter2" not in render_json(report)


def test_keys_that_come_from_a_sensitive_value_are_not_shown():
    def main(default):
        variable = f'variable "tokens" {{\n  sensitive = true\n  default = {default}\n}}\n'
        return variable + resource("aws_x", "x", for_each="toset(var.tokens)")

    report = review(main('["hunter2"]'), main("[]"))
    assert report.roots[0].undecided == ("aws_x.x[*]",)
    assert "hunter2" not in render_json(report)
