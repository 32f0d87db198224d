"""The verdict on a commit: a check run for an App, and a commit status for a token."""

from __future__ import annotations

from typing import Any

from github.CheckRun import CheckRun
from github.CommitStatus import CommitStatus
from github.GithubObject import NotSet

from bot.forges.answers import one_line
from bot.forges.base import STATUS_NAME, Annotation, Ref, Stage, State, Status
from bot.forges.github.api import Api
from bot.forges.github.subjects import external_id_of

MAX_DESCRIPTION_CHARACTERS = 140
MAX_TITLE_CHARACTERS = 255
MAX_ANNOTATIONS = 50
MAX_ANNOTATION_CHARACTERS = 8000
RUNNING = "Reviewing"


class CommitStatuses:
    def __init__(self, api: Api) -> None:
        self._api = api

    def _latest(self, repository: str, sha: str) -> CommitStatus | None:
        with self._api.reading(repository, "a commit's statuses") as repo:
            newest_first = repo.get_commit(sha).get_statuses()
            return next((status for status in newest_first if status.context.lower() == STATUS_NAME), None)

    def stage(self, repository: str, sha: str) -> Stage:
        latest = self._latest(repository, sha)
        return "missing" if latest is None else "running" if latest.state == "pending" else "final"

    def shows(self, repository: str, sha: str, status: Status) -> bool:
        latest = self._latest(repository, sha)
        return latest is not None and (latest.state, latest.description) == _as_commit_status(status)

    def start(self, ref: Ref, sha: str) -> None:
        self._post(ref, sha, "pending", RUNNING, "")

    def finish(self, ref: Ref, sha: str, status: Status) -> None:
        self._post(ref, sha, *_as_commit_status(status), status.url)

    def _post(self, ref: Ref, sha: str, state: str, description: str, url: str) -> None:
        with self._api.writing(ref.repository, "the status") as repo:
            repo.get_commit(sha).create_status(state, url or NotSet, description, STATUS_NAME)


class CheckRuns:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._running: dict[str, int] = {}

    def _latest(self, repository: str, sha: str) -> CheckRun | None:
        # An App may also sign with its client id, which a run need not give.
        app_id = self._api.connection.app_id
        with self._api.reading(repository, "a commit's check runs") as repo:
            runs = repo.get_commit(sha).get_check_runs(check_name=STATUS_NAME)
            own = (run for run in runs if not app_id.isdecimal() or run.app.id == int(app_id))
            return max(own, key=lambda run: run.id, default=None)

    def _unfinished_run(self, repository: str, sha: str) -> int | None:
        """One that a run before this left behind, by dying or by losing the answer to its write."""
        run = self._latest(repository, sha)
        return run.id if run and run.status != "completed" else None

    def stage(self, repository: str, sha: str) -> Stage:
        run = self._latest(repository, sha)
        return "missing" if run is None else "final" if run.status == "completed" else "running"

    def shows(self, repository: str, sha: str, status: Status) -> bool:
        run = self._latest(repository, sha)
        if run is None or (run.conclusion, run.output.title) != _as_check_run(status):
            return False
        return not status.details or (run.output.summary or "").strip() == status.details.strip()

    def start(self, ref: Ref, sha: str) -> None:
        if (run := self._unfinished_run(ref.repository, sha)) is None:
            with self._api.writing(ref.repository, "the check run") as repo:
                run = repo.create_check_run(STATUS_NAME, sha, external_id=external_id_of(ref), status="in_progress").id
        self._running[sha] = run

    def finish(self, ref: Ref, sha: str, status: Status) -> None:
        conclusion, title = _as_check_run(status)
        annotations = [_annotation(each) for each in status.annotations[:MAX_ANNOTATIONS]]
        fields: dict[str, Any] = {
            "external_id": external_id_of(ref),
            "status": "completed",
            "conclusion": conclusion,
            "output": {"title": title, "summary": status.details, "annotations": annotations},
        }
        if status.url:
            fields["details_url"] = status.url
        # Updates append annotations, so a finished run is never written again; a new one takes its place.
        run = self._running.pop(sha, None) or self._unfinished_run(ref.repository, sha)
        with self._api.writing(ref.repository, "the check run") as repo:
            if run:
                repo.get_check_run(run).edit(**fields)
            else:
                repo.create_check_run(STATUS_NAME, sha, **fields)


def _as_commit_status(status: Status) -> tuple[str, str]:
    state = State.SUCCESS if status.state is State.NEUTRAL else status.state
    return state, one_line(status.title, MAX_DESCRIPTION_CHARACTERS)


def _as_check_run(status: Status) -> tuple[str, str]:
    # A check run has no state for an error, and every other conclusion that blocks says something untrue.
    return State.FAILURE if status.state is State.ERROR else status.state, one_line(status.title, MAX_TITLE_CHARACTERS)


def _annotation(annotation: Annotation) -> dict[str, Any]:
    return {
        "path": annotation.path,
        "start_line": annotation.line,
        "end_line": annotation.line,
        "annotation_level": annotation.level,
        "title": one_line(annotation.title, MAX_TITLE_CHARACTERS),
        "message": annotation.message[:MAX_ANNOTATION_CHARACTERS],
    }
