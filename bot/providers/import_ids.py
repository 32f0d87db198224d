"""The resource types whose import id is simply one of their arguments."""

from __future__ import annotations

from collections.abc import Mapping

_TYPES_BY_ARGUMENT = {
    "bucket": "aws_s3_bucket aws_s3_bucket_policy aws_s3_bucket_versioning aws_s3_bucket_public_access_block",
    "identifier": "aws_db_instance aws_rds_cluster_instance",
    "cluster_identifier": "aws_rds_cluster aws_docdb_cluster aws_neptune_cluster aws_redshift_cluster",
    "cluster_id": "aws_elasticache_cluster",
    "replication_group_id": "aws_elasticache_replication_group",
    "domain_name": "aws_opensearch_domain aws_elasticsearch_domain",
    "function_name": "aws_lambda_function",
    "name": """
        aws_dynamodb_table aws_ecr_repository aws_cloudwatch_log_group aws_backup_vault aws_kinesis_stream
        aws_ssm_parameter aws_kms_alias aws_eks_cluster aws_ecs_cluster aws_iam_role aws_iam_user aws_iam_group
        aws_db_subnet_group aws_db_parameter_group google_storage_bucket google_sql_database_instance github_repository
    """,
}
IMPORT_IDS: Mapping[str, str] = {
    kind: argument for argument, kinds in _TYPES_BY_ARGUMENT.items() for kind in kinds.split()
}
