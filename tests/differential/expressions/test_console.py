import pytest

from tests.differential.expressions import console, grammar, validation
from tests.hcl.known_answers import KNOWN_ANSWERS
from tests.oracle.tool import why_unavailable


@pytest.fixture(params=["terraform", "tofu"])
def tool(request):
    if reason := why_unavailable(request.param):
        pytest.skip(reason)
    return request.param


def test_the_known_answers_are_the_tools_own(tool):
    assert dict(zip(KNOWN_ANSWERS, console.theirs(tool, list(KNOWN_ANSWERS)), strict=True)) == KNOWN_ANSWERS


def test_random_expressions_agree(tool):
    texts = grammar.expressions(1, 400, ill_typed=0)
    answers = zip(texts, map(console.ours, texts), console.theirs(tool, texts), strict=True)
    computed = [(text, ours, theirs) for text, ours, theirs in answers if ours != console.UNKNOWN]
    assert len(computed) > 390
    assert [(text, ours, theirs) for text, ours, theirs in computed if ours != theirs] == []


def test_calls_that_validation_refuses_are_refused():
    if reason := why_unavailable("terraform"):
        pytest.skip(reason)
    theirs, ours = validation.compared("terraform", validation.calls(1, 600))
    assert len(theirs & ours) > 0.9 * len(theirs)
    # These look at the type of an argument only once it is known, and then fail whatever its value.
    assert {text.partition("(")[0] for text in ours - theirs} <= {"concat", "flatten", "index"}
