"""Writes all that can be found of one release: python -m bot.prober.learning BINARY ADDRESS VERSION TABLE SCHEMA"""

from __future__ import annotations

import signal
import sys
from contextlib import suppress
from pathlib import Path

from bot.prober.chronicle import write_history
from bot.prober.isolation import is_isolated, raise_loopback
from bot.prober.offline import mock_cloud
from bot.prober.packing import probe, read_release, table_kinds
from bot.prober.plugin import Broken, Plugin, Refused
from bot.providers.archive import write_archive
from bot.versions import Version


def learn(binary: Path, address: str, version: Version, table: Path, schema: Path) -> None:
    if is_isolated():
        raise_loopback()
    with mock_cloud(address.rpartition("/")[2]) as cloud, Plugin(binary, cloud) as plugin:
        write_history(schema, [read_release(plugin, version)], is_learned=True)
        with suppress(Refused):
            plugin.configure()
        try:
            entries = {kind: probe(plugin, address, kind)[0] for kind in table_kinds(plugin)}
        except Broken:
            # Many providers cannot plan until they are configured, and their schemas hold all the same.
            if plugin.is_configured:
                raise
        else:
            write_archive(table, {}, entries)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("it was stopped"))
    _, binary, address, version, table, schema = sys.argv
    try:
        learn(Path(binary), address, Version.parse(version), Path(table), Path(schema))
    except Broken as error:
        sys.exit("".join(char if char.isprintable() else " " for char in str(error)))
