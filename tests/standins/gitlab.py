"""GitLab's REST API."""

import re
import subprocess
from urllib.parse import unquote

from bot.forges.base import Connection
from tests.standins.contracts import Contract
from tests.standins.gitlab_events import Events
from tests.standins.gitlab_pipelines import API, FORK_PROJECT_ID, PROJECT, PipelineRoutes
from tests.standins.model import Thread
from tests.standins.server import Refusal, StandIn, route

MERGE_REQUEST = f"{PROJECT}/merge_requests/<int:iid>"
ACCESS_LEVELS = {"guest": 10, "read": 20, "write": 30}
MAX_BODY = 1_000_000


def quick_actions(body):
    """As the oldest releases read them: only a fence of exactly three backticks hides one."""
    prose = re.sub(r"^```.*?\n```$", "", body.replace("\r", ""), flags=re.M | re.S)
    return re.findall(r"^/[a-z_]+", prose, flags=re.M | re.I)


class GitLabStandIn(PipelineRoutes, Events, StandIn):
    name = "gitlab"
    head_ref = "refs/merge-requests/{}/head"
    default_page_size = 20
    rate_limit_answer = 429, "Retry later"
    contract = Contract("gitlab", "")

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.api_url = self.url
        self.token_scopes = ["api"]
        self.job_token = f"job-{self.token[::-1]}"

    def connection(self):
        return Connection("gitlab", self.url, self.token, pauses=False)

    def environment(self):
        secret = self.signing_token if self.signs else self.webhook_secret
        settings = {"URL": self.url, "TOKEN": self.token, "WEBHOOK_SECRET": secret}
        return {f"FORESHOCK_GITLAB_{name}": value for name, value in settings.items()}

    def pull_url(self, pull):
        return f"{pull.repo.url}/-/merge_requests/{pull.number}"

    def refuse_git(self, repo, token):
        if token not in (self.token, self.job_token):
            return 401
        return None if repo and repo.readable_by(self.bot_login) else 404

    def user(self, login):
        return {"id": self.user_ids[login], "username": login}

    def _authenticate(self, request):
        if (
            request.headers.get("JOB-TOKEN") == self.job_token
            and request.method == "GET"
            and "/merge_requests/" in request.path
        ):
            return
        if request.headers.get("PRIVATE-TOKEN") != self.token:
            raise Refusal(401, "401 Unauthorized")
        if request.method != "GET" and "api" not in self.token_scopes:
            raise Refusal(403, "insufficient_scope")

    def _repo(self, request, project):
        self._authenticate(request)
        if moved := self.moved.get(unquote(project)):
            if request.method != "GET":
                raise Refusal(405, "Non GET methods are not allowed for moved projects")
            location = self.url + request.environ["RAW_URI"].replace(project, str(moved.id), 1)
            raise Refusal(301, "This resource has been moved permanently", {"Location": location})
        repo = next((repo for repo in self.repos.values() if unquote(project) in (repo.name, str(repo.id))), None)
        if repo is None or not repo.readable_by(self.bot_login):
            raise Refusal(404, "404 Project Not Found")
        return repo

    def _pull(self, request, project, iid):
        pulls = self._repo(request, project).pulls
        if iid not in pulls:
            raise Refusal(404, "404 Not found")
        return pulls[iid]

    def _show_repo(self, repo):
        shown = {"id": repo.id, "path_with_namespace": repo.name, "archived": repo.archived}
        shown |= {} if repo.hides_code else {"default_branch": "main"}
        shown["only_allow_merge_if_pipeline_succeeds"] = bool(repo.requires_check)
        return shown | {"visibility": repo.visibility, "repository_access_level": "enabled"}

    def show_pull(self, pull):
        return {
            "iid": pull.number,
            "state": "opened" if pull.open else "merged" if pull.merged else "closed",
            "draft": pull.draft,
            "sha": pull.head,
            "author": self.user(pull.author),
            "web_url": self.pull_url(pull),
            "source_branch": pull.branch,
            "target_branch": pull.base,
            "source_project_id": FORK_PROJECT_ID if pull.fork else pull.repo.id,
            "target_project_id": pull.repo.id,
        }

    def _show_note(self, note):
        times = {"created_at": note.created, "updated_at": note.updated}
        shown = {"id": note.id, "body": note.body, "author": self.user(note.author), "system": False}
        shown |= {name: time.strftime("%Y-%m-%dT%H:%M:%S.000Z") for name, time in times.items()}
        resolution = {"resolvable": True, "resolved": note.thread.resolved} if note.thread else {"resolvable": False}
        return shown | resolution | {"type": "DiffNote" if note.thread else None}

    def _show_discussion(self, notes):
        shown = {"id": f"{notes[0].id:040x}", "individual_note": not notes[0].thread}
        shown["notes"] = [self._show_note(note) for note in notes]
        self.problems += self.contract.check_example([shown], "responses/discussions")
        return shown

    def _body(self, request):
        body = request.json["body"]
        if not 0 < len(body) <= MAX_BODY:
            raise Refusal(400, '400 Bad request - Note {:note=>["is too long"]}')
        self.problems += [f"the bot ran the quick action {action}" for action in quick_actions(body)]
        return body.rstrip()

    @route("GET", f"{API}/user")
    def get_user(self, request):
        self._authenticate(request)
        return 200, self.user(self.bot_login)

    @route("GET", f"{API}/users/<int:id>")
    def get_other_user(self, request, id):
        self._authenticate(request)
        [login] = [login for login, known in self.user_ids.items() if known == id]
        return 200, self.user(login) | {"bot": login in self.bots}

    @route("POST", "/api/graphql")
    def graphql(self, request):
        self._authenticate(request)
        notes = (note for repo in self.repos.values() for pull in repo.pulls.values() for note in pull.notes)
        found = [note for note in notes if f"gid://gitlab/Note/{note.id}" == request.json["variables"]["id"]]
        shown = ({"lastEditedBy": {"username": note.author} if note.edited else None} for note in found)
        return 200, {"data": {"note": next(shown, None)}}

    @route("GET", f"{API}/personal_access_tokens/self")
    def get_token(self, request):
        self._authenticate(request)
        return 200, {"scopes": self.token_scopes, "expires_at": None}

    @route("GET", f"{API}/projects")
    def list_projects(self, request):
        self._authenticate(request)
        least = int(request.args["min_access_level"])
        repos = [
            repo for repo in self.repos.values() if ACCESS_LEVELS.get(repo.members.get(self.bot_login), 0) >= least
        ]
        if request.args.get("archived") == "false":
            repos = [repo for repo in repos if not repo.archived]
        return self.page(request, repos, self._show_repo)

    @route("GET", PROJECT)
    def get_project(self, request, project):
        return 200, self._show_repo(self._repo(request, project))

    @route("GET", f"{PROJECT}/hooks")
    def list_hooks(self, request, project):
        repo = self._repo(request, project)
        if not repo.shows_hooks:
            raise Refusal(403, "403 Forbidden")
        return self.page(request, repo.hooks, lambda url: {"url": url, "alert_status": "executable"})

    @route("GET", f"{PROJECT}/members/<int:user_id>")
    @route("GET", f"{PROJECT}/members/all/<int:user_id>")
    def get_member(self, request, project, user_id):
        if self._repo(request, project).hides_members:
            raise Refusal(403, "403 Forbidden")
        for login, level in self._repo(request, project).members.items():
            if self.user_ids[login] == user_id:
                return 200, self.user(login) | {"access_level": ACCESS_LEVELS[level], "state": "active"}
        raise Refusal(404, "404 Not found")

    @route("GET", f"{PROJECT}/repository/commits/<sha>")
    def get_commit(self, request, project, sha):
        try:
            return 200, {"id": sha, "parent_ids": self._repo(request, project).git("rev-parse", f"{sha}^@").split()}
        except subprocess.CalledProcessError:
            raise Refusal(404, "404 Commit Not Found") from None

    @route("GET", f"{PROJECT}/merge_requests")
    def list_merge_requests(self, request, project):
        shown = [self.show_pull(pull) for pull in self._repo(request, project).pulls.values()]
        filters = request.args.keys() & {"state", "source_branch", "target_branch"}
        return self.page(request, [each for each in shown if all(each[f] == request.args[f] for f in filters)], dict)

    @route("GET", MERGE_REQUEST)
    def get_merge_request(self, request, **where):
        pull = self._pull(request, **where)
        pull.unprepared_reads -= 1
        shown = self.show_pull(pull) | {
            "head_pipeline": pull.head_pipeline and self.show_pipeline(pull.repo, pull.head_pipeline)
        }
        shown["diff_refs"] = _diff_refs(pull) if pull.unprepared_reads < 0 else None
        also = {"author": self.user(pull.author), "web_url": ""}
        self.problems += self.contract.check_example(shown, "responses/merge_request", also)
        return 200, shown

    @route("GET", f"{MERGE_REQUEST}/discussions")
    def list_discussions(self, request, **where):
        groups = {}
        for note in self._pull(request, **where).notes:
            groups.setdefault(note.thread or note, []).append(note)
        return self.page(request, groups.values(), self._show_discussion)

    @route("POST", f"{MERGE_REQUEST}/notes")
    def add_note(self, request, **where):
        return 201, self._show_note(self._pull(request, **where).comment(self.bot_login, self._body(request)))

    @route("PUT", f"{MERGE_REQUEST}/notes/<int:id>")
    @route("DELETE", f"{MERGE_REQUEST}/notes/<int:id>")
    def change_note(self, request, id, **where):
        pull = self._pull(request, **where)
        note = next((note for note in pull.notes if note.id == id), None)
        if note is None:
            raise Refusal(404, "404 Not found")
        if note.author != self.bot_login:
            raise Refusal(403, "403 Forbidden")
        if request.method == "DELETE":
            pull.delete(note)
            return 204, None
        pull.edit(note, self._body(request))
        return 200, self._show_note(note)

    @route("POST", f"{MERGE_REQUEST}/discussions")
    def add_discussion(self, request, **where):
        pull, position = self._pull(request, **where), request.json["position"]
        paths, place = (
            (position["old_path"], position["new_path"]),
            (position.get("old_line"), position.get("new_line")),
        )
        lines = [(line.old, line.new) for f in pull.files if (f.old_path, f.new_path) == paths for line in f.lines]
        if place not in lines or not _diff_refs(pull).items() <= position.items():
            raise Refusal(400, '400 Bad request - Note {:line_code=>["can\'t be blank", "must be a valid line code"]}')
        line = place[1] or place[0]
        thread = Thread(paths[1], "head" if place[1] else "base", line, line, pull.head)
        return 201, self._show_discussion([pull.comment(self.bot_login, self._body(request), thread)])

    @route("POST", f"{MERGE_REQUEST}/discussions/<id>/notes")
    def add_reply(self, request, id, **where):
        pull = self._pull(request, **where)
        [thread] = [thread for thread in pull.threads if thread.notes[0].id == int(id, 16)]
        return 201, self._show_note(pull.comment(self.bot_login, self._body(request), thread))

    @route("PUT", f"{MERGE_REQUEST}/discussions/<id>")
    def resolve_discussion(self, request, id, **where):
        [thread] = [thread for thread in self._pull(request, **where).threads if thread.notes[0].id == int(id, 16)]
        thread.resolved = request.json["resolved"]
        # GitLab counts this as an update of every note in the thread.
        for note in thread.notes:
            note.updated = self.now()
        return 200, self._show_discussion(thread.notes)


def _diff_refs(pull):
    return {"base_sha": pull.merge_base, "start_sha": pull.start_sha, "head_sha": pull.head}
