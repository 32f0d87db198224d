import os
import sys
from pathlib import Path

import psutil
import pytest

from bot.limits import LimitExceeded
from bot.server.isolation import ProcessDied, run_capped
from tests.server import misbehaviour
from tests.server.harness import eventually

MEMORY = 256 * 2**20


def test_each_analysis_has_a_process_of_its_own():
    assert len({os.getpid(), *(run_capped(misbehaviour.pid, None, 30, MEMORY) for _ in range(2))}) == 3


def test_an_exception_comes_back_with_where_it_happened():
    with pytest.raises(TypeError) as raised:
        run_capped(misbehaviour.fill, "many", 30, MEMORY)
    assert "misbehaviour.py" in raised.value.__notes__[0]


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_time_cap_ends_the_analysis_and_what_it_started(tmp_path):
    with pytest.raises(LimitExceeded, match=r"longer than 1 s \(FORESHOCK_ANALYSIS_SECONDS\)"):
        run_capped(misbehaviour.hang_with_a_child, tmp_path / "record", 1, MEMORY)
    pid, temporary = (tmp_path / "record").read_text().split(" ", 1)
    eventually(lambda: gone(int(pid)), seconds=5)
    assert not Path(temporary).exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_the_memory_cap_stops_only_what_passes_it():
    assert run_capped(misbehaviour.fill, 50, 30, MEMORY) == 50
    with pytest.raises(LimitExceeded, match=r"more than 256 MiB \(FORESHOCK_ANALYSIS_MEMORY\)"):
        run_capped(misbehaviour.fill, 400, 30, MEMORY)


def test_a_killed_analysis_is_no_result():
    with pytest.raises(ProcessDied, match="ended with SIGKILL"):
        run_capped(misbehaviour.die, None, 30, MEMORY)
