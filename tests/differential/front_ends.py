"""Compares the two HCL front ends over real repositories: python -m tests.differential.front_ends REPO...

Every distinct .tf, .tofu, .tfvars and .hcl blob at HEAD is read by each front end alone, down to the last
interpolation. The exit status is 1 if they differ on a file, or if both refuse a file that is not encrypted.
"""

import argparse
import subprocess
import sys
import time
from collections import Counter

from bot.hcl.syntax import HclSyntaxError, fallback, sitter, sitter_expressions
from bot.hcl.syntax.parse import parse
from bot.limits import LimitExceeded

SUFFIXES = (b".tf", b".tofu", b".tfvars", b".hcl")


def outline(body):
    """All that a body holds, as plain data. The repr of an expression includes the lines of object items."""
    attributes = [*body.attributes.values(), *body.duplicates]
    return [
        *((each.name, each.line, each.end_line, repr(each.expression)) for each in attributes),
        *((block.type, block.labels, block.line, block.end_line, outline(block.body)) for block in body.blocks),
    ]


def by_tree_sitter(text):
    return sitter.read(text.encode(), _tree_sitter_expression) or _refuse(text, 1)


def _tree_sitter_expression(text, line):
    return sitter_expressions.read(text, line, _tree_sitter_expression, _refuse)


def _refuse(text, line):
    raise HclSyntaxError("tree-sitter refuses it", line)


def by_python_hcl2(text, line=1):
    return fallback.read(text, _python_hcl2_expression, line)


def _python_hcl2_expression(text, line):
    return by_python_hcl2(f"a=({text}\n)", line).attributes["a"].expression


def attempt(front_end, data):
    try:
        return outline(front_end(data.decode("utf-8-sig")))
    except (HclSyntaxError, LimitExceeded, UnicodeDecodeError) as error:
        return error


def first_difference(ours, theirs):
    for left, right in zip(ours, theirs, strict=False):
        if left != right:
            is_inside = len(left) == 5 and left[:4] == right[:4]
            return first_difference(left[4], right[4]) if is_inside else f"{left!s:.600}\n    {right!s:.600}"
    return f"{len(ours)} items against {len(theirs)}"


def blobs(repository, seen):
    git = ["git", "-C", repository]
    listing = subprocess.run([*git, "ls-tree", "-rz", "HEAD"], capture_output=True, check=True).stdout
    with subprocess.Popen([*git, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        for entry in listing.split(b"\0"):
            about, _, path = entry.partition(b"\t")
            if about.startswith(b"100") and path.endswith(SUFFIXES) and (blob := about.split()[2]) not in seen:
                seen.add(blob)
                reader.stdin.write(blob + b"\n")
                reader.stdin.flush()
                header = reader.stdout.readline().split()
                if header[1] == b"blob":
                    yield path.decode(errors="replace"), reader.stdout.read(int(header[2]) + 1)[:-1]


def judge(data):
    """The kind of outcome, and what there is to say about it."""
    if data.startswith(b"\0GITCRYPT"):
        return "encrypted", None
    first, second = attempt(by_tree_sitter, data), attempt(by_python_hcl2, data)
    if isinstance(first, list) and isinstance(second, list):
        return ("same", None) if first == second else ("different", first_difference(first, second))
    if isinstance(first, list):
        return "only tree-sitter", second
    try:
        outline(parse(data))
    except (HclSyntaxError, LimitExceeded) as error:
        return "refused", error
    return "only python-hcl2", first


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("repositories", nargs="+", metavar="REPO")
    outcomes, seen, size, seconds = Counter(), set(), 0, 0.0
    for repository in arguments.parse_args().repositories:
        for path, data in blobs(repository, seen):
            outcome, detail = judge(data)
            outcomes[outcome] += 1
            if detail:
                print(f"{outcome}: {repository} {path}\n    {detail}", flush=True)
            if outcome not in ("encrypted", "refused"):
                started = time.process_time()
                parse(data)
                seconds += time.process_time() - started
                size += len(data)
    print(", ".join([f"{outcomes.total()} distinct files", *(f"{n} {name}" for name, n in outcomes.most_common())]))
    print(f"parse() read {size / 1e6:.1f} MB in {seconds:.1f} s of CPU time")
    return 1 if outcomes["different"] or outcomes["refused"] or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
