import pytest

from tests.oracle.tool import why_unavailable
from tests.terraform.config.language.snippets import (
    CHILD,
    PRELUDE,
    REFUSED,
    REFUSED_BY_TERRAFORM,
    REFUSED_BY_TOFU,
    TAKEN,
)
from tests.trials.validator import lock_of, reviewed, validated

# The tool, a configuration, and words of its finding if the tool refuses it.
SAMPLES = [
    *((tool, text, words) for tool in ("terraform", "tofu") for text, words in REFUSED.items()),
    *((tool, text, None) for tool in ("terraform", "tofu") for text in TAKEN),
    *(("terraform", text, words) for text, words in REFUSED_BY_TERRAFORM.items()),
    *(("terraform", text, None) for text in REFUSED_BY_TOFU),
    *(("tofu", text, words) for text, words in REFUSED_BY_TOFU.items()),
    *(("tofu", text, None) for text in REFUSED_BY_TERRAFORM),
]
BASE = {"main.tf": PRELUDE}


def files_with(text):
    return BASE | {"new.tf": f"{text}\n"} | (CHILD if "./child" in text else {})


def failures(tool, text):
    report = reviewed(BASE | lock_of(tool), files_with(text) | lock_of(tool))
    return [finding for finding in report.findings if finding.breaks_plan]


@pytest.mark.parametrize(("tool", "text", "words"), SAMPLES)
def test_what_the_tool_refuses_is_reported_on_its_line(tool, text, words):
    found = failures(tool, text)
    if words is None:
        assert not found
    else:
        assert "new.tf" in [finding.place.path for finding in found if words in finding.message]


# A backend's settings are read only when it is configured, which `validated` never does.
@pytest.mark.real_tools
@pytest.mark.parametrize(("tool", "text", "words"), [sample for sample in SAMPLES if "{ path =" not in sample[1]])
def test_the_real_tool_agrees_and_gives_the_error_that_is_quoted(tool, text, words):
    if reason := why_unavailable(tool):
        pytest.skip(reason)
    command, errors = validated(tool, files_with(text), ("null", "tls"))
    assert bool(errors) == (words is not None)
    for finding in failures(tool, text):
        if words in finding.message:
            quoted = finding.consequence.partition(' with "')[2].removesuffix('".')
            assert not quoted or quoted in [error.title for error in errors]
            assert command == "init" or "init` will fail" not in finding.consequence
