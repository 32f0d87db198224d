from itertools import permutations

import pytest

from bot.hcl.values import Unknown
from bot.providers.answers import Answer, Difference
from bot.providers.library import data_on
from bot.providers.releases import tables_of
from bot.providers.selection import Selection
from bot.providers.selection import select as select_among
from bot.versions import Constraint, Dialect, Version

NO, MAYBE, YES = Answer
AWS = ("", "hashicorp", "aws")


def terms(locked=None, allowed=None):
    return locked and Version.parse(locked), Constraint.parse(allowed, Dialect.PROVIDER) if allowed else Constraint.ANY


def select(source, locked, allowed):
    return select_among(data_on(source).tables, locked, allowed)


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


@pytest.mark.parametrize(
    "source", [("", "acme", "aws"), ("example.com", "hashicorp", "aws"), ("", "hashicorp", "nomad")]
)
def test_a_fork_has_no_table(source):
    assert not select(source, *terms()).tables


def test_google_beta_is_judged_as_google():
    beta = ("", "hashicorp", "google-beta")
    assert answer(select(beta, *terms()), "google_storage_bucket", {"name": "a"}, {"name": "b"}) is YES


@pytest.mark.parametrize(
    ("allowed", "name", "expected"),
    [
        ("~> 4.0", "identifier", YES),
        ("~> 5.0", "identifier", NO),
        (">= 4.0", "identifier", MAYBE),
        (">= 4.0", "engine", YES),
        ("~> 3.0", "engine", YES),
        (">= 7.0", "engine", YES),
        (">= 7.0", "identifier", MAYBE),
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


def test_an_argument_that_only_a_later_table_has_is_judged_by_that():
    azure = select(("", "hashicorp", "azurerm"), *terms("3.116.0"))
    old, new = ({"partition_key_paths": (path,)} for path in ("/a", "/b"))
    assert answer(azure, "azurerm_cosmosdb_sql_container", old, new) is YES


def test_a_change_to_an_argument_that_no_table_has_is_a_maybe():
    assert answer(select(AWS, *terms("6.99.0")), "aws_vpc", {"of_2030": "a"}, {"of_2030": "b"}) is MAYBE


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


def test_other_tables_settle_what_one_has_no_verdict_on():
    selection, kind = select(("", "hashicorp", "azurerm"), *terms("4.74.0")), "azurerm_cdn_endpoint"
    assert not selection.fields(kind, ("origin_host_header",))[0].replaces
    assert answer(selection, kind, *({"origin_host_header": host} for host in ("a.example", "b.example"))) is NO
