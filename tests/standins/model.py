"""What both forges hold: repositories, pull requests, comments and statuses; and what people do to them."""

import functools
import os
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

AUTHOR = "author"
MAINTAINER = "maintainer"
OUTSIDER = "outsider"

_GIT_ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.com" for who in ("AUTHOR", "COMMITTER")},
}


def git(git_dir, *arguments, stdin=b"", env=None):
    command = ["git", f"--git-dir={git_dir}", *arguments]
    return subprocess.run(command, input=stdin, env=_GIT_ENV | (env or {}), capture_output=True, check=True).stdout


@dataclass(frozen=True)
class Line:
    old: int | None
    new: int | None
    hunk: int


@dataclass(frozen=True)
class ChangedFile:
    old_path: str
    new_path: str
    lines: tuple[Line, ...]


@functools.lru_cache(maxsize=512)
def changed_files(git_dir, base, head):
    """Paths come from the raw listing and lines from the patches, so that it shares no method with the bot's reader."""
    fields = iter(os.fsdecode(git(git_dir, "diff", "-M", "--name-status", "-z", base, head)).split("\0")[:-1])
    names = [(old := next(fields), next(fields) if status[0] == "R" else old) for status in fields]
    patches = re.split(rb"^diff --git .*\n", git(git_dir, "diff", "-M", base, head), flags=re.M)[1:]
    return [ChangedFile(*name, tuple(_lines(patch))) for name, patch in zip(names, patches, strict=True)]


def _lines(patch):
    pieces = re.split(rb"^@@ -(\d+)\S* \+(\d+).*\n", patch, flags=re.M)[1:]
    for hunk in range(len(pieces) // 3):
        old, new, text = int(pieces[3 * hunk]), int(pieces[3 * hunk + 1]), pieces[3 * hunk + 2]
        for sign in re.findall(rb"^[-+ ]", text, flags=re.M):
            yield Line(None if sign == b"+" else old, None if sign == b"-" else new, hunk)
            old += sign != b"+"
            new += sign != b"-"


@dataclass(eq=False)
class Note:
    id: int
    author: str
    body: str
    created: datetime
    updated: datetime
    thread: "Thread | None" = None
    edited: bool = False
    # The text of a review, which GitHub lists apart.
    is_review: bool = False


@dataclass(eq=False)
class Thread:
    path: str
    side: str
    line: int
    start_line: int
    commit: str
    notes: list = field(default_factory=list)
    resolved: bool = False

    @property
    def body(self):
        return self.notes[0].body


@dataclass(eq=False)
class Status:
    """A commit status, check run or pipeline job. `state` is pending, success, neutral, failure or error."""

    id: int
    name: str
    state: str
    description: str = ""
    url: str | None = None
    check_run: bool = False
    external_id: str = ""
    details: str = ""
    annotations: list = field(default_factory=list)
    pipeline: "Pipeline | None" = None


@dataclass(eq=False)
class Pipeline:
    id: int
    project_id: int
    sha: str
    ref: str
    source: str = "external"
    # The statuses of the project's own jobs, and what the pipeline's is for as long as it has no job at all.
    jobs: tuple = ()
    without_jobs: str = "created"


class Repo:
    def __init__(self, forge, name, private):
        self.forge, self.name, self.private = forge, name, private
        self.id = forge.next_id()
        self.archived = False
        # GitHub, for an organisation with an IP allow list.
        self.refuses_tokens = False
        # Readable by everyone who is signed in. It is private too.
        self.internal = False
        self.members = {AUTHOR: "write", MAINTAINER: "write", forge.bot_login: "write"}
        self.pulls = {}
        self.requires_check = False
        # Each webhook's address, with the status of its latest delivery. Only an administrator may list them.
        self.hooks = {}
        self.shows_hooks = False
        self.hides_members = self.hides_code = False
        # The merge requests on GitLab's merge train, from its front.
        self.train = []
        self.statuses = defaultdict(list)
        self.pipelines = []
        self.git_dir = forge.directory / f"{name}.git"
        self.git_dir.mkdir(parents=True)
        self.git("init", "--bare", "--template=", "--initial-branch=main")

    @property
    def url(self):
        return f"{self.forge.url}/{self.name}"

    def git(self, *arguments, **options):
        return git(self.git_dir, *arguments, **options).decode().strip()

    def tip(self, branch="main"):
        return self.git("rev-parse", f"refs/heads/{branch}")

    def set_ref(self, ref, sha):
        self.git("update-ref", ref, sha)

    def write(self, ref, parent, files):
        """Commits `files` (path: text, bytes, or None to delete) on `parent`, and points `ref` at the result."""
        message = f"change {self.forge.next_id()}"
        script = f"commit {ref}\nmark :1\ncommitter test <test@example.com> 1700000000 +0000\n"
        stream = (
            f"{script}data {len(message)}\n{message}\n{f'from {parent}' if parent else ''}".rstrip().encode() + b"\n"
        )
        for path, content in files.items():
            name = b'"' + b"".join(b"\\%03o" % byte for byte in os.fsencode(path)) + b'"'
            data = content.encode() if isinstance(content, str) else content
            stream += b"D %s\n" % name if data is None else b"M 644 inline %s\ndata %d\n%s\n" % (name, len(data), data)
        return self.git("fast-import", "--quiet", "--force", stdin=stream + b"\nget-mark :1\n")

    def commit(self, files, branch="main"):
        return self.write(f"refs/heads/{branch}", self.tip(branch), files)

    def merge_commit(self, base, head):
        tree = self.git("merge-tree", "--write-tree", base, head)
        return self.git("commit-tree", tree, "-p", base, "-p", head, "-m", "merge")

    def open_pull(self, files=None, *, head=None, base="main", author=AUTHOR, fork=False, draft=False, branch=None):
        """Its head is a new commit of `files` on the base branch, or the existing commit `head`."""
        with self.forge.lock:
            pull = PullRequest(self, len(self.pulls) + 1, author, base, fork, draft, branch)
            pull.set_head(head or self.write(pull.head_ref, self.tip(base), files))
            self.pulls[pull.number] = pull
        return pull

    def status_of(self, sha):
        return next(reversed(self.statuses[sha]), None)

    def readable_by(self, login):
        return not self.private or self.internal or login in self.members

    @property
    def visibility(self):
        return "internal" if self.internal else "private" if self.private else "public"


class PullRequest:
    def __init__(self, repo, number, author, base, fork, draft, branch):
        self.repo, self.number, self.author, self.base, self.fork, self.draft = repo, number, author, base, fork, draft
        self.forge = repo.forge
        self.branch = branch or f"change-{number}"
        self.head_ref = self.forge.head_ref.format(number)
        self.head = self.previous_head = None
        self.previous_base = base
        self.open, self.merged = True, False
        self.notes = []
        self.reviews = []
        # The pipeline that GitLab shows, and the head commit that it ran for.
        self.head_pipeline = self.pipeline_head = None
        # How many more reads of it find no diff_refs (GitLab).
        self.unprepared_reads = 0

    def set_head(self, sha):
        with self.forge.lock:
            refs = [self.head_ref] if self.fork else [self.head_ref, f"refs/heads/{self.branch}"]
            self.repo.git("update-ref", "--stdin", stdin="".join(f"update {ref} {sha}\n" for ref in refs).encode())
            self.previous_head, self.head = self.head, sha
            self._compare()
        return sha

    def _compare(self):
        self.start_sha = self.repo.tip(self.base)
        self.merge_base = self.repo.git("merge-base", self.start_sha, self.head)

    def push(self, files):
        with self.forge.lock:
            return self.set_head(self.repo.write(self.head_ref, self.head, files))

    def rebase(self):
        tip = self.repo.tip(self.base)
        tree = self.repo.git("merge-tree", "--write-tree", tip, self.head)
        return self.set_head(self.repo.git("commit-tree", tree, "-p", tip, "-m", "rebased"))

    def merge(self):
        with self.forge.lock:
            self.repo.set_ref(f"refs/heads/{self.base}", self.repo.merge_commit(self.repo.tip(self.base), self.head))
            self.open, self.merged = False, True

    def retarget(self, base):
        with self.forge.lock:
            self.previous_base, self.base = self.base, base
            self._compare()

    def comment(self, author, body, thread=None):
        with self.forge.lock:
            now = self.forge.now()
            note = Note(self.forge.next_id(), author, body, now, now, thread)
            self.notes.append(note)
            if thread:
                thread.notes.append(note)
        return note

    def review(self, author, body):
        note = self.comment(author, body)
        note.is_review = True
        return note

    def edit(self, note, body):
        note.body, note.updated, note.edited = body, self.forge.now(), True

    def touch(self, note):
        """A reaction does this on GitLab. On GitHub it can happen to a review comment as it is created."""
        note.updated = self.forge.now()

    def delete(self, note):
        self.notes.remove(note)
        if note.thread:
            note.thread.notes.remove(note)

    def apply_suggestion(self, thread):
        """What the "Apply suggestion" button does."""
        fence = re.search(r"^(`{3,})suggestion(?::-(\d+)\+(\d+))?\n(.*?)^\1$", thread.body, flags=re.M | re.S)
        assert fence, "the thread has no suggestion"
        assert thread.side == "head", "a removed line takes no suggestion"
        first, last = thread.start_line - int(fence[2] or 0), thread.line + int(fence[3] or 0)
        lines = self.read(thread.path).splitlines(keepends=True)
        assert lines[first - 1 : last] == self.read(thread.path, thread.commit).splitlines(True)[first - 1 : last]
        lines[first - 1 : last] = [fence[4]]
        return self.push({thread.path: "".join(lines)})

    def read(self, path, commit=None):
        return git(self.repo.git_dir, "show", f"{commit or self.head}:{path}").decode()

    @property
    def files(self):
        return changed_files(self.repo.git_dir, self.merge_base, self.head)

    @property
    def threads(self):
        return list(dict.fromkeys(note.thread for note in self.notes if note.thread))

    @property
    def summaries(self):
        return self._marked("summary")

    @property
    def replies(self):
        return self._marked("reply")

    def _marked(self, kind):
        own = (note for note in self.notes if note.author in self.forge.bot_logins)
        return [note for note in own if note.body.startswith(f"<!-- foreshock:1:{kind}:")]

    @property
    def summary(self):
        """The text of the bot's one comment, or None."""
        assert len(self.summaries) <= 1, "more than one summary"
        return next((note.body for note in self.summaries), None)

    @property
    def status(self):
        return self.forge.shown_status(self)
