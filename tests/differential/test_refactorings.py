"""A quick run of the random refactorings, and tests of the judge itself."""

import pytest

from bot.findings import Report
from bot.forecasts import RootForecast
from tests.differential.refactorings import compare
from tests.differential.refactorings.scenario import Recipe, Scenario, build
from tests.oracle import tool

TOOLS = ["terraform", "tofu"]
QUICK_SEEDS = range(1, 21)


@pytest.mark.real_tools
@pytest.mark.parametrize("seed", QUICK_SEEDS)
@pytest.mark.parametrize("name", TOOLS)
def test_forecast_and_cures_agree_with_the_real_tool(name, seed, tmp_path):
    if reason := tool.why_unavailable(name):
        pytest.skip(reason)
    scenario = build(Recipe(name, seed))
    assert compare.compare(scenario, tmp_path, prove_cures=True).faults == [], scenario.case.why


@pytest.mark.parametrize("name", TOOLS)
def test_a_seed_gives_one_scenario_in_which_no_two_instances_look_alike(name):
    for seed in range(50):
        scenario = build(Recipe(name, seed))
        assert scenario == build(Recipe(name, seed))
        for side in (scenario.before, scenario.after):
            assert len(set(side.values())) == len(side)


@pytest.mark.parametrize(
    ("forecast", "verdict", "kinds"),
    [
        ({"destroyed": ("x.a",)}, {"destroyed": ["x.a"]}, []),
        ({}, {"errors": ["Moved object still exists"]}, ["missed failure"]),
        ({"undecided": ("x.a",)}, {"destroyed": ["x.a"]}, ["destroyed", "undecided"]),
        ({"replaced": ("x.a",)}, {}, ["replaced"]),
        ({}, {"replaced": ["x.a"]}, ["replaced"]),
        ({"maybe_replaced": ("x.a",)}, {"replaced": ["x.a"]}, []),
        ({"created": ("x.a",)}, {"forgotten": ["x.b"]}, ["created", "forgotten"]),
    ],
)
def test_the_judge_sees_a_wrong_forecast(forecast, verdict, kinds):
    report = Report(roots=(RootForecast(".", **forecast),))
    assert [fault.kind for fault in compare.forecast_faults(report, verdict)] == kinds


@pytest.mark.parametrize(
    ("cured", "wrong", "uncured"),
    [
        ({"moved": {"x.old": "x.new"}, "destroyed": ["x.gone"]}, False, []),
        ({"destroyed": ["x.gone", "x.old"]}, False, ["x.old"]),
        ({"moved": {"x.gone": "x.new"}, "destroyed": ["x.old"]}, True, ["x.old"]),
        ({"moved": {"x.old": "x.new"}, "replaced": ["x.new"]}, True, []),
        ({"moved": {"x.kept": "x.nowhere"}, "destroyed": ["x.nowhere"]}, True, ["x.kept"]),
        ({"errors": ["Ambiguous move statements"]}, True, []),
    ],
)
def test_the_judge_tells_a_wrong_cure_from_a_missing_one(cured, wrong, uncured):
    before, after = {"x.old": "db", "x.gone": "cache", "x.kept": "web"}, {"x.new": "db", "x.kept": "web"}
    scenario = Scenario(recipe=None, case=None, before=before, after=after, misdirects=False, steps={}, blocks=[])
    faults = compare.cure_faults(scenario, {"destroyed": ["x.gone", "x.old"]}, cured, foresees_failure=False)
    assert bool(list(faults)) == wrong
    assert compare.lost_by_renaming(scenario, cured) == uncured
