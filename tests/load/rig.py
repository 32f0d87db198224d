"""What both runs stand on: the two forges with their pull requests, and a queue of either kind."""

import contextlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bot.server.database import database_url
from bot.server.queue import Queue
from bot.server.settings import Settings
from tests.server.changes import BASE
from tests.server.harness import Postgres, Process, environment, tool
from tests.standins import GitHubStandIn, GitLabStandIn

BACK_ENDS = ("sqlite", "postgresql")
PULLS_PER_REPOSITORY = 20


@dataclass
class Rig:
    directory: Path
    forges: tuple
    queue: Queue
    stack: contextlib.ExitStack

    def repositories(self, pulls, files=BASE):
        """One for each pull request to come, half of them on each forge."""
        count = 2 * max(1, pulls // PULLS_PER_REPOSITORY // 2)
        made = [self.forges[index % 2].add_repo(f"acme/infra-{index}", files) for index in range(count)]
        return [made[index % count] for index in range(pulls)]

    def start(self, *arguments, **settings):
        forges = self.forges[0].environment(app=True), self.forges[1].environment()
        variables = environment(self.directory, *forges, queue_url=self.queue.url, **settings)
        return self.stack.enter_context(Process(self.directory, variables, *arguments))

    def unfinished_jobs(self):
        """Leaves out the jobs that never end: the sweep that waits for its time, and the watch over acceptances."""
        rows = self.queue.client.list_workflows(status=["ENQUEUED", "DELAYED", "PENDING", "ERROR"], load_input=False)
        rows = [row for row in rows if "#commands-" not in row.workflow_id]
        return [row for row in rows if not (row.status == "DELAYED" and ":* " in row.workflow_id)]


@contextlib.contextmanager
def rig(back_end):
    if back_end == "postgresql" and not tool("initdb"):
        raise SystemExit("PostgreSQL's initdb and postgres are in neither $TF_TOOLS/bin nor PATH")
    with contextlib.ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        url = stack.enter_context(Postgres()).new_database() if back_end == "postgresql" else ""
        forges = tuple(stack.enter_context(kind(directory)) for kind in (GitHubStandIn, GitLabStandIn))
        queue = Queue(database_url(Settings(data_dir=directory / "data", queue_url=url)))
        stack.callback(queue.close)
        yield Rig(directory, forges, queue, stack)


def machine():
    return f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
