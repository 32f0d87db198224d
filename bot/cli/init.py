from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import click

from bot.cli import CannotRun
from bot.cli.ci_files import ci_setup, forge_of
from bot.cli.options import explained_errors, offline_option, opened, path_argument
from bot.cli.replay import replayed
from bot.findings import GapKind, Unchecked, counted
from bot.pipeline.coverage import Coverage, coverage_of
from bot.pipeline.replay import Replayed
from bot.policy import POLICY_FILE, load_policy
from bot.report.text import plain
from bot.sources.git.repository import NotARepository, Repository

_MOST_CAUSES = 8
_REMEDIES = {
    GapKind.MODULE: "Modules: give foreshock access to their sources, as docs/modules.md describes.",
    GapKind.PROVIDER: "Provider data: `foreshock learn` reads a provider's release, and CI does so for the namespaces "
    "in the action's `learn` or in FORESHOCK_LEARN.",
    GapKind.VALUE: "Values: a deployment block can name the workspace and the variable files that decide them.",
}


def _source(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    if text is not None and not re.fullmatch(r"\w[\w.@:/+=~-]*", text):
        raise click.BadParameter("give OWNER/REPOSITORY for GitHub, or an address that pip installs for GitLab")
    return text


@click.command()
@path_argument
@click.option("-n", "--last", type=click.IntRange(min=0), default=100, show_default=True, help="How many changes.")
@click.option(
    "--forge",
    type=click.Choice(["github", "gitlab", "gitea"], case_sensitive=False),
    help="Whose CI file to draft.  [default: the one that the remote or the files show]",
)
@click.option(
    "--source",
    metavar="ADDRESS",
    callback=_source,
    help="Where CI gets foreshock: OWNER/REPOSITORY on GitHub, or what pip installs on GitLab.",
)
@click.option("--dry-run", is_flag=True, help="Print the drafts, and write nothing.")
@offline_option
def init(path: Path, last: int, forge: str | None, source: str | None, dry_run: bool, offline: bool) -> None:
    """Show how much of a repository is understood, and draft its policy and CI file. No file is overwritten."""
    top, remotes, has_history = _repository_at(path)
    with opened(top, "HEAD" if has_history else str(top.resolve()), None, offline) as (comparison, fetcher):
        tree = comparison.head
        policy = load_policy(tree)
        coverage = coverage_of(tree, fetcher, policy)
        if not coverage.inventory.directories:
            click.echo("There is no Terraform configuration here.")
            return
        ci = ci_setup(forge or forge_of(remotes, tree), tree, source)
    _echo(_of_repository(coverage))
    if has_history and last:
        _echo(_of_history(replayed(path, last, "HEAD", policy, offline)))
    drafts = {POLICY_FILE: coverage.draft.text()} if coverage.draft.text() else {}
    if not drafts:
        _echo([f"There is nothing for {POLICY_FILE} to add."])
    with explained_errors():
        for name, text in (drafts | ci.files).items():
            _echo(_saved(top, name, text, dry_run))
    _echo(line for step in ci.steps for line in step.split("\n"))


def _repository_at(path: Path) -> tuple[Path, list[str], bool]:
    """Its top, its remotes, and whether it has a commit."""
    with explained_errors(), suppress(NotARepository), Repository.open(path) as repository:
        if not repository.work_tree:
            raise CannotRun(f"{path} has no work tree to write to")
        return repository.work_tree, repository.remote_urls(), bool(repository.find("HEAD"))
    return path, [], False


def _echo(lines: Iterable[str]) -> None:
    click.echo("".join(f"{plain(line)}\n" for line in lines))


def _saved(top: Path, name: str, text: str, dry_run: bool) -> list[str]:
    shown = [f"    {line}".rstrip() for line in text.splitlines()]
    if dry_run:
        return [f"A draft of {name}:", *shown]
    (top / name).parent.mkdir(parents=True, exist_ok=True)
    try:
        with (top / name).open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except FileExistsError:
        more = ["It could also say:", *shown] if name == POLICY_FILE else []
        return [f"{name} exists, and is left as it is.", *more]
    return [f"Wrote {name}."]


def _of_repository(coverage: Coverage) -> Iterator[str]:
    inventory, gaps = coverage.inventory, coverage.gaps
    roles = Counter(each.role for each in inventory.directories)
    deployments = [each for root in inventory.directories for each in root.deployments]
    yield (
        f"The repository has {counted(len(gaps), 'root')} and {counted(roles['module'] + roles['published'], 'module')}"
        f". {sum(not found for found in gaps.values())} of the roots can be read whole."
    )
    yield from _causes(gaps.values(), "root")
    if deployments:
        guessed = sum(each.guessed for each in deployments)
        yield f"`foreshock roots` lists their {counted(len(deployments), 'deployment')}, {guessed} of them guessed."
    if inventory.unclaimed:
        yield f"No root is known to read {counted(len(inventory.unclaimed), 'file')} that may affect a plan."
        yield from _causes(([gap] for gap in inventory.unclaimed), "file")


def _of_history(results: Sequence[Replayed]) -> Iterator[str]:
    if not results:
        yield "There is no change to replay: the history has one commit, or the clone is shallow."
        return
    reports = [result.report for result in results if result.report]
    bearing = [report for report in reports if report.roots or report.unchecked]
    yield (
        f"Of the last {counted(len(results), 'change')}, {len(bearing)} affected Terraform. Of those, "
        f"{sum(not report.unchecked for report in bearing)} would have been checked in full, and "
        f"{sum(report.would_fail for report in bearing)} blocked; `foreshock replay` shows the findings."
    )
    failures = ([Unchecked(result.commit.id[:10], result.error)] for result in results if not result.report)
    yield from _causes([*(report.unchecked for report in reports), *failures], "change")
    kinds = {gap.kind for report in reports for gap in report.unchecked}
    yield from (remedy for kind, remedy in _REMEDIES.items() if kind in kinds)


def _causes(groups: Iterable[Sequence[Unchecked]], noun: str) -> Iterator[str]:
    """Each cause with the number of groups that have it, the commonest first."""
    counts: Counter[str] = Counter()
    examples: dict[str, Unchecked] = {}
    for gaps in groups:
        counts.update({gap.cause for gap in gaps})
        examples = {gap.cause: gap for gap in gaps} | examples
    ranked = sorted(counts, key=lambda cause: (-counts[cause], cause))
    for cause in ranked[:_MOST_CAUSES]:
        gap = examples[cause]
        subject = "a module is not loaded: " if gap.kind is GapKind.MODULE else ""
        yield f"  {counted(counts[cause], noun):>12}  {subject}{cause} (as in {gap.path})"
    if rest := ranked[_MOST_CAUSES:]:
        yield f"  and {counted(len(rest), 'rarer cause')}"
