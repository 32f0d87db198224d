"""What `check --callers` costs beside the way by hand, and with ten times the callers.

python -m tests.benchmarks.callers MODULE CALLERS

MODULE is a clone of ministryofjustice/cloud-platform-terraform-rds-instance, and CALLERS one of
ministryofjustice/cloud-platform-environments. The change wraps `var.db_name` in `lower()`. By hand, every ref is
pointed at the base and committed, then at the head and committed, and the two commits are checked.
"""

import json
import re
import tempfile
import time
from pathlib import Path

from tests.benchmarks.measure import (
    CURRENT,
    argument_parser,
    borrow,
    check_out,
    commit,
    git,
    medians,
    peak_megabytes,
    prepare,
    timed,
    verdict,
)
from tests.reviewing import BACKEND, call
from tests.sources.support import write

ADDRESS = "github.com/ministryofjustice/cloud-platform-terraform-rds-instance"
EDIT = "? var.db_name :", "? lower(var.db_name) :"
MOST_SHARE, MOST_FACTOR, MOST_MEGABYTES = 0.2, 12, 1000
FEW = 60


def changed_module(source, scratch):
    module = borrow(source, scratch / "module")
    check_out(module)
    git(module, "tag", "before")
    (module / "main.tf").write_text((module / "main.tf").read_text().replace(*EDIT))
    commit(module)
    git(module, "tag", "after")
    return module


def with_callers(module, callers):
    return CURRENT.check(module, "--offline", "--source", ADDRESS, "--callers", callers)


def by_hand(module, callers, scratch, parts):
    """`parts` gains the seconds of the check alone. Fetching the module's two commits is not timed."""
    cache, fetcher = tempfile.mkdtemp(dir=scratch), Path(tempfile.mkdtemp(dir=scratch))
    for ref in ("before", "after"):
        write(fetcher / ref, {"main.tf": call("m", f"git::{module.as_uri()}?ref={ref}")})
    timed(CURRENT.command("check", fetcher / "after", "--base", fetcher / "before"), cache)
    start, began = git(callers, "rev-parse", "HEAD").strip(), time.perf_counter()
    paths = [callers / path for path in git(callers, "grep", "-lF", ADDRESS, "--", "*.tf").splitlines()]
    texts = {path: path.read_bytes() for path in paths}
    for ref in ("before", "after"):
        source = f'"git::{module.as_uri()}?ref={ref}"'.encode()
        for path, text in texts.items():
            path.write_bytes(re.sub(rf'"[^"\n]*{re.escape(ADDRESS)}[^"\n]*"'.encode(), source, text))
        commit(callers)
    seconds, _ = timed(CURRENT.check(callers, "--offline"), cache)
    parts.append(seconds)
    whole = time.perf_counter() - began
    check_out(callers, start)
    return whole


def generated(scratch, count):
    """Each has another name, and every second loses its database, so that no analysis is shared."""
    inputs = dict.fromkeys(("application", "business_unit", "environment_name", "infrastructure_support"), '"x"')
    inputs |= dict.fromkeys(("is_production", "namespace", "team_name", "vpc_name"), '"x"')
    inputs |= {"db_engine_version": '"16"', "db_instance_class": '"db.t4g.small"', "rds_family": '"postgres16"'}
    names = {n: f'"{"Db" if n % 2 else "db"}{n}"' for n in range(count)}
    files = {f"{n}/main.tf": BACKEND + call("db", ADDRESS, db_name=name, **inputs) for n, name in names.items()}
    return write(scratch / f"generated-{count}", files)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("module", type=Path)
    parser.add_argument("callers", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    prepare()
    with tempfile.TemporaryDirectory() as directory:
        scratch, checks, affected = Path(directory), [], {}
        module, callers = changed_module(arguments.module, scratch), borrow(arguments.callers, scratch / "callers")
        check_out(callers)

        def ours(place):
            seconds, output = timed(with_callers(module, place), tempfile.mkdtemp(dir=scratch))
            affected[place] = json.loads(output)["release"]["callers"]["affected"]
            return seconds

        few, many = generated(scratch, FEW), generated(scratch, 10 * FEW)
        contenders = {place: lambda place=place: ours(place) for place in (callers, few, many)}
        seconds = medians(contenders | {"hand": lambda: by_hand(module, callers, scratch, checks)}, arguments.runs)
        assert (affected[few], affected[many]) == (FEW // 2, 5 * FEW), affected
        share, factor = seconds[callers] / seconds["hand"], seconds[many] / seconds[few]
        peak = max(peak_megabytes(with_callers(module, at), tempfile.mkdtemp(dir=scratch)) for at in (callers, many))
    print(f"{affected[callers]} callers have a finding. By hand, the check alone took {sorted(checks)} s.")
    results = [
        verdict(f"{seconds[callers]:.1f} s, and {seconds['hand']:.1f} s by hand: {share:.2f}", share <= MOST_SHARE),
        verdict(f"{FEW} callers take {seconds[few]:.1f} s; ten times as many: {factor:.1f}", factor <= MOST_FACTOR),
        verdict(f"{peak:.0f} MB", peak < MOST_MEGABYTES),
    ]
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
