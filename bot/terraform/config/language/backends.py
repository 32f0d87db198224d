"""What the tools demand of a `backend` or `cloud` block."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from bot.hcl.messages import Raw
from bot.hcl.syntax import Attribute, Literal, ObjectOf
from bot.hcl.syntax.traversals import traversals
from bot.providers.slips import slip_for
from bot.spelling import closest
from bot.terraform.config.declarations import Doubt, Problem
from bot.terraform.config.language.forms import not_constant
from bot.terraform.config.language.parts import Part
from bot.terraform.config.language.schema import KNOWN_EARLY, near_miss
from bot.terraform.config.language.structure import UNSUPPORTED_ARGUMENT, UNSUPPORTED_BLOCK

# The settings of either tool, with those that it has retired. None of these backends has a nested block.
_SETTINGS = {
    "azurerm": """
        access_key ado_pipeline_service_connection_id ado_service_connection_id arm_client_id arm_client_secret
        arm_subscription_id arm_tenant_id client_certificate client_certificate_password client_certificate_path
        client_id client_id_file_path client_secret client_secret_file_path container_name customer_provided_key
        encryption_scope endpoint environment key lookup_blob_endpoint metadata_host msi_endpoint oidc_request_token
        oidc_request_url oidc_token oidc_token_file_path resource_group_name sas_token snapshot storage_account_name
        subscription_id tenant_id timeout_seconds use_aks_workload_identity use_azuread_auth use_cli
        use_microsoft_graph use_msi use_oidc
        """,
    "gcs": """
        access_token bucket credentials encryption_key impersonate_service_account
        impersonate_service_account_delegates kms_encryption_key path prefix project region storage_custom_endpoint
        universe_domain
        """,
    "local": "path workspace_dir",
    "s3": """
        access_key acl allowed_account_ids assume_role assume_role_duration_seconds assume_role_policy
        assume_role_policy_arns assume_role_tags assume_role_transitive_tag_keys assume_role_with_web_identity bucket
        custom_ca_bundle dynamodb_endpoint dynamodb_table ec2_metadata_service_endpoint
        ec2_metadata_service_endpoint_mode encrypt endpoint endpoints external_id forbidden_account_ids
        force_path_style http_proxy https_proxy iam_endpoint insecure key kms_key_id lock_tags max_retries no_proxy
        profile region retry_mode role_arn secret_key session_name shared_config_files shared_credentials_file
        shared_credentials_files skip_credentials_validation skip_metadata_api_check skip_region_validation
        skip_requesting_account_id skip_s3_checksum sse_customer_key state_tags sts_endpoint sts_region token
        use_dualstack_endpoint use_fips_endpoint use_legacy_workflow use_lockfile use_path_style workspace_key_prefix
        """,
}
BACKENDS = {*_SETTINGS, "consul", "cos", "http", "inmem", "kubernetes", "oci", "oss", "pg", "remote"}
_REMOVED_BACKENDS = {"artifactory", "atlas", "azure", "etcd", "etcdv3", "manta", "swift"}
# Backends keep gaining settings with names much like the others.
_LEAST_LIKENESS = 0.85


def backend_problems(part: Part, tofu: bool) -> Iterator[Problem]:
    """For the `terraform` block of a root. OpenTofu evaluates variables and locals there, and nothing else."""
    for backend in (each for each in part.nested("backend") if len(each.block.labels) == 1):
        (kind,) = backend.block.labels
        yield from _backend_type(backend, kind)
        yield from _settings(backend, kind, backend.attributes)
        yield from _nested_blocks(backend, kind)
    cure = "Write the value out, or leave the argument out and pass it to `init` with `-backend-config`."
    for backend in (*part.nested("backend"), *part.nested("cloud")):
        for inner in backend.walk():
            for attribute in inner.attributes.values():
                if not (problem := not_constant(inner, attribute, cure)):
                    continue
                roots = {reference[0] for reference in traversals(attribute.expression)}
                if not roots <= KNOWN_EARLY:
                    yield replace(problem, error="") if tofu else problem
                elif not tofu:
                    yield replace(problem, doubt=Doubt.TOOL)


def remote_state_problems(part: Part) -> Iterator[Problem]:
    """For a `terraform_remote_state`, whose backend is set up only in the plan of an instance."""
    backend, config = (part.attributes.get(name) for name in ("backend", "config"))
    if not backend or not isinstance(backend.expression, Literal) or {"count", "for_each"} & part.attributes.keys():
        return
    kind = str(backend.expression.value)
    items = config.expression.items if config and isinstance(config.expression, ObjectOf) else ()
    settings = {str(item.key.value): config for item in items if isinstance(item.key, Literal)}
    for problem in (*_backend_type(part, kind, backend), *_settings(part, kind, settings)):
        yield replace(problem, error="Invalid backend configuration", command="plan")


def _backend_type(part: Part, kind: str, at: Attribute | None = None) -> Iterator[Problem]:
    if kind in BACKENDS:
        return
    meant = near_miss(kind, BACKENDS)
    cure = f"Did you mean `{meant}`?" if meant else "Name a backend that is built in, such as `s3`, `gcs` or `azurerm`."
    problem = part.refusal("Unsupported backend type", "There is no backend {}.", kind, cure=cure, at=at)
    if kind in _REMOVED_BACKENDS:
        yield replace(problem, refused_from="1.3")
    else:
        yield problem if meant else replace(problem, doubt=Doubt.NEW_BLOCK)


def _settings(part: Part, kind: str, settings: Mapping[str, Attribute | None]) -> Iterator[Problem]:
    known = _SETTINGS.get(kind, "").split()
    for name, attribute in settings.items() if known else ():
        if name not in known and name != "//":
            meant = closest(name.lower(), known, _LEAST_LIKENESS) or slip_for(name, known, vocabulary=())
            cure = f"Did you mean `{meant}`?" if meant else "Delete it."
            problem = part.refusal(
                UNSUPPORTED_ARGUMENT, "{part} has no setting {}.", Raw.undeclared(name), cure=cure, at=attribute
            )
            yield problem if meant else replace(problem, doubt=Doubt.NEW_BLOCK)


def _nested_blocks(part: Part, backend: str) -> Iterator[Problem]:
    known = _SETTINGS.get(backend, "").split()
    for kind in dict.fromkeys(block.type for block in part.block.body.blocks if known and not part.is_json):
        cure = "Put `=` after its name." if kind in known else "Delete it."
        problem = part.nested(kind)[0].refusal(
            UNSUPPORTED_BLOCK, "The backend takes no block {}.", Raw.undeclared(kind), cure=cure
        )
        yield problem if kind in known else replace(problem, doubt=Doubt.NEW_BLOCK)
