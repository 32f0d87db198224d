"""Writes the table of Terraform's own provider, which is no plugin: python -m bot.prober.builtin

The cases that change a `terraform_data` hold it to real Terraform.
"""

from __future__ import annotations

from bot.providers.archive import write_archive
from bot.providers.releases import DIRECTORY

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

if __name__ == "__main__":
    write_archive(DIRECTORY / "terraform-1.15.5.zip", {}, ENTRIES)
