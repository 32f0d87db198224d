from bot.stacks.checkout import Checkout
from tests.reviewing import placed, resource, review


def root(key):
    settings = f'    bucket = "states"\n    key    = "{key}" # Stored as ${{workspace}}/{key}.\n'
    return f'terraform {{\n  backend "s3" {{\n{settings}  }}\n}}\n' + resource("aws_s3_bucket", "a", bucket=f'"{key}"')


def test_only_the_roots_that_may_have_the_state_are_loaded(monkeypatch):
    loaded, top = set(), Checkout.top
    monkeypatch.setattr(Checkout, "top", lambda self, at, *rest: loaded.add(at) or top(self, at, *rest))
    report = review({"a/main.tf": root("first"), "b/main.tf": root("second")}, {"c/main.tf": root("second")})
    assert [rule for rule, *_ in placed(report)] == ["state-shared"]
    assert "b" in loaded and "a" not in loaded
