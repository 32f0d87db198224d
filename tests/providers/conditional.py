"""The conditional replacements in the providers' source, for the types that hold data or are hard to rebuild."""

from typing import NamedTuple

from bot.providers.answers import Answer

NO, MAYBE, YES = Answer
GROUP = "/subscriptions/00000000-0000-0000-0000-00000000000a/resourceGroups/g/providers"
ACCOUNT = f"{GROUP}/Microsoft.Storage/storageAccounts"
IDENTITY = [{"type": "SystemAssigned"}]
AKS, FLEXIBLE, SQL = "azurerm_kubernetes_cluster", "azurerm_postgresql_flexible_server", "google_sql_database_instance"
NETWORK = "projects/p/global/networks"
ROLE = "arn:aws:iam::123456789012:role"
AUTO_MODE = {
    "compute_config": [{"enabled": True, "node_pools": ["system"]}],
    "kubernetes_network_config": [{"elastic_load_balancing": [{"enabled": True}]}],
    "storage_config": [{"block_storage": [{"enabled": True}]}],
}


class Changing(NamedTuple):
    """Another argument that changes too."""

    old: object
    new: object


def write_only(value):
    return {"secret_string_wo": Changing(None, value), "secret_string_wo_version": Changing(None, 0)}


def one_way(kind, name, before, after, others=None):
    """The change replaces the object, and the way back does not."""
    return [(kind, name, before, after, others or {}, YES), (kind, name, after, before, others or {}, NO)]


def depends(kind, name, before, after, replacing, harmless):
    return [(kind, name, before, after, replacing, YES), (kind, name, before, after, harmless, NO)]


def composer(version):
    return {
        "config": [
            {
                "node_config": [{"composer_network_attachment": "", "composer_internal_ipv4_cidr_block": ""}],
                "software_config": [{"web_server_plugins_mode": "", "image_version": f"composer-{version}-airflow-2"}],
            }
        ]
    }


def columns(*names):
    return [{"name": name, "type": "text"} for name in names]


# The type, the argument, its two values, the other arguments, and the answer.
FROM_SOURCE = [
    *(
        example
        for kind, version, old, new in (
            ("aws_opensearch_domain", "engine_version", "Elasticsearch_6.5", "OpenSearch_2.11"),
            ("aws_elasticsearch_domain", "elasticsearch_version", "6.5", "7.10"),
        )
        for name in ("encrypt_at_rest.enabled", "node_to_node_encryption.enabled")
        for example in (
            *one_way(kind, name, True, False, {version: new}),
            (kind, name, False, True, {version: old}, YES),
        )
    ),
    *one_way("aws_opensearch_domain", "advanced_security_options.enabled", True, False),
    *one_way("aws_opensearch_domain", "ip_address_type", "dualstack", "ipv4"),
    *depends("aws_rds_cluster", "storage_type", "io1", "gp3", {"engine": "postgres"}, {"engine": "aurora-mysql"}),
    *one_way(
        "aws_docdb_cluster", "serverless_v2_scaling_configuration", [{"min_capacity": 1, "max_capacity": 2}], None
    ),
    *one_way("aws_dynamodb_table", "restore_source_name", None, "other"),
    *one_way("aws_dynamodb_table", "warm_throughput.read_units_per_second", 14000, 13000),
    *one_way("aws_dynamodb_table", "warm_throughput.write_units_per_second", 6000, 5000),
    *one_way(
        "aws_eks_cluster", "encryption_config", [{"resources": ["secrets"], "provider": [{"key_arn": ROLE}]}], None
    ),
    ("aws_eks_cluster", "compute_config.node_role_arn", f"{ROLE}/a", f"{ROLE}/b", AUTO_MODE, YES),
    ("aws_eks_cluster", "compute_config.node_role_arn", None, f"{ROLE}/b", AUTO_MODE, NO),
    *one_way("aws_ec2_transit_gateway", "default_route_table_association", "disable", "enable"),
    *one_way("aws_ec2_transit_gateway", "default_route_table_propagation", "disable", "enable"),
    *depends(
        "aws_elasticache_replication_group",
        "transit_encryption_enabled",
        False,
        True,
        {"engine_version": "6.2", "engine_version_actual": "6.2.6"},
        {"engine_version": "7.1", "engine_version_actual": "7.1.0"},
    ),
    *depends("aws_secretsmanager_secret_version", "secret_string", "a", None, write_only("b"), write_only("a")),
    *one_way("aws_msk_cluster", "storage_mode", "TIERED", "LOCAL"),
    *one_way("aws_keyspaces_table", "client_side_timestamps", [{"status": "ENABLED"}], None),
    *one_way("aws_keyspaces_table", "schema_definition.column", columns("a", "b"), columns("a")),
    *one_way("aws_organizations_organization", "feature_set", "ALL", "CONSOLIDATED_BILLING"),
    *depends(
        "aws_fsx_lustre_file_system",
        "storage_capacity",
        1200,
        2400,
        {"deployment_type": "SCRATCH_1"},
        {"deployment_type": "PERSISTENT_1"},
    ),
    ("aws_fsx_lustre_file_system", "storage_capacity", 2400, 1200, {"deployment_type": "PERSISTENT_1"}, YES),
    *depends(
        "google_compute_disk", "provisioned_iops", 3000, 6000, {"type": "pd-extreme"}, {"type": "hyperdisk-balanced"}
    ),
    *one_way("google_compute_disk", "size", 20, 10),
    *one_way("google_compute_region_disk", "size", 20, 10),
    *one_way("google_container_cluster", "enable_l4_ilb_subsetting", True, False),
    *one_way("google_container_cluster", "enable_fqdn_network_policy", True, False),
    *one_way("google_container_cluster", "enable_k8s_beta_apis.enabled_apis", ["a", "b"], ["a"]),
    *depends(
        "google_container_cluster", "dns_config.additive_vpc_scope_dns_domain", "a", "b", {"enable_autopilot": True}, {}
    ),
    *depends(
        "google_composer_environment",
        "config.node_config.network",
        f"{NETWORK}/a",
        f"{NETWORK}/b",
        composer(2),
        composer(3),
    ),
    *depends(
        "google_composer_environment",
        "config.node_config.subnetwork",
        "projects/p/regions/r/subnetworks/a",
        "projects/p/regions/r/subnetworks/b",
        composer(2),
        composer(3),
    ),
    *one_way("google_spanner_database", "ddl", ["a", "b"], ["a"]),
    *one_way(SQL, "settings.ip_configuration.private_network", f"{NETWORK}/a", None),
    (SQL, "settings.ip_configuration.private_network", f"{NETWORK}/a", f"{NETWORK}/b", {}, NO),
    *one_way(SQL, "settings.auto_upgrade_enabled", True, False),
    (SQL, "master_instance_name", "a", "b", {}, YES),
    *one_way(
        "google_storage_bucket",
        "retention_policy.is_locked",
        True,
        False,
        {"retention_policy": [{"retention_period": "60"}]},
    ),
    (
        "google_storage_bucket",
        "lifecycle_rule",
        None,
        [{"action": [{"type": "Delete"}], "condition": [{"age": 3}]}],
        {},
        NO,
    ),
    (
        "google_bigtable_instance",
        "cluster.storage_type",
        "SSD",
        "HDD",
        {"cluster": [{"cluster_id": "cluster-1", "num_nodes": 1, "zone": "us-east1-b"}]},
        YES,
    ),
    *one_way(
        "azurerm_managed_disk",
        "encryption_settings",
        [{"disk_encryption_key": [{"secret_url": "a", "source_vault_id": "b"}]}],
        None,
    ),
    *one_way(AKS, "default_node_pool.upgrade_settings.drain_timeout_in_minutes", 5, None),
    *one_way(AKS, "default_node_pool.upgrade_settings.undrainable_node_behavior", "Cordon", None),
    (AKS, "default_node_pool.upgrade_settings.drain_timeout_in_minutes", 5, 10, {}, NO),
    *one_way(AKS, "oidc_issuer_enabled", True, False),
    (AKS, "service_principal.client_id", "a", "b", {}, NO),
    *one_way(AKS, "windows_profile.gmsa", [{"dns_server": "a", "root_domain": "b"}], None),
    *one_way(
        AKS, "api_server_access_profile.subnet_id", f"{GROUP}/Microsoft.Network/virtualNetworks/v/subnets/s", None
    ),
    (AKS, "default_node_pool.name", "a", "b", {}, YES),
    *one_way(AKS, "network_profile.network_data_plane", "cilium", "azure"),
    *depends(
        AKS,
        "network_profile.network_plugin",
        "kubenet",
        "azure",
        {},
        {"network_profile": [{"network_plugin_mode": "overlay"}]},
    ),
    *one_way(AKS, "network_profile.network_plugin_mode", "overlay", None),
    *one_way(AKS, "network_profile.network_policy", "cilium", "calico"),
    (AKS, "network_profile.network_policy", "azure", "calico", {}, YES),
    (AKS, "network_profile.pod_cidr", "10.1.0.0/16", "10.2.0.0/16", {}, YES),
    *one_way("azurerm_cosmosdb_account", "backup.type", "Continuous", "Periodic"),
    *one_way("azurerm_cosmosdb_account", "analytical_storage_enabled", True, False),
    *one_way("azurerm_cosmosdb_gremlin_graph", "analytical_storage_ttl", 10, None),
    ("azurerm_cosmosdb_gremlin_graph", "analytical_storage_ttl", 10, 20, {}, NO),
    ("azurerm_cosmosdb_sql_container", "partition_key_version", None, 1, {}, NO),
    ("azurerm_cosmosdb_sql_container", "partition_key_version", None, 2, {}, YES),
    *one_way(
        "azurerm_data_protection_backup_vault",
        "cross_region_restore_enabled",
        True,
        False,
        {"redundancy": "GeoRedundant"},
    ),
    *one_way("azurerm_data_protection_backup_vault", "immutability", "Locked", "Unlocked"),
    *one_way("azurerm_data_protection_backup_vault", "soft_delete", "AlwaysOn", "On"),
    *one_way("azurerm_key_vault_key", "expiration_date", "2031-01-01T00:00:00Z", None),
    *one_way("azurerm_mssql_managed_instance", "identity", IDENTITY, None),
    *one_way("azurerm_mssql_managed_instance", "database_format", "AlwaysUpToDate", "SQLServer2022"),
    *one_way(
        "azurerm_mssql_managed_instance", "dns_zone_partner_id", None, f"{GROUP}/Microsoft.Sql/managedInstances/m"
    ),
    *one_way("azurerm_mysql_flexible_server", "storage.size_gb", 64, 32),
    ("azurerm_netapp_volume", "service_level", "Standard", "Premium", {}, YES),
    ("azurerm_netapp_volume", "pool_name", "a", "b", {}, YES),
    ("azurerm_netapp_volume", "pool_name", "a", "b", {"service_level": Changing("Standard", "Premium")}, NO),
    ("azurerm_netapp_volume", "service_level", "Standard", "Premium", {"pool_name": Changing("a", "b")}, NO),
    *one_way("azurerm_express_route_circuit", "bandwidth_in_mbps", 100, 50),
    *one_way(FLEXIBLE, "version", "16", "15"),
    *one_way(FLEXIBLE, "storage_mb", 65536, 32768),
    (FLEXIBLE, "administrator_login", "one", "two", {}, YES),
    *one_way(FLEXIBLE, "identity.type", "UserAssigned", "SystemAssigned"),
    *one_way(FLEXIBLE, "cluster.size", 3, 2, {"version": "17"}),
    ("azurerm_postgresql_server", "sku_name", "B_Gen5_1", "GP_Gen5_2", {}, YES),
    ("azurerm_postgresql_server", "sku_name", "MO_Gen5_2", "GP_Gen5_4", {}, NO),
    ("azurerm_postgresql_server", "sku_name", "GP_Gen5_2", "GP_Gen5_4", {}, NO),
    *one_way("azurerm_postgresql_server", "create_mode", "Default", "Replica"),
    *one_way("azurerm_recovery_services_vault", "cross_region_restore_enabled", True, False),
    *one_way("azurerm_recovery_services_vault", "immutability", "Locked", "Unlocked"),
    *one_way("azurerm_redis_cache", "sku_name", "Standard", "Basic"),
    *one_way("azurerm_storage_account", "account_kind", "StorageV2", "BlobStorage"),
    ("azurerm_storage_account", "account_replication_type", "LRS", "ZRS", {}, YES),
    ("azurerm_storage_account", "account_replication_type", "LRS", "GRS", {}, NO),
    *one_way("azurerm_storage_account", "large_file_share_enabled", True, False),
    *(
        example
        for kind in ("azurerm_storage_container", "azurerm_storage_share", "azurerm_storage_queue")
        for example in (
            (kind, "storage_account_id", f"{ACCOUNT}/a", f"{ACCOUNT}/b", {"id": f"{ACCOUNT}/a/x/default/y/z"}, YES),
            (
                kind,
                "storage_account_id",
                None,
                f"{ACCOUNT}/one",
                {"id": "https://one.invalid/z", "storage_account_name": Changing("one", None)},
                NO,
            ),
            (kind, "storage_account_name", "one", "two", {"id": "https://one.invalid/z"}, YES),
        )
    ),
]
