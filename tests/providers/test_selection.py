from itertools import permutations

import pytest

from bot.hcl.values import Unknown
from bot.providers.absence import Feature, absence_of
from bot.providers.answers import Answer, Difference
from bot.providers.releases import tables_of
from bot.providers.selection import Selection, select
from bot.versions import Constraint, Dialect, Version

NO, MAYBE, YES = Answer
AWS = ("", "hashicorp", "aws")


def terms(locked=None, allowed=None):
    return locked and Version.parse(locked), Constraint.parse(allowed, Dialect.PROVIDER) if allowed else Constraint.ANY


def answer(selection, kind, old, new):
    return max((cause.answer for cause in selection.causes(kind, old, new, lambda *_: Difference.UNSURE)), default=NO)


@pytest.mark.parametrize(
    ("locked", "allowed", "majors", "is_distant"),
    [
        ("5.100.0", ">= 4.0", [5], False),
        ("5.31.0", None, [4, 5], False),
        ("6.99.0", None, [6], False),
        ("3.76.0", None, [4], True),
        ("7.1.0", None, [6], True),
        ("5.100.0", "~> 6.0", [6], False),
        (None, None, [4, 5, 6], False),
        (None, ">= 5.0", [5, 6], False),
        (None, "~> 5.0", [5], False),
        (None, "~> 5.31.0", [4, 5], False),
        (None, "~> 6.50", [6], False),
        (None, ">= 4.0, < 6.10", [4, 5, 6], False),
        (None, "~> 3.0", [4], True),
        (None, ">= 7.0", [6], True),
        (None, "> 6.0, < 5.0", [], False),
    ],
)
def test_the_lock_file_chooses_and_else_the_constraints(locked, allowed, majors, is_distant):
    selection = select(AWS, *terms(locked, allowed))
    assert ([table.version.major for table in selection.tables], selection.is_distant) == (majors, is_distant)


@pytest.mark.parametrize("source", [("", "acme", "aws"), ("example.com", "hashicorp", "aws"), ("", "hashicorp", "dns")])
def test_a_fork_has_no_table(source):
    assert not select(source, *terms()).tables


def test_google_beta_is_judged_as_google_and_lacks_nothing():
    beta = ("", "hashicorp", "google-beta")
    assert answer(select(beta, *terms()), "google_storage_bucket", {"name": "a"}, {"name": "b"}) is YES
    assert absence_of(beta, *terms("7.33.0"), Feature("google_only_in_beta")) is None


@pytest.mark.parametrize(
    ("allowed", "name", "expected"),
    [
        ("~> 4.0", "identifier", YES),
        ("~> 5.0", "identifier", NO),
        (">= 4.0", "identifier", MAYBE),
        (">= 4.0", "engine", YES),
        ("~> 3.0", "engine", MAYBE),
    ],
)
def test_tables_that_disagree_give_a_maybe(allowed, name, expected):
    assert answer(select(AWS, *terms(None, allowed)), "aws_db_instance", {name: "a"}, {name: "b"}) is expected


def test_a_release_that_lacks_an_argument_has_no_say():
    old, new = ({"identifier": name, "dedicated_log_volume": True} for name in "ab")
    assert answer(select(AWS, *terms()), "aws_db_instance", old, new) is NO


@pytest.mark.parametrize(("name", "expected"), [("arn", YES), ("id", YES), ("path", NO), ("description", NO)])
def test_what_a_new_object_leaves_unknown(name, expected):
    assert select(AWS, *terms()).unknown_when_new("aws_iam_role", (name,)) is expected


def test_moves_between_types():
    aws, builtin = select(AWS, *terms("6.46.0")), select(("terraform.io", "builtin", "terraform"), *terms())
    assert aws.takes_move("aws_alb_target_group", "aws_lb_target_group") is NO
    assert aws.takes_move("aws_sqs_queue", "aws_type_of_2030") is MAYBE
    assert builtin.takes_move("null_resource", "terraform_data") is YES
    assert builtin.takes_move("random_id", "terraform_data") is NO


REMOVED, TYPO, NEWER = Feature("aws_eip", ("vpc",)), Feature("aws_eip", ("vcp",)), Feature("aws_eip", ("region",))


@pytest.mark.parametrize(
    ("feature", "locked", "allowed", "is_sure"),
    [
        (REMOVED, "6.2.0", None, True),
        (REMOVED, None, "~> 6.0", True),
        (REMOVED, None, ">= 7.0", True),
        (REMOVED, None, ">= 5.0", False),
        (REMOVED, None, "~> 5.0", None),
        (REMOVED, "5.31.0", ">= 5.0", None),
        (REMOVED, "3.0.0", None, None),
        (TYPO, "6.46.0", None, True),
        (TYPO, None, "6.46.0", True),
        (TYPO, None, "~> 5.0", True),
        (TYPO, None, "~> 6.0", None),
        (TYPO, "6.2.0", None, None),
        (TYPO, "6.47.0", None, None),
        (TYPO, None, None, None),
        (NEWER, "5.31.0", None, True),
        (NEWER, None, "~> 4.0", True),
        (NEWER, None, ">= 5.0", None),
        (NEWER, "3.0.0", None, None),
    ],
)
def test_a_name_is_surely_absent_only_where_no_release_without_a_table_could_have_it(feature, locked, allowed, is_sure):
    absence = absence_of(AWS, *terms(locked, allowed), feature)
    assert (absence and absence.is_sure) == is_sure


@pytest.mark.parametrize("provider", ["aws", "azurerm", "google", "kubernetes"])
def test_an_argument_that_is_said_not_to_replace_is_never_a_cause(provider):
    selection = Selection(tables_of(provider)[-1:])
    values = [None, "a", "b", 1, 2, Unknown.of("u"), ({},), ({}, {})]
    harmless = [
        (kind, name, field)
        for kind in selection.tables[0].kinds()[::20]
        for name, field in selection.schemas(kind)[0].fields.items()
        if not selection.may_replace(kind, name)
    ]
    assert harmless
    for kind, name, field in harmless:
        blocks = [(dict.fromkeys(field.fields, value),) for value in "ab" if field.nested]
        for old, new in permutations([*values, *blocks, *field.values[:3]], 2):
            assert answer(selection, kind, {name: old}, {name: new}) is NO, (kind, name, old, new)
