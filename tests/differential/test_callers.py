import pytest

from tests.differential.callers.estate import build, fate, forecast
from tests.oracle import tool


@pytest.mark.real_tools
def test_each_caller_fares_as_terraform_plans_it(tmp_path):
    if reason := tool.why_unavailable("terraform"):
        pytest.skip(reason)
    case = build(2)
    planned = {root: fate(verdict) for root, verdict in tool.judge_once(case, case.head_tree).items()}
    assert set(planned.values()) == {"fails", "loses", "safe"}
    assert forecast(case, tmp_path) == planned
