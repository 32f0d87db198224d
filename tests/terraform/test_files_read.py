"""A file that a root reads is followed, whatever its name and however its path is made."""

import pytest

from bot.pipeline import analyse
from bot.sources.git.comparison import compare_trees
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree
from tests.reviewing import BACKEND, call, placed, resource, review


def reading(path):
    return BACKEND + 'variable "which" {}\n' + resource("terraform_data", "a", triggers_replace=f"file({path})")


@pytest.mark.parametrize("name", ["notes.md", "logo.svg", "key"])
@pytest.mark.parametrize("path", ["var.which", '"${path.module}/${var.which}"', "lower(var.which)"])
def test_a_file_that_an_unknown_path_may_lead_to_is_listed(path, name):
    report = review({"main.tf": reading(path), name: "a"}, {name: "b"})
    assert [gap.path for gap in report.unchecked] == [name]


def test_a_path_that_the_variable_file_settles_lists_no_other_file():
    base = {"main.tf": reading('"${var.which}/x"'), "terraform.tfvars": 'which = "a"', "a/x": "", "b/x": ""}
    report = review(base, {"a/x": "1", "b/x": "1"})
    assert (report.roots[0].replaced, report.unchecked) == (("terraform_data.a",), ())


@pytest.mark.parametrize("middle", ["middle", "folder"])
def test_a_link_in_the_middle_of_a_chain_is_followed(middle, tmp_path):
    files = {"root/main.tf": reading('"first"'), "one/x": "1", "two/x": "2"}
    first, suffix = ("../middle", "/x") if middle == "middle" else ("../folder/x", "")
    base, head = (MemoryTree(files, {"root/first": first, middle: end + suffix}) for end in ("one", "two"))
    with Fetcher(tmp_path, offline=True) as fetcher:
        [root] = analyse(compare_trees(base, head), fetcher).roots
    assert root.replaced == ("terraform_data.a",)


@pytest.mark.parametrize("source", ['("../m")', '/* local */ "../m"', '(\n"../m"\n)', '"${"../m"}"'])
def test_a_module_is_found_however_its_source_is_written(source):
    caller = BACKEND + call("m", "X").replace('"X"', source)
    report = review({"root/main.tf": caller, "m/main.tf": "\n"}, {"m/main.tf": 'variable "needed" {}\n'})
    assert placed(report) == [("module-interface", "error", "m/main.tf:1")]


def test_a_fileset_in_an_unknown_folder_lists_only_the_files_that_fit_its_pattern():
    names = 'try(fileset(var.which, "**/*.yaml"), [])'
    config = f'{{ for name in {names} : name => yamldecode(file("${{var.which}}/${{name}}")) }}'
    main = BACKEND + 'variable "which" {}\n' + resource("terraform_data", "a", for_each=config)
    report = review(
        {"main.tf": main, "data/a.yaml": "a", "data/README.md": "a"}, {"data/a.yaml": "b", "data/README.md": "b"}
    )
    assert [gap.path for gap in report.unchecked] == ["data/a.yaml"]


def test_a_path_that_a_data_source_is_given_is_known():
    archive = 'data "archive_file" "a" {\n  type = "zip"\n  source_file = "a.py"\n  output_path = "/tmp/a.zip"\n}\n'
    report = review({"main.tf": reading("data.archive_file.a.output_path") + archive, "b.py": "a"}, {"b.py": "b"})
    assert report.unchecked == ()


@pytest.mark.parametrize("name", ["terraform.tfvars", ".terraform.lock.hcl"])
def test_a_file_that_terraform_itself_reads_is_not_taken_for_data(name):
    assert review({"main.tf": reading("var.which"), name: ""}, {name: "# A comment.\n"}).unchecked == ()
