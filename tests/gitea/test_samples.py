import pytest

from bot.pipeline import analyse
from bot.sources.git.comparison import compare_trees
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree
from tests.gitea.samples import FILES, PULL_REQUESTS


@pytest.mark.parametrize(("rule", "files"), PULL_REQUESTS.values(), ids=PULL_REQUESTS)
def test_each_pull_request_of_the_demo_shows_its_rule(tmp_path, rule, files):
    trees = (MemoryTree({path: text.encode() for path, text in side.items()}) for side in (FILES, FILES | files))
    with Fetcher(tmp_path, offline=True) as fetcher:
        report = analyse(compare_trees(*trees), fetcher)
    assert (report.findings[0].rule, report.unchecked, report.fails) == (rule, (), rule != "nested-provider")
