"""What people run today, on a checked-out tree. Each gives its seconds, or None if it cannot run there offline."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from tests.server.harness import tool


def _program(name):
    if not (found := tool(name)):
        raise SystemExit(f"{name} is neither in $TF_TOOLS/bin nor on the PATH")
    return found


def _seconds(command, directory, variables, statuses):
    began = time.perf_counter()
    done = subprocess.run(command, cwd=directory, env=os.environ | variables, capture_output=True)
    return time.perf_counter() - began if done.returncode in statuses else None


def tflint(root, variables):
    """With its built-in rules, since a repository's own settings would name plugins that must be downloaded."""
    with tempfile.NamedTemporaryFile(suffix=".hcl") as settings:
        return _seconds([_program("tflint"), "--config", settings.name], root, variables, (0, 2))


def terraform(root, variables):
    """`init` and `validate`, with providers that are on the disk already. Neither configures a provider."""
    program, plugins = _program("terraform"), Path(os.environ.get("TF_TOOLS", "."), "plugins").resolve()
    # It would name other releases than the few that are at hand.
    (root / ".terraform.lock.hcl").unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as data:
        variables = variables | {"TF_DATA_DIR": data, "CHECKPOINT_DISABLE": "1", "AWS_EC2_METADATA_DISABLED": "true"}
        init = _seconds(
            [program, "init", "-backend=false", "-input=false", f"-plugin-dir={plugins}"], root, variables, (0,)
        )
        validate = init and _seconds([program, "validate"], root, variables, (0, 1))
    (root / ".terraform.lock.hcl").unlink(missing_ok=True)
    return validate and init + validate


YARDSTICKS = {"tflint": tflint, "terraform": terraform}
