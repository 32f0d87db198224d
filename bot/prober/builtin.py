"""Writes the data on Terraform's own provider, which is no plugin: python -m bot.prober.builtin

The cases that change a `terraform_data` hold it to real Terraform.
"""

from __future__ import annotations

from bot.prober.chronicle import Reading, write_history
from bot.prober.declared import Declared
from bot.providers.archive import write_archive
from bot.providers.history import PROVIDER_BLOCK, Facts
from bot.providers.releases import DIRECTORY, HISTORY_SUFFIX
from bot.versions import Version

RELEASE = Version.parse("1.15.5")

_EDITS = ("change", "set", "unset", "unknown")
ENTRIES = {
    "terraform_data": {
        "nested": {
            "id": {"type": "string", "use": "output"},
            "input": {"type": "dynamic", "replaces": dict.fromkeys(_EDITS, "no")},
            "output": {"type": "dynamic", "use": "output", "recomputed": True},
            "triggers_replace": {"type": "dynamic", "replaces": dict.fromkeys(_EDITS, "yes")},
        },
        "moves": ["null_resource"],
    }
}


def _block(**parts: Facts) -> Declared:
    return Declared(Facts("object", form="block"), {name: Declared(facts) for name, facts in parts.items()})


_ANY, _RESULT = Facts("dynamic"), Facts("dynamic", "output")
SCHEMAS = {
    PROVIDER_BLOCK: _block(),
    "terraform_data": _block(id=Facts(use="output"), input=_ANY, output=_RESULT, triggers_replace=_ANY),
    "data.terraform_remote_state": _block(
        backend=Facts(use="required"), config=_ANY, defaults=_ANY, outputs=_RESULT, workspace=Facts()
    ),
}

if __name__ == "__main__":
    write_archive(DIRECTORY / f"terraform-{RELEASE}.zip", {}, ENTRIES)
    write_history(DIRECTORY / f"terraform{HISTORY_SUFFIX}", [Reading(RELEASE, SCHEMAS)])
