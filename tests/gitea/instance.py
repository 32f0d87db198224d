"""Starts Gitea, and does through its API what people do."""

import base64
import contextlib
import itertools
import os
import secrets
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import requests

from tests.server.harness import eventually, free_port, tool

ADMIN, BOT, AUTHOR, MAINTAINER, READER, OUTSIDER = "root", "foreshock", "author", "maintainer", "reader", "outsider"
SCOPES = ["write:repository", "write:issue", "read:organization", "read:user"]

# Nothing in it reaches beyond this machine.
_SETTINGS = """\
APP_NAME = Gitea
RUN_MODE = prod
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {url}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
DISABLE_QUERY_AUTH_TOKEN = true
[service]
DISABLE_REGISTRATION = true
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 30
[api]
MAX_RESPONSE_ITEMS = 3
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[federation]
ENABLED = false
[actions]
ENABLED = false
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = warn
"""


class Gitea:
    """Its lists are three to a page, so that paging is tried."""

    def __init__(self, port=0):
        self._port = port or free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self.password, self.webhook_secret = secrets.token_urlsafe(9), secrets.token_hex(12)

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self._start(stack)
            for login in (BOT, AUTHOR, MAINTAINER, READER, OUTSIDER):
                account = {"username": login, "email": f"{login}@example.com", "password": self.password}
                self.call(ADMIN, "POST", "/admin/users", account | {"must_change_password": False})
            self.call(ADMIN, "POST", "/orgs", {"username": "acme"})
            self.token = self.new_token(SCOPES)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def _start(self, stack):
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="foreshock-gitea-")))
        (home / "app.ini").write_text(_SETTINGS.format(home=home, port=self._port, url=self.url))
        options = {"cwd": home, "env": {"HOME": str(home), "PATH": os.environ["PATH"], "USER": "git"}}
        # Gitea refuses to run as root.
        if os.geteuid() == 0:
            options["user"] = "nobody"
            for path in (home, home / "app.ini"):
                shutil.chown(path, "nobody")
        gitea = [tool("gitea"), "--config", home / "app.ini", "--work-path", home]
        account = ["--username", ADMIN, f"--password={self.password}", "--email", "root@example.com", "--admin"]
        for command in (["migrate"], ["admin", "user", "create", *account, "--must-change-password=false"]):
            done = subprocess.run([*gitea, *command], capture_output=True, text=True, **options)
            assert done.returncode == 0, done.stdout + done.stderr
        self.log_file = home / "gitea.log"
        with self.log_file.open("w") as log:
            server = subprocess.Popen([*gitea, "web"], stdout=log, stderr=log, start_new_session=True, **options)
        stack.callback(server.wait)
        stack.callback(server.kill)
        eventually(self._answers, explain=self.log_file.read_text)

    def _answers(self):
        with contextlib.suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/api/healthz", timeout=30).ok

    def request(self, login, method, path, body=None):
        return requests.request(method, f"{self.url}/api/v1{path}", json=body, auth=(login, self.password), timeout=60)

    def call(self, login, method, path, body=None):
        answer = self.request(login, method, path, body)
        assert answer.ok, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def new_token(self, scopes):
        return self.call(BOT, "POST", f"/users/{BOT}/tokens", {"name": secrets.token_hex(4), "scopes": scopes})["sha1"]

    def environment(self):
        settings = {"URL": self.url, "TOKEN": self.token, "WEBHOOK_SECRET": self.webhook_secret}
        return {f"FORESHOCK_GITEA_{name}": value for name, value in settings.items()}

    def add_repo(self, name, files, *, private=True, writers=(BOT, AUTHOR, MAINTAINER)):
        self.call(ADMIN, "POST", "/orgs/acme/repos", {"name": name, "private": private, "default_branch": "main"})
        repo = Repo(self, f"acme/{name}")
        repo.commit(ADMIN, files, "main", "Describe the infrastructure")
        for login in writers:
            repo.admit(login, "write")
        return repo


@dataclass
class Repo:
    gitea: Gitea
    name: str

    @property
    def url(self):
        return f"{self.gitea.url}/{self.name}"

    def call(self, login, method, path, body=None):
        return self.gitea.call(login, method, f"/repos/{self.name}{path}", body)

    def admit(self, login, permission):
        self.call(ADMIN, "PUT", f"/collaborators/{login}", {"permission": permission})

    def set_up(self, server_url):
        """The steps that the manual gives."""
        self.add_webhook(server_url, self.gitea.webhook_secret)
        self.require_check()

    def add_webhook(self, server_url, secret):
        config = {"url": f"{server_url}/webhooks/gitea", "content_type": "json", "secret": secret}
        events = ["push", "pull_request_only", "pull_request_sync", "pull_request_comment", "pull_request_review"]
        self.call(ADMIN, "POST", "/hooks", {"type": "gitea", "active": True, "config": config, "events": events})

    def require_check(self):
        rule = {"rule_name": "main", "enable_status_check": True, "status_check_contexts": ["foreshock"]}
        self.call(ADMIN, "POST", "/branch_protections", rule)

    def commit(self, login, files, branch, message="Change the infrastructure", new_branch=None):
        """`files` maps each path to its text, or to None to delete it."""
        changes = []
        for path, text in files.items():
            old = self.gitea.request(login, "GET", f"/repos/{self.name}/contents/{path}?ref={branch}")
            sha = old.json()["sha"] if old.ok and old.json() else None
            operation = "delete" if text is None else "update" if sha else "create"
            content = base64.b64encode((text or "").encode()).decode()
            changes.append({"operation": operation, "path": path, "sha": sha, "content": content})
        fields = {"branch": branch, "new_branch": new_branch, "message": message, "files": changes}
        return self.call(login, "POST", "/contents", fields)["commit"]["sha"]

    def open_pull(self, files, title="Change the infrastructure", author=AUTHOR, fork=False):
        source = Repo(self.gitea, self.call(author, "POST", "/forks", {})["full_name"]) if fork else self
        branch = f"{title.lower().split()[0]}-{secrets.token_hex(2)}"
        source.commit(author, files, "main", title, new_branch=branch)
        fields = {"title": title, "base": "main", "head": f"{author}:{branch}" if fork else branch}
        return PullRequest(self, self.call(author, "POST", "/pulls", fields)["number"], source, branch, author)


@dataclass
class PullRequest:
    repo: Repo
    number: int
    source: Repo
    branch: str
    author: str

    @property
    def url(self):
        return f"{self.repo.url}/pulls/{self.number}"

    def call(self, login, method, path="", body=None):
        return self.repo.call(login, method, f"/pulls/{self.number}{path}", body)

    @property
    def head(self):
        return self.call(ADMIN, "GET")["head"]["sha"]

    @property
    def status(self):
        """The state and the description on its head, once they are final."""
        [latest] = self.repo.call(ADMIN, "GET", f"/commits/{self.head}/status")["statuses"] or [None]
        return (latest["status"], latest["description"]) if latest and latest["status"] != "pending" else None

    @property
    def summaries(self):
        return _marked(self.repo.call(ADMIN, "GET", f"/issues/{self.number}/comments"), "summary")

    @property
    def threads(self):
        return _marked(self._on_lines(), "thread")

    @property
    def replies(self):
        comments = [*self.repo.call(ADMIN, "GET", f"/issues/{self.number}/comments"), *self._on_lines()]
        return sorted(_marked(comments, "reply"), key=lambda comment: comment["id"])

    def _on_lines(self):
        pages = (self.call(ADMIN, "GET", f"/reviews?page={page}") for page in itertools.count(1))
        reviews = [review for page in itertools.takewhile(bool, pages) for review in page]
        return [comment for each in reviews for comment in self.call(ADMIN, "GET", f"/reviews/{each['id']}/comments")]

    def push(self, files):
        sha = self.source.commit(self.author, files, self.branch)
        eventually(lambda: self.head == sha)

    def comment(self, login, body):
        return self.repo.call(login, "POST", f"/issues/{self.number}/comments", {"body": body})

    def reply(self, login, thread, body):
        place = {
            "path": thread["path"],
            "new_position": thread["position"],
            "old_position": thread["original_position"],
        }
        review = self.call(login, "POST", "/reviews", {"event": "COMMENT", "comments": [place | {"body": body}]})
        return self.call(login, "GET", f"/reviews/{review['id']}/comments")[0]

    def merge(self):
        """Returns why Gitea refuses, or nothing. It first has to find out whether the branches conflict."""

        def attempt():
            path = f"/repos/{self.repo.name}/pulls/{self.number}/merge"
            answer = self.repo.gitea.request(MAINTAINER, "POST", path, {"Do": "merge"})
            return "try again later" not in answer.text and [answer]

        [answer] = eventually(attempt)
        return None if answer.ok else answer.json()["message"]


def _marked(comments, kind):
    return [comment for comment in comments if comment["body"].startswith(f"<!-- foreshock:1:{kind}:")]
