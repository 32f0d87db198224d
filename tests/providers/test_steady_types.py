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


@pytest.mark.parametrize("provider", ["aws", "google"])
def test_a_setting_that_is_not_altered_has_one_schema_and_the_same_rules(provider):
    history, chance, sizes = history_of(provider), random.Random(2), set()

    def described(attribute):
        return attribute and (attribute.facts, attribute.rules, {n: described(p) for n, p in attribute.parts.items()})

    for kind in chance.sample([kind for kind in history.releases[-1].kinds if len(history.nodes(kind)) < 80], 100):
        old, new = (selecting(history, f"{major}.{chance.randrange(40)}.0") for major in (5, 6))
        altered = new.altered_since(old, kind)
        sizes.add(altered if altered is None else bool(altered))
        for name in () if altered is None else history.nodes(kind)[-1].parts.keys() - altered:
            first, *others = (
                described(each.attribute(kind, [name])) for each in (old.nearest, new.before, new.nearest)
            )
            assert all(each == first for each in others), (kind, name)
    assert {None, True} <= sizes
