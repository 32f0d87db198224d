"""The checksums of an `archive_file` follow the names and contents of its files, as with the provider 2.8.0."""

import pytest

from bot.pipeline import analyse
from bot.sources.git.comparison import compare_trees
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees import base as trees
from bot.sources.trees.memory import MemoryTree
from tests.reviewing import BACKEND, call, placed, resource, review

CODE = {"src/a.py": "1\n", "src/t/b.py": "2\n"}
MOVED = dict.fromkeys(CODE) | {path.replace("src", "code"): text for path, text in CODE.items()}
DIRECTORY, FILE = 'source_dir = "${path.module}/../src"', 'source_file = "../src/a.py"'
BUILD = resource("terraform_data", "build", input='"../src"')


def root(settings, trigger='"code-${data.archive_file.z.output_md5}.zip"'):
    archive = f'data "archive_file" "z" {{\n  type = "zip"\n  output_path = "z.zip"\n  {settings}\n}}\n'
    return {"app/main.tf": BACKEND + archive + resource("terraform_data", "t", triggers_replace=trigger) + BUILD}


def plan(report):
    return {(each.action.value, each.sure) for forecast in report.roots for each in forecast.changes}


@pytest.mark.parametrize(
    ("settings", "changes", "is_replaced"),
    [
        (DIRECTORY, {"src/a.py": "3\n"}, True),
        (DIRECTORY, {"src/.new": ""}, True),
        (DIRECTORY, {"src/t/b.py": None}, True),
        (DIRECTORY, {"src/a.py": None, "src/c.py": "1\n"}, True),
        (DIRECTORY, {"other/a.py": "3\n"}, False),
        (DIRECTORY + "\n  depends_on = [terraform_data.build]", {"src/a.py": "3\n"}, True),
        (DIRECTORY, {"app/more.tf": "locals {\n}\n"}, False),
        ('source_dir = "."', {"app/more.tf": "locals {\n}\n"}, True),
        ('source_dir = "."\n  excludes = ["*.tf"]', {"app/more.tf": "locals {\n}\n"}, False),
        (FILE, {"src/a.py": "3\n"}, True),
        (FILE, {"src/t/b.py": "3\n"}, False),
        (DIRECTORY, MOVED | root('source_dir = "../code"'), False),
        (FILE, MOVED | root('source_file = "../code/a.py"'), False),
    ],
)
def test_a_checksum_follows_the_files(settings, changes, is_replaced):
    report = review(root(settings) | CODE, changes)
    assert (plan(report), report.findings, report.unchecked) == ({("replace", True)} if is_replaced else set(), (), ())


@pytest.mark.parametrize(
    ("pattern", "is_left_out"),
    [
        *((pattern, True) for pattern in ("t", "t/*", "t/**", "**/b.py", "**/t", "t/b.py", "{t,u}", "t/**/*")),
        *((pattern, False) for pattern in ("t/", "*.py", "b.py", "./t", "src/t")),
    ],
)
def test_what_is_excluded_has_no_part(pattern, is_left_out):
    report = review(root(f'{DIRECTORY}\n  excludes = ["{pattern}"]') | CODE, {"src/t/b.py": "3\n"})
    assert plan(report) == (set() if is_left_out else {("replace", True)})


def test_another_kind_of_checksum_is_only_a_maybe():
    changes = root(DIRECTORY, "data.archive_file.z.output_sha")
    assert plan(review(root(DIRECTORY, "data.archive_file.z.id") | CODE, changes)) == {("replace", False)}


def test_a_file_is_listed_if_the_excludes_are_unknown():
    base = root(f"{DIRECTORY}\n  excludes = var.x") | CODE | {"app/x.tf": 'variable "x" {}\n'}
    assert [gap.path for gap in review(base, {"src/a.py": "3\n"}).unchecked] == ["src/a.py"]


@pytest.mark.parametrize("settings", [DIRECTORY, FILE])
def test_a_source_that_moves_away_fails_the_plan(settings):
    report = review(root(settings) | CODE, MOVED)
    assert ([finding[:2] for finding in placed(report)], report.unchecked) == ([("invalid-expression", "error")], ())
    assert "made from `src" in report.findings[0].message


@pytest.mark.parametrize(
    ("settings", "changes", "is_warned_of"),
    [
        (DIRECTORY + "\n  depends_on = [terraform_data.build]", MOVED, True),
        (DIRECTORY + "\n  output_file_mode = terraform_data.build.id", MOVED, True),
        (DIRECTORY + "\n  count = var.x", MOVED, True),
        (DIRECTORY + "\n  count = 0", MOVED, False),
        (DIRECTORY, MOVED | {".gitignore": "src\n"}, False),
        (DIRECTORY, root('source_dir = "../build"', trigger="1"), False),
        (DIRECTORY, root('source_dir = "../build/src"', trigger="1"), False),
    ],
)
def test_a_source_that_may_be_built_or_is_not_needed_does_not_block(settings, changes, is_warned_of):
    report = review(root(settings, trigger="1") | CODE | {"app/x.tf": 'variable "x" {}\n'}, changes)
    assert [severity for _, severity, _ in placed(report)] == ["warning"] * is_warned_of


def test_a_module_that_moves_away_from_its_source_is_warned_of():
    archive = root(DIRECTORY, trigger="1")["app/main.tf"].replace(BACKEND, "")
    base = CODE | {"main.tf": BACKEND + call("m", "./m"), "m/main.tf": archive}
    head = {"main.tf": BACKEND + call("m", "./modules/m"), "m/main.tf": None, "modules/m/main.tf": archive}
    assert [finding[:2] for finding in placed(review(base, head))] == [("invalid-expression", "warning")]


def test_a_source_that_moves_into_a_submodule_is_not_lost(tmp_path):
    files = root(FILE, trigger="1")
    old = MemoryTree(files | CODE)
    nodes = {path: trees.GitEntry(trees.FILE, old.entry(path).id) for path in files}
    new = trees.FlatTree(nodes | {"src": trees.GitEntry(trees.SUBMODULE, "1" * 40)}, old.blob)
    with Fetcher(tmp_path, offline=True) as fetcher:
        assert placed(analyse(compare_trees(old, new), fetcher)) == []
