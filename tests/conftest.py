import pytest

from tests.bench import KINDS, bench_of


@pytest.fixture(params=KINDS)
def bench(request, tmp_path):
    with bench_of(request.param, tmp_path) as made:
        yield made
