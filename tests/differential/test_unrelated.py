import pytest

from tests.differential.unrelated import judged
from tests.oracle import tool


@pytest.mark.real_tools
def test_a_plain_fix_adds_nothing_to_the_plan_where_a_guess_would(tmp_path):
    if reason := tool.why_unavailable("terraform"):
        pytest.skip(reason)
    words = [judged(seed, tmp_path / "plain") for seed in range(1, 21)]
    assert "written, and right" in words
    assert [word for word in words if word.startswith("HARM")] == []
    assert any(judged(seed, tmp_path / "unsafe", unsafe=True).startswith("HARM") for seed in range(1, 21))
