"""Ask real Terraform or OpenTofu about a case: apply the base, plan the head.

$TF_TOOLS holds bin/terraform, bin/tofu and plugins/. Nothing leaves loopback: providers come from
there, modules from the case, and AWS is played by moto.
"""

from __future__ import annotations

import functools
import hashlib
import json
import logging
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path

from tests.oracle import registry, running_providers
from tests.oracle.casefile import Case, Tree, Verdict, write_tree

ACTIONS = {"delete": "destroyed", "create": "created", "replace": "replaced", "remove": "forgotten"}
LOCK = ".terraform.lock.hcl"
VERDICT_CACHE = Path(__file__).parents[2] / ".tools" / "verdicts"
# Raise this when a change here would give a case another verdict.
VERDICT_FORMAT = 2
ENVIRONMENT = {
    "CHECKPOINT_DISABLE": "1",
    "TF_INPUT": "0",
    "TF_CLI_ARGS": "-no-color",
    "HTTPS_PROXY": "http://127.0.0.1:9",
    "HTTP_PROXY": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_DISABLED": "true",
    # Half of a short run goes into collecting garbage and making a key for each provider's local socket.
    "TF_DISABLE_PLUGIN_TLS": "1",
    "GOGC": "800",
}


class BrokenCase(Exception):
    """The tool gave no verdict, so the fault is the case's and not foreshock's."""


def why_unavailable(tool: str) -> str | None:
    if "TF_TOOLS" not in os.environ:
        return f"needs real {tool}: set TF_TOOLS (see tests/cases/README.md)"
    return None if _binary(tool).exists() else f"$TF_TOOLS/bin has no {tool}"


def _binary(tool: str) -> Path:
    return Path(os.environ["TF_TOOLS"]).absolute() / "bin" / tool


@functools.cache
def version(tool: str) -> str:
    return subprocess.check_output([_binary(tool), "version"], env=ENVIRONMENT, text=True).splitlines()[0]


def needs_moto(case: Case) -> bool:
    return any('"aws' in text for text in case.base.values())


@functools.cache
def _moto_port() -> int:
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    return int(server.get_host_and_port()[1])


def _empty_aws() -> str:
    """The URL of an account with nothing in it. A process has only one, so it judges one such case at a time."""
    with closing(HTTPConnection("127.0.0.1", _moto_port())) as connection:
        connection.request("POST", "/moto-api/reset")
        connection.getresponse().read()
    return f"http://127.0.0.1:{_moto_port()}"


def _mirror(tool: str, folder: Path) -> None:
    """Offer each installed provider, and the null provider under more versions and as acme/null."""
    for build in _binary(tool).parents[1].glob("plugins/registry.terraform.io/hashicorp/*/*/*_*"):
        name, installed = build.parts[-3:-1]
        for host in registry.REGISTRY_HOSTS:
            for namespace in ("hashicorp", "acme") if name == "null" else ("hashicorp",):
                for release in registry.NULL_RELEASES if name == "null" else (installed,):
                    link = folder / host / namespace / name / release / build.name
                    link.parent.mkdir(parents=True)
                    link.symlink_to(build)


@dataclass
class Session:
    """A checkout whose roots have states, in which the tool can be run step by step."""

    case: Case
    repo: Path
    env: dict[str, str]
    tree: Tree = field(default_factory=dict)

    def run(self, root: str, *words: str) -> subprocess.CompletedProcess[str]:
        command = [str(_binary(self.case.tool)), *words]
        return subprocess.run(command, cwd=self.repo / root, env=self.env, capture_output=True, text=True, timeout=600)

    def check_out(self, tree: Tree) -> None:
        """Only the states outlast a checkout, as in CI."""
        for root in self.case.roots:
            shutil.rmtree(self.repo / root / ".terraform", ignore_errors=True)
            (self.repo / root / LOCK).unlink(missing_ok=True)
        write_tree(self.repo, tree, replacing=self.tree)
        self.tree = tree

    def apply(self, roots: list[str]) -> None:
        for root in roots:
            for step in (["init"], ["apply", "-auto-approve"]):
                if (done := self.run(root, *step)).returncode:
                    raise BrokenCase(f"{root} does not {step[0]}:\n{done.stderr}")

    def plan(self, root: str) -> Verdict:
        """The errors of init or plan, or else the changes that it plans."""
        if (done := self.run(root, "init")).returncode:
            verdict = _read_errors(done.stderr)
        else:
            done = self.run(root, "plan", "-json")
            verdict = _read_plan(done.stdout)
        if done.returncode and not verdict.get("errors"):
            raise BrokenCase(f"{self.case.tool} failed without a diagnostic:\n{done.stderr}")
        return verdict


@contextmanager
def applied(case: Case) -> Iterator[Session]:
    """A session in which the case's base has been applied."""
    with tempfile.TemporaryDirectory() as scratch, registry.serve(case) as hosts:
        home = Path(scratch)
        _mirror(case.tool, home / "mirror")
        (home / "cli.tfrc").write_text(
            f'{hosts}provider_installation {{\n  filesystem_mirror {{\n    path = "{home}/mirror"\n  }}\n}}\n'
        )
        env = {**ENVIRONMENT, "PATH": os.environ["PATH"], "HOME": scratch, "TF_CLI_CONFIG_FILE": f"{home}/cli.tfrc"}
        if needs_moto(case):
            env |= {"AWS_ENDPOINT_URL": _empty_aws(), "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
        session = Session(case, home / "repo", env)
        session.check_out(case.base)
        session.apply(case.roots)
        yield session


def judge(case: Case, head: Tree) -> dict[str, Verdict]:
    """Per root: the errors of init or plan on `head`, or else the changes that it plans."""
    with applied(case) as session:
        session.check_out(head)
        return {root: session.plan(root) for root in case.roots}


def judge_quickly(case: Case, head: Tree) -> dict[str, Verdict]:
    """`judge` at under half the cost, for one root with local modules, no backend and no choice of provider release."""
    with tempfile.TemporaryDirectory() as scratch:
        repo = Path(scratch, "repo")
        reattach = running_providers.reattach_setting(_binary(case.tool).parents[1])
        env = {**ENVIRONMENT, "HOME": scratch, "GOMAXPROCS": "1", "TF_REATTACH_PROVIDERS": reattach}

        def run(tree: Tree, *words: str) -> subprocess.CompletedProcess[str]:
            steps = [["get"]] if any("/" in path for path in tree) else []
            for step in (*steps, list(words)):
                command = [str(_binary(case.tool)), *step]
                done = subprocess.run(command, cwd=repo, env=env, capture_output=True, text=True, timeout=600)
                if done.returncode:
                    break
            return done

        write_tree(repo, case.base)
        if (done := run(case.base, "apply", "-auto-approve")).returncode:
            raise BrokenCase(f"the base does not apply:\n{done.stderr}")
        shutil.rmtree(repo / ".terraform", ignore_errors=True)
        write_tree(repo, head, replacing=case.base)
        done = run(head, "plan", "-json")
        actions = ACTIONS | {"update": "updated"}
        verdict = _read_plan(done.stdout, actions) if done.stdout.startswith("{") else _read_errors(done.stderr)
        if done.returncode and not verdict.get("errors"):
            raise BrokenCase(f"{case.tool} failed without a diagnostic:\n{done.stderr}")
        return {".": verdict}


def judge_once(case: Case, head: Tree, quickly: bool = False) -> dict[str, Verdict]:
    """A judge's answer, remembered on disk by the tool's version and all that it is shown."""
    question = [VERDICT_FORMAT, version(case.tool), case.base, head, case.roots, case.registry]
    saved = VERDICT_CACHE / f"{hashlib.sha256(json.dumps(question, sort_keys=True).encode()).hexdigest()}.json"
    if not saved.exists():
        answer = json.dumps((judge_quickly if quickly else judge)(case, head))
        VERDICT_CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=VERDICT_CACHE, delete=False) as draft:
            draft.write(answer)
        Path(draft.name).replace(saved)
    verdicts: dict[str, Verdict] = json.loads(saved.read_text())
    return verdicts


def _read_errors(text: str) -> Verdict:
    return {"errors": sorted(set(re.findall(r"^Error: (.+)$", text, re.M)))}


def _read_plan(stream: str, actions: dict[str, str] = ACTIONS) -> Verdict:
    errors: set[str] = set()
    addresses: dict[str, set[str]] = {}
    moved: dict[str, str] = {}
    for event in map(json.loads, stream.splitlines()):
        if event["type"] == "diagnostic" and event["diagnostic"]["severity"] == "error":
            errors.add(event["diagnostic"]["summary"])
        elif event["type"] == "planned_change":
            change = event["change"]
            if change["action"] in actions:
                addresses.setdefault(actions[change["action"]], set()).add(change["resource"]["addr"])
            if "previous_resource" in change:
                moved[change["previous_resource"]["addr"]] = change["resource"]["addr"]
    if errors:
        return {"errors": sorted(errors)}
    verdict: Verdict = {kind: sorted(found) for kind, found in sorted(addresses.items())}
    if moved:
        verdict["moved"] = dict(sorted(moved.items()))
    return verdict
