"""The HTTP side that both stand-ins share: routing, paging, git, faults and the record of calls."""

import itertools
import json
import random
import secrets
import socket
import subprocess
import threading
import time
import traceback
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

import requests
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.utils import redirect
from werkzeug.wrappers import Request, Response

from tests.standins.model import Repo, git

ERROR, RATE_LIMIT, LOST_REPLY = FAULT_KINDS = ("error", "rate limit", "lost reply")


@dataclass
class Faults:
    """`rate` is the share of calls, git's included, that meet one of `kinds`."""

    rate: float = 0
    seed: int = 0
    kinds: tuple = FAULT_KINDS
    retry_after: int = 1
    given: list = field(default_factory=list)

    def __post_init__(self):
        self._random = random.Random(self.seed)
        self._planned = []

    def once(self, kind, method, path_part):
        """The next such call meets `kind`, which may also be an HTTP status."""
        self._planned.append((kind, method, path_part))

    def draw(self, method, path):
        planned = next((plan for plan in self._planned if plan[1] == method and plan[2] in path), None)
        if planned:
            self._planned.remove(planned)
        elif self._random.random() >= self.rate:
            return None
        self.given.append(planned[0] if planned else self._random.choice(self.kinds))
        return self.given[-1]


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    status: int


@dataclass(frozen=True)
class Delivery:
    path: str
    headers: dict
    body: bytes

    def send(self, server_url):
        return requests.post(server_url + self.path, data=self.body, headers=self.headers, timeout=10)


class Refusal(Exception):
    def __init__(self, status, message, headers=None, **more):
        self.status, self.body, self.headers = status, {"message": message, **more}, headers


def route(method, path):
    def mark(handler):
        handler.routes = [*getattr(handler, "routes", []), (method, path)]
        return handler

    return mark


class _Quiet(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log(self, *arguments):
        pass


class StandIn:
    """Leaving the `with` block fails if the stand-in crashed, or if its traffic broke the forge's contract."""

    bot_login = "foreshock-bot"

    def __init__(self, directory, *, latency=0.0, faults=None):
        self.directory = Path(directory) / self.name
        self.latency, self.faults = latency, faults or Faults()
        self.lock = threading.RLock()
        self.repos = {}
        # The former names of repositories.
        self.moved = {}
        # Accounts that the forge marks as bots, beside GitHub's NAME[bot].
        self.bots = set()
        self.calls = []
        self.problems = []
        self.max_page_size = 100
        self.token = f"token-{secrets.token_hex(12)}"
        self.webhook_secret = secrets.token_hex(12)
        self.bot_logins = {self.bot_login}
        self.next_id = itertools.count(1000).__next__
        self.user_ids = defaultdict(self.next_id)
        self._ticks = itertools.count()
        handlers = {name: getattr(getattr(type(self), name), "routes", ()) for name in dir(type(self))}
        self._routes = Map(
            [Rule(path, methods=[method], endpoint=name) for name in handlers for method, path in handlers[name]]
        )
        self._server = make_server("127.0.0.1", 0, self._application, threaded=True, request_handler=_Quiet)
        self.url = f"http://127.0.0.1:{self._server.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        assert not self.problems, "\n".join(dict.fromkeys(self.problems))

    def now(self):
        """Each event gets a time of its own, as if people were slower than tests."""
        return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=5 * next(self._ticks))

    def add_repo(self, name="acme/infra", files=None, *, private=True, source=None, commit=None):
        """Its main branch holds `files`, or is `commit` of the git directory `source`, whose objects it borrows."""
        repo = Repo(self, name, private)
        if source:
            (repo.git_dir / "objects/info/alternates").write_text(f"{Path(source).resolve() / 'objects'}\n")
            repo.set_ref("refs/heads/main", git(source, "rev-parse", commit).decode().strip())
        else:
            repo.write("refs/heads/main", None, files or {"README.md": "infrastructure\n"})
        self.repos[name] = repo
        return repo

    def move(self, repo, name):
        """The API and git then answer for the old name with a redirect."""
        git_dir = self.directory / f"{name}.git"
        git_dir.parent.mkdir(parents=True, exist_ok=True)
        self.moved[repo.name] = self.repos[name] = self.repos.pop(repo.name)
        repo.name, repo.git_dir = name, repo.git_dir.rename(git_dir)

    @property
    def writes(self):
        return [call for call in self.calls if call.method != "GET"]

    def page(self, request, items, show, key=None):
        size = min(int(request.args.get("per_page", self.default_page_size)), self.max_page_size)
        number = int(request.args.get("page", 1))
        items = list(items)
        shown = [show(item) for item in items[(number - 1) * size : number * size]]
        headers = {}
        if number * size < len(items):
            query = urlencode({**request.args, "page": number + 1})
            headers["Link"] = f'<{self.url}{request.environ["PATH_INFO"]}?{query}>; rel="next"'
        return 200, {"total_count": len(items), key: shown} if key else shown, headers

    def _application(self, environ, start_response):
        # Routes see the path as it was sent, since a GitLab project's name is one segment with %2F in it.
        environ["PATH_INFO"] = environ["RAW_URI"].partition("?")[0]
        request = Request(environ)
        request.get_data()
        time.sleep(self.latency)
        with self.lock:
            fault = self.faults.draw(request.method, request.path)
        try:
            response = self._fault(fault) or self._answer(request)
        except Exception:
            self.problems.append(traceback.format_exc())
            response = Response(status=500)
        if request.path.startswith("/api/"):
            is_query = request.path == "/api/graphql" and not request.json["query"].startswith("mutation")
            self.calls.append(Call("GET" if is_query else request.method, request.path, response.status_code))
        if fault == LOST_REPLY:
            environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        return response(environ, start_response)

    def _fault(self, fault):
        if fault == RATE_LIMIT:
            status, message = self.rate_limit_answer
            return _json(status, {"message": message}, {"Retry-After": str(self.faults.retry_after)})
        if fault == ERROR:
            return Response("<html>Bad Gateway</html>", 502, content_type="text/html")
        return _json(fault, {"message": "Refused for the test"}) if isinstance(fault, int) else None

    def _answer(self, request):
        name, is_git, _ = request.path[1:].partition(".git/")
        if is_git and name in self.moved:
            return redirect(self.url + request.full_path.replace(name, self.moved[name].name, 1), 301)
        if is_git:
            return self._serve_git(request, name)
        try:
            handler, arguments = self._routes.bind_to_environ(request.environ).match()
            with self.lock:
                answer = getattr(self, handler)(request, **arguments)
        except Refusal as refusal:
            return _json(refusal.status, refusal.body, refusal.headers)
        except HTTPException as error:
            return _json(error.code, {"message": error.name})
        if isinstance(answer, Response):
            return answer
        self.problems += self.contract.check_call(request, *answer[:2])
        return _json(*answer)

    def _serve_git(self, request, name):
        repo, login = self.repos.get(name), request.authorization
        if not login and (repo is None or repo.private):
            return Response(status=401, headers={"WWW-Authenticate": 'Basic realm="git"'})
        if login and (status := self.refuse_git(repo, login.password)):
            return Response(status=status)
        variables = {
            "GIT_PROJECT_ROOT": str(self.directory),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": request.query_string.decode(),
            "CONTENT_TYPE": request.content_type or "",
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        }
        try:
            output = git(repo.git_dir, "http-backend", stdin=request.get_data(), env=variables)
        except subprocess.CalledProcessError as error:
            output = error.stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(body, headers.pop("Status", 200), headers)


def _json(status, body, headers=None):
    return Response(json.dumps(body) if status != 204 else b"", status, headers, content_type="application/json")
