import subprocess
import sys
from pathlib import Path

import pytest

from bot.providers.releases import DIRECTORY, Table
from tests.prober import offline, wire
from tests.prober.installed import installed


def test_a_message_reads_back():
    message = wire.Message(wire.encode({1: "é" * 200, 2: 300, 17: {1: b"\0"}}))
    assert (message.text(1), message.number(2), message.message(17).data(1)) == ("é" * 200, 300, b"\0")


def test_no_mock_is_offered_beside_a_real_network(monkeypatch):
    monkeypatch.setattr(offline.socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    with pytest.raises(RuntimeError, match="nothing but loopback"), offline.mock_cloud("aws"):
        pass


@pytest.mark.real_tools
def test_the_prober_writes_the_shipped_table(tmp_path):
    (shipped,) = map(Table, DIRECTORY.glob("random-*.zip"))
    command = [sys.executable, "-m", "tests.prober", installed("random"), "--into", tmp_path, "--journals", tmp_path]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    made = Table(tmp_path / shipped.path.name)
    assert [made.schema(kind) for kind in made.kinds()] == [shipped.schema(kind) for kind in shipped.kinds()]
