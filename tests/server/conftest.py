import contextlib
import os
import sqlite3

import pytest
from sqlalchemy import make_url

from bot.server.database import database_url
from bot.server.queue import Queue
from bot.server.settings import Settings
from tests.server.harness import Postgres, environment, tool
from tests.server.inline import InlineServer
from tests.standins import GitHubStandIn, GitLabStandIn


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.startswith("FORESHOCK_") and name != "FORESHOCK_CONTRACTS":
            monkeypatch.delenv(name)


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Loads settings as the server does, from the environment."""

    def load(*forges, **settings):
        for name, value in environment(tmp_path, *forges, **settings).items():
            monkeypatch.setenv(name, value)
        return Settings.load()

    return load


@pytest.fixture
def github(tmp_path):
    with GitHubStandIn(tmp_path) as forge:
        yield forge


@pytest.fixture
def gitlab(tmp_path):
    with GitLabStandIn(tmp_path) as forge:
        yield forge


@pytest.fixture(params=["github", "gitlab"])
def forge(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def postgres():
    if not (tool("initdb") and tool("postgres")):
        pytest.skip("PostgreSQL's initdb and postgres are in neither $TF_TOOLS/bin nor PATH")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def _sqlite_queue(tmp_path_factory):
    with contextlib.closing(
        Queue(database_url(Settings(data_dir=tmp_path_factory.mktemp("queue"), queue_url="")))
    ) as queue:
        yield queue


@pytest.fixture
def server(configure, queue):
    """Makes a server with no threads and no waits, from the forges' environments and more settings."""
    with contextlib.closing(sqlite3.connect(queue.location.removeprefix("sqlite:///"))) as database:
        tables = ("invitations", "verdicts", "calls", "surveys")
        database.executescript("; ".join(f"DELETE FROM foreshock_{table}" for table in tables))
    with contextlib.closing(Queue(make_url(queue.url))) as reopened:
        yield lambda *forges, **settings: InlineServer(reopened, configure(*forges, **settings))


@pytest.fixture
def queue(_sqlite_queue):
    """Empty, and with no worker."""
    client = _sqlite_queue.client
    client.delete_workflows([row.workflow_id for row in client.list_workflows()])
    return _sqlite_queue
