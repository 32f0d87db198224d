"""GitLab's pipelines, and the commit statuses that join them as jobs."""

from tests.standins.model import Pipeline, Status
from tests.standins.server import Refusal, route

API = "/api/v4"
PROJECT = f"{API}/projects/<project>"
FORK_PROJECT_ID = 9


class PipelineRoutes:
    # Older releases have no skipped.
    job_states = ("pending", "running", "success", "failed", "canceled", "skipped")

    def run_pipeline(self, pull, kind="head", jobs=None, status="created"):
        """Starts its own pipeline: on its `branch` or `head`, or on the result of a `merge` or a `train`.

        With no `jobs` it has `status`: skipped for `[skip ci]`, or failed for a fault in its YAML.
        """
        ref = pull.branch if kind == "branch" else f"refs/merge-requests/{pull.number}/{kind}"
        base, train = pull.repo.tip(pull.base), pull.repo.train
        if kind == "train":
            base = train[-1].head_pipeline.sha if train else base
            train.append(pull)
        sha = pull.head if kind in ("branch", "head") else pull.repo.merge_commit(base, pull.head)
        if kind == "train":
            pull.repo.set_ref(ref, sha)
        # A merge request is on a train only for as long as that pipeline runs.
        jobs = (("running",) if kind == "train" else ("success",)) if jobs is None else jobs
        project = FORK_PROJECT_ID if pull.fork else pull.repo.id
        pull.head_pipeline = Pipeline(
            self.next_id(), project, sha, ref, "push" if kind == "branch" else "merge_request_event", jobs, status
        )
        pull.pipeline_head = pull.head
        pull.repo.pipelines.append(pull.head_pipeline)
        return pull.head_pipeline

    def shown_status(self, pull):
        """A merge request shows the jobs of its head pipeline, if that is for its newest commit."""
        pipeline = pull.head_pipeline
        if pull.pipeline_head != pull.head:
            return None
        return next((job for job in reversed(pull.repo.statuses[pipeline.sha]) if job.pipeline is pipeline), None)

    def pipeline_status(self, repo, pipeline):
        """GitLab works it out from the jobs, once there is one."""
        states = {job["status"] for job in self._jobs(repo, pipeline.sha) if job["pipeline_id"] == pipeline.id}
        worst_first = ("running", "failed", "canceled", "success", "skipped")
        known = ({"manual": "skipped"}.get(state, state) for state in states)
        return min(known, key=worst_first.index, default=pipeline.without_jobs)

    def gate(self, pull):
        """The status that "Pipelines must succeed" goes by."""
        return self.pipeline_status(pull.repo, pull.head_pipeline) if pull.pipeline_head == pull.head else None

    def show_pipeline(self, repo, pipeline):
        shown = {name: getattr(pipeline, name) for name in ("id", "project_id", "sha", "ref", "source")}
        return shown | {"status": self.pipeline_status(repo, pipeline)}

    def _jobs(self, repo, sha):
        latest = {(job.pipeline, job.name): job for job in repo.statuses[sha]}.values()
        own = [
            Status(0, "test", state, pipeline=each) for each in repo.pipelines if each.sha == sha for state in each.jobs
        ]
        return [_show_status(job) for job in (*own, *latest)]

    @route("GET", f"{PROJECT}/merge_trains")
    def list_train_cars(self, request, project):
        def show(pull):
            pipeline = self.show_pipeline(pull.repo, pull.head_pipeline)
            return {"merge_request": {"iid": pull.number}, "pipeline": pipeline, "target_branch": pull.base}

        train = self._repo(request, project).train
        return self.page(request, train if request.args.get("sort") == "asc" else train[::-1], show)

    @route("GET", f"{PROJECT}/repository/commits/<sha>/statuses")
    def list_statuses(self, request, project, sha):
        shown = self._jobs(self._repo(request, project), sha)
        filters = request.args.keys() & {"name", "pipeline_id", "ref"}
        return self.page(request, [job for job in shown if all(str(job[f]) == request.args[f] for f in filters)], dict)

    @route("POST", f"{PROJECT}/statuses/<sha>")
    def add_status(self, request, project, sha):
        repo, fields = self._repo(request, project), request.json
        if repo.members.get(self.bot_login) != "write":
            raise Refusal(403, "403 Forbidden")
        if any(len(fields.get(name) or "") > 255 for name in ("description", "target_url", "ref")):
            raise Refusal(400, {"description": ["is too long (maximum is 255 characters)"]})
        if fields["state"] not in self.job_states:
            raise Refusal(400, "state does not have a valid value")
        pipeline = self._pipeline_for(repo, sha, fields)
        state = {"running": "pending", "failed": "failure"}.get(fields["state"], fields["state"])
        jobs = [job for job in repo.statuses[sha] if job.pipeline is pipeline and job.name == fields["name"]]
        if not (jobs and jobs[-1].state == "pending"):
            jobs.append(Status(self.next_id(), fields["name"], state, pipeline=pipeline))
            repo.statuses[sha].append(jobs[-1])
        elif state in ("pending", "skipped"):
            raise Refusal(400, "Cannot transition status via :run from :running (Reason(s): Status cannot transition)")
        jobs[-1].state, jobs[-1].description, jobs[-1].url = state, fields.get("description"), fields.get("target_url")
        # Whichever pipeline of a branch's newest commit was last written to becomes the gate.
        for pull in repo.pulls.values():
            if (pull.branch, pull.head, pull.fork) == (pipeline.ref, sha, False):
                pull.head_pipeline, pull.pipeline_head = pipeline, sha
        return 201, _show_status(jobs[-1])

    def _pipeline_for(self, repo, sha, fields):
        wanted = {"sha": sha, "project_id": repo.id, "ref": fields.get("ref"), "id": fields.get("pipeline_id")}
        for pipeline in reversed(repo.pipelines):
            if all(value in (None, getattr(pipeline, name)) for name, value in wanted.items()):
                return pipeline
        if wanted["id"]:
            raise Refusal(404, "404 Pipeline for pipeline_id, sha and ref Not Found")
        pulls = [pull for pull in repo.pulls.values() if pull.head == sha]
        ref = wanted["ref"] or next((pull.branch for pull in pulls if not pull.fork), None)
        if ref is None:
            raise Refusal(404, "404 References for commit Not Found")
        pipeline = Pipeline(self.next_id(), repo.id, sha, ref)
        repo.pipelines.append(pipeline)
        for pull in pulls:
            if pull.pipeline_head != sha and ref == (pull.head_ref if pull.fork else pull.branch):
                pull.head_pipeline, pull.pipeline_head = pipeline, sha
        return pipeline


def _show_status(job):
    state = {"pending": "running", "failure": "failed"}.get(job.state, job.state)
    shown = {"id": job.id, "name": job.name, "description": job.description, "allow_failure": state == "manual"}
    return shown | {"status": state, "ref": job.pipeline.ref, "pipeline_id": job.pipeline.id}
