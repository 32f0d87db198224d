"""Templates that a root renders with what cannot be computed."""

import pytest

from tests.reviewing import BACKEND, resource, review


@pytest.mark.parametrize("edited", ["t.tpl", "inner.txt"])
@pytest.mark.parametrize(
    "value",
    [
        'templatefile("t.tpl", var.u)',
        'templatefile("${path.module}/${var.u.on ? "t" : "other"}.tpl", { v = 1 })',
        'templatefile("t.tpl", merge(var.u, { v = 1 }))',
        'templatefile(var.u.on ? "t.tpl" : "other.tpl", var.u)',
        'templatefile(var.u.on ? "${var.u.folder}/t.yaml" : "t.tpl", { v = 1 })',
    ],
)
def test_an_edit_to_a_template_is_seen_whatever_else_is_unknown(value, edited):
    root = 'variable "u" {}\n' + resource("terraform_data", "a", triggers_replace=value)
    base = {"main.tf": BACKEND + root, "t.tpl": '${v} ${file("inner.txt")}', "inner.txt": "a", "other.tpl": ""}
    report = review(base, {edited: base[edited] + "b"})
    assert ([each.address for each in report.roots[0].changes], report.unchecked) == (["terraform_data.a"], ())


def test_a_path_with_too_many_cases_is_not_followed():
    path = "".join(f'${{var.u[{number}] ? "a" : "b"}}' for number in range(30))
    root = 'variable "u" {}\n' + resource("terraform_data", "a", input=f'file("{path}.txt")')
    report = review({"main.tf": BACKEND + root, "a.txt": "a"}, {"a.txt": "b"})
    assert [(gap.path, gap.kind) for gap in report.unchecked] == [("a.txt", "value")]
