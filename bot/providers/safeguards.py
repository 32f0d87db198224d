"""The arguments that protect what an object holds, and the ways in which a replacement fails during the apply."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from bot.hcl.values import Value


class Safeguard(NamedTuple):
    # What is lost, in words that follow "turns off".
    name: str
    # The values with which it is off. None stands for an argument or a block that is not set.
    off: tuple[Value, ...]


# False is equal to 0, so the first also serves for a number of days.
_OFF, _ON = (False, None), (True,)
_DELETION, _BACKUPS, _VERSIONS = "deletion protection", "backups", "versioning"
_RECOVERY, _RETENTION, _CONTENTS = "point-in-time recovery", "retention", "the refusal to delete it while it holds data"

_SAFEGUARDS = {
    Safeguard(_DELETION, _OFF): """
        aws_db_instance.deletion_protection aws_rds_cluster.deletion_protection
        aws_rds_global_cluster.deletion_protection aws_docdb_cluster.deletion_protection
        aws_neptune_cluster.deletion_protection aws_qldb_ledger.deletion_protection
        aws_dynamodb_table.deletion_protection_enabled aws_dsql_cluster.deletion_protection_enabled
        aws_eks_cluster.deletion_protection
        google_sql_database_instance.deletion_protection
        google_sql_database_instance.settings.deletion_protection_enabled google_spanner_database.deletion_protection
        google_spanner_database.enable_drop_protection google_bigtable_instance.deletion_protection
        google_bigquery_table.deletion_protection google_container_cluster.deletion_protection
        google_redis_cluster.deletion_protection_enabled google_filestore_instance.deletion_protection_enabled
        google_secret_manager_secret.deletion_protection
    """,
    Safeguard(_DELETION, ("INACTIVE", "UNPROTECTED", "DELETE_PROTECTION_DISABLED")): """
        aws_cognito_user_pool.deletion_protection google_bigtable_table.deletion_protection
        google_firestore_database.delete_protection_state
    """,
    Safeguard(_DELETION, ("DELETE",)): "google_project.deletion_policy",
    Safeguard("purge protection", _OFF): """
        azurerm_key_vault.purge_protection_enabled azurerm_app_configuration.purge_protection_enabled
    """,
    Safeguard(_BACKUPS, _OFF): """
        aws_db_instance.backup_retention_period aws_elasticache_replication_group.snapshot_retention_limit
        aws_elasticache_cluster.snapshot_retention_limit aws_memorydb_cluster.snapshot_retention_limit
        aws_redshift_cluster.automated_snapshot_retention_period
        aws_fsx_lustre_file_system.automatic_backup_retention_days
        aws_fsx_windows_file_system.automatic_backup_retention_days
        google_sql_database_instance.settings.backup_configuration.enabled
        google_alloydb_cluster.automated_backup_policy.enabled
    """,
    Safeguard(_BACKUPS, ("DISABLED",)): "aws_efs_backup_policy.backup_policy.status",
    Safeguard(_RECOVERY, _OFF): """
        aws_dynamodb_table.point_in_time_recovery.enabled
        google_sql_database_instance.settings.backup_configuration.point_in_time_recovery_enabled
    """,
    Safeguard(_RECOVERY, ("POINT_IN_TIME_RECOVERY_DISABLED",)): """
        google_firestore_database.point_in_time_recovery_enablement
    """,
    Safeguard(_VERSIONS, _OFF): """
        aws_s3_bucket.versioning.enabled google_storage_bucket.versioning.enabled
        azurerm_storage_account.blob_properties.versioning_enabled
    """,
    Safeguard(_VERSIONS, ("Suspended", "Disabled")): "aws_s3_bucket_versioning.versioning_configuration.status",
    Safeguard(_RETENTION, (None,)): """
        google_storage_bucket.retention_policy azurerm_storage_account.blob_properties.delete_retention_policy
        azurerm_storage_account.blob_properties.container_delete_retention_policy
    """,
    Safeguard("soft deletion", (0, False)): """
        google_storage_bucket.soft_delete_policy.retention_duration_seconds
        azurerm_recovery_services_vault.soft_delete_enabled aws_secretsmanager_secret.recovery_window_in_days
    """,
    Safeguard("the final snapshot", _ON): """
        aws_db_instance.skip_final_snapshot aws_rds_cluster.skip_final_snapshot aws_docdb_cluster.skip_final_snapshot
        aws_neptune_cluster.skip_final_snapshot aws_redshift_cluster.skip_final_snapshot
    """,
    Safeguard(_CONTENTS, _ON): """
        aws_s3_bucket.force_destroy aws_backup_vault.force_destroy aws_ecr_repository.force_delete
        google_storage_bucket.force_destroy google_bigquery_dataset.delete_contents_on_destroy
    """,
}

# By type, the argument that holds a name of which there can be only one, and those that say within what.
_UNIQUE_NAMES = {
    ("name",): """
        aws_lb aws_alb aws_lb_target_group aws_alb_target_group aws_iam_role aws_iam_instance_profile aws_iam_user
        aws_launch_configuration aws_launch_template aws_autoscaling_group aws_db_parameter_group aws_db_option_group
        aws_db_subnet_group aws_rds_cluster_parameter_group aws_elasticache_parameter_group aws_eks_cluster
        aws_cloudwatch_log_group aws_dynamodb_table aws_ecr_repository aws_secretsmanager_secret
        google_storage_bucket azurerm_storage_account azurerm_key_vault azurerm_postgresql_flexible_server
    """,
    ("name", "vpc_id"): "aws_security_group",
    ("name", "cluster"): "aws_ecs_service",
    ("node_group_name", "cluster_name"): "aws_eks_node_group",
    ("identifier",): "aws_db_instance",
    ("cluster_identifier",): "aws_rds_cluster",
    ("bucket",): "aws_s3_bucket",
    ("name", "project"): """
        google_compute_instance_template google_compute_ssl_certificate google_compute_managed_ssl_certificate
        google_compute_health_check google_compute_backend_service google_compute_firewall google_compute_network
        google_sql_database_instance
    """,
    ("name", "project", "zone"): "google_compute_instance google_compute_disk google_compute_instance_group_manager",
    ("name", "project", "cluster", "location"): "google_container_node_pool",
    ("name", "kubernetes_cluster_id"): "azurerm_kubernetes_cluster_node_pool",
    ("name", "resource_group_name"): """
        azurerm_public_ip azurerm_network_interface azurerm_network_security_group azurerm_managed_disk
        azurerm_linux_virtual_machine azurerm_windows_virtual_machine azurerm_kubernetes_cluster azurerm_service_plan
    """,
}
UNIQUE_NAMES: Mapping[str, tuple[str, ...]] = {
    kind: names for names, kinds in _UNIQUE_NAMES.items() for kind in kinds.split()
}

_HOLDERS = {
    "aws_security_group": """
        aws_instance.vpc_security_group_ids aws_network_interface.security_groups aws_lb.security_groups
        aws_alb.security_groups aws_db_instance.vpc_security_group_ids aws_rds_cluster.vpc_security_group_ids
        aws_elasticache_replication_group.security_group_ids aws_elasticache_cluster.security_group_ids
        aws_vpc_endpoint.security_group_ids aws_efs_mount_target.security_groups aws_ecs_service.network_configuration
    """,
    "aws_lb_target_group aws_alb_target_group": """
        aws_lb_listener.default_action aws_alb_listener.default_action aws_lb_listener_rule.action
        aws_alb_listener_rule.action
    """,
    "aws_acm_certificate": """
        aws_lb_listener.certificate_arn aws_alb_listener.certificate_arn aws_cloudfront_distribution.viewer_certificate
    """,
    "aws_launch_configuration": "aws_autoscaling_group.launch_configuration",
    "aws_db_parameter_group": "aws_db_instance.parameter_group_name aws_rds_cluster_instance.db_parameter_group_name",
    "aws_db_option_group": "aws_db_instance.option_group_name",
    "aws_rds_cluster_parameter_group": "aws_rds_cluster.db_cluster_parameter_group_name",
    "aws_elasticache_parameter_group": """
        aws_elasticache_replication_group.parameter_group_name aws_elasticache_cluster.parameter_group_name
    """,
    "google_compute_instance_template google_compute_region_instance_template": """
        google_compute_instance_group_manager.version google_compute_region_instance_group_manager.version
    """,
    "google_compute_ssl_certificate google_compute_managed_ssl_certificate": """
        google_compute_target_https_proxy.ssl_certificates
    """,
    "google_compute_health_check": """
        google_compute_backend_service.health_checks google_compute_region_backend_service.health_checks
    """,
    "google_compute_backend_service": "google_compute_url_map.default_service google_compute_url_map.path_matcher",
    "azurerm_public_ip": """
        azurerm_network_interface.ip_configuration azurerm_lb.frontend_ip_configuration
        azurerm_application_gateway.frontend_ip_configuration azurerm_firewall.ip_configuration
    """,
    "azurerm_subnet": "azurerm_network_interface.ip_configuration",
    "azurerm_service_plan": "azurerm_linux_web_app.service_plan_id azurerm_windows_web_app.service_plan_id",
}
# By type, the types and arguments through which another object keeps the cloud from deleting it.
HOLDERS: Mapping[str, frozenset[tuple[str, str]]] = {
    kind: frozenset((holder.split(".")[0], holder.split(".")[1]) for holder in holders.split())
    for kinds, holders in _HOLDERS.items()
    for kind in kinds.split()
}

# By type and path, without the indexes of blocks.
SAFEGUARDS: Mapping[tuple[str, ...], Safeguard] = {
    tuple(path.split(".")): safeguard for safeguard, paths in _SAFEGUARDS.items() for path in paths.split()
}
SAFEGUARDED_TYPES = frozenset(kind for kind, *_ in SAFEGUARDS)

# A provider must reach its API to plan one of these, even a new one.
PLANNED_BY_THE_API = frozenset({"kubernetes_manifest"})
