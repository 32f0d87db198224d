"""What is known of particular providers and resource types."""

from __future__ import annotations

import re
from collections.abc import Mapping

from bot.hcl.values import Value

# By provider type, the settings that say where resources live, with what each one names.
TARGET_SETTINGS: Mapping[str, Mapping[str, str]] = {
    "aws": {
        "region": "region",
        "profile": "profile",
        "allowed_account_ids": "account",
        "assume_role.role_arn": "role",
        "assume_role_with_web_identity.role_arn": "role",
    },
    "awscc": {"region": "region", "profile": "profile", "assume_role.role_arn": "role"},
    "google": {"project": "project", "region": "region", "zone": "zone", "impersonate_service_account": "account"},
    "azurerm": {"subscription_id": "subscription", "tenant_id": "tenant", "environment": "cloud"},
    "azapi": {"subscription_id": "subscription", "tenant_id": "tenant"},
    "azuread": {"tenant_id": "tenant"},
    "kubernetes": {
        "host": "cluster",
        "config_context": "cluster",
        "config_context_cluster": "cluster",
        "config_path": "cluster",
    },
    "kubectl": {"host": "cluster", "config_context": "cluster"},
    "helm": {"kubernetes.host": "cluster", "kubernetes.config_context": "cluster"},
    "github": {"owner": "owner", "base_url": "server"},
    "gitlab": {"base_url": "server"},
    "cloudflare": {"account_id": "account", "api_hostname": "server", "base_url": "server"},
    "vault": {"address": "server", "namespace": "namespace"},
    "postgresql": {"host": "server"},
    "datadog": {"api_url": "site"},
    "oci": {"region": "region", "tenancy_ocid": "tenancy"},
    "alicloud": {"region": "region", "assume_role.role_arn": "role"},
    "databricks": {"host": "workspace", "account_id": "account"},
}

# Those that a resource can set for itself, over its provider's.
OWN_TARGETS = ("region", "project", "zone")

_HOLDERS = {
    "database": """
        aws_db_instance aws_rds_cluster aws_rds_global_cluster aws_dynamodb_table aws_dynamodb_global_table
        aws_docdb_cluster aws_docdbelastic_cluster aws_neptune_cluster aws_redshift_cluster aws_qldb_ledger
        aws_redshiftserverless_namespace aws_elasticsearch_domain aws_opensearch_domain aws_memorydb_cluster
        aws_opensearchserverless_collection aws_elasticache_replication_group aws_keyspaces_table aws_msk_cluster
        aws_timestreamwrite_database aws_timestreamwrite_table aws_lightsail_database aws_cognito_user_pool
        aws_dsql_cluster aws_keyspaces_keyspace aws_neptunegraph_graph aws_msk_serverless_cluster aws_s3tables_table
        aws_timestreaminfluxdb_db_instance aws_directory_service_directory google_redis_cluster
        azurerm_mssql_managed_database azurerm_cosmosdb_postgresql_cluster azurerm_cosmosdb_mongo_collection
        azurerm_cosmosdb_cassandra_keyspace azurerm_cosmosdb_cassandra_table azurerm_cosmosdb_gremlin_database
        azurerm_cosmosdb_gremlin_graph azurerm_cosmosdb_table azurerm_mongo_cluster azurerm_kusto_cluster
        azurerm_synapse_sql_pool
        google_sql_database_instance google_sql_database google_spanner_instance google_spanner_database
        google_bigtable_instance google_bigtable_table google_bigquery_dataset google_bigquery_table
        google_alloydb_cluster google_firestore_database google_redis_instance
        azurerm_mssql_server azurerm_mssql_database azurerm_mssql_managed_instance azurerm_sql_server
        azurerm_sql_database azurerm_postgresql_server azurerm_postgresql_database azurerm_postgresql_flexible_server
        azurerm_postgresql_flexible_server_database azurerm_mysql_server azurerm_mysql_database
        azurerm_mysql_flexible_server azurerm_mysql_flexible_database azurerm_mariadb_server azurerm_mariadb_database
        azurerm_cosmosdb_account azurerm_cosmosdb_sql_database azurerm_cosmosdb_sql_container
        azurerm_cosmosdb_mongo_database azurerm_redis_cache azurerm_storage_table azurerm_kusto_database
        cloudflare_d1_database cloudflare_workers_kv_namespace digitalocean_database_cluster mongodbatlas_cluster
        mongodbatlas_advanced_cluster postgresql_database mysql_database snowflake_database
        aws_docdb_global_cluster aws_neptune_global_cluster aws_memorydb_multi_region_cluster aws_cloudsearch_domain
        aws_timestreaminfluxdb_db_cluster aws_finspace_kx_database aws_kendra_index aws_s3vectors_index
        aws_rekognition_collection aws_customerprofiles_domain aws_cloudfront_key_value_store
        azurerm_confidential_ledger azurerm_cosmosdb_cassandra_cluster azurerm_managed_redis azurerm_search_service
        azurerm_oracle_autonomous_database azurerm_redis_enterprise_cluster azurerm_redis_enterprise_database
        google_memorystore_instance google_oracle_database_autonomous_database google_healthcare_dataset
        google_healthcare_dicom_store google_healthcare_fhir_store google_healthcare_hl7_v2_store
        google_healthcare_consent_store google_discovery_engine_data_store google_vertex_ai_index
        google_vertex_ai_featurestore google_vertex_ai_feature_online_store google_vector_search_collection
        google_identity_platform_tenant
    """,
    "bucket": """
        aws_s3_bucket aws_s3_directory_bucket aws_s3control_bucket aws_s3vectors_vector_bucket google_storage_bucket
        azurerm_storage_account azurerm_storage_container aws_securitylake_data_lake cloudflare_r2_bucket
        digitalocean_spaces_bucket oci_objectstorage_bucket alicloud_oss_bucket aws_s3tables_table_bucket
        aws_lightsail_bucket aws_media_store_container azurerm_storage_data_lake_gen2_filesystem
    """,
    "vault": """
        aws_glacier_vault aws_backup_vault aws_backup_logically_air_gapped_vault azurerm_recovery_services_vault
        azurerm_data_protection_backup_vault azurerm_netapp_backup_vault google_backup_dr_backup_vault
        google_netapp_backup_vault
    """,
    "backup": """
        aws_db_snapshot aws_db_cluster_snapshot aws_docdb_cluster_snapshot aws_neptune_cluster_snapshot aws_ebs_snapshot
        aws_redshift_cluster_snapshot aws_redshiftserverless_snapshot aws_memorydb_snapshot aws_fsx_backup
        azurerm_snapshot google_compute_snapshot google_alloydb_backup google_filestore_backup
    """,
    "stream": """
        aws_kinesis_stream aws_kinesis_video_stream aws_msk_topic azurerm_eventhub google_pubsub_lite_topic
        google_managed_kafka_cluster google_managed_kafka_topic
    """,
    "log workspace": """
        azurerm_log_analytics_workspace azurerm_monitor_workspace aws_prometheus_workspace
        aws_cloudtrail_event_data_store google_logging_project_bucket_config
    """,
    "workspace": "azurerm_databricks_workspace azurerm_machine_learning_workspace azurerm_synapse_workspace",
    "resource group": "azurerm_resource_group",
    "namespace": """
        kubernetes_namespace kubernetes_namespace_v1 azurerm_eventhub_namespace azurerm_servicebus_namespace
        aws_s3tables_namespace
    """,
    "disk": """
        aws_ebs_volume aws_efs_file_system aws_fsx_lustre_file_system aws_fsx_windows_file_system
        aws_fsx_ontap_file_system aws_fsx_openzfs_file_system google_compute_disk google_compute_region_disk
        google_filestore_instance azurerm_managed_disk azurerm_storage_share azurerm_netapp_volume
        kubernetes_persistent_volume kubernetes_persistent_volume_v1 kubernetes_persistent_volume_claim
        kubernetes_persistent_volume_claim_v1 digitalocean_volume hcloud_volume oci_core_volume
        aws_fsx_ontap_volume aws_fsx_openzfs_volume aws_lightsail_disk google_netapp_volume
        azurerm_elastic_san_volume azurerm_managed_lustre_file_system azurerm_qumulo_file_system google_lustre_instance
        google_parallelstore_instance
    """,
    "key": """
        aws_kms_key aws_kms_external_key aws_kms_replica_key google_kms_crypto_key azurerm_key_vault
        azurerm_key_vault_key azurerm_key_vault_managed_hardware_security_module oci_kms_key
        aws_acmpca_certificate_authority google_privateca_certificate_authority
    """,
    "DNS zone": """
        aws_route53_zone google_dns_managed_zone azurerm_dns_zone azurerm_private_dns_zone cloudflare_zone
        digitalocean_domain
    """,
    "repository": """
        github_repository gitlab_project aws_codecommit_repository google_sourcerepo_repository
        azuredevops_git_repository aws_codecatalyst_source_repository google_secure_source_manager_repository
    """,
    "registry": """
        aws_ecr_repository aws_ecrpublic_repository aws_codeartifact_repository aws_codeartifact_domain
        google_artifact_registry_repository azurerm_container_registry digitalocean_container_registry
    """,
    "secret": """
        aws_secretsmanager_secret google_secret_manager_secret google_secret_manager_regional_secret vault_mount
    """,
}
# By resource type, what kind of thing holds data that its destruction loses.
DATA_HOLDERS: Mapping[str, str] = {type: kind for kind, types in _HOLDERS.items() for type in types.split()}
# By type, the arguments with which an object only shows or copies the data of another.
_DERIVING_ARGUMENTS: Mapping[str, tuple[str, ...]] = {
    "aws_db_instance": ("replicate_source_db",),
    # A boot disk goes with its machine's image, as it does where the machine's own block describes it.
    "azurerm_managed_disk": ("image_reference_id", "gallery_image_reference_id"),
    "google_compute_disk": ("image",),
    "google_bigquery_table": ("view", "materialized_view", "external_data_configuration"),
    "google_sql_database_instance": ("master_instance_name",),
}

_FOUNDATIONS = {
    "cluster": """
        aws_eks_cluster aws_ecs_cluster aws_emr_cluster aws_elasticache_cluster aws_cloudhsm_v2_cluster
        google_container_cluster google_dataproc_cluster google_composer_environment google_vmwareengine_private_cloud
        azurerm_kubernetes_cluster azurerm_redhat_openshift_cluster azurerm_service_fabric_cluster
        digitalocean_kubernetes_cluster linode_lke_cluster oci_containerengine_cluster alicloud_cs_managed_kubernetes
        aws_elasticache_serverless_cache
    """,
    "network": """
        aws_vpc aws_ec2_transit_gateway aws_dx_connection google_compute_network azurerm_virtual_network
        azurerm_virtual_hub azurerm_express_route_circuit digitalocean_vpc hcloud_network oci_core_vcn alicloud_vpc
    """,
    "cloud account": """
        aws_organizations_account aws_organizations_organization azurerm_subscription cloudflare_account
    """,
    "project": "google_project azuredevops_project mongodbatlas_project",
    # The configuration gives its value, so that is not lost, but its versions and its readers are.
    "secret": "azurerm_key_vault_secret",
}
# By resource type, what kind of thing is hard to rebuild, although it holds no data of its own.
HARD_TO_REBUILD: Mapping[str, str] = {type: kind for kind, types in _FOUNDATIONS.items() for type in types.split()}

_ROUTINE = """
    null_resource terraform_data time_sleep time_static time_rotating local_file local_sensitive_file
    aws_ecs_task_definition aws_batch_job_definition aws_launch_configuration aws_lambda_layer_version
    aws_lambda_invocation aws_api_gateway_deployment aws_apigatewayv2_deployment aws_secretsmanager_secret_version
    aws_appconfig_hosted_configuration_version aws_appconfig_deployment aws_imagebuilder_component
    aws_imagebuilder_image_recipe aws_sagemaker_endpoint_configuration google_compute_instance_template
    google_compute_region_instance_template google_secret_manager_secret_version google_storage_bucket_object
    google_api_gateway_api_config kubernetes_job kubernetes_job_v1
"""
# To replace one of these is the ordinary way to change it.
ROUTINELY_REPLACED = frozenset(_ROUTINE.split())

# Most of these are settings of which their parent can have only one, so the parent names them.
_NAMED_BY = {
    "bucket": """
        aws_s3_bucket aws_s3_bucket_accelerate_configuration aws_s3_bucket_acl aws_s3_bucket_cors_configuration
        aws_s3_bucket_lifecycle_configuration aws_s3_bucket_logging aws_s3_bucket_notification
        aws_s3_bucket_object_lock_configuration aws_s3_bucket_ownership_controls aws_s3_bucket_policy
        aws_s3_bucket_public_access_block aws_s3_bucket_replication_configuration aws_s3_bucket_versioning
        aws_s3_bucket_request_payment_configuration aws_s3_bucket_server_side_encryption_configuration
        aws_s3_bucket_website_configuration google_storage_bucket_iam_policy
    """,
    "arn": "aws_sns_topic_policy",
    "certificate_arn": "aws_acm_certificate_validation",
    "cluster_name": "aws_ecs_cluster_capacity_providers",
    "family": "aws_ecs_task_definition",
    "file_system_id": "aws_efs_backup_policy aws_efs_file_system_policy",
    "filename": "local_file local_sensitive_file",
    "key": "aws_s3_object",
    "key_id": "aws_kms_key_policy",
    "primary_key_arn": "aws_kms_replica_key",
    "queue_url": "aws_sqs_queue_policy aws_sqs_queue_redrive_allow_policy aws_sqs_queue_redrive_policy",
    "repository": "aws_ecr_lifecycle_policy aws_ecr_repository_policy github_branch_default",
    "resource_arn": "aws_wafv2_web_acl_association aws_wafv2_web_acl_logging_configuration",
    "secret_arn": "aws_secretsmanager_secret_policy",
    "secret_id": "aws_secretsmanager_secret_rotation",
    "storage_account_id": "azurerm_storage_account_network_rules azurerm_storage_management_policy",
    "subnet_id": """
        aws_route_table_association azurerm_subnet_nat_gateway_association azurerm_subnet_route_table_association
        azurerm_subnet_network_security_group_association
    """,
    "zone": "cloudflare_zone",
}
# By resource type, the argument that says which real object it is, where that is not `name` or the like.
NAMING_ARGUMENTS: Mapping[str, str] = {type: name for name, types in _NAMED_BY.items() for type in types.split()}
# By resource type, the argument that its `id` repeats.
ID_ARGUMENTS: Mapping[str, str] = {"aws_s3_bucket": "bucket"} | dict.fromkeys(
    ("aws_iam_group", "aws_iam_role", "aws_iam_user", "aws_cloudwatch_log_group", "aws_ecr_repository"), "name"
)
# By data source, the arguments that name the files which it reads.
FILE_SOURCES: Mapping[str, tuple[str, ...]] = {
    "archive_file": ("source_dir", "source_file"),
    "local_file": ("filename",),
    "local_sensitive_file": ("filename",),
    "sops_file": ("source_file",),
}
# By data source, the attributes that repeat another.
SYNONYMS: Mapping[str, Mapping[str, str]] = {
    "aws_region": {"id": "region", "name": "region"},
    "aws_caller_identity": {"id": "account_id"},
    "aws_partition": {"id": "partition"},
}

# Types that replace others. A name that differs by a version suffix, as in Kubernetes, needs no entry.
SUCCESSORS: Mapping[str, str] = {
    "null_resource": "terraform_data",
    "aws_alb": "aws_lb",
    "aws_alb_listener": "aws_lb_listener",
    "aws_alb_listener_rule": "aws_lb_listener_rule",
    "aws_alb_target_group": "aws_lb_target_group",
    "aws_alb_listener_certificate": "aws_lb_listener_certificate",
    "aws_alb_target_group_attachment": "aws_lb_target_group_attachment",
    "kubernetes_daemonset": "kubernetes_daemon_set_v1",
    "aws_s3_bucket_object": "aws_s3_object",
    "aws_elasticsearch_domain": "aws_opensearch_domain",
    "azurerm_app_service_plan": "azurerm_service_plan",
    "azurerm_sql_server": "azurerm_mssql_server",
    "azurerm_sql_database": "azurerm_mssql_database",
    "cloudflare_record": "cloudflare_dns_record",
    "cloudflare_worker_script": "cloudflare_workers_script",
    "cloudflare_access_application": "cloudflare_zero_trust_access_application",
}
RENAMED_ARGUMENTS: Mapping[str, Mapping[str, str]] = {
    "null_resource": {"triggers": "triggers_replace"},
    "cloudflare_record": {"value": "content"},
}


def targets(provider_type: str, settings: Mapping[str, Value]) -> dict[str, Value]:
    """Those of a provider's settings that say where its resources live."""
    found: dict[str, Value] = {}
    for path in target_settings(provider_type):
        # GitHub's `organization` is the old name of `owner`.
        value: Value = {"owner": settings.get("organization"), **settings}
        for name in path.split("."):
            # Of several assume_role blocks, the last is the one that acts.
            value = value[-1] if isinstance(value, tuple) and value else value
            value = value.get(name) if isinstance(value, Mapping) else None
        if value is not None:
            found[path] = value
    return found


def target_settings(provider_type: str) -> Mapping[str, str]:
    return TARGET_SETTINGS.get(provider_type.removesuffix("-beta"), {})


def keeps_data(kind: str, arguments: Mapping[str, Value]) -> bool:
    """Whether to destroy one of a type that holds data loses any. A view, replica or boot disk has none of its own."""
    spec = arguments.get("spec")
    spec = spec[0] if isinstance(spec, tuple) and spec and isinstance(spec[0], Mapping) else None
    if isinstance(spec, Mapping) and kind.removesuffix("_v1") == "kubernetes_persistent_volume":
        # Kubernetes leaves the storage behind such a volume alone, unless it is told otherwise.
        return spec.get("persistent_volume_reclaim_policy", "Retain") != "Retain"
    if isinstance(spec, Mapping) and kind.removesuffix("_v1") == "kubernetes_persistent_volume_claim":
        # A claim that names its volume did not provision it, and that volume's own policy decides.
        return not spec.get("volume_name")
    return not any(name in arguments for name in _DERIVING_ARGUMENTS.get(kind, ()))


def refused_argument(kind: str, arguments: Mapping[str, Value]) -> str | None:
    """An argument with whose value the cloud creates no such object, though the provider plans it."""
    # A bucket lies in a region or a group of regions, and never in a zone.
    if kind == "google_storage_bucket" and isinstance(location := arguments.get("location"), str):
        return "location" if re.search(r"\d-[a-z]$", location.lower()) else None
    # The reference of RDS's CreateDBInstance says so for these engines. A copy takes its name from its source.
    engine, name = arguments.get("engine"), arguments.get("db_name")
    is_copy = any(map(arguments.get, ("snapshot_identifier", "replicate_source_db", "restore_to_point_in_time")))
    if kind == "aws_db_instance" and engine in ("postgres", "mysql", "mariadb") and not is_copy:
        return "db_name" if isinstance(name, str) and re.search(r"\W", name) else None
    return None


def is_precious(kind: str) -> bool:
    return kind in DATA_HOLDERS or kind in HARD_TO_REBUILD
