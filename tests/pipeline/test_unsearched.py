"""A file that is too large to search is a gap only if it could bear on a plan."""

import pytest

from bot.pipeline import analyse
from bot.sources.git.comparison import compare_commits
from bot.sources.git.repository import Repository
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.base import MAX_FILE_BYTES
from tests.reviewing import BACKEND, resource
from tests.sources.support import Repo


@pytest.mark.parametrize(("path", "is_listed"), [("other/main.tf", True), ("recordings/a.yaml", False)])
def test_a_large_file_beside_a_deletion(path, is_listed, tmp_path):
    repo = Repo(tmp_path / "repo")
    bucket = resource("aws_s3_bucket", "a", bucket='"acme-invoices"')
    base = repo.commit({"app/main.tf": BACKEND + bucket, path: "#" * (MAX_FILE_BYTES + 1)})
    head = repo.commit({"app/main.tf": BACKEND})
    with (
        Repository.open(repo.path, tmp_path / "cache") as repository,
        Fetcher(tmp_path / "cache", offline=True) as fetcher,
        compare_commits(repository, base, head) as comparison,
    ):
        report = analyse(comparison, fetcher)
    assert [finding.rule for finding in report.findings] == ["data-destroyed"]
    assert [gap.path for gap in report.unchecked] == ([path] if is_listed else [])
