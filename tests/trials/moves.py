"""Finds the commits in which authors wrote `moved` blocks, and counts how many foreshock proposes without them.

python -m tests.trials.moves --last 25 CLONE...

Only local moves count: both ends are declared in the repository, the one at the base and the other at the head.
"""

import argparse
import posixpath
import re
import subprocess
from collections import Counter

from bot.pipeline import analyse
from bot.sources.git.comparison import Comparison
from bot.sources.trees.memory import Overlay
from tests.oracle.history import MOVED_BLOCK, agree, same_source, steps
from tests.trials.history import ClonesFetcher, git, opened

_END = re.compile(r"^\s*(from|to)\s*=\s*([^#\n]*?)\s*(?:#.*)?$", re.M)
_CALL = re.compile(r"module\.([\w-]+)(?:\[[^\]]*\]|\.\d+)?\.")


def _text(tree, path):
    return tree.read(path).decode(errors="replace") if tree.entry(path) else ""


def _configuration(tree, directory):
    files = (posixpath.join(directory, each) for each in tree.entries(directory) if each.endswith(".tf"))
    return "\n".join(_text(tree, posixpath.normpath(path)) for path in files)


def _called(tree, directory, name):
    """The directory of a call's module, if that is in the repository."""
    pattern = rf'^module "{re.escape(name)}" \{{.*?^\s*source\s*=\s*"([^"]*)"'
    call = re.search(pattern, _configuration(tree, directory), re.M | re.S)
    return posixpath.normpath(posixpath.join(directory, call[1])) if call and call[1].startswith(".") else None


def _is_repeated(tree, directory, name):
    call = re.search(rf'^module "{re.escape(name)}" \{{.*?^\}}', _configuration(tree, directory), re.M | re.S)
    return bool(call and re.search(r"^  (count|for_each)\s*=", call[0], re.M))


def _end_of(move, ours):
    """Where our moves take its source. One may move a call, and the next a resource out of that call."""
    address = steps(move["from"])
    for _ in ours:
        around = [each for each in ours if each["module"] == move["module"] and _starts(address, steps(each["from"]))]
        around = [each for each in around if not _starts(address, steps(each["to"]))]
        if not (step := max(around, key=lambda each: len(each["from"]), default=None)):
            break
        address = steps(step["to"]) + address[len(steps(step["from"])) :]
    return address


def _starts(address, start):
    return address[: len(start)] == start


def _declares(tree, directory, address):
    kind, name, *rest = (step for step in steps(address) if not step.startswith("["))
    if kind != "module":
        return bool(
            re.search(rf'^resource "{re.escape(kind)}" "{re.escape(name)}"', _configuration(tree, directory), re.M)
        )
    inner = _called(tree, directory, name)
    # An address within a repeated call names nothing without a key.
    if rest and not steps(address)[2].startswith("[") and _is_repeated(tree, directory, name):
        return False
    return bool(inner) and (not rest or _declares(tree, inner, _CALL.sub("", address, count=1)))


def _innermost(tree, move):
    """One move can be written in any module around both its ends."""
    call = _CALL.match(move["from"])
    inner = call and move["to"].startswith(call[0]) and _called(tree, move["module"], call[1])
    ends = {end: move[end].removeprefix(call[0]) for end in ("from", "to")} if inner else {}
    return _innermost(tree, ends | {"module": inner}) if inner else move


def _without_index(move):
    return {move[end].removesuffix("[0]") for end in ("from", "to")}


def _forgotten(clone, commit):
    """The comparison had the authors left their new blocks out, and the local moves among those."""
    base, head = (opened(clone).tree(each) for each in (f"{commit}^", commit))
    changed = subprocess.check_output(["git", "-C", clone, "diff-tree", "-r", "--name-only", f"{commit}^", commit])
    paths, files, moves = changed.decode().splitlines(), {}, []
    configuration = [path for path in paths if path.endswith(".tf")]
    old = {block.strip() for path in configuration for block in MOVED_BLOCK.findall(_text(base, path))}
    for path in configuration:
        text = _text(head, path)
        for block in (block for block in MOVED_BLOCK.findall(text) if block.strip() not in old):
            files[path] = (text := text.replace(block, "")).encode()
            move = dict(_END.findall(block), module=posixpath.dirname(path) or ".")
            ends = (base, move.get("from")), (head, move.get("to"))
            if all(end and len(steps(end)) > 1 and _declares(tree, move["module"], end) for tree, end in ends):
                moves.append(_innermost(head, move))
    # Terraform needs no block for a resource that gains or loses `count`.
    moves = [move for move in moves if _CALL.match(f"{move['to']}.") or len(_without_index(move)) > 1]
    head = Overlay(head, files)
    # Blocks that come after their rename leave nothing to find.
    if all(_text(base, path).split() == _text(head, path).split() for path in configuration):
        moves = []
    return Comparison(base, base, head, base, head, frozenset(paths)), moves


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", nargs="+")
    parser.add_argument("--last", type=int, default=25)
    parser.add_argument("--count-only", action="store_true")
    options = parser.parse_args()
    total = Counter()
    for clone in options.clones:
        fetcher, counts = ClonesFetcher("", opened(clone)), Counter()
        window = ("--first-parent", "--diff-merges=first-parent", "-s", "--min-parents=1", f"-{options.last}")
        for commit in git(clone, "log", *window, "--format=%H", "-G^moved *\\{", "HEAD", "--", "*.tf"):
            comparison, moves = _forgotten(clone, commit)
            if not moves or options.count_only:
                counts["moves"] += len(moves)
                continue
            findings = analyse(comparison, fetcher).findings
            ours = [{"module": m.module, "from": m.source, "to": m.target} for each in findings for m in each.moves]
            ours = [_innermost(comparison.head, each) for each in ours]
            for move in moves:
                others = [each["to"] for each in ours if same_source(move, each)]
                is_found = any(agree(move, each) for each in ours) or _end_of(move, ours) == steps(move["to"])
                result = "recovered" if is_found else "wrong" if others else "missed"
                counts.update(["moves", result])
                if result != "recovered":
                    print(f"  {result} {commit[:10]} {move['module']}: {move['from']} -> {move['to']}", *others[:1])
        print(clone, dict(counts), flush=True)
        total += counts
    print("in all", dict(total))


if __name__ == "__main__":
    main()
