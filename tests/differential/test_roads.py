import pytest

from bot import shortcuts
from tests.differential.roads.judging import AGREEING, judged
from tests.differential.roads.road import build
from tests.oracle import subject, tool


@pytest.mark.real_tools
@pytest.mark.parametrize("seed", range(1, 61))
def test_a_road_ends_as_terraform_says(seed, tmp_path):
    if reason := tool.why_unavailable("terraform"):
        pytest.skip(reason)
    case = build(seed)
    word, verdict = judged(case, tmp_path)
    assert word in AGREEING, f"{case.why}: {verdict}"


def test_the_shortcuts_change_no_report_on_the_roads(tmp_path, monkeypatch):
    cases = [build(seed) for seed in range(1, 201)]
    short = [subject.report(case, case.head_tree, tmp_path) for case in cases]
    assert sum(bool(report.findings) for report in short) > 50
    monkeypatch.setattr(shortcuts, "ENABLED", False)
    for case, report in zip(cases, short, strict=True):
        assert subject.report(case, case.head_tree, tmp_path) == report, case.name
