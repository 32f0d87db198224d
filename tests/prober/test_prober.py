import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from bot.providers.releases import DIRECTORY, Table
from tests.prober import offline, plugin, wire
from tests.prober.installed import installed


def test_a_message_reads_back():
    message = wire.Message(wire.encode({1: "é" * 200, 2: 300, 17: {1: b"\0"}}))
    assert (message.text(1), message.number(2), message.message(17).data(1)) == ("é" * 200, 300, b"\0")


def test_no_mock_is_offered_beside_a_real_network(monkeypatch):
    monkeypatch.setattr(offline.socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    with pytest.raises(RuntimeError, match="nothing but loopback"), offline.mock_cloud("aws"):
        pass


@pytest.mark.parametrize(("greeting", "error"), [("1|5|unix|socket|grpc|", plugin.Refused), ("nonsense", ValueError)])
def test_a_provider_that_fails_to_start_is_ended(greeting, error, tmp_path, monkeypatch):
    binary = tmp_path / "provider"
    binary.write_text(f"#!/bin/sh\necho $$ > pid\necho '{greeting}'\nexec sleep 60\n")
    binary.chmod(0o755)
    # The script opens no socket, and no call is made to it.
    monkeypatch.setattr(plugin, "require_isolation", lambda: None)
    monkeypatch.setattr(plugin.Plugin, "provider_shape", Mock(complete=dict))
    monkeypatch.setattr(plugin.Plugin, "_call", Mock(side_effect=[Mock(), plugin.Refused("no such region")]))
    cloud = SimpleNamespace(environment={"HOME": str(tmp_path), "PATH": os.defpath}, settings=lambda _: {})
    with pytest.raises(error), plugin.Plugin(binary, cloud):
        pass
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


@pytest.mark.real_tools
def test_the_prober_writes_the_shipped_table(tmp_path):
    (shipped,) = map(Table, DIRECTORY.glob("random-*.zip"))
    command = [sys.executable, "-m", "tests.prober", installed("random"), "--into", tmp_path, "--journals", tmp_path]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    made = Table(tmp_path / shipped.path.name)
    assert [made.schema(kind) for kind in made.kinds()] == [shipped.schema(kind) for kind in shipped.kinds()]
