"""The verdict on a commit: a check run for an App, and a commit status for a token."""

from __future__ import annotations

import json
from typing import Any

from bot.forges.answers import one_line
from bot.forges.base import STATUS_NAME, Annotation, MergeGroupRef, PullRef, Ref, Stage, State, Status
from bot.forges.github.api import Api

MAX_DESCRIPTION_CHARACTERS = 140
MAX_TITLE_CHARACTERS = 255
MAX_ANNOTATIONS = 50
MAX_ANNOTATION_CHARACTERS = 8000
RUNNING = "Reviewing"


def ref_of_check_run(repository: str, external_id: str) -> Ref | None:
    """What a check run was about. Its event does not name a pull request from a fork, or a merge group."""
    try:
        subject = json.loads(external_id)
    except ValueError:
        return None
    match subject:
        case int(number):
            return PullRef(repository, number)
        case {"head_ref": str(head_ref), "head_sha": str(head_sha), "base_sha": str(base_sha)}:
            return MergeGroupRef(repository, head_ref, head_sha, base_sha)
    return None


def _external_id(ref: Ref) -> str:
    if isinstance(ref, PullRef):
        return str(ref.number)
    return json.dumps({"head_ref": ref.head_ref, "head_sha": ref.head_sha, "base_sha": ref.base_sha})


class CommitStatuses:
    def __init__(self, api: Api) -> None:
        self._api = api

    def stage(self, repository: str, sha: str) -> Stage:
        newest_first = self._api.pages(repository, f"/repos/{repository}/commits/{sha}/statuses")
        states = (status["state"] for status in newest_first if status["context"].lower() == STATUS_NAME)
        state = next(states, None)
        return "missing" if state is None else "running" if state == "pending" else "final"

    def start(self, ref: Ref, sha: str) -> None:
        self._post(ref, sha, "pending", RUNNING)

    def finish(self, ref: Ref, sha: str, status: Status) -> None:
        self._post(ref, sha, State.SUCCESS if status.state is State.NEUTRAL else status.state, status.title, status.url)

    def _post(self, ref: Ref, sha: str, state: str, title: str, url: str = "") -> None:
        fields = {"context": STATUS_NAME, "state": state, "description": one_line(title, MAX_DESCRIPTION_CHARACTERS)}
        self._api.repo(ref.repository, "POST", f"/statuses/{sha}", fields | ({"target_url": url} if url else {}))


class CheckRuns:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._running: dict[str, int] = {}

    def _latest(self, repository: str, sha: str) -> Any:
        path = f"/repos/{repository}/commits/{sha}/check-runs"
        runs = self._api.pages(repository, path, "check_runs", check_name=STATUS_NAME, app_id=self._app_id())
        return next(runs, None)

    def _app_id(self) -> str | None:
        # An App may also sign with its client id, which this filter does not take.
        app_id = self._api.connection.app_id
        return app_id if app_id.isdecimal() else None

    def _unfinished_run(self, repository: str, sha: str) -> int | None:
        """One that a run before this left behind, by dying or by losing the answer to its write."""
        run = self._latest(repository, sha)
        return run["id"] if run and run["status"] != "completed" else None

    def stage(self, repository: str, sha: str) -> Stage:
        run = self._latest(repository, sha)
        return "missing" if run is None else "final" if run["status"] == "completed" else "running"

    def start(self, ref: Ref, sha: str) -> None:
        fields = {"name": STATUS_NAME, "head_sha": sha, "external_id": _external_id(ref), "status": "in_progress"}
        self._running[sha] = (
            self._unfinished_run(ref.repository, sha)
            or self._api.repo(ref.repository, "POST", "/check-runs", fields)["id"]
        )

    def finish(self, ref: Ref, sha: str, status: Status) -> None:
        fields = {
            "external_id": _external_id(ref),
            "status": "completed",
            # A check run has no state for an error, and every other conclusion that blocks says something untrue.
            "conclusion": State.FAILURE if status.state is State.ERROR else status.state,
            "output": {
                "title": one_line(status.title, MAX_TITLE_CHARACTERS),
                "summary": status.details,
                "annotations": [_annotation(each) for each in status.annotations[:MAX_ANNOTATIONS]],
            },
        }
        # Updates append annotations, so a finished run is never written again; a new one takes its place.
        if run := self._running.pop(sha, None) or self._unfinished_run(ref.repository, sha):
            self._api.repo(ref.repository, "PATCH", f"/check-runs/{run}", fields)
        else:
            self._api.repo(ref.repository, "POST", "/check-runs", {"name": STATUS_NAME, "head_sha": sha, **fields})


def _annotation(annotation: Annotation) -> dict[str, Any]:
    return {
        "path": annotation.path,
        "start_line": annotation.line,
        "end_line": annotation.line,
        "annotation_level": annotation.level,
        "title": one_line(annotation.title, MAX_TITLE_CHARACTERS),
        "message": annotation.message[:MAX_ANNOTATION_CHARACTERS],
    }
