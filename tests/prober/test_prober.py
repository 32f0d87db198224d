import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from bot.prober import isolation, wire
from bot.prober.chronicle import Reading, readings_in, write_history
from bot.prober.declared import Declared
from bot.prober.plugin import Broken, Plugin, Refused
from bot.providers.history import Facts, History
from bot.providers.library import history_of
from bot.providers.releases import Table, tables_of
from bot.providers.validation import Rules
from bot.versions import Version
from tests.prober.installed import installed


def test_a_message_reads_back():
    message = wire.Message(wire.encode({1: "é" * 200, 2: 300, 17: {1: b"\0"}}))
    assert (message.text(1), message.number(2), message.message(17).data(1)) == ("é" * 200, 300, b"\0")


def test_no_provider_is_configured_beside_a_real_network(monkeypatch):
    monkeypatch.setattr(isolation.socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    with pytest.raises(Refused, match="nothing but loopback"):
        Plugin(Path("never-run"), None).configure()


@pytest.mark.parametrize(
    ("script", "seconds", "error"),
    [
        ("echo nonsense; exec sleep 60", 60, "does not speak"),
        ("echo '1|5|unix|nowhere|grpc|'; exec sleep 60", 60, "did not give its schema"),
        ("echo 'panic: no memory' >&2; exit 2", 60, r"ended as it started \(panic: no memory\)"),
        ("exec sleep 60", 2, "did not start within 2 seconds"),
    ],
)
def test_a_provider_that_fails_to_start_is_ended(script, seconds, error, tmp_path):
    binary = tmp_path / "provider"
    binary.write_text(f"#!/bin/sh\necho $$ > pid\n{script}\n")
    binary.chmod(0o755)
    cloud = SimpleNamespace(environment={"HOME": str(tmp_path), "PATH": os.defpath})
    with pytest.raises(Broken, match=error), Plugin(binary, cloud, seconds):
        pass
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def flattened(described, path=()):
    rules = described.rules if described.rules != Rules() else None
    inner = (each for name, part in described.parts.items() for each in flattened(part, (*path, name)).items())
    return {path: (described.facts, rules), **dict(inner)}


def test_a_history_gives_back_each_release(tmp_path):
    def block(**parts):
        return Declared(Facts("object", form="block"), parts)

    plain, ruled = Declared(Facts()), Declared(Facts(), rules=Rules(most=3))
    readings = [
        Reading(Version.parse("1.0.0"), {"x_a": block(old=ruled, kept=ruled)}, has_rules=True),
        Reading(Version.parse("1.1.0"), {"x_a": block(kept=Declared(Facts(use="required"))), "x_b": block()}),
        Reading(Version.parse("2.0.0"), {"x_a": block(old=plain, inner=block(kept=ruled))}, has_rules=True),
    ]
    write_history(tmp_path / "x.zip", reversed(readings))

    def plainly(each):
        return each.version, each.has_rules, {kind: flattened(schema) for kind, schema in each.schemas.items()}

    assert [*map(plainly, readings_in(History(tmp_path / "x.zip")))] == [*map(plainly, readings)]


@pytest.mark.real_tools
def test_a_set_that_the_made_up_state_replaces_hides_no_replacement(tmp_path):
    copy = shutil.copy(tables_of("aws")[-1].path, tmp_path)
    again = ["--table", "--into", tmp_path, "--again", "aws_instance"]
    command = [sys.executable, "-m", "bot.prober", installed("aws"), *again]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    disk = Table(Path(copy)).schema("aws_instance").fields["ebs_block_device"].fields
    assert disk["device_name"].replaces["change"] == "yes"
    assert disk["volume_size"].replaces == {"change": "no", "unset": "no", "unknown": "yes"}


@pytest.mark.real_tools
@pytest.mark.parametrize("provider", ["random", "tls"])
def test_the_prober_writes_the_shipped_data(provider, tmp_path):
    command = [sys.executable, "-m", "bot.prober", installed(provider), "--rules", "--table", "--into", tmp_path]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    shipped = tables_of(provider)[-1]
    made = Table(tmp_path / shipped.path.name)
    assert [made.schema(kind) for kind in made.kinds()] == [shipped.schema(kind) for kind in shipped.kinds()]
    (made,), shipped = History(tmp_path / f"{provider}.schema.zip").releases, history_of(provider).releases[-1]
    assert made.kinds == shipped.kinds
    assert [flattened(made.schema(kind)) for kind in made.kinds] == [
        flattened(shipped.schema(kind)) for kind in made.kinds
    ]
