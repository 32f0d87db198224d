"""What a private module holds is not told in a more public repository."""

import base64
import re
import zlib

import pytest

from tests.cli.test_review import foreshock, in_pipeline, in_workflow  # noqa: F401
from tests.review.terraform import BASE
from tests.standins.model import MAINTAINER

two_forges = pytest.mark.parametrize("bench", ["github-app", "gitlab"], indirect=True)

SECRET = "initech"


def databases(label, *keys):
    customers = ", ".join(f'"{key}"' for key in keys)
    return f'resource "aws_db_instance" "{label}" {{\n  for_each = toset([{customers}])\n  identifier = each.key\n}}\n'


def opened(bench, repository, module):
    """A pull request that takes up a release in which the module renames its databases."""

    def add(name, files, visibility):
        repo = bench.forge.add_repo(name, files, private=visibility != "public")
        repo.internal = visibility == "internal"
        return repo

    def call(tag):
        return {"prod/db.tf": f'module "db" {{\n  source = "git::{source.url}.git?ref={tag}"\n}}\n'}

    keys = f"{SECRET}-a", f"{SECRET}-b"
    source = add("acme/db", {"main.tf": databases(f"{SECRET}_old", *keys)}, module)
    source.set_ref("refs/tags/v1", source.tip())
    source.set_ref("refs/tags/v2", source.commit({"main.tf": databases(f"{SECRET}_new", *keys)}))
    return add("acme/infra", BASE | call("v1"), repository).open_pull(call("v2"), author=MAINTAINER)


def written(bench, pull):
    """All that the review sent to the forge, with the hidden markers unpacked."""
    markers = re.findall(r"<!-- foreshock:\d+:\w+:(\S+) -->", "".join(note.body for note in pull.notes))
    unpacked = (zlib.decompress(base64.b64decode(marker)).decode() for marker in markers)
    return "\n".join([*map(repr, bench.forge.writes), *(note.body for note in pull.notes), *unpacked])


@two_forges
@pytest.mark.parametrize(
    ("repository", "module", "is_shown"),
    [
        ("public", "private", False),
        ("public", "internal", False),
        ("internal", "private", False),
        ("public", "public", True),
        ("private", "private", True),
    ],
)
def test_names_are_shown_only_where_all_readers_may_read_them(bench, repository, module, is_shown, capfd, caplog):
    pull = opened(bench, repository, module)
    with caplog.at_level("INFO"):
        bench.review(pull)
    assert (pull.status.state, "(1 error)" in pull.status.description) == ("failure", True)
    assert "2 to destroy" in pull.summary
    assert (SECRET in "".join([written(bench, pull), *capfd.readouterr(), caplog.text])) == is_shown


@two_forges
def test_a_concealed_finding_can_be_accepted(bench):
    pull = opened(bench, "public", "private")
    [finding] = bench.review(pull).report.findings
    pull.comment(MAINTAINER, f"/foreshock accept {finding.id} moved by hand")
    bench.review(pull)
    assert (pull.status.state, SECRET in written(bench, pull)) == ("success", False)


@pytest.mark.parametrize("bench", ["github", "gitlab"], indirect=True)
def test_a_public_job_prints_none(bench, foreshock, tmp_path):  # noqa: F811
    pull = opened(bench, "public", "private")
    job = in_pipeline(pull) if bench.kind == "gitlab" else in_workflow(pull, tmp_path)
    done = foreshock(job | bench.forge.environment())
    files = "".join(path.read_text() for path in tmp_path.glob("summary.md"))
    assert (done.exit_code, "module.db.<private>  2 instances" in done.output) == (1, True)
    assert SECRET not in done.output + files
