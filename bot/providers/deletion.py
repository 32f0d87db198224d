"""What decides how the deletion of an object goes: whether it fails, and what can be had back."""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from bot.hcl.values import Value


class Course(IntEnum):
    """In the order in which they are told."""

    # The provider only takes the object out of the state.
    LEFT = 0
    FAILS = 1
    OTHER = 2


class Effect(NamedTuple):
    # The arguments, by path, with the values for which it holds. None is one that is not set and has no default.
    when: Mapping[str, tuple[Value, ...]]
    # Words that follow "so". They may take the first argument's value.
    words: str
    course: Course = Course.OTHER


# Among the values, this stands for any that is set.
SET = "\0set"
# The path of a setting of the provider starts with this.
OF_PROVIDER = "features."
# Every type of every provider that has one of these arguments means the same by it.
ANY_KIND = "*"

_OFF, _ON = (False, None), (True,)
_REFUSED = "the apply will fail unless that is changed in an earlier one"
_NO_SNAPSHOT = "no final snapshot is taken"
_SNAPSHOT = "a final snapshot is kept"
_SNAPSHOTTED = "aws_db_instance aws_rds_cluster aws_docdb_cluster aws_neptune_cluster aws_redshift_cluster"
_SECRETS = "features.key_vault.purge_soft_deleted_secrets_on_destroy"
_GROUP = "features.resource_group.prevent_deletion_if_contains_resources"


def _emptied_by(name: str, contents: str) -> list[Effect]:
    return [
        Effect({name: _ON}, f"all its {contents} are deleted first, also those that Terraform does not manage"),
        Effect({name: _OFF}, f"the apply will fail if it has {contents} that Terraform does not manage", Course.FAILS),
    ]


def _snapshot_by(name: str) -> list[Effect]:
    return [Effect({name: _OFF}, _NO_SNAPSHOT), Effect({name: (SET,)}, _SNAPSHOT)]


_EFFECTS: Mapping[str, list[Effect]] = {
    ANY_KIND: [
        Effect({"deletion_policy": ("ABANDON",)}, "it only leaves the state", Course.LEFT),
        Effect({"skip_destroy": _ON}, "it only leaves the state", Course.LEFT),
        Effect({"deletion_policy": ("PREVENT",)}, _REFUSED, Course.FAILS),
        Effect({"deletion_protection": (True, "ACTIVE", "PROTECTED")}, _REFUSED, Course.FAILS),
        Effect({"deletion_protection_enabled": _ON}, _REFUSED, Course.FAILS),
    ],
    "aws_s3_bucket aws_s3_directory_bucket google_storage_bucket": _emptied_by("force_destroy", "objects"),
    "aws_route53_zone google_dns_managed_zone": _emptied_by("force_destroy", "records"),
    "aws_backup_vault": _emptied_by("force_destroy", "recovery points"),
    "aws_ecr_repository": _emptied_by("force_delete", "images"),
    "aws_ecrpublic_repository": _emptied_by("force_destroy", "images"),
    "google_bigquery_dataset": _emptied_by("delete_contents_on_destroy", "tables"),
    _SNAPSHOTTED: [
        Effect({"skip_final_snapshot": _ON}, _NO_SNAPSHOT),
        Effect({"final_snapshot_identifier": (SET,), "skip_final_snapshot": _OFF}, _SNAPSHOT),
        Effect(
            {"final_snapshot_identifier": (None,), "skip_final_snapshot": _OFF},
            "the apply will fail unless an earlier one sets that or `skip_final_snapshot`",
            Course.FAILS,
        ),
    ],
    "aws_elasticache_replication_group": _snapshot_by("final_snapshot_identifier"),
    "aws_memorydb_cluster": _snapshot_by("final_snapshot_name"),
    "aws_ebs_volume": _snapshot_by("final_snapshot"),
    "google_compute_disk google_compute_region_disk": _snapshot_by("create_snapshot_before_destroy"),
    "aws_dynamodb_table": [
        Effect({"point_in_time_recovery.enabled": _ON}, "AWS keeps a backup for 35 days"),
        Effect({"point_in_time_recovery.enabled": _OFF}, "AWS takes no backup as it goes"),
    ],
    "aws_secretsmanager_secret": [
        Effect({"recovery_window_in_days": (0,)}, "it cannot be restored"),
        Effect({"recovery_window_in_days": (SET,)}, "it can be restored for {} days, and its name is taken until then"),
    ],
    "aws_kms_key aws_kms_external_key aws_kms_replica_key": [
        Effect({"deletion_window_in_days": (SET,)}, "it stops decrypting at once, and can be restored for {} days"),
        Effect({"deletion_window_in_days": (None,)}, "it stops decrypting at once, and can be restored for 30 days"),
    ],
    "github_repository gitlab_project": [
        Effect({"archive_on_destroy": _ON}, "it is only archived", Course.LEFT),
        Effect({"archive_on_destroy": _OFF}, "it is deleted with its issues, and not archived"),
    ],
    "azurerm_key_vault": [
        Effect({"purge_protection_enabled": _ON}, "it can be recovered for a time, and its name is taken until then"),
        Effect(
            {"purge_protection_enabled": _OFF, "features.key_vault.purge_soft_delete_on_destroy": (True, None)},
            "the provider purges it, and it cannot be recovered",
        ),
    ],
    "azurerm_key_vault_secret": [
        Effect({_SECRETS: (True, None)}, "all its versions are purged, unless its vault has purge protection"),
        Effect({_SECRETS: (False,)}, "it can be recovered for as long as its vault keeps what is deleted"),
    ],
    "azurerm_resource_group": [
        Effect({_GROUP: (False,)}, "all that is in the group is deleted, also what this root does not manage"),
        Effect({_GROUP: (True, None)}, "the apply will fail if anything else is left in the group", Course.FAILS),
    ],
}
EFFECTS: Mapping[str, list[Effect]] = {kind: each for kinds, each in _EFFECTS.items() for kind in kinds.split()}
# The azurerm provider's features have had their present defaults since this major.
FEATURES_SINCE = 3
