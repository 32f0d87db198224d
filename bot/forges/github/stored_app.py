"""The file in which the set-up page keeps a GitHub App's secrets."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError


class StoredApp(BaseModel, frozen=True):
    version: Literal[1] = 1
    url: str
    app_id: str = Field(min_length=1)
    private_key: str = Field(min_length=1, repr=False)
    webhook_secret: str = Field(min_length=1, repr=False)

    @classmethod
    def read(cls, path: Path) -> StoredApp | None:
        try:
            return cls.model_validate_json(path.read_text("utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise ValueError(f"{path} cannot be read: {error.strerror}.") from None
        except (ValidationError, UnicodeError):
            raise ValueError(f"{path} is damaged or comes from a later release. Restore it, or move it away.") from None

    def write(self, path: Path) -> None:
        """Whole or not at all, readable by the owner only, and never over another App's secrets."""
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent) as file:
            file.write(self.model_dump_json(indent=2) + "\n")
            file.flush()
            os.fsync(file.fileno())
            path.hardlink_to(file.name)
