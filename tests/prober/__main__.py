"""Writes the table of one provider release: python -m tests.prober PATH/terraform-provider-aws_v6.46.0"""

import argparse
import json
import re
import time
from fnmatch import fnmatchcase
from pathlib import Path

from bot.providers.releases import DIRECTORY, Table
from tests.prober.moves import sources_of
from tests.prober.offline import isolate, mock_cloud
from tests.prober.packing import verdicts_of, write_table
from tests.prober.plugin import Plugin
from tests.prober.probing import Probe, describe

JOURNALS = Path(__file__).parents[2] / ".tools" / "probes"


def release_of(binary):
    match = re.fullmatch(r"terraform-provider-([a-z0-9-]+)_v(\d+\.\d+\.\d+)(?:_x\d)?", binary.name)
    if not match or not binary.is_file():
        raise SystemExit(f"{binary} is not a file named terraform-provider-NAME_vX.Y.Z")
    return match[1], match[2]


def probe(plugin, provider, kind):
    """A line of the journal."""
    # The plugin framework takes many seconds for each plan of a vast type.
    if kind.startswith("data.") or (plugin.shape(kind).is_vast and plugin.is_framework(kind)):
        return {"kind": kind, "entry": {"nested": describe(plugin.shape(kind))}}
    started, calls = time.monotonic(), plugin.calls
    found = Probe(plugin, kind)
    entry = found.entry()
    if moves := sources_of(plugin, f"registry.terraform.io/hashicorp/{provider}", kind):
        entry["moves"] = moves
    refusals = {shape.dotted: str(refusal)[:300] for shape, refusal in found.bench.refusals.items()}
    cost = {"calls": plugin.calls - calls, "seconds": round(time.monotonic() - started, 2)}
    return {"kind": kind, "entry": entry, "refusals": {"": found.refusal} if found.refusal else refusals, **cost}


def dropped_since(binary, provider, entries):
    """The types and fields of an earlier release that the entries lack."""

    def missing(name, block, entry):
        if entry is None:
            yield name
        elif "nested" in entry:
            for child in block.children.values():
                yield from missing(f"{name}.{child.name}", child, entry["nested"].get(child.name))

    with mock_cloud(provider) as cloud, Plugin(binary.absolute(), cloud, configure=False) as plugin:
        return [name for kind in plugin.kinds for name in missing(kind, plugin.shape(kind), entries.get(kind))]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.prober", description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--first", type=Path, metavar="BINARY", help="the earliest release of the same major")
    parser.add_argument("--final", action="store_true", help="the major ended with this release")
    parser.add_argument("--again", nargs="+", default=[], metavar="PATTERN", help="probe these types afresh")
    parser.add_argument("--only", action="store_true", help="probe nothing but those, and write no table")
    parser.add_argument("--into", type=Path, default=DIRECTORY, help="the directory of tables")
    parser.add_argument("--journals", type=Path, default=JOURNALS, help="where a run is kept, so that it can resume")
    options = parser.parse_args()
    provider, version = release_of(options.binary)
    isolate()

    journal = options.journals / f"{provider}-{version}.jsonl"
    journal.parent.mkdir(parents=True, exist_ok=True)
    with mock_cloud(provider) as cloud, Plugin(options.binary.absolute(), cloud) as plugin, journal.open("a+") as file:
        file.seek(0)
        entries = {line["kind"]: line["entry"] for line in map(json.loads, file)}
        for kind in plugin.kinds:
            if any(fnmatchcase(kind, pattern) for pattern in options.again) or not (options.only or kind in entries):
                line = probe(plugin, provider, kind)
                print(json.dumps(line), file=file, flush=True)
                entries[kind] = line["entry"]
    if options.only:
        return
    path = options.into / f"{provider}-{version}.zip"
    about = (Table(path).about if path.exists() else {}) | ({"final": True} if options.final else {})
    if options.first:
        about |= {"first": release_of(options.first)[1], "dropped": dropped_since(options.first, provider, entries)}
    write_table(path, about, entries)
    verdicts = verdicts_of(Table(path))
    share = 1 - verdicts[None] / max(verdicts.total(), 1)
    print(f"{path.name}: {path.stat().st_size:,} bytes; {share:.1%} of {verdicts.total():,} arguments have a verdict")
    print(f"The provider's refusals are in {journal}.")


if __name__ == "__main__":
    main()
