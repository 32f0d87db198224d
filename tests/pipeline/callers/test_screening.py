"""A caller is passed over only if the whole analysis would find nothing in it."""

import msgspec
import pytest

from bot import shortcuts
from bot.pipeline.callers import Callers, Survey
from bot.pipeline.callers.publication import Publication, parse_address
from bot.pipeline.callers.screening import Screen
from bot.pipeline.callers.trial import Trial
from tests.differential.callers import estate
from tests.pipeline.callers.test_callers import ADDRESS, LOWERED, OLD, PINNED, root
from tests.reviewing import call, resource, review
from tests.sources.support import write

QUIET = {"main.tf": root()}
NAMED = OLD.replace("= var.name", "= local.name") + "locals {\n  name = var.name\n}\n"
TWO = OLD + 'variable "size" {\n  default = 1\n}\n' + resource("aws_sqs_queue", "q", delay_seconds="var.size")
RULE = '"size" {\n  validation {\n    condition = var.size < 3\n    error_message = "No."\n  }\n'


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    """The callers that were loaded, and those with a finding."""

    def run(old, new, live):
        callers = Callers([write(tmp_path / "live", live)], Publication.of(None, None, [parse_address(ADDRESS)]))
        loaded, examined = [], Trial._examined
        monkeypatch.setattr(Trial, "_examined", lambda *given: loaded.append(given[1].name) or examined(*given))
        report, quick = review(old, new, callers=callers), list(loaded)
        monkeypatch.setattr(shortcuts, "ENABLED", False)
        assert review(old, new, callers=callers) == report
        return quick, sorted({name for each in report.findings for name in each.roots} - {"."})

    return run


def test_the_same_inputs_are_judged_once_and_only_a_caller_that_they_do_not_clear_is_loaded(both_ways, monkeypatch):
    judged, judge = [], Screen._judge
    monkeypatch.setattr(Screen, "_judge", lambda *given: judged.append(given[1]) or judge(*given))
    live = {f"{n}/main.tf": root(size=f"{n} + var.unset") for n in range(5)} | {"loud/main.tf": root(name='"Logs"')}
    assert both_ways(TWO, TWO.replace("= var.name", "= lower(var.name)"), live) == (["live:loud"], ["live:loud"])
    assert judged == [{"name": "logs"}, {"name": "Logs"}] * 2


@pytest.mark.parametrize(
    ("old", "new", "live"),
    [
        (NAMED, NAMED.replace("= var.name", "= lower(var.name)"), QUIET),
        (TWO, TWO.replace("= 1", "= 2"), {"main.tf": root(size="5")}),
        (TWO, TWO.replace('"size" {\n', RULE), {"main.tf": root(size="2")}),
        (OLD, OLD.replace("= var.name", '= "${var.name}${var.end}"') + 'variable "end" {\n  default = ""\n}\n', QUIET),
        (OLD, LOWERED, {"main.tf": root(name="null", count="0")}),
        (OLD, "# A comment.\n" + OLD, {"main.tf": root(name="var.anything")}),
    ],
)
def test_what_is_cleared(both_ways, old, new, live):
    assert both_ways(old, new, live) == ([], [])


@pytest.mark.parametrize(
    ("old", "new", "live"),
    [
        (OLD, LOWERED, {"main.tf": root(name="local.name") + 'locals {\n  name = "Logs"\n}\n'}),
        (OLD, LOWERED, QUIET | {"override.tf": 'module "store" {\n  name = "Logs"\n}\n'}),
        (OLD, LOWERED, {"main.tf": root(name="null", count="1")}),
        (OLD, OLD.replace("= var.name", "= lowr(var.name)"), {"main.tf": root(count="0")}),
        (TWO, TWO.replace('"x"', "var.size"), {"main.tf": root(size="module.store[0].id", count="0")}),
        (OLD, LOWERED, QUIET | {"second.tf": call("second", PINNED, name='"Logs"')}),
        (OLD, LOWERED, {"main.tf": root() + call("m", "./m"), "m/main.tf": call("s", PINNED, name='"Logs"')}),
        (OLD, OLD.replace("= var.name", "= [var.name, tonumber(var.name)][0]"), QUIET),
        (TWO, TWO.replace('"size" {\n', RULE), {"main.tf": root(size="3")}),
        (TWO, TWO.replace('"size" {\n', RULE).replace("= 1", "= 3"), QUIET),
        (
            OLD,
            OLD.replace('"x"', '"x"\n  sensitive = true'),
            QUIET | {"o.tf": 'output "o" {\n  value = module.store.id\n}\n'},
        ),
        (
            OLD,
            OLD + 'terraform {\n  required_version = ">= 1.9"\n}\n',
            QUIET | {"v.tf": 'terraform {\n  required_version = "< 1.5"\n}\n'},
        ),
        (
            TWO.replace("delay_seconds", "count = var.size\n  delay_seconds").replace("= 1", "= 0"),
            TWO.replace("delay_seconds = var.size", "count = var.size\n  delay_seconds = tonumber(var.name)").replace(
                "= 1", "= 0"
            ),
            {"main.tf": root(size="1")},
        ),
    ],
)
def test_what_must_not_be_cleared(both_ways, old, new, live):
    assert "live" in both_ways(old, new, live)[1]


@pytest.mark.parametrize("seed", range(8))
def test_generated_callers_get_one_report_both_ways(both_ways, seed):
    case = estate.build(seed, callers=8)
    live = {path: text.replace("../module", ADDRESS) for path, text in case.base.items() if "module/" not in path}
    both_ways(case.base["module/main.tf"], case.head["module/main.tf"], live | {".foreshock.hcl": estate.POLICY})


def test_a_survey_is_the_same_after_it_was_stored(tmp_path, monkeypatch):
    found, survey = [], Callers.survey
    monkeypatch.setattr(Callers, "survey", lambda *given: found.append(survey(*given)) or found[-1])
    live = {"a/main.tf": root(name="null"), "b/main.tf": root("acme/store/aws", '"Logs"', version='"~> 1.0, != 1.2.0"')}
    review(OLD, LOWERED, callers=Callers([write(tmp_path, live)], Publication.of(None, None, [parse_address(ADDRESS)])))
    again = msgspec.json.decode(msgspec.json.encode(found[0]), type=Survey)
    assert (again, [len(caller.hits) for caller in again.callers]) == (found[0], [1, 1])
    assert repr(again) == repr(found[0])
