"""What a plan can do with an instance."""

from __future__ import annotations

from enum import StrEnum


class Action(StrEnum):
    """The values are those of the JSON report, and the gravest comes first."""

    DELETE = "delete"
    REPLACE = "replace"
    FORGET = "forget"
    UPDATE = "update"
    CREATE = "create"
    IMPORT = "import"
    # It only takes another address.
    MOVE = "move"
    # A data source that is read only during the apply.
    READ = "read"
    NO_OP = "no-op"
