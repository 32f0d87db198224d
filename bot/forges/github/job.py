"""A step of a GitHub Actions workflow."""

from __future__ import annotations

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from bot.findings import Report
from bot.forges import connect
from bot.forges.base import Connection, MergeGroupRef, PullRef
from bot.forges.job import Job, MovedBranch, NoSubject, Subject
from bot.report.groups import worst_first

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


class RunnerJob(Job):
    @property
    def is_public(self) -> bool:
        with suppress(NoSubject):
            match self._event():
                case {"repository": {"visibility": visibility}}:
                    return bool(visibility != "private")
        return True

    def connection(self, known: Sequence[Connection]) -> Connection:
        api = self.environment.get("GITHUB_API_URL", "https://api.github.com").rstrip("/")
        for connection in known:
            if connection.forge == "github" and connection.url == api:
                return connection
        raise NoSubject("this step has no token: give it GITHUB_TOKEN, set to ${{ github.token }}")

    def subjects(self, connection: Connection) -> list[Subject]:
        repository = self._variable("GITHUB_REPOSITORY")
        match self._event():
            case {"merge_group": {"head_ref": str(head_ref), "head_sha": str(head_sha), "base_sha": str(base_sha)}}:
                return [MergeGroupRef(repository, head_ref, head_sha, base_sha)]
            case {"pull_request": {"number": int(number)}} | {"issue": {"number": int(number), "pull_request": {}}}:
                return [PullRef(repository, number)]
            case {"workflow_run": {"head_sha": str(sha)}}:
                # The event names no pull request from a fork, and whatever the earlier run wrote is the fork's word.
                return list(connect(connection).pulls_with_head(repository, sha))
            case {"ref": str(ref), "before": str(before)} if ref.startswith("refs/heads/"):
                return [MovedBranch(repository, ref, before)]
        name = self.environment.get("GITHUB_EVENT_NAME", "workflow's")
        raise NoSubject(f"the {name} event is about no pull request; give an address, or run on pull_request")

    def inert(self, text: str) -> str:
        token = secrets.token_hex(16)
        return f"::stop-commands::{token}\n{text.rstrip()}\n::{token}::\n"

    def annotations(self, report: Report) -> Iterator[str]:
        # GitHub shows only the first few of a step.
        for finding in worst_first(report.findings):
            place = finding.place
            fields = {"title": f"{finding.rule} ({finding.id})", "file": place.path}
            # The line of a deletion is not in the head, where annotations stand.
            fields |= {"line": str(place.line)} if place.side == "head" else {}
            yield _command(_COMMANDS[finding.severity], fields, finding.message)
        for gap in report.unchecked:
            yield _command("notice", {"title": "Not checked", "file": gap.path}, gap.reason)

    def summarise(self, markdown: str) -> None:
        if path := self.environment.get("GITHUB_STEP_SUMMARY"):
            with Path(path).open("a", encoding="utf-8") as summary:
                summary.write(f"{markdown}\n")

    def _event(self) -> object:
        try:
            return json.loads(Path(self._variable("GITHUB_EVENT_PATH")).read_bytes())
        except (OSError, ValueError) as error:
            raise NoSubject(f"cannot read the workflow's event: {error}") from None


def _command(name: str, fields: Mapping[str, str], message: str) -> str:
    values = (f"{key}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in fields.items())
    return f"::{name} {','.join(values)}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
