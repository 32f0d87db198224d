"""Real CI runners, act and gitlab-ci-local, with the templates as a user saves them. Each run installs for real."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import yaml

from tests.sources.support import Repo, git, real_tool, write

TOP = Path(__file__).parents[2]
# What lets the installers reach their index on this machine.
INSTALLER_SETTINGS = ("PIP_", "UV_", "SSL_", "HTTPS_PROXY", "NO_PROXY", "https_proxy", "no_proxy")


def published(place, top=TOP):
    """The project as a runner fetches it, with what is not yet committed."""
    repo = Repo(place)
    for name in ("bot", "docs/rules", "templates"):
        shutil.copytree(top / name, place / name, ignore=shutil.ignore_patterns("__pycache__"))
    repo.commit({name: (top / name).read_bytes() for name in ("action.yml", "pyproject.toml", "README.md", "LICENSE")})
    return place


def _run(command, directory, home, path=None):
    variables = {name: value for name, value in os.environ.items() if name.startswith(INSTALLER_SETTINGS)} | {
        "PATH": path or os.environ["PATH"],
        "HOME": str(home),
        "TMPDIR": str(directory.parent),
        "ACT_DISABLE_VERSION_CHECK": "1",
        "FORESHOCK_GITHUB_PAUSES": "no",
        "FORESHOCK_CACHE_DIR": str(directory.parent / "cache"),
    }
    return subprocess.run(
        command, cwd=directory, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600
    )


class Act:
    """A runner for one repository of the stand-in. `home` holds the installers' caches."""

    def __init__(self, repo, project, directory, home):
        self.repo, self.project, self.directory, self.home = repo, project, directory, home
        self.program = real_tool("act")
        self.checkout = Repo(directory / "checkout")
        self.checkout.git("remote", "add", "origin", f"{repo.url}.git")
        # GitHub's own downloads a Python, so a test that needs it writes one.
        self.setup_python = write(directory / "setup-python", {"action.yml": "runs: {using: composite, steps: []}"})
        self.path = None

    def save(self, **workflows):
        """Takes each file's name in .github/workflows, and the template that it is a copy of."""
        files = {f"{name}.yml": (TOP / "templates" / template).read_text() for name, template in workflows.items()}
        self.checkout.commit({f".github/workflows/{name}": text for name, text in files.items()})

    def run(self, event, payload, token="write", actor="author"):
        visibility = "private" if self.repo.private else "public"
        payload = payload | {"repository": {"full_name": self.repo.name, "visibility": visibility}}
        write(self.directory, {"event.json": json.dumps(payload)})
        options = [
            *("--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--no-cache-server"),
            *("--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1"),
            *("--action-offline-mode", "--use-new-action-cache", "--action-cache-path", self.directory / "act"),
            *("--local-repository", f"OWNER/foreshock@main={self.project}"),
            *(
                "--local-repository",
                f"actions/setup-python@a26af69be951a213d495a4c3e4e4022e16d87065={self.setup_python}",
            ),
            *("--eventpath", self.directory / "event.json", "--actor", actor),
            *("--secret", f"GITHUB_TOKEN={self.repo.forge.actions_token(self.repo, token)}"),
            *("--env", f"GITHUB_API_URL={self.repo.forge.api_url}", "--env", f"GITHUB_REPOSITORY={self.repo.name}"),
        ]
        return _run([self.program, event, *options], self.checkout.path, self.home, self.path)


class GitLabCiLocal:
    """A runner for one project of the stand-in, which has a job of its own and includes the template."""

    def __init__(self, repo, project, directory, home, top=TOP):
        self.repo, self.home = repo, home
        self.program = real_tool("gitlab-ci-local")
        self.checkout = Repo(directory / "checkout")
        self.checkout.git("remote", "add", "origin", f"{repo.url}.git")
        inputs = {"source": f"git+file://{project}@{git(project, 'rev-parse', 'HEAD')}"}
        own = {"include": [{"local": ".gitlab/foreshock.yml", "inputs": inputs}], "own": {"script": ["true"]}}
        template = (top / "templates/gitlab-ci.yml").read_text()
        self.checkout.commit({".gitlab-ci.yml": json.dumps(own), ".gitlab/foreshock.yml": template})

    def run(self, variables, *arguments):
        unset = {"CI_COMMIT_BRANCH", "CI_MERGE_REQUEST_IID"} - variables.keys()
        options = [
            *("--force-shell-executor", "--no-color", "--ignore-predefined-vars", ",".join(variables)),
            *(f"--variable={name}={value}" for name, value in variables.items()),
            *(f"--unset-variable={name}" for name in unset),
        ]
        return _run([self.program, *arguments, *options], self.checkout.path, self.home)

    @property
    def code_quality(self):
        _, jobs = yaml.safe_load_all((self.checkout.path / ".gitlab/foreshock.yml").read_text())
        return json.loads(
            (self.checkout.path / jobs["foreshock-review"]["artifacts"]["reports"]["codequality"]).read_text()
        )
