"""Modules that live on the forge of the pull request, through a whole review."""

import pytest

from tests.review.terraform import VERSIONS, database
from tests.standins.model import OUTSIDER


def upgrade(bench, library, **options):
    """A pull request that takes a release of the module in which its database is renamed."""
    library.set_ref("refs/tags/v1.0.0", library.tip())
    library.set_ref("refs/tags/v2.0.0", library.commit({"main.tf": database("orders")}))
    call = f'module "db" {{\n  source = "git::{library.url}.git?ref=VERSION"\n}}\n'
    repo = bench.forge.add_repo(files={"versions.tf": VERSIONS, "main.tf": call.replace("VERSION", "v1.0.0")})
    return repo.open_pull({"main.tf": call.replace("VERSION", "v2.0.0")}, **options)


def rules_and_gaps(bench, pull):
    report = bench.review(pull).report
    return [finding.rule for finding in report.findings], len(report.unchecked)


def test_a_private_module_that_has_moved_is_followed_for_those_who_may_read_it(bench):
    library = bench.forge.add_repo("acme/db", {"main.tf": database("main")})
    pull = upgrade(bench, library)
    stranger = pull.repo.open_pull(
        head=pull.repo.write("refs/heads/other", pull.head, {"a": ""}), author=OUTSIDER, fork=True
    )
    bench.forge.move(library, "platform/db")
    assert rules_and_gaps(bench, pull) == (["missing-moved"], 0)
    report = bench.review(stranger).report
    assert report.unchecked and "orders" not in repr(report)


@pytest.mark.parametrize("bench", ["github", "github-app"], indirect=True)
def test_a_public_module_behind_an_ip_allow_list_is_read(bench):
    library = bench.forge.add_repo("other/db", {"main.tf": database("main")}, private=False)
    library.refuses_tokens = True
    assert rules_and_gaps(bench, upgrade(bench, library)) == (["missing-moved"], 0)
