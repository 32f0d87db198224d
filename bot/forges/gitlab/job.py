"""A job of a GitLab pipeline. Either a merge request's pipeline or its branch's can be the one that gates it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import requests
from gitlab import Gitlab
from gitlab.exceptions import GitlabError

from bot.forges import connect
from bot.forges.base import REQUEST_TIMEOUT_SECONDS, CloneAccess, Connection, PullRef, Temporary
from bot.forges.job import Commits, Job, MovedBranch, NoSubject, Subject

_NO_TOKEN = "Nothing will be posted, since a job's own token cannot: set FORESHOCK_GITLAB_TOKEN."


class RunnerJob(Job):
    holds_the_gate = True

    @property
    def is_public(self) -> bool:
        return self.environment.get("CI_PROJECT_VISIBILITY") != "private"

    def connection(self, known: Sequence[Connection]) -> Connection:
        server = self._variable("CI_SERVER_URL").rstrip("/")
        own = (each for each in known if each.forge == "gitlab" and each.url.lower() == server.lower())
        return next(own, Connection("gitlab", server))

    def subjects(self, connection: Connection) -> list[Subject]:
        variables = self.environment
        if variables.get("CI_MERGE_REQUEST_IID"):
            return [self._of_merge_request_pipeline(connection)]
        if not (branch := variables.get("CI_COMMIT_BRANCH")):
            raise NoSubject("this pipeline is for no merge request and no branch; give the job the template's rules")
        project, default = self._variable("CI_PROJECT_PATH"), self._variable("CI_DEFAULT_BRANCH")
        references = re.findall(r"([\w./-]*)!(\d+)", variables.get("CI_OPEN_MERGE_REQUESTS", ""))
        subjects = [
            self._of_branch_pipeline(connection, PullRef(path or project, int(iid))) for path, iid in references
        ]
        if branch == default or variables.get("CI_COMMIT_REF_PROTECTED") == "true":
            return [MovedBranch(project, f"refs/heads/{branch}", variables.get("CI_COMMIT_BEFORE_SHA", "")), *subjects]
        # Opening a merge request starts no branch pipeline, so this one will be its gate.
        notice = f"The branch has no merge request yet, so it is compared with {default}."
        return subjects or [replace(self._pushed(project, f"refs/heads/{default}", notice), base_is_guessed=True)]

    def _of_merge_request_pipeline(self, connection: Connection) -> Subject:
        url = self._variable("CI_MERGE_REQUEST_PROJECT_URL")
        project = url.removeprefix(self._variable("CI_SERVER_URL")).strip("/")
        number = int(self._variable("CI_MERGE_REQUEST_IID"))
        if connection.token:
            return PullRef(project, number)
        target = f"refs/heads/{self._variable('CI_MERGE_REQUEST_TARGET_BRANCH_NAME')}"
        inside = self.environment.get("CI_MERGE_REQUEST_SOURCE_PROJECT_URL") == url
        if self.environment.get("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train":
            # This commit holds the merge requests ahead on the train, and the target's is that of the one just ahead.
            ends = self._variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), self._variable("CI_COMMIT_SHA")
            return self._commits(project, *ends, inside, _NO_TOKEN)
        return self._commits(project, target, f"refs/merge-requests/{number}/head", inside, _NO_TOKEN)

    def _of_branch_pipeline(self, connection: Connection, ref: PullRef) -> Subject:
        if connection.token:
            pull = connect(connection).pull(ref)
            if pull.head_sha == self._variable("CI_COMMIT_SHA"):
                return ref
            notice = "Nothing will be posted, since this pipeline's commit is not the head of the merge request."
            return self._pushed(ref.repository, pull.base_ref, notice)
        if target := self._target_branch(ref):
            return self._pushed(ref.repository, f"refs/heads/{target}", _NO_TOKEN)
        default = self._variable("CI_DEFAULT_BRANCH")
        notice = f"{_NO_TOKEN} Nor may it ask for the target branch, so {default} is taken."
        return self._pushed(ref.repository, f"refs/heads/{default}", notice)

    def _target_branch(self, ref: PullRef) -> str | None:
        """None on the older releases of GitLab, whose job tokens cannot read a merge request."""
        token = self._variable("CI_JOB_TOKEN")
        client = Gitlab(self._variable("CI_SERVER_URL"), job_token=token, timeout=REQUEST_TIMEOUT_SECONDS)
        try:
            return str(client.projects.get(ref.repository, lazy=True).mergerequests.get(ref.number).target_branch)
        except (GitlabError, requests.RequestException) as error:
            if isinstance(error, GitlabError) and error.response_code in (401, 403, 404):
                return None
            raise Temporary("GitLab did not say which branch the merge request targets") from None

    def _pushed(self, project: str, target: str, notice: str) -> Commits:
        inside = project == self._variable("CI_PROJECT_PATH")
        return self._commits(project, target, self._variable("CI_COMMIT_SHA"), inside, notice)

    def _commits(self, project: str, base: str, head: str, inside: bool, notice: str) -> Commits:
        """Only those who may push have a branch `inside` the project."""
        server = self._variable("CI_SERVER_URL").rstrip("/")
        remote = CloneAccess(f"{server}/{project}.git", "gitlab-ci-token", self._variable("CI_JOB_TOKEN"))
        return Commits(server, remote, base, head, self.environment.get("GITLAB_USER_LOGIN", ""), inside, notice)
