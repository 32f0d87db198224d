"""Starts a real Gitea and the real server, opens sample pull requests, and stays up until it is stopped."""

import argparse
import contextlib
import signal
import tempfile
from pathlib import Path

from tests.gitea import callers, estate, samples
from tests.gitea.instance import MAINTAINER, Gitea
from tests.server.harness import Process, environment, eventually, tool


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="Gitea's port on 127.0.0.1; by default a free one")
    port = parser.parse_args().port
    if not tool("gitea"):
        raise SystemExit("gitea is in neither $TF_TOOLS/bin nor PATH. `TF_TOOLS=DIR .ci/tools` installs it.")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), tempfile.TemporaryDirectory() as scratch, Gitea(port) as gitea:
        directory = Path(scratch)
        # Not offline, since the one remote module is on this Gitea.
        variables = environment(directory, gitea.environment(), offline=False, retry_seconds=1, watch_seconds=10)
        with Process(directory, variables, "serve", "--port", 0) as server:
            repo = gitea.add_repo("infra", samples.FILES, private=False)
            repo.set_up(server.url)
            pulls = {title: repo.open_pull(files, title) for title, (_, files) in samples.PULL_REQUESTS.items()}
            pulls |= estate.open_pulls(gitea, server.url) | callers.open_pulls(gitea, server.url)
            for title, pull in pulls.items():
                _, verdict = eventually(lambda pull=pull: pull.status, 180, lambda: server.log)
                print(f"{pull.url}  {title}: {verdict}")
            print(f"\nOpen {gitea.url}/acme, and sign in as {MAINTAINER} with the password {gitea.password}")
            print(f"The server's log is {server.log_file}. Ctrl-C stops both and removes everything.", flush=True)
            signal.pause()


if __name__ == "__main__":
    main()
