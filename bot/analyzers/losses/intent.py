"""Whether the diff itself deletes an object, or its loss is a side effect of something else."""

from __future__ import annotations

import re
from collections import Counter

from bot.analyzers.drafts.blame import instances_of
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.hcl.syntax import Call
from bot.terraform.addresses import block_path
from bot.terraform.config.declarations import Repeatable
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.trace import numbers_of


def is_plainly_deleted(change: Change, outcome: Outcome) -> bool:
    """The diff deletes its block, a call around it or its key, or names it in a `removed` block."""
    address = outcome.address[: outcome.kept_steps + 1]
    path, steps_within = block_path(address), len(outcome.address) - len(address)
    old = change.base.instances[outcome.old.address[: max(1, len(outcome.old.address) - steps_within)]]
    block = change.head.block_at(path)
    if not block:
        is_ours = change.head.nodes[path[:-1]].directory is not None and old.block.site.path in change.changed
        return is_ours or (not path[:-1] and old.block.site.local) or _is_removed_here(change, outcome)
    key = address[-1].key
    return _deletes_key(change, key, old) if isinstance(key, str) else _lowers_count(change, block, old)


def _is_removed_here(change: Change, outcome: Outcome) -> bool:
    path, module = block_path(outcome.address), change.head.top.module
    return any(path[: len(each.source)] == each.source for each in (module.removed if module else ()))


def _deletes_key(change: Change, key: str, old: Instance) -> bool:
    """A key may be put together from several words, or be the name of a file."""
    workdir = change.base.environment.workdir
    paths = {suspect.site.path for suspect in instances_of(change, change.base, old.scope.node, old.block)}
    paths |= {*filter(workdir.touches, change.changed), *change.base.inputs.paths}
    paths |= {site.path for site in change.base.description.trail}
    balance, quoted = Counter[str](), f'"{key}"'
    for path in paths & change.changed:
        file = change.base_file(path)
        before, after = ([*map(_code, lines)] for lines in (file.old, file.new))
        balance.update(_words(path if not file.new else "", *before))
        balance.subtract(_words(*after))
        balance[quoted] += sum(quoted in line for line in before) - sum(quoted in line for line in after)
    return any(balance[word] > 0 for word in (quoted, *_words(key)))


def _lowers_count(change: Change, block: Repeatable, old: Instance) -> bool:
    """A number that is written out, or a list that loses an item. A condition is a flag."""
    written = block.repetition[1] if block.repetition else None
    if not written or written.literal is not None:
        return block.site.local
    node, before = old.scope.node, old.block.repetition
    if isinstance(written.expression, Call) and written.expression.name == "length":
        sources = [suspect.site for suspect in instances_of(change, change.base, node, old.block)]
    else:
        sources = [site for site in numbers_of(change.base, node, before[1]) if site.local] if before else []
    return any(
        site.path in change.changed and change.base_file(site.path).first_deleted(site.line, site.end_line)
        for site in sources
    )


def _code(line: bytes) -> str:
    """To comment a line out is to delete it."""
    return "" if line.lstrip().startswith((b"#", b"//")) else line.decode(errors="replace")


def _words(*texts: str) -> list[str]:
    return re.findall(r"[^\W_]+", " ".join(texts).lower())
