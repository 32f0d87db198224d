"""Reviews of small changes, for the tests of units and of deployments."""

from bot.pipeline import analyse
from bot.sources.git.comparison import compare_trees
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree


def review(cache, base, changes):
    """A change is a file's new content, None to delete it, or a pair of the text to replace and its replacement."""
    head = dict(base)
    for path, change in changes.items():
        if change is None:
            del head[path]
        elif isinstance(change, tuple):
            assert change[0] in base[path]
            head[path] = base[path].replace(*change)
        else:
            head[path] = change
    with Fetcher(cache, offline=True) as fetcher:
        return analyse(compare_trees(MemoryTree(base), MemoryTree(head)), fetcher)


def summary(report):
    return [(one.rule, one.severity.value, f"{one.place.path}:{one.place.line}", *one.roots) for one in report.findings]


def destroyed(report):
    forecasts = ((root, one) for root in report.roots for one in root.deployments or (root,))
    return {one.deployment or root.path: list(one.destroyed) for root, one in forecasts if one.destroyed}
