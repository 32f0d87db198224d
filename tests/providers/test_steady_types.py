"""A type is not checked again for another release if the two judge it alike, so that must be true."""

import random
from functools import partial

import pytest

from bot.providers.certainty import witnesses_among
from bot.providers.checking import read_refusals
from bot.providers.library import history_of
from bot.versions import Constraint, Version


def selecting(history, version):
    return witnesses_among(history.releases, Version.parse(version), Constraint.ANY)


def verdicts(witnesses, kind, name):
    found = witnesses.judge(kind, partial(read_refusals, steps=(name,)))
    return [(each.refusal.key, each.certainty) for each in found]


@pytest.mark.parametrize("provider", ["aws", "google"])
def test_releases_that_judge_a_type_alike_say_the_same_of_every_name_that_it_ever_had(provider):
    history, chance, answers = history_of(provider), random.Random(1), set()
    kinds = history.releases[-1].kinds[:60]
    for _ in range(200):
        major, kind = chance.choice([5, 6]), chance.choice(kinds)
        old, new = (selecting(history, f"{major}.{chance.randrange(50)}.0") for _ in range(2))
        answers.add(is_alike := old.judges_alike(new, kind))
        for name in (*history.nodes(kind)[-1].parts, "no_such_name") if is_alike else ():
            assert verdicts(old, kind, name) == verdicts(new, kind, name), (kind, name)
    assert answers == {True, False}


def test_another_major_is_judged_anew():
    history = history_of("aws")
    assert not selecting(history, "5.100.0").judges_alike(selecting(history, "6.0.0"), "aws_iam_user")
