"""Bots and a maintainer's recheck, where the author cannot read a private module."""

import pytest

from tests.review.terraform import BASE, database
from tests.standins.model import MAINTAINER, OUTSIDER

ROBOT = "renovate[bot]"


class Site:
    """A root that calls acme/db, which calls acme/inner. Its release v2 renames a database, as does acme/secret's."""

    def __init__(self, bench):
        self.bench, forge = bench, bench.forge
        forge.bots.add(ROBOT)
        inner, self.secret = (self._module(name, lambda tag: database(tag)) for name in ("inner", "secret"))
        self.db = self._module("db", lambda tag: self.call(inner, tag))
        self.repo = forge.add_repo(files=BASE | {"prod/db.tf": self.call(self.db, "v1")})

    def _module(self, name, text):
        module = self.bench.forge.add_repo(f"acme/{name}", {"main.tf": text("v1")})
        module.set_ref("refs/tags/v1", module.tip())
        module.set_ref("refs/tags/v2", module.commit({"main.tf": text("v2")}))
        return module

    @staticmethod
    def call(module, tag):
        return f'module "{module.name[5:]}" {{\n  source = "git::{module.url}.git?ref={tag}"\n}}\n'

    def bump(self, **options):
        return self.repo.open_pull({"prod/db.tf": self.call(self.db, "v2")}, **options)

    def review(self, pull):
        """Whether the rename was found, and the repositories that could not be read."""
        report = self.bench.review(pull).report
        refused = {name for name in ("db", "inner", "secret") for gap in report.unchecked if f"/{name} " in gap.reason}
        return "missing-moved" in {finding.rule for finding in report.findings}, refused


@pytest.fixture
def site(bench):
    return Site(bench)


def test_a_bots_bump_is_judged_by_what_the_repository_uses(site):
    pull = site.bump(author=ROBOT)
    assert site.review(pull) == (True, set())
    # Anyone who can push to its branch could add this.
    pull.push({"prod/more.tf": site.call(site.secret, "v1")})
    assert site.review(pull) == (True, {"secret"})


@pytest.mark.parametrize("bench", ["github", "gitlab"], indirect=True)
def test_a_bot_in_a_fork_gets_nothing(site):
    assert site.review(site.bump(author=ROBOT, fork=True)) == (False, {"db"})


def test_a_maintainers_recheck_lends_their_access_to_what_was_shown(site):
    pull = site.bump(author=OUTSIDER, fork=True)
    pull.comment(MAINTAINER, "/foreshock recheck")
    assert site.review(pull) == (False, {"db"})
    site.db.members["reader"] = "read"
    site.repo.members["writer"] = "write"
    for cannot in ("reader", "writer"):
        pull.comment(cannot, "/foreshock recheck")
    pull.edit(pull.comment(MAINTAINER, "Thanks"), "/foreshock recheck")
    assert site.review(pull) == (False, {"db"})
    pull.comment(MAINTAINER, "/foreshock recheck")
    assert site.review(pull) == (True, set())
    pull.push({"prod/more.tf": site.call(site.secret, "v1")})
    for _ in range(2):
        assert site.review(pull) == (True, {"secret"})
