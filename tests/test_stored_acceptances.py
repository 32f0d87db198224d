"""What release 0.2.0 left on a pull request whose finding now has another id, or masked keys. Never write it again."""

import json
from pathlib import Path

import pytest

from tests.review.terraform import VERSIONS
from tests.standins.model import MAINTAINER, Thread

HOOK = "https://bot:pw@hooks.invalid/x?token=1"
BUCKETS = 'resource "aws_s3_bucket" "b" {{\n  for_each = toset([{}])\n}}\n'
# The file at the base and at the head.
CHANGES = {
    "expression": ("", "locals {\n  first = element([], 0)\n}\n"),
    "count": ("", 'resource "aws_s3_bucket" "b" {\n  count = -1\n}\n'),
    "language": ("", 'output "a" {\n  value = 1\n  colour = "red"\n}\n'),
    "key": (BUCKETS.format(f'"{HOOK}"'), BUCKETS.format("")),
}


def opened(bench, name):
    base, head = CHANGES[name]
    repo = bench.forge.add_repo(files={"prod/versions.tf": VERSIONS, "prod/main.tf": base})
    return repo.open_pull({"prod/main.tf": head})


@pytest.mark.parametrize("name", CHANGES)
def test_the_acceptance_holds_and_the_thread_is_taken_over(bench, name):
    pull = opened(bench, name)
    for stored in json.loads((Path(__file__).parent / "stored/accepted-0.2.0.json").read_text())[name]:
        thread = stored["line"] and Thread("prod/main.tf", "head", stored["line"], stored["line"], pull.head)
        note = pull.comment(bench.bot_login if stored["own"] else MAINTAINER, stored["body"], thread)
        note.id = stored["id"]
    [command] = [note for note in pull.notes if note.author == MAINTAINER]
    # Only the record can now grant it: as a new command it would be declined.
    del pull.repo.members[MAINTAINER]
    notes = list(pull.notes)
    for _ in range(2):
        bench.review(pull)
        assert (pull.status.state, pull.notes, "Waived" in pull.threads[0].body) == ("success", notes, True)
    pull.delete(command)
    bench.review(pull)
    assert (len(pull.threads), "Waived" in pull.threads[0].body) == (1, False)
