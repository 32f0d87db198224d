"""What the first release left on a pull request. Every later one must honour it: never write that file again."""

import json
from pathlib import Path

from tests.review.terraform import BASE, RENAMED
from tests.standins.model import MAINTAINER, Thread


def test_an_acceptance_of_the_first_release_holds_and_its_comments_are_taken_over(bench):
    pull = bench.forge.add_repo(files=BASE).open_pull(RENAMED)
    for stored in json.loads((Path(__file__).parent / "stored/accepted-1.json").read_text()):
        thread = stored["line"] and Thread("prod/main.tf", "head", stored["line"], stored["line"], pull.head)
        note = pull.comment(bench.bot_login if stored["own"] else MAINTAINER, stored["body"], thread)
        note.id = stored["id"]
    [command] = [note for note in pull.notes if note.author == MAINTAINER]
    # Only the record can now grant it: as a new command it would be declined.
    del pull.repo.members[MAINTAINER]
    notes = list(pull.notes)
    bench.review(pull)
    assert (pull.status.state, pull.notes) == ("success", notes)
    pull.delete(command)
    bench.review(pull)
    assert (pull.status.state, len(pull.notes), "Waived" in pull.threads[0].body) == ("failure", 2, False)
