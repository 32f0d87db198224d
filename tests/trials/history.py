"""foreshock on the history of real repositories, with remote modules read from local clones.

python -m tests.trials.history new CLONE...                # each repository as wholly new
python -m tests.trials.history merged --last 300 CLONE...  # merged changes to configuration, newest first
python -m tests.trials.history listed < FILE               # lines of CLONE BASE HEAD

It prints a line of JSON for each change. `--modules 'clones/{owner}/{name}'` says where GitHub's repositories are.
"""

import argparse
import json
import re
import subprocess
import sys
import time
import traceback
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path

from bot.forecasts.reasons import reason
from bot.pipeline import analyse
from bot.pipeline.coverage import coverage_of
from bot.policy import Policy, parse_policy
from bot.providers.catalogue import ROUTINELY_REPLACED
from bot.report.groups import grouped
from bot.sources.address import GitSource, RegistrySource
from bot.sources.cache import default_cache_dir
from bot.sources.git.comparison import compare_commits, compare_trees
from bot.sources.git.repository import Repository
from bot.sources.modules.fetcher import Fetcher, Package
from bot.sources.trees.memory import MemoryTree
from bot.sources.trees.tree import NotCached
from bot.versions import InvalidVersion, Version

CONFIGURATION = ("*.tf", "*.tofu", "*.tf.json", "*.tfvars", "*.hcl")


def git(clone, *words):
    return subprocess.check_output(["git", "-C", clone, *words], text=True).split()


@cache
def opened(clone):
    return Repository.open(Path(clone), default_cache_dir())


@cache
def tree_at(clone, ref):
    return opened(clone).tree(commit) if (commit := opened(clone).find(ref)) else None


@cache
def releases(clone):
    found = {}
    for tag in git(clone, "tag"):
        with suppress(InvalidVersion):
            found[Version.parse(tag.removeprefix("v"))] = tag
    return found


class ClonesFetcher(Fetcher):
    """A registry's module is the newest tag that its constraint allows today, which may be later than the change."""

    def __init__(self, layout, own):
        super().__init__(default_cache_dir(), offline=True, own=own)
        self.layout = layout

    def module(self, source, constraint=None, *, tofu=False):
        version = ref = clone = None
        if isinstance(source, RegistrySource):
            clone = self.layout.format(owner=source.namespace, name=f"terraform-{source.system}-{source.name}")
        elif isinstance(source, GitSource) and (match := re.fullmatch("github.com/([^/]+)/([^/]+)", source.package)):
            clone, ref = self.layout.format(owner=match[1], name=match[2]), source.ref
        if not clone or not Path(clone).is_dir():
            return super().module(source, constraint, tofu=tofu)
        if isinstance(source, RegistrySource) and constraint and constraint.ceiling:
            version = constraint.select(releases(clone))
            ref = releases(clone).get(version)
        if not ref or not (tree := tree_at(clone, ref)):
            raise NotCached("the clone does not tell which code this was at the time")
        return Package(tree, source.subdir or ".", f"{source.package}@{ref}", version)


def changes(options):
    if options.mode == "listed":
        yield from (line.split() for line in sys.stdin)
    for clone in options.clones:
        if options.mode == "new":
            yield clone, None, git(clone, "rev-parse", "HEAD")[0]
        else:
            window = (f"--skip={options.skip}", f"--max-count={options.last}", "--min-parents=1")
            commits = git(clone, "rev-list", "--first-parent", *window, "HEAD", "--", *CONFIGURATION)
            yield from ((clone, f"{commit}^", commit) for commit in commits)


def hedges(report):
    """The objects that are undecided or maybe replaced, but for those of a type that is routinely replaced."""
    for root in report.roots:
        hedged = {*root.undecided, *root.maybe_replaced}
        for line in root.changes:
            if line.address in hedged and ROUTINELY_REPLACED.isdisjoint(line.address.split(".")):
                yield f"{root.path}: {line.action} {line.address}: {reason(line)}"


@cache
def drafted(clone, fetcher):
    """The policy that `init` drafts at the newest commit."""
    text = coverage_of(tree_at(clone, "HEAD"), fetcher, Policy()).draft.text()
    print(f"The draft for {clone}:\n{text}", file=sys.stderr)
    return parse_policy(text.encode())


def outcome(clone, base, head, fetcher, policy=None):
    repository = opened(clone)
    new = None if base else nullcontext(compare_trees(MemoryTree({}), repository.tree(head)))
    with new or compare_commits(repository, base, head) as comparison:
        report = analyse(comparison, fetcher, policy=policy)
    # One for each cause, as a reader is shown them.
    findings = [
        {
            "rule": finding.rule,
            "severity": finding.severity,
            "breaks_plan": finding.breaks_plan,
            "place": f"{finding.place.path}:{finding.place.line}",
            "message": f"{finding.message} {group.extent}".strip(),
        }
        for group in grouped(report.findings)
        for finding in group.findings[:1]
    ]
    gaps = [f"{gap.kind}: {gap.path}: {gap.reason}" for gap in report.unchecked]
    counts = {"blocked": report.would_fail, "roots": len(report.roots)}
    return counts | {"findings": findings, "unchecked": gaps, "hedges": [*hedges(report)]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mode", choices=("new", "merged", "listed"))
    parser.add_argument("clones", nargs="*")
    parser.add_argument("--last", type=int, default=100)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--modules", default="")
    parser.add_argument("--drafted", action="store_true", help="use the policy that init drafts")
    options = parser.parse_intermixed_args()
    fetcher_for = cache(lambda clone: ClonesFetcher(options.modules, opened(clone)))
    for clone, base, head in changes(options):
        started = time.process_time()
        try:
            fetcher = fetcher_for(clone)
            result = outcome(clone, base, head, fetcher, drafted(clone, fetcher) if options.drafted else None)
        except Exception:  # One crash must not end a long run.
            result = {"crash": traceback.format_exc()}
        seconds = round(time.process_time() - started, 2)
        print(json.dumps({"clone": clone, "base": base, "head": head, "seconds": seconds} | result), flush=True)


if __name__ == "__main__":
    main()
