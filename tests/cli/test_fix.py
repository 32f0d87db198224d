import resource
import signal
import stat
import subprocess
import sys

from tests.cli.test_commands import NEW, PADDING, checkout  # noqa: F401


def test_a_write_that_fails_half_way_leaves_the_file_whole(checkout):  # noqa: F811
    text = PADDING + NEW + "# A long comment.\n" * 20_000
    checkout.commit(PADDING + NEW)
    (checkout.path / "main.tf").write_text(text)

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(text), len(text)))

    command = [sys.executable, "-m", "bot", "fix", checkout.path, "--base", "HEAD~1", "--offline"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_file_size)
    assert (done.returncode, "could not be written, and is as it was" in done.stderr) == (2, True)
    assert (checkout.path / "main.tf").read_text() == text
    assert sorted(path.name for path in checkout.path.iterdir()) == [".git", "main.tf"]


def test_the_mode_of_a_file_stays(checkout):  # noqa: F811
    checkout.commit(PADDING + NEW)
    file = checkout.path / "main.tf"
    file.chmod(0o600)
    checkout.run("fix", "--base", "HEAD~1")
    assert ("moved {" in file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (True, 0o600)
