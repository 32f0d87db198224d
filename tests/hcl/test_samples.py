"""`terraform fmt` accepts every file in samples/valid and rejects every file in samples/invalid."""

import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

from bot.hcl.syntax import HclSyntaxError
from bot.hcl.syntax.parse import comments, parse
from bot.limits import LimitExceeded
from tests.differential.front_ends import judge, outline

SAMPLES = Path(__file__).parent / "samples"
TOO_DEEP = {"deep-list-1000", "deep-template-200"}
VALID = sorted({path.stem for path in (SAMPLES / "valid").iterdir()} - TOO_DEEP)
MISTAKES = {
    "bad-escape": (2, "not an escape sequence"),
    "bare-multiline-ternary": (3, "only inside parentheses"),
    "brace-next-line": (1, "belongs on the line of its name"),
    "comma-attrs": (2, "',' is not expected"),
    "conflict-markers": (1, "merge conflict"),
    "dangling-operator": (2, "only inside parentheses"),
    "operator-ends-line": (2, "only inside parentheses"),
    "extra-brace": (4, "closes nothing"),
    "heredoc-bad-interp": (3, "a word or a sign is not expected"),
    "hex": (2, "this is not a number"),
    "if-without-endif": (2, "has no %{endif}"),
    "interp-label": (1, "cannot hold an interpolation"),
    "list-missing-comma": (2, "a word or a sign is not expected"),
    "list-newline-no-comma": (4, "a string is not expected"),
    "missing-equals": (2, "a word or a sign is not expected"),
    "missing-value": (2, "the line ends"),
    "newline-in-string": (2, "not closed on its line"),
    "object-missing-comma": (2, "need a comma"),
    "one-line-nested": (1, "line of its own"),
    "quoted-attr": (2, "a string is not expected"),
    "semicolon": (2, "';' is not expected"),
    "single-quotes": (2, "double quotes"),
    "two-attrs-one-line": (2, "line of its own"),
    "two-blocks-one-line": (1, "line of its own"),
    "unclosed-block": (1, "{ is never closed"),
    "unclosed-comment": (1, "comment is never closed"),
    "unclosed-heredoc": (2, "only its marker"),
    "unclosed-interp": (2, "not closed on its line"),
    "unclosed-string": (2, "not closed on its line"),
    "value-next-line": (2, "the line ends"),
}
# These lie inside an expression, and are found when it is built.
FOUND_LATE = {"hex", "object-missing-comma"}


def sample(kind, name):
    return (SAMPLES / kind / f"{name}.tf").read_bytes()


@pytest.mark.parametrize("name", VALID)
def test_a_valid_sample_is_read_to_its_end(name):
    data = sample("valid", name)
    blocks = outline(parse(data))
    if b'"after"' in data:
        line = data[: data.index(b'"after"')].count(b"\n") + 1
        value = ("input", line + 1, line + 1, "Literal(value=1)")
        assert blocks[-1] == ("resource", ("terraform_data", "after"), line, line + 2, [value])
    else:
        assert blocks == []


@pytest.mark.parametrize("name", VALID)
def test_the_front_ends_agree_and_the_second_reads_every_sample(name):
    assert judge(sample("valid", name))[0] in ("same", "only python-hcl2")


@pytest.mark.parametrize("name", sorted(TOO_DEEP))
def test_nesting_past_the_limit_is_refused(name):
    with pytest.raises(LimitExceeded, match="128 levels"):
        outline(parse(sample("valid", name)))


@pytest.mark.parametrize("name", sorted({path.stem for path in (SAMPLES / "invalid").iterdir()} - {"duplicate-attr"}))
def test_an_invalid_sample_is_refused_with_its_line_and_cause(name):
    line, reason = MISTAKES[name]
    with pytest.raises(HclSyntaxError, match=re.escape(reason)) as caught:
        body = parse(sample("invalid", name))
        if name in FOUND_LATE:
            outline(body)
    assert caught.value.line == line


def test_a_repeated_attribute_is_listed():
    body = parse(sample("invalid", "duplicate-attr")).blocks[0].body
    assert (body.attributes["a"].line, [each.line for each in body.duplicates]) == (2, [3])


def test_damaged_samples_raise_only_our_errors_and_never_lose_the_last_block_silently():
    chance = random.Random(1)
    small = [data for name in VALID if len(data := sample("valid", name)) < 300 and b'"after"' in data]
    read = 0
    for _ in range(600):
        data = chance.choice(small)
        at = chance.randrange(data.index(b'\nresource "terraform_data" "after"'))
        damaged = data[:at] + bytes([chance.choice(b'"{}[]()$%\\\n<.,=\0\xff')]) + data[at + chance.randint(0, 2) :]
        with suppress(HclSyntaxError):
            body = parse(damaged)
            assert body.blocks[-1].labels == ("terraform_data", "after"), damaged
            outline(body)
            comments(damaged)
            read += 1
    assert read > 20
