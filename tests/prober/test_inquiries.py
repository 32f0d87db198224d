import re

import pytest

from bot.prober.inquiries import of_number, of_text
from bot.providers.validation import Rules


def rules_from(inquiry, validator):
    """The validator gives its complaints about a value, with False for each that it does not have."""
    try:
        value = next(inquiry)
        while True:
            value = inquiry.send([text for text in validator(value) if text])
    except StopIteration as end:
        return end.value


@pytest.mark.parametrize(
    ("validator", "expected"),
    [
        (
            lambda n: [not 1 <= n <= 90 and f"expected a.0.b to be in the range (1 - 90), got {n}"],
            Rules(least=1, most=90),
        ),
        (lambda n: [n != 0 and not 5 <= n <= 9 and "must be from 5 to 9"], Rules(least=5, most=9, also=(0,))),
        (lambda n: [n not in (1, 3) and "expected a to be one of [1 3]"], Rules(one_of=(1, 3))),
        (lambda n: [] if n in (10, 30) or n % 60 == 0 else ["one of [10 30]", "divisible by 60"], Rules()),
        (lambda n: [(n < 400 or n % 400) and "must be a multiple of 400"], Rules(least=400)),
    ],
)
def test_the_rules_on_a_number(validator, expected):
    assert rules_from(of_number(), validator) == expected


def is_arn(text):
    return text.startswith("arn:")


@pytest.mark.parametrize(
    ("validator", "expected"),
    [
        (lambda t: [t.upper() not in ("ON", "") and 'to be one of ["ON"]'], Rules(one_of=("ON",), any_case=True)),
        (lambda t: [not is_arn(t) and "is an invalid ARN"], Rules(form="an ARN", not_empty=True)),
        (lambda t: [] if is_arn(t) or t in ("ON", "") else ["is an invalid ARN", 'to be one of ["ON"]'], Rules()),
        (lambda t: [not is_arn(t) and t not in ("*", "") and "is an invalid ARN"], Rules()),
        (lambda t: [len(t) > 63 and "cannot be longer than 63 characters"], Rules(most=63)),
        (lambda t: [t and not t.replace("-", "").isalnum() and "only letters and hyphens"], Rules(without="_. ")),
        (
            lambda t: [t and not re.fullmatch(r"[A-Za-z][\w. -]*(?<!-)", t) and "is not a valid name"],
            Rules(never=("start with a digit", "start with a hyphen", "end with a hyphen")),
        ),
        (lambda t: [t and not re.fullmatch(r"\d{12}|\D[\w. -]*", t) and "is no name or account"], Rules()),
        (lambda t: [t not in ("", "{}") and "is not valid JSON"], Rules(form="a JSON object")),
        (lambda t: [t not in ("", "[]") and "is not valid JSON"], Rules(form="a JSON array")),
        (lambda t: [t not in ("", "[]", "{}") and "is not valid JSON"], Rules(form="JSON")),
    ],
)
def test_the_rules_on_a_string(validator, expected):
    assert rules_from(of_text("name"), validator) == expected
