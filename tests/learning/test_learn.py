import hashlib
import json
import subprocess

import pytest
from click.testing import CliRunner

from bot.cli import main
from bot.learning.packages import this_platform
from bot.learning.wanted import is_listed
from bot.prober.chronicle import Reading, write_history
from bot.prober.declared import Declared
from bot.providers.history import Facts
from bot.providers.library import data_on, learned_paths
from bot.providers.successors import successor_of
from bot.terraform.addresses import Provider
from bot.versions import Version
from tests.learning.registry import PROGRAM, VERSION, package, root, serving
from tests.oracle.casefile import write_tree
from tests.prober.installed import installed
from tests.reviewing import resource

pytestmark = pytest.mark.whole_blocks


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    for name in ("CI", "TF_PLUGIN_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("FORESHOCK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("FORESHOCK_PROVIDER_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(tmp_path / "cli.tfrc"))


@pytest.fixture
def run(tmp_path):
    def invoke(command, base, changes, *options):
        write_tree(tmp_path / "base", base)
        write_tree(tmp_path / "head", base | changes)
        return CliRunner().invoke(main, [command, str(tmp_path / "head"), "--base", str(tmp_path / "base"), *options])

    return invoke


def script(text):
    return package(f"#!/bin/sh\n{text}\n")


def written(tmp_path):
    return [path.name for path in (tmp_path / "data").rglob("*") if path.is_file()]


@pytest.mark.real_tools
def test_what_is_learned_blocks_a_slip_and_forecasts_a_replacement(run, tmp_path):
    def checked(**arguments):
        changes = {"main.tf": resource("random_pet", "p", **arguments)}
        return json.loads(run("check", root(), changes, "--offline", "--format", "json").stdout)

    assert "`foreshock learn`" in checked(length=3)["unchecked"][0]["reason"]
    with serving(package(installed("random").read_bytes()), tmp_path / "cli.tfrc") as asked:
        assert run("learn", root(), {}).exit_code == 0
        asked.clear()
        assert "known already" in run("learn", root(), {}).output
        assert asked == []
    assert [(each["rule"], each["severity"]) for each in checked(size=2)["findings"]] == [("provider-schema", "error")]
    assert checked(length=3)["roots"][0]["replaced"] == ["random_pet.p"]


@pytest.mark.parametrize(
    ("program", "options", "error"),
    [
        ("echo 'panic: no memory' >&2; exit 2", (), "it ended as it started (panic: no memory)"),
        ("exec /bin/sleep 600", ("--timeout", "3"), "it was not done within 3 seconds"),
    ],
)
def test_a_provider_that_crashes_or_hangs_leaves_no_data(program, options, error, run, tmp_path):
    with serving(script(program), tmp_path / "cli.tfrc"):
        result = run("learn", root(), {}, *options)
    assert (result.exit_code, written(tmp_path)) == (2, [])
    assert f"acme/random {VERSION} was not learned: {error}" in result.stderr


def test_a_provider_is_given_none_of_the_environment(run, tmp_path, monkeypatch):
    monkeypatch.setenv("CLOUD_TOKEN", "mine")
    with serving(script('echo "token=$CLOUD_TOKEN." >&2'), tmp_path / "cli.tfrc"):
        assert "(token=.)" in run("learn", root(), {}).stderr


@pytest.mark.parametrize(
    ("in_target", "checksum", "error"),
    [((), "0" * 64, "the checksum that registry.terraform.io gives"), (("zh:00",), None, "the target branch's lock")],
)
def test_a_package_with_a_wrong_checksum_is_not_run(in_target, checksum, error, run, tmp_path):
    archive = script(f": > {tmp_path}/ran")
    vouching = root(f"zh:{hashlib.sha256(archive).hexdigest()}")
    with serving(archive, tmp_path / "cli.tfrc", checksum):
        result = run("learn", root(*in_target), vouching)
    assert (result.exit_code, written(tmp_path), (tmp_path / "ran").exists()) == (2, [], False)
    assert error in result.stderr


def test_a_provider_that_only_the_change_locks_is_run_only_by_name(run, tmp_path):
    with serving(script("exit 1"), tmp_path / "cli.tfrc") as asked:
        assert "--provider acme/random" in run("learn", {"main.tf": ""}, root()).output
        assert asked == []
        assert "ended as it started" in run("learn", {"main.tf": ""}, root(), "--provider", "acme").stderr


@pytest.mark.real_tools
def test_a_plugin_cache_is_trusted_by_the_hash_that_terraform_records(run, tmp_path, monkeypatch):
    terraform = installed("random").parents[6] / "bin" / "terraform"
    place = tmp_path / "plugins/registry.terraform.io/acme/random" / VERSION / "_".join(this_platform())
    place.mkdir(parents=True)
    (place / PROGRAM).write_text("#!/bin/sh\necho cached >&2\n")
    (place / PROGRAM).chmod(0o755)
    write_tree(tmp_path / "locking", {"versions.tf": root()["versions.tf"]})
    command = [terraform, "init", "-backend=false", f"-plugin-dir={tmp_path / 'plugins'}"]
    subprocess.run(command, cwd=tmp_path / "locking", env={"CHECKPOINT_DISABLE": "1"}, check=True, capture_output=True)
    locked = root() | {".terraform.lock.hcl": (tmp_path / "locking/.terraform.lock.hcl").read_text()}
    monkeypatch.setenv("TF_PLUGIN_CACHE_DIR", str(tmp_path / "plugins"))
    assert "(cached)" in run("learn", locked, {}, "--offline").stderr
    (place / PROGRAM).write_text("#!/bin/sh\necho altered >&2\n")
    assert "no copy of it with a known checksum" in run("learn", locked, {}, "--offline").stderr


def test_damaged_data_counts_as_none(run, tmp_path):
    write_tree(tmp_path / "data/public/acme/random", {f"{VERSION}.schema.zip": "cut short"})
    result = run("check", root(), {"main.tf": resource("random_pet", "p", length=3)}, "--offline")
    assert (result.exit_code, "foreshock learn" in result.output) == (0, True)


@pytest.mark.parametrize(
    ("source", "name", "expected"),
    [
        ("acme/dns", "acme", True),
        ("acme/dns", "Registry.Terraform.io/acme/dns", True),
        ("acme/dns", "acme/db", False),
        ("acme/dns", "registry.terraform.io", False),
        ("tf.example.com/acme/dns", "acme", False),
        ("tf.example.com/acme/dns", "tf.example.com/acme", True),
        ("acme/dns/other", "acme/dns", False),
    ],
)
def test_a_listed_namespace_belongs_to_its_host(source, name, expected):
    assert is_listed(Provider.parse(source), [name]) is expected


def test_a_learned_release_knows_what_the_shipped_ones_had(tmp_path):
    source, version = ("", "hashicorp", "aws"), Version.parse("6.99.0")
    _, path = learned_paths(tmp_path, source, version)
    path.parent.mkdir(parents=True)
    schemas = {"aws_eip": Declared(Facts("object", form="block"), {"domain": Declared(Facts())})}
    write_history(path, [Reading(version, schemas, has_rules=True)], is_learned=True)
    assert successor_of(data_on(source, [tmp_path]).releases[-1], "aws_eip", ("vpc",)).name == "domain"
