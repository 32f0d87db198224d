"""The id by which an object is imported, where its arguments and its provider's settings give it."""

from __future__ import annotations

import re
from collections.abc import Mapping

from bot.diff.plan.attributes import Resolver, configured
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.root import Root

_GROUP = "/subscriptions/{subscription_id}/resourceGroups/{resource_group_name}/providers/Microsoft."
# By the form of the id. A placeholder is an argument, or else a setting of the provider.
_TYPES = {
    "{bucket}": """
        aws_s3_bucket aws_s3_bucket_policy aws_s3_bucket_versioning aws_s3_bucket_public_access_block
        aws_s3_bucket_accelerate_configuration aws_s3_bucket_cors_configuration aws_s3_bucket_lifecycle_configuration
        aws_s3_bucket_logging aws_s3_bucket_notification aws_s3_bucket_object_lock_configuration
        aws_s3_bucket_ownership_controls aws_s3_bucket_replication_configuration aws_s3_bucket_website_configuration
        aws_s3_bucket_request_payment_configuration aws_s3_bucket_server_side_encryption_configuration
        aws_s3_directory_bucket
    """,
    "{name}": """
        aws_dynamodb_table aws_ecr_repository aws_cloudwatch_log_group aws_backup_vault aws_kinesis_stream
        aws_ssm_parameter aws_kms_alias aws_eks_cluster aws_ecs_cluster aws_iam_role aws_iam_user aws_iam_group
        aws_db_subnet_group aws_db_parameter_group aws_db_option_group aws_rds_cluster_parameter_group
        aws_iam_instance_profile aws_glacier_vault aws_athena_workgroup aws_autoscaling_group aws_codebuild_project
        aws_codepipeline aws_elasticache_subnet_group aws_elasticache_parameter_group aws_elasticache_serverless_cache
        aws_memorydb_cluster aws_redshift_subnet_group aws_ssm_document aws_cloudwatch_event_bus aws_glue_job
        aws_glue_crawler aws_keyspaces_keyspace aws_elb aws_cloudformation_stack aws_launch_configuration
        google_storage_bucket github_repository postgresql_database postgresql_role
    """,
    "{identifier}": "aws_db_instance aws_rds_cluster_instance aws_docdb_cluster_instance aws_neptune_cluster_instance",
    "{cluster_identifier}": "aws_rds_cluster aws_docdb_cluster aws_neptune_cluster aws_redshift_cluster",
    "{global_cluster_identifier}": "aws_rds_global_cluster",
    "{cluster_id}": "aws_elasticache_cluster",
    "{replication_group_id}": "aws_elasticache_replication_group",
    "{domain_name}": "aws_opensearch_domain aws_elasticsearch_domain aws_api_gateway_domain_name",
    "{function_name}": "aws_lambda_function",
    "{alarm_name}": "aws_cloudwatch_metric_alarm",
    "{key_name}": "aws_key_pair",
    "{repository}": "aws_ecr_lifecycle_policy aws_ecr_repository_policy",
    "{repository_name}": "aws_codecommit_repository aws_ecrpublic_repository",
    "{namespace_name}": "aws_redshiftserverless_namespace",
    "{database_name}": "aws_timestreamwrite_database",
    "{bucket}/{key}": "aws_s3_object",
    "{role}:{name}": "aws_iam_role_policy",
    "{user}:{name}": "aws_iam_user_policy",
    "{group}:{name}": "aws_iam_group_policy",
    "{role}/{policy_arn}": "aws_iam_role_policy_attachment",
    "{user}/{policy_arn}": "aws_iam_user_policy_attachment",
    "{group}/{policy_arn}": "aws_iam_group_policy_attachment",
    "{cluster_name}:{node_group_name}": "aws_eks_node_group",
    "{cluster_name}:{addon_name}": "aws_eks_addon",
    "{log_group_name}:{name}": "aws_cloudwatch_log_metric_filter",
    "{project_id}": "google_project",
    "{project}/{service}": "google_project_service",
    "projects/{project}/instances/{name}": "google_sql_database_instance google_bigtable_instance",
    "projects/{project}/instances/{instance}/databases/{name}": "google_sql_database google_spanner_database",
    "projects/{project}/datasets/{dataset_id}": "google_bigquery_dataset",
    "projects/{project}/datasets/{dataset_id}/tables/{table_id}": "google_bigquery_table",
    "projects/{project}/secrets/{secret_id}": "google_secret_manager_secret",
    "projects/{project}/topics/{name}": "google_pubsub_topic",
    "projects/{project}/subscriptions/{name}": "google_pubsub_subscription",
    "projects/{project}/managedZones/{name}": "google_dns_managed_zone",
    "projects/{project}/databases/{name}": "google_firestore_database",
    "projects/{project}/global/networks/{name}": "google_compute_network",
    "projects/{project}/global/firewalls/{name}": "google_compute_firewall",
    "projects/{project}/global/addresses/{name}": "google_compute_global_address",
    "projects/{project}/regions/{region}/addresses/{name}": "google_compute_address",
    "projects/{project}/regions/{region}/subnetworks/{name}": "google_compute_subnetwork",
    "projects/{project}/regions/{region}/routers/{name}": "google_compute_router",
    "projects/{project}/zones/{zone}/disks/{name}": "google_compute_disk",
    "projects/{project}/zones/{zone}/instances/{name}": "google_compute_instance",
    "projects/{project}/locations/{region}/instances/{name}": "google_redis_instance",
    "projects/{project}/locations/{location}/clusters/{name}": "google_container_cluster",
    "projects/{project}/locations/{location}/keyRings/{name}": "google_kms_key_ring",
    "projects/{project}/locations/{location}/services/{name}": "google_cloud_run_v2_service",
    "projects/{project}/locations/{location}/repositories/{repository_id}": "google_artifact_registry_repository",
    "projects/{project}/serviceAccounts/{account_id}@{project}.iam.gserviceaccount.com": "google_service_account",
    "/subscriptions/{subscription_id}/resourceGroups/{name}": "azurerm_resource_group",
    _GROUP + "Network/virtualNetworks/{virtual_network_name}/subnets/{name}": "azurerm_subnet",
    "{metadata.name}": """
        kubernetes_namespace kubernetes_persistent_volume kubernetes_storage_class kubernetes_cluster_role
        kubernetes_cluster_role_binding
    """,
    "{metadata.namespace}/{metadata.name}": """
        kubernetes_persistent_volume_claim kubernetes_secret kubernetes_config_map kubernetes_service
        kubernetes_deployment kubernetes_stateful_set kubernetes_service_account kubernetes_role kubernetes_role_binding
    """,
    "{namespace}/{name}": "helm_release",
}
# Azure's types whose objects stand directly in a resource group.
_IN_GROUP = """
    storage_account Storage/storageAccounts key_vault KeyVault/vaults managed_disk Compute/disks
    virtual_network Network/virtualNetworks public_ip Network/publicIPAddresses dns_zone Network/dnsZones
    network_security_group Network/networkSecurityGroups route_table Network/routeTables
    private_dns_zone Network/privateDnsZones private_endpoint Network/privateEndpoints nat_gateway Network/natGateways
    container_registry ContainerRegistry/registries kubernetes_cluster ContainerService/managedClusters
    log_analytics_workspace OperationalInsights/workspaces application_insights Insights/components
    mssql_server Sql/servers mssql_managed_instance Sql/managedInstances cosmosdb_account DocumentDB/databaseAccounts
    postgresql_flexible_server DBforPostgreSQL/flexibleServers mysql_flexible_server DBforMySQL/flexibleServers
    redis_cache Cache/redis eventhub_namespace EventHub/namespaces servicebus_namespace ServiceBus/namespaces
    recovery_services_vault RecoveryServices/vaults user_assigned_identity ManagedIdentity/userAssignedIdentities
    service_plan Web/serverFarms linux_web_app Web/sites windows_web_app Web/sites linux_function_app Web/sites
    linux_virtual_machine Compute/virtualMachines windows_virtual_machine Compute/virtualMachines
    data_factory DataFactory/factories kusto_cluster Kusto/clusters search_service Search/searchServices
"""
FORMS: Mapping[str, str] = {kind: form for form, kinds in _TYPES.items() for kind in kinds.split()} | {
    f"azurerm_{kind}": f"{_GROUP}{path}/{{name}}" for kind, path in re.findall(r"(\S+) (\S+/\S+)", _IN_GROUP)
}
_PLACEHOLDER = re.compile(r"\{([\w.]+)\}")
_OF_PROVIDER = ("subscription_id", "project", "region", "zone")


def import_id(root: Root, instance: Instance) -> str | None:
    form = _form(instance)
    # An object of AWS that names its own region is found only with that.
    if form and instance.block.name.kind.startswith("aws_") and "region" in instance.block.arguments:
        form += "@{region}"
    parts = {name: _part(root, instance, name) for name in _PLACEHOLDER.findall(form)}
    return _PLACEHOLDER.sub(lambda found: parts[found[1]], form) if parts and all(parts.values()) else None


def name_in_id(root: Root, instance: Instance) -> str:
    """The part that every spelling of its id has, if that is known."""
    names = [name for name in _PLACEHOLDER.findall(_form(instance)) if name not in _OF_PROVIDER]
    return _part(root, instance, names[-1]) if names else ""


def _form(instance: Instance) -> str:
    return FORMS.get(instance.block.name.kind.removesuffix("_v1"), "")


def _part(root: Root, instance: Instance, name: str) -> str:
    block, _, inner = name.partition(".")
    value = Resolver(root)(configured(instance, (block, 0, inner) if inner else (block,)))
    if value is None and name in _OF_PROVIDER:
        value = root.settings(root.binding_of(instance)).get(name)
    return value if isinstance(value, str) else ""
