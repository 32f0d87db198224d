"""Where the provider data that `foreshock learn` writes is kept."""

from __future__ import annotations

import os
from pathlib import Path

from bot.sources.cache import default_cache_dir

SHARED_DIRECTORY = "FORESHOCK_PROVIDER_DATA"


def learned_directories() -> list[Path]:
    """A review reads them all, and `learn` writes to the last."""
    shared = os.environ.get(SHARED_DIRECTORY, "").strip()
    return [default_cache_dir() / "providers", *([Path(shared).expanduser()] if shared else [])]
