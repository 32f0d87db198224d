import pytest

from tests.differential.expressions import console, grammar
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
