import pytest

from bot.analyzers.rules import provider_schema
from bot.providers.certainty import Certainty
from bot.providers.checking import Cause
from tests.bench import KINDS, bench_of

_ABSENT = (Cause.MISSING, Cause.TOO_FEW, Cause.NONE_OF)
_ON_CASES = ("test_cases.py", "test_concealing.py", "test_never_green.py", "test_no_secret_is_shown.py")


@pytest.fixture(params=KINDS)
def bench(request, tmp_path):
    with bench_of(request.param, tmp_path) as made:
        yield made


@pytest.fixture(autouse=True)
def sketched_blocks(request, monkeypatch):
    """Most tests make up names, and leave out required ones. The provider objects to that only with `whole_blocks`."""
    if request.node.get_closest_marker("whole_blocks") or request.path.name in _ON_CASES:
        return
    new_faults = provider_schema.new_faults

    def is_meant(verdict):
        return verdict.certainty is Certainty.SURE and verdict.refusal.cause not in _ABSENT

    monkeypatch.setattr(provider_schema, "missing_providers", lambda *_: ())
    monkeypatch.setattr(provider_schema, "_without_data", lambda *_: ())
    monkeypatch.setattr(
        provider_schema, "new_faults", lambda *given: [new for new in new_faults(*given) if is_meant(new.fault.verdict)]
    )
