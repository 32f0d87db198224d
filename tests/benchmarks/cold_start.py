"""The action and the GitLab template on a runner that has nothing cached, beside those of an earlier foreshock.

python -m tests.benchmarks.cold_start --baseline CHECKOUT

Their own steps run as they are written, and download their packages. The forge is a stand-in on loopback. The review
is timed too, since an installer that compiles nothing leaves that to the first run.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from tests.benchmarks.measure import CURRENT, argument_parser, prepare, verdict
from tests.cli.test_review import in_pipeline, in_workflow
from tests.forges.runners import INSTALLER_SETTINGS, published
from tests.review.terraform import BASE, RENAMED
from tests.standins import GitHubStandIn, GitLabStandIn

AT_LEAST = 4


def action(top, project, home):
    steps = yaml.safe_load((top / "action.yml").read_text())["runs"]["steps"]
    [script] = [step["run"] for step in steps if step.get("name") == "Install foreshock"]
    python = dict.fromkeys(("PYTHON", "OWN_PYTHON"), f"{sys.base_prefix}/bin/python3")
    return script, python | {"GITHUB_ACTION_PATH": str(project), "RUNNER_TEMP": home, "GITHUB_OUTPUT": os.devnull}


def template(top, project, home):
    _, jobs = yaml.safe_load_all((top / "templates/gitlab-ci.yml").read_text())
    return "\n".join(jobs["foreshock-review"]["script"][:-1]), {"INSTALL_FROM": f"git+file://{project}"}


def job(runner, top, project, scratch):
    """The seconds of the installation, and of the review after it."""
    with (
        tempfile.TemporaryDirectory(dir=scratch) as home,
        (GitHubStandIn if runner is action else GitLabStandIn)(home) as forge,
    ):
        script, variables = runner(top, project, home)
        variables |= {name: value for name, value in os.environ.items() if name.startswith(INSTALLER_SETTINGS)}
        variables |= {"PATH": f"{sys.base_prefix}/bin:{os.defpath}", "HOME": home, "TMPDIR": home}
        variables |= {"PIP_CACHE_DIR": f"{home}/pip", "UV_CACHE_DIR": f"{home}/uv", "FORESHOCK_GITHUB_PAUSES": "no"}
        pull = forge.add_repo(files=BASE).open_pull(RENAMED)
        variables |= in_workflow(pull, Path(home)) if runner is action else in_pipeline(pull)
        began = time.perf_counter()
        subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=home, env=variables, check=True)
        installing = time.perf_counter() - began
        [program] = {*Path(home).glob("*/bin/foreshock"), *Path(home).glob("*/venv/bin/foreshock")}
        began = time.perf_counter()
        review = subprocess.run([program, "review", "--post"], cwd=home, env=variables, capture_output=True, text=True)
        assert "missing-moved" in review.stdout, review.stderr
        return installing, time.perf_counter() - began


def main():
    parser = argument_parser(__doc__, baseline=True)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    prepare()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        tops = {published(Path(scratch, each.name), each.top): each.top for each in (CURRENT, arguments.baseline)}
        for runner in (action, template):
            rounds = [
                [job(runner, top, project, scratch) for project, top in tops.items()] for _ in range(arguments.runs)
            ]
            (ours, our_review), (theirs, their_review) = (
                [statistics.median(seconds) for seconds in zip(*runs, strict=True)]
                for runs in zip(*rounds, strict=True)
            )
            text = (
                f"{runner.__name__}: installs in {ours:.1f} s, baseline {theirs:.1f} s, ratio {theirs / ours:.1f}; "
                f"then reviews in {our_review:.1f} s, baseline {their_review:.1f} s"
            )
            results.append(verdict(text, theirs / ours >= AT_LEAST))
    return int(not all(results))


if __name__ == "__main__":
    raise SystemExit(main())
