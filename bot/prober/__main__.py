"""Adds provider releases to the shipped data: python -m bot.prober PATH/terraform-provider-aws_v6.46.0"""

from __future__ import annotations

import argparse
import json
import re
import sys
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from bot.prober.chronicle import readings_in, write_history
from bot.prober.isolation import isolate
from bot.prober.offline import mock_cloud
from bot.prober.packing import probe, read_release, table_kinds, verdicts_of
from bot.prober.plugin import Plugin, Refused
from bot.providers.archive import write_archive
from bot.providers.history import History
from bot.providers.releases import DIRECTORY, HISTORY_SUFFIX, Table
from bot.versions import Version


def release_of(binary: Path) -> tuple[str, Version]:
    match = re.fullmatch(r"terraform-provider-([a-z0-9-]+)_v(\d+\.\d+\.\d+)(?:_x\d)?", binary.name)
    if not match or not binary.is_file():
        raise SystemExit(f"{binary} is not a file named terraform-provider-NAME_vX.Y.Z")
    return match[1], Version.parse(match[2])


def _write_table(plugin: Plugin, path: Path, provider: str, again: list[str]) -> None:
    """The types that the table already has are kept, unless they match a pattern."""
    old = Table(path)
    entries = {kind: json.loads(old.entry(kind) or "") for kind in old.kinds()} if path.exists() else {}
    with suppress(Refused):
        plugin.configure()
    try:
        for kind in table_kinds(plugin):
            if kind not in entries or any(fnmatchcase(kind, pattern) for pattern in again):
                entries[kind], refusals = probe(plugin, f"registry.terraform.io/hashicorp/{provider}", kind)
                for name, reason in refusals.items():
                    print(f"{kind} {name}: {reason!r}", file=sys.stderr)
    finally:
        # A run that is interrupted goes on from here.
        write_archive(path, {}, entries)
    verdicts = verdicts_of(Table(path))
    share = 1 - verdicts[None] / max(verdicts.total(), 1)
    print(f"{path.name}: {path.stat().st_size:,} bytes; {share:.1%} of {verdicts.total():,} arguments have a verdict")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bot.prober", description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--schema", action="store_true", help="add the release's schema to the provider's history")
    parser.add_argument("--rules", action="store_true", help="add it with its rules on values")
    parser.add_argument("--final", action="store_true", help="note there that the major ended with this release")
    parser.add_argument("--table", action="store_true", help="write the table of what forces a replacement")
    parser.add_argument("--again", nargs="+", default=[], metavar="PATTERN", help="probe these types of it afresh")
    parser.add_argument("--into", type=Path, default=DIRECTORY, help="the directory of provider data")
    options = parser.parse_args()
    if not (options.schema or options.rules or options.table):
        parser.error("give --schema, --rules or --table")
    provider, version = release_of(options.binary)
    isolate()

    with mock_cloud(provider) as cloud, Plugin(options.binary.absolute(), cloud) as plugin:
        if options.schema or options.rules:
            history = History(path := options.into / f"{provider}{HISTORY_SUFFIX}")
            others = [each for each in readings_in(history) if each.version != version] if path.exists() else []
            final = {*(history.about["final"] if path.exists() else ()), *([str(version)] if options.final else ())}
            write_history(path, [*others, read_release(plugin, version, options.rules)], final)
        if options.table:
            _write_table(plugin, options.into / f"{provider}-{version}.zip", provider, options.again)


if __name__ == "__main__":
    main()
