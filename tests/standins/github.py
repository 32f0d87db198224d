"""GitHub's REST and GraphQL APIs, at the paths of Enterprise Server."""

import re
from urllib.parse import unquote

from bot.forges.base import Connection
from tests.standins.contracts import Contract
from tests.standins.github_app import API, AppRoutes, stamp
from tests.standins.github_checks import REPO, CheckRoutes
from tests.standins.github_events import Events
from tests.standins.model import Thread
from tests.standins.server import Refusal, StandIn, route

MAX_BODY = 65536


class GitHubStandIn(AppRoutes, CheckRoutes, Events, StandIn):
    name = "github"
    head_ref = "refs/pull/{}/head"
    default_page_size = 30
    rate_limit_answer = 403, "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
    contract = Contract("github", API)

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.api_url = self.url + API
        self.init_app()

    def connection(self, app=False):
        credentials = {"app_id": self.app_id, "private_key": self.private_key} if app else {"token": self.token}
        return Connection("github", self.api_url, **credentials, pauses=False)

    def environment(self, app=False):
        credentials = {"APP_ID": self.app_id, "PRIVATE_KEY": self.private_key} if app else {"TOKEN": self.token}
        settings = {"URL": self.api_url, "WEBHOOK_SECRET": self.webhook_secret, **credentials}
        return {f"FORESHOCK_GITHUB_{name}": value for name, value in settings.items()}

    def pull_url(self, pull):
        return f"{pull.repo.url}/pull/{pull.number}"

    def shown_status(self, pull):
        return pull.repo.status_of(pull.head)

    def user(self, login):
        return {"login": login, "id": self.user_ids[login], "type": "Bot" if login.endswith("[bot]") else "User"}

    def repo(self, request, owner, name, permission="metadata", level=None):
        caller, repo = self.caller(request), self.repos.get(f"{owner}/{name}")
        if repo and repo.refuses_tokens:
            raise Refusal(403, "The organization has an IP allow list enabled, and your IP address is not permitted")
        if not self.sees(caller, repo):
            raise Refusal(404, "Not Found")
        level = level or ("read" if request.method == "GET" else "write")
        if not caller.may(permission, level) or (level == "write" and not self.covers(caller, repo)):
            raise Refusal(403, "Resource not accessible by integration")
        return repo

    def _pull(self, request, number, **where):
        pulls = self.repo(request, **where, permission="pull_requests").pulls
        if number not in pulls:
            raise Refusal(404, "Not Found")
        return pulls[number]

    def show_repo(self, repo):
        push = repo.members.get(self.bot_login) == "write"
        shown = {"id": repo.id, "full_name": repo.name, "private": repo.private, "visibility": repo.visibility}
        shown["default_branch"] = "main"
        return shown | {"archived": repo.archived, "permissions": {"admin": False, "pull": True, "push": push}}

    def show_pull(self, pull):
        return {
            "number": pull.number,
            "state": "open" if pull.open else "closed",
            "draft": pull.draft,
            "html_url": self.pull_url(pull),
            "user": self.user(pull.author),
            "head": {"sha": pull.head, "ref": pull.branch, "repo": {"id": 9 if pull.fork else pull.repo.id}},
            "base": {
                "sha": pull.start_sha,
                "ref": pull.base,
                "repo": {"id": pull.repo.id, "visibility": pull.repo.visibility},
            },
        }

    def _show_note(self, pull, note):
        fragment = f"discussion_r{note.id}" if note.thread else f"issuecomment-{note.id}"
        shown = {"id": note.id, "node_id": f"C_{note.id}", "body": note.body, "user": self.user(note.author)}
        shown |= {"created_at": stamp(note.created), "updated_at": stamp(note.updated)}
        if note.thread and note is not note.thread.notes[0]:
            shown["in_reply_to_id"] = note.thread.notes[0].id
        return shown | {"html_url": f"{self.pull_url(pull)}#{fragment}"}

    @route("GET", f"{API}/user")
    def get_user(self, request):
        caller = self.caller(request)
        if caller.kind != "user":
            raise Refusal(403, "Resource not accessible by integration")
        return 200, self.user(caller.login), {"X-OAuth-Scopes": self.token_scopes}

    @route("GET", f"{API}/user/repos")
    def list_user_repos(self, request):
        login = self.caller(request).login
        return self.page(request, [repo for repo in self.repos.values() if login in repo.members], self.show_repo)

    @route("GET", f"{API}/installation/repositories")
    def list_installed_repos(self, request):
        caller = self.caller(request)
        repos = [repo for repo in self.repos.values() if self.covers(caller, repo)]
        return self.page(request, repos, self.show_repo, "repositories")

    @route("GET", REPO)
    def get_repo(self, request, **where):
        repo = self.repos.get("{owner}/{name}".format(**where))
        if repo and not repo.private and "Authorization" not in request.headers:
            return 200, self.show_repo(repo)
        return 200, self.show_repo(self.repo(request, **where))

    @route("GET", f"{REPO}/collaborators/<login>/permission")
    def get_permission(self, request, login, **where):
        repo = self.repo(request, **where)
        if repo.hides_members:
            raise Refusal(403, "Must have push access to view collaborator permission.")
        level = repo.members.get(unquote(login), "read" if repo.readable_by(login) else "none")
        return 200, {"permission": level, "role_name": level}

    @route("GET", f"{REPO}/branches/main")
    def get_branch(self, request, **where):
        repo = self.repo(request, **where, permission="contents")
        if repo.hides_code:
            raise Refusal(403, "Resource not accessible by personal access token")
        checks = {"contexts": ["foreshock"] if repo.requires_check is True else []}
        return 200, {"name": "main", "protection": {"required_status_checks": checks}}

    @route("GET", f"{REPO}/rules/branches/main")
    def list_rules(self, request, **where):
        rule = {"type": "required_status_checks", "parameters": {"required_status_checks": [{"context": "foreshock"}]}}
        return 200, [rule] if self.repo(request, **where).requires_check == "ruleset" else []

    @route("GET", f"{REPO}/hooks")
    def list_hooks(self, request, **where):
        repo = self.repo(request, **where)
        if not repo.shows_hooks:
            raise Refusal(404, "Not Found")
        hooks = repo.hooks.items()
        return 200, [{"active": True, "config": {"url": url}, "last_response": {"code": code}} for url, code in hooks]

    @route("GET", f"{REPO}/git/matching-refs/<path:prefix>")
    def list_refs(self, request, prefix, **where):
        repo = self.repo(request, **where, permission="contents")
        lines = repo.git("for-each-ref", "--format=%(refname) %(objectname)", f"refs/{unquote(prefix)}").splitlines()
        return 200, [{"ref": ref, "object": {"type": "commit", "sha": sha}} for ref, sha in map(str.split, lines)]

    @route("GET", f"{REPO}/pulls")
    def list_pulls(self, request, **where):
        pulls = self.repo(request, **where, permission="pull_requests").pulls.values()
        return self.page(
            request,
            [pull for pull in pulls if pull.open and request.args.get("base") in (None, pull.base)],
            self.show_pull,
        )

    @route("GET", f"{REPO}/commits/<sha>/pulls")
    def list_pulls_of_commit(self, request, sha, **where):
        pulls = self.repo(request, **where, permission="pull_requests").pulls.values()
        # A commit that only a fork holds is not found this way.
        found = [pull for pull in pulls if pull.open and not pull.fork and sha in (pull.head, pull.previous_head)]
        return self.page(request, found, self.show_pull)

    @route("GET", f"{REPO}/pulls/<int:number>")
    def get_pull(self, request, **where):
        return 200, self.show_pull(self._pull(request, **where))

    @route("GET", f"{REPO}/<any(issues, pulls):kind>/<int:number>/comments")
    def list_comments(self, request, kind, **where):
        pull = self._pull(request, **where)
        notes = [note for note in pull.notes if bool(note.thread) == (kind == "pulls") and not note.is_review]
        return self.page(request, notes, lambda note: self._show_note(pull, note))

    @route("POST", f"{REPO}/issues/<int:number>/comments")
    def add_comment(self, request, **where):
        pull = self._pull(request, **where)
        return 201, self._show_note(pull, pull.comment(self.caller(request).login, _body(request.json)))

    @route("PATCH", f"{REPO}/<any(issues, pulls):kind>/comments/<int:id>")
    @route("DELETE", f"{REPO}/<any(issues, pulls):kind>/comments/<int:id>")
    def change_comment(self, request, kind, id, **where):
        for pull in self.repo(request, **where, permission="pull_requests").pulls.values():
            for note in pull.notes:
                if note.id == id and bool(note.thread) == (kind == "pulls"):
                    if request.method == "DELETE":
                        pull.delete(note)
                        return 204, None
                    pull.edit(note, _body(request.json))
                    return 200, self._show_note(pull, note)
        raise Refusal(404, "Not Found")

    @route("GET", f"{REPO}/pulls/<int:number>/reviews")
    def list_reviews(self, request, **where):
        def show(note):
            shown = {"id": note.id, "node_id": f"C_{note.id}", "body": note.body, "user": self.user(note.author)}
            url = f"{self.pull_url(pull)}#pullrequestreview-{note.id}"
            return shown | {"state": "COMMENTED", "submitted_at": stamp(note.created), "html_url": url}

        pull = self._pull(request, **where)
        return self.page(request, [note for note in pull.notes if note.is_review], show)

    @route("POST", f"{REPO}/pulls/<int:number>/comments/<int:id>/replies")
    def add_reply(self, request, id, **where):
        pull = self._pull(request, **where)
        [thread] = [thread for thread in pull.threads if thread.notes[0].id == id]
        return 201, self._show_note(pull, pull.comment(self.caller(request).login, _body(request.json), thread))

    @route("POST", f"{REPO}/pulls/<int:number>/reviews")
    def add_review(self, request, **where):
        pull, review = self._pull(request, **where), request.json
        if review.get("event") != "COMMENT" or not review.get("body"):
            raise Refusal(422, "Unprocessable Entity", errors=["A review needs an event and a body"])
        if review.get("commit_id", pull.head) != pull.head:
            raise Refusal(422, "Unprocessable Entity", errors=["The commitOID is not part of the pull request"])
        placed = [(_thread(pull, comment), _body(comment)) for comment in review["comments"]]
        for thread, body in placed:
            pull.comment(self.caller(request).login, body, thread)
        pull.reviews.append(review["body"])
        return 200, {"id": self.next_id(), "state": "COMMENTED"}

    @route("POST", f"{REPO}/pulls/<int:number>/comments")
    def add_line_comment(self, request, **where):
        pull = self._pull(request, **where)
        note = pull.comment(self.caller(request).login, _body(request.json), _thread(pull, request.json))
        return 201, self._show_note(pull, note)

    @route("POST", "/api/graphql")
    def graphql(self, request):
        caller, query, variables = self.caller(request), request.json["query"], request.json["variables"]
        if re.search(r"\bviewer\b", query):
            return 200, {"data": {"viewer": {"login": caller.login}}}
        if "lastEditedAt" in query:
            notes = (note for repo in self.repos.values() for pull in repo.pulls.values() for note in pull.notes)
            found = [note for note in notes if f"C_{note.id}" == variables["id"]]
            nodes = ({"lastEditedAt": stamp(note.updated) if note.edited else None} for note in found)
            return 200, {"data": {"node": next(nodes, None)}}
        if mutation := re.search(r"\b(un)?resolveReviewThread\(", query):
            if not caller.may("contents", "write"):
                error = {"type": "FORBIDDEN", "message": "Resource not accessible by integration"}
                return 200, {"data": None, "errors": [error]}
            threads = (
                thread for repo in self.repos.values() for pull in repo.pulls.values() for thread in pull.threads
            )
            [thread] = [thread for thread in threads if f"PRRT_{thread.notes[0].id}" == variables["thread"]]
            thread.resolved = not mutation[1]
            return 200, {"data": {mutation[0][:-1]: {"clientMutationId": None}}}
        threads = (
            self.repo(request, variables["owner"], variables["name"], level="read").pulls[variables["number"]].threads
        )
        start = int(variables.get("after") or 0)
        end = start + self.max_page_size
        nodes = [
            {
                "id": f"PRRT_{thread.notes[0].id}",
                "isResolved": thread.resolved,
                "comments": {"nodes": [{"fullDatabaseId": str(thread.notes[0].id)}]},
            }
            for thread in threads[start:end]
        ]
        page = {"nodes": nodes, "pageInfo": {"hasNextPage": end < len(threads), "endCursor": str(end)}}
        return 200, {"data": {"repository": {"pullRequest": {"reviewThreads": page}}}}


def _body(fields):
    if not 0 < len(fields.get("body", "")) <= MAX_BODY:
        raise Refusal(422, "Validation Failed", errors=[f"Body is too long (maximum is {MAX_BODY} characters)"])
    return fields["body"]


def _thread(pull, comment):
    def hunk(number, side):
        lines = (line for file in pull.files if file.new_path == comment["path"] for line in file.lines)
        return next((line.hunk for line in lines if number == (line.new if side == "RIGHT" else line.old)), None)

    line, side = comment["line"], comment.get("side", "RIGHT")
    if hunk(line, side) is None:
        raise Refusal(422, "Unprocessable Entity", errors=["Line could not be resolved"])
    start = comment.get("start_line", line)
    if "start_line" in comment and (start >= line or hunk(start, comment["start_side"]) != hunk(line, side)):
        raise Refusal(422, "Unprocessable Entity", errors=["Start line must be part of the same hunk as the line"])
    return Thread(comment["path"], "head" if side == "RIGHT" else "base", line, start, pull.head)
