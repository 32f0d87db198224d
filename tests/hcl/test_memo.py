"""An earlier result stands only where the inputs, and the files that were read, are the same."""

import pytest

from bot.hcl.evaluation import memo
from tests.reviewing import BACKEND, call, resource, review

# It takes enough steps to be kept.
DEAR = 'join("-", [for part in split(".", {}) : lower(upper(lower(upper(lower(trimspace(part))))))])'


def module(expression):
    return {
        "m/main.tf": f'variable "given" {{}}\nlocals {{\n  name = {DEAR.format(expression)}\n}}\n'
        + resource("terraform_data", "a", for_each="toset([local.name])")
    }


def root(directory, given, **files):
    return {f"{directory}/main.tf": BACKEND.replace("prod", directory) + call("m", "../m", given=given), **files}


def created(report):
    return {each.path: each.created for each in report.roots}


def test_equal_inputs_are_evaluated_once(monkeypatch):
    evaluated, evaluate = [], memo.evaluate
    monkeypatch.setattr(memo, "evaluate", lambda *given: evaluated.append(given[0]) or evaluate(*given))

    def count(roots):
        evaluated.clear()
        files = {path: text for number in range(roots) for path, text in root(f"r{number}", '"A.b"').items()}
        assert len(review(files | module('"x.y"'), module("var.given")).roots) == roots
        return sum(getattr(each, "name", "") == "join" for each in evaluated)

    assert count(1) == count(5) > 0


def test_each_root_reads_its_own_file():
    roots = root("a", 1, **{"a/name": "x.y"}) | root("b", 1, **{"b/name": "x.z"})
    report = review(roots | module('"o.p"'), module('file("name")'))
    assert created(report) == {"a": ('module.m.terraform_data.a["x-y"]',), "b": ('module.m.terraform_data.a["x-z"]',)}


@pytest.mark.parametrize("given", ["terraform_data.s.input", "terraform_data.s[*].input", "terraform_data.s"])
def test_an_argument_of_a_resource_is_followed_though_the_terms_are_equal(given):
    read = {"terraform_data.s": "var.given.input", "terraform_data.s[*].input": "var.given[0]"}.get(given, "var.given")

    def files(text):
        key = f'lower(upper(lower(upper(lower(upper(lower(upper(lower(trimspace(format("%s", {read})))))))))))'
        inner = f'variable "given" {{}}\nlocals {{\n  name = {key}\n}}\n'
        return {
            "m/main.tf": inner + resource("terraform_data", "a", for_each="toset([local.name])"),
            "main.tf": BACKEND + resource("terraform_data", "s", input=text) + call("m", "./m", given=given),
        }

    assert review(files('"x"'), files('"y"')).roots[0].destroyed == ('module.m.terraform_data.a["x"]',)
