"""GitHub's commit statuses and check runs."""

from tests.standins.github_app import API
from tests.standins.model import Status
from tests.standins.server import Refusal, route

REPO = f"{API}/repos/<owner>/<name>"


class CheckRoutes:
    @route("POST", f"{REPO}/statuses/<sha>")
    def add_status(self, request, sha, **where):
        repo, fields = self.repo(request, **where, permission="statuses"), request.json
        caller, description = self.caller(request), fields.get("description") or ""
        if caller.kind == "user" and repo.members.get(caller.login) != "write":
            raise Refusal(404, "Not Found")
        if len(description) > 140 or any(ord(char) > 0xFFFF for char in description):
            raise Refusal(422, "Validation Failed", errors=["description is too long, or holds 4-byte Unicode"])
        if len(repo.statuses[sha]) >= 1000:
            raise Refusal(422, "Validation Failed", errors=["This SHA and context has reached the maximum"])
        status = Status(self.next_id(), fields["context"], fields["state"], description, fields.get("target_url"))
        repo.statuses[sha].append(status)
        return 201, _show_status(status)

    @route("GET", f"{REPO}/statuses/<sha>")
    def list_statuses(self, request, sha, **where):
        statuses = reversed(self.repo(request, **where, permission="statuses").statuses[sha])
        return self.page(request, [status for status in statuses if not status.check_run], _show_status)

    def _checks(self, request, where):
        repo = self.repo(request, **where, permission="checks")
        if self.caller(request).kind == "user":
            raise Refusal(403, "You must authenticate via a GitHub App.")
        return repo.statuses

    @route("POST", f"{REPO}/check-runs")
    def add_check_run(self, request, **where):
        statuses = self._checks(request, where)
        run = Status(self.next_id(), request.json["name"], "pending", check_run=True)
        _update(run, request.json)
        statuses[request.json["head_sha"]].append(run)
        return 201, self._show_run(run)

    @route("PATCH", f"{REPO}/check-runs/<int:id>")
    def update_check_run(self, request, id, **where):
        [run] = [run for runs in self._checks(request, where).values() for run in runs if run.id == id]
        _update(run, request.json)
        return 200, self._show_run(run)

    @route("GET", f"{REPO}/commits/<sha>/check-runs")
    def list_check_runs(self, request, sha, **where):
        runs = self.repo(request, **where, permission="checks").statuses[sha]
        runs = [run for run in runs if run.check_run and run.name == request.args.get("check_name", run.name)]
        if request.args.get("filter", "latest") == "latest":
            runs = {run.name: run for run in runs}.values()
        return self.page(request, reversed(runs), self._show_run, "check_runs")

    def _show_run(self, run):
        pending = run.state == "pending"
        progress = {"status": "in_progress" if pending else "completed", "conclusion": None if pending else run.state}
        more = {"output": {"title": run.description, "summary": run.details}, "app": {"id": int(self.app_id)}}
        return {"id": run.id, "name": run.name, "external_id": run.external_id, **progress, **more}


def _show_status(status):
    return {"id": status.id, "context": status.name, "state": status.state, "description": status.description}


def _update(run, fields):
    output = fields.get("output", {"title": run.description, "summary": run.details})
    annotations = output.get("annotations", [])
    if (
        (fields.get("status") == "completed" and "conclusion" not in fields)
        or not {"title", "summary"} <= output.keys()
        or len(output["summary"].encode()) > 65535
        or len(annotations) > 50
        or any(len(each.get("title", "")) > 255 or len(each["message"].encode()) > 65536 for each in annotations)
    ):
        raise Refusal(422, "Validation Failed")
    run.state = fields.get("conclusion", run.state)
    run.external_id = fields.get("external_id", run.external_id)
    run.description, run.details = output["title"], output["summary"]
    run.annotations += annotations
