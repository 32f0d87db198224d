import subprocess
import sys
from pathlib import Path

import pytest

from tests.prober.installed import installed


@pytest.mark.real_tools
def test_terraform_agrees_on_a_few_random_changes():
    command = [sys.executable, "-m", "tests.differential.replacements", installed("google"), "--changes", "10"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert " 0 of 0 `replaced`" not in done.stdout
