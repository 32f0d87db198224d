"""What people do during the kill run, and whether each pull request ends as it should."""

import re
from collections import Counter
from dataclasses import dataclass, field

from bot.commenter.markers import ThreadMarker
from bot.forges.answers import one_line
from bot.forges.base import Comment, User
from bot.report.groups import grouped
from tests.server.changes import CLEAN, ERROR, USES_THE_ALIAS, WARNING, WITH_SPARE_ALIAS, within
from tests.standins.model import MAINTAINER

ROOTS = [f"envs/{name}" for name in "abcde"]
FILES = {path: text for root in ROOTS for path, text in within(root, WITH_SPARE_ALIAS).items()}
_NO_TOPIC = dict.fromkeys(USES_THE_ALIAS)
# The verdict on the last of these hangs on the target branch.
_CHANGES = [*(change.files | _NO_TOPIC for change in (CLEAN, WARNING, ERROR)), CLEAN.files | USES_THE_ALIAS]


@dataclass(eq=False)
class Event:
    delivery: object
    acknowledged: bool = False


@dataclass(eq=False)
class Project:
    """A repository whose main branch loses and regains an alias. Its release branch has none."""

    repo: object
    events: list = field(default_factory=list)
    lacking: set = field(default_factory=set)

    def __post_init__(self):
        self.repo.write("refs/heads/release", self.repo.tip(), {f"{root}/spare.tf": None for root in ROOTS})

    def merge(self, chance):
        root = chance.choice(ROOTS)
        self.lacking ^= {root}
        path = f"{root}/spare.tf"
        pull = self.repo.open_pull({path: None if root in self.lacking else FILES[path]})
        pull.merge()
        return self.repo.forge.pull_event(pull, "merged")


@dataclass(eq=False)
class Story:
    """One pull request. Each action returns its delivery, or None if the forge sends none or nothing was done."""

    project: Project
    root: str
    events: list = field(default_factory=list)
    pull: object = None
    change: dict | None = None
    commands: list = field(default_factory=list)
    done: Counter = field(default_factory=Counter)

    @property
    def forge(self):
        return self.project.repo.forge

    @property
    def told(self):
        return all(event.acknowledged for event in (*self.events, *self.project.events))

    def push(self, chance):
        self.change = chance.choice([change for change in _CHANGES if change is not self.change])
        files, action = within(self.root, self.change), "pushed" if self.pull else "opened"
        if self.pull:
            self.pull.push(files)
        else:
            self.pull = self.project.repo.open_pull(files, fork=self.forge.name == "github" and chance.random() < 0.3)
        if self.forge.name == "gitlab" and chance.random() < 0.5:
            with self.forge.lock:
                self.forge.run_pipeline(self.pull)
        return self.forge.pull_event(self.pull, action)

    def retarget(self, chance):
        self.pull.retarget("release" if self.pull.base == "main" else "main")
        self.done["retargets"] += 1
        return self.forge.pull_event(self.pull, "retargeted")

    @property
    def acceptable(self):
        """The command for an error that is open now."""
        with self.forge.lock:
            bodies = [thread.body for thread in self.pull.threads if "<details><summary>What was" not in thread.body]
        found = (re.search(r"`(/foreshock accept \w+) REASON`", body) for body in bodies if "Error" in body)
        return next((match[1] for match in found if match), None)

    def accept(self, chance):
        self.commands.append(self.pull.comment(MAINTAINER, f"{self.acceptable} the state was moved"))
        self.done["acceptances"] += 1
        return self.forge.comment_event(self.pull, self.commands[-1])

    def withdraw(self, chance):
        command, action = self.commands.pop(), chance.choice(["edited", "deleted"])
        before = command.body
        with self.forge.lock:
            self.pull.edit(command, "On second thoughts, no.") if action == "edited" else self.pull.delete(command)
        self.done["withdrawals"] += 1
        return self.forge.comment_event(self.pull, command, action, before)

    def faults(self, bench):
        """Compares what the pull request shows with a fresh review, which shares no cache or record with the fleet."""
        pull, fresh = self.pull, bench.review(self.pull, post=False)
        expected = bench.shown_as(fresh.status.state), one_line(fresh.status.title, 255)
        shown = pull.status and (pull.status.state, pull.status.description)
        markers = [_marker(thread.notes[0]) for thread in pull.threads]
        threads, findings = Counter(marker.finding for marker in markers), fresh.report.findings
        still_open = {marker.finding for marker in markers if marker.state == "open"}
        checks = {
            f"status {shown}, not {expected}": shown != expected,
            f"{len(pull.summaries)} summaries": not bool(findings) <= len(pull.summaries) <= 1,
            f"threads {dict(threads)}": max(threads.values(), default=0) > 1,
            f"open threads {still_open}": not still_open <= {finding.id for finding in findings},
            "a finding is not in the summary": any(
                group.id not in note.body for group in grouped(findings) for note in pull.summaries
            ),
        }
        return [f"{self.forge.name} {pull.repo.name}#{pull.number}: {text}" for text, wrong in checks.items() if wrong]


def _marker(note):
    return ThreadMarker.read(Comment(note.id, User(note.author, 0), note.body, note.created, note.updated, True, ""))
