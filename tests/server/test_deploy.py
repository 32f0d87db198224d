"""What can be checked of the deploy files without a container engine."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import kubernetes_validate
import pytest
import yaml

from bot.cli import main
from bot.server.settings import Settings
from tests.server.harness import ROOT, tool

DEPLOY = ROOT / "deploy"


def check_command(arguments):
    """Raises if foreshock would refuse them."""
    main.get_command(None, arguments[0]).make_context(arguments[0], list(arguments[1:]))


def test_every_variable_is_a_setting():
    texts = [path.read_text() for path in (ROOT / "Dockerfile", *DEPLOY.rglob("*.yaml"), *DEPLOY.rglob("*.service"))]
    names = {name.lower() for text in texts for name in re.findall(r"FORESHOCK_([A-Z_]+)", text)}
    assert names and names <= set(Settings.model_fields)


def test_the_images_command_is_valid_and_it_copies_only_what_is_sent():
    dockerfile = (ROOT / "Dockerfile").read_text()
    check_command(json.loads(re.search(r"^CMD (.*)", dockerfile, re.M)[1]))
    copied = {name for line in re.findall(r"^COPY ([^-].*)", dockerfile, re.M) for name in line.split()[:-1]}
    assert copied == set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M))


@pytest.mark.parametrize("name", ["compose.yaml", "compose.scaled.yaml"])
def test_compose_accepts_the_file(name, tmp_path):
    if not tool("docker-compose"):
        pytest.skip("docker-compose is in neither $TF_TOOLS/bin nor PATH")
    shutil.copy(DEPLOY / name, tmp_path)
    (tmp_path / "foreshock.env").touch()
    command = [tool("docker-compose"), "--file", tmp_path / name, "config", "--format", "json"]
    output = subprocess.run(command, env=os.environ | {"POSTGRES_PASSWORD": "x"}, capture_output=True, check=True)
    ours = [service for service in json.loads(output.stdout)["services"].values() if "build" in service]
    assert {service["read_only"] for service in ours} == {True}
    for service in ours:
        check_command(service.get("command") or ["serve"])


def test_the_manifests_pass_kubernetes_schemas():
    names = yaml.safe_load((DEPLOY / "kubernetes/kustomization.yaml").read_text())["resources"]
    documents = [part for name in names for part in yaml.safe_load_all((DEPLOY / "kubernetes" / name).read_text())]
    assert len(documents) == 5
    for document in documents:
        kubernetes_validate.validate(document, kubernetes_validate.latest_version(), strict=True)
        if document["kind"] == "Deployment":
            check_command(document["spec"]["template"]["spec"]["containers"][0]["args"])


def test_systemd_accepts_the_unit(tmp_path):
    if not tool("systemd-analyze"):
        pytest.skip("systemd-analyze is not on PATH")
    unit = (DEPLOY / "systemd/foreshock.service").read_text()
    program, *arguments = shlex.split(re.search(r"^ExecStart=(.*)", unit, re.M)[1])
    check_command(arguments)
    # It insists on a program that exists.
    (tmp_path / "foreshock.service").write_text(unit.replace(f"={program}", f"={sys.executable}"))
    result = subprocess.run(
        [tool("systemd-analyze"), "verify", tmp_path / "foreshock.service"], capture_output=True, text=True
    )
    assert (result.returncode, "foreshock.service" in result.stderr) == (0, False), result.stderr
