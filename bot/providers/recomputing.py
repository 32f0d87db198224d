"""Which updates in place leave an attribute unknown in the plan. A table says only that some update does."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec import Struct


class Recomputing(Struct, frozen=True):
    # A change to one of these does, and a change to any other does not.
    arguments: tuple[str, ...]
    # A flag that has to be on.
    switch: str | None = None


def _by(kind: str, attributes: str, arguments: str, switch: str | None = None) -> dict[tuple[str, str], Recomputing]:
    return {(kind, attribute): Recomputing(tuple(arguments.split()), switch) for attribute in attributes.split()}


_NEW_FUNCTION_VERSION = """
    architectures capacity_provider_config code_sha256 dead_letter_config description durable_config environment
    ephemeral_storage file_system_config filename handler image_config image_uri kms_key_arn layers logging_config
    memory_size role runtime s3_bucket s3_key s3_object_version snap_start source_code_hash source_kms_key_arn timeout
    tracing_config vpc_config
"""
# By type and attribute, for those that other objects are commonly named by. A test holds it to the real providers.
RECOMPUTING: Mapping[tuple[str, str], Recomputing] = {
    **_by("terraform_data", "output", "input"),
    **_by("aws_lambda_function", "version qualified_arn qualified_invoke_arn", _NEW_FUNCTION_VERSION, "publish"),
    **_by("aws_dynamodb_table", "stream_arn", "stream_enabled stream_view_type"),
    **_by("aws_iam_group", "arn", "name path"),
    **_by("aws_instance", "public_ip public_dns", "instance_type user_data user_data_base64"),
    **_by("aws_lb", "subnets", "subnet_mapping"),
    **_by("azurerm_kubernetes_cluster", "oidc_issuer_url", "oidc_issuer_enabled"),
    **_by("google_logging_project_sink", "writer_identity", "unique_writer_identity"),
}
