"""Diff positions and suggestions, against real git diffs of generated files."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.commenter import positions
from bot.commenter.positions import diff_of
from bot.findings import Edit, Place
from bot.forges.base import Anchor
from bot.sources.git.repository import Repository
from tests.bench import TENTH_CHANGED, TWENTY_LINES, finding
from tests.standins import GitHubStandIn
from tests.standins.model import changed_files

# Lines that look like a diff's own syntax, or that Python would split and git does not.
AWKWARD = ["", " ", "-- a/x", "++ b/x", "@@ -1 +1 @@", "\\ No newline at end of file", "a\rb", "a\x0cb\u2028c", "é\r"]
lines = st.lists(st.sampled_from([*AWKWARD, *"abcdefgh"]), min_size=1, max_size=25)
names = st.text(' a"\\\té\n#*:', max_size=4).map(lambda name: f"{name}.tf")


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    with GitHubStandIn(tmp_path_factory.mktemp("positions")) as forge:
        yield forge.add_repo()


@pytest.fixture
def nothing_masked(monkeypatch):
    """These lines are no HCL, so all would be taken for secrets."""
    monkeypatch.setattr(positions, "masked_lines", lambda _, source, line, count: source.lines[line - 1 :][:count])


@settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture],
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
)
@given(names, names, lines, st.data(), st.sampled_from(["", "\n"]))
def test_anchors_and_suggestions_agree_with_git(repo, nothing_masked, old_name, new_name, old, data, ending):
    cut = data.draw(st.integers(0, len(old)))
    new = [*old[:cut], *data.draw(lines)[:3], *old[cut + data.draw(st.integers(0, 3)) :], "last"]
    base = repo.write("refs/heads/x", repo.tip(), {old_name: "\n".join(old) + "\n"})
    head = repo.write("refs/heads/x", base, {old_name: None} | {new_name: "\n".join(new) + ending})
    with Repository.open(repo.git_dir) as repository:
        diff = diff_of(repository, base, head, {old_name, new_name})

    files = changed_files(repo.git_dir, base, head)
    known = {(file.old_path, file.new_path, line.old, line.new) for file in files for line in file.lines}
    places = [Place(old_name, n, "base") for n in range(1, 31)] + [Place(new_name, n) for n in range(1, 31)]
    anchors = {place: diff.anchor(place) for place in places if diff.anchor(place)}
    assert {(a.old_path, a.new_path, a.old_line, a.new_line) for a in anchors.values()} == known
    assert all(place.line == (a.new_line if place.side == "head" else a.old_line) for place, a in anchors.items())

    plain = [line.removesuffix("\r") for line in new]
    hunks = {line.new: line.hunk for file in files for line in file.lines if line.new}
    for place in anchors:
        start = data.draw(st.integers(1, len(new) + 1))
        edit = Edit(new_name, start, data.draw(st.integers(0, min(2, len(new) + 1 - start))), ("cure",))
        if cure := diff.suggestion(finding(place=place, edits=(edit,))):
            first, last = cure.anchor.new_line - cure.anchor.above, cure.anchor.new_line + cure.anchor.below
            assert hunks[first] == hunks[last]
            clicked = [*plain[: first - 1], *cure.after, *plain[last:]]
            assert clicked == [*plain[: start - 1], "cure", *plain[start - 1 + edit.count :]]
        else:
            in_other_hunk = (hunks.get(n) != hunks[place.line] for n in range(start, start + max(edit.count, 1)))
            assert place.side == "base" or "é\r" in new or any(in_other_hunk)


def suggested(repo, old, new, line, edit):
    base = repo.write("refs/heads/x", repo.tip(), {"main.tf": old})
    head = repo.write("refs/heads/x", base, {"main.tf": new})
    with Repository.open(repo.git_dir) as repository:
        cure = diff_of(repository, base, head, {"main.tf"}).suggestion(finding(line=line, edits=(edit,)))
    return cure and cure.after


@pytest.mark.parametrize("between", [b"# caf\xe9", b'password = "hunter2"'])
def test_a_suggestion_goes_round_a_line_that_it_may_not_repeat(repo, between):
    old, new = (b"a = %s\n%s\nb = 3\n" % (first, between) for first in (b"1", b"2"))
    assert suggested(repo, old, new, 1, Edit("main.tf", 2, 0, ("cure",))) == ("a = 2", "cure")
    assert suggested(repo, old, new, 1, Edit("main.tf", 3, 0, ("cure",))) == ("cure", "b = 3")


def test_no_suggestion_mixes_line_ends(repo):
    assert suggested(repo, b"a\r\n", b"b\r\n", 1, Edit("main.tf", 1, 0, ("cure",))) is None


def test_only_the_files_asked_for_are_read_and_a_rename_is_still_seen(repo):
    base = repo.write("refs/heads/x", repo.tip(), {"old.tf": TWENTY_LINES})
    head = repo.write("refs/heads/x", base, {"old.tf": None, "*.tf": TENTH_CHANGED, "other.tf": "new\n"})
    with Repository.open(repo.git_dir) as repository:
        diff = diff_of(repository, base, head, {"*.tf"})
    assert diff.anchor(Place("*.tf", 9)) == Anchor("old.tf", "*.tf", 9, 9)
    assert diff.anchor(Place("*.tf", 1)) is diff.anchor(Place("other.tf", 1)) is None
