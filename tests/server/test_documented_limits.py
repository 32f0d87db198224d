import pkgutil
import re

from tests.server.harness import ROOT

UNITS = {"": 1, "s": 1, "MiB": 2**20, "GiB": 2**30}


def test_the_table_of_limits_agrees_with_the_code():
    page = (ROOT / "docs/security.md").read_text()
    rows = re.findall(r"\| ([\d,]+) ?(\w*) \| `([\w.]+)` \|$", page, re.M)
    assert len(rows) == len(re.findall(r"\.[A-Z_]+` \|$", page, re.M)) > 0
    documented = {name: int(number.replace(",", "")) * UNITS[unit] for number, unit, name in rows}
    assert documented == {name: pkgutil.resolve_name(f"bot.{name}") for name in documented}
