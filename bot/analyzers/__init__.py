"""One file per rule, each a function from a change to findings."""

from __future__ import annotations

from bot.analyzers.overlaps import absorb_renames
from bot.analyzers.rules import (
    data_destroyed,
    invalid_config,
    invalid_moved,
    lockfile_mismatch,
    missing_moved,
    moved_dropped,
    nested_provider,
    nested_provider_conflict,
    provider_orphaned,
    provider_retargeted,
    provider_source_changed,
    provider_unknown_config,
    provider_wiring,
    resource_protected,
    state_abandoned,
    version_capped,
    version_conflict,
    version_downgrade,
    version_unpinned,
)
from bot.diff.change import Change
from bot.findings import Finding

_CHECKS = (
    invalid_config.check,
    invalid_moved.check,
    provider_wiring.check,
    provider_orphaned.check,
    provider_retargeted.check,
    provider_source_changed.check,
    provider_unknown_config.check,
    missing_moved.check,
    moved_dropped.check,
    resource_protected.check,
    data_destroyed.check,
    state_abandoned.check,
    nested_provider.check,
    nested_provider_conflict.check,
    version_conflict.check,
    lockfile_mismatch.check,
    version_downgrade.check,
    version_unpinned.check,
    version_capped.check,
)


def findings_of(change: Change) -> list[Finding]:
    if change.is_deleted:
        return list(state_abandoned.check(change))
    # What a file held before is unknown if it could not be read, so none of it can be called new.
    unseen = {unread.file.path for unread in change.base.unread}
    found = absorb_renames([finding for check in _CHECKS for finding in check(change)], change)
    return [finding for finding in found if finding.breaks_plan or finding.place.path not in unseen]
