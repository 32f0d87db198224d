"""Conditions for a replacement that probing one argument at a time cannot find."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from ipaddress import IPv4Network
from itertools import product
from typing import Any

from bot.hcl.values import SetValue, Unknown, Value, is_known
from bot.hcl.values.marks import reveal
from bot.patterns import deferred
from bot.providers import manifests
from bot.providers.answers import Answer, ArgumentPath
from bot.providers.comparison import is_switched_on
from bot.providers.edits import Arguments, Edit

# Takes the edit, and all the resource's arguments before and after. None leaves the answer to the table.
Condition = Callable[[Edit, Arguments, Arguments], Answer | None]

_GRAVITON = deferred(r"a1\.|[a-z]+\d+g[a-z]*[.-]|mac2")
_QUANTITY = deferred(r"(\d{1,18}(?:\.\d{1,9})?)(?:([kKMGTP])(i)?)?")


def _on_text(judge: Callable[[str, str], Answer]) -> Condition:
    """For an argument whose change from one string to another is judged by the two strings."""

    def condition(edit: Edit, *_: Arguments) -> Answer | None:
        if isinstance(edit.old, str) and isinstance(edit.new, str):
            return judge(edit.old, edit.new)
        return Answer.MAYBE if edit.kind == "change" and edit.old is not None else None

    return condition


def _if_asked_for(edit: Edit, before: Arguments, after: Arguments) -> Answer:
    return is_switched_on(after.get("user_data_replace_on_change"))


def _if_immutable(edit: Edit, before: Arguments, after: Arguments) -> Answer:
    return is_switched_on(before.get("immutable"))


def _other_processor(old: str, new: str) -> Answer:
    return Answer.of(bool(_GRAVITON.match(old)) != bool(_GRAVITON.match(new)))


def _downgrade(old: str, new: str) -> Answer:
    """Only the parts that both give are compared, as `6.x` stands for any of its minor versions."""
    before, after = ([int(part) for part in re.findall(r"\d{1,9}", text)] for text in (old, new))
    length = min(len(before), len(after))
    return Answer.of(after[:length] < before[:length]) if length else Answer.MAYBE


def _not_an_upgrade(old: str, new: str) -> Answer:
    """The service lists the versions to which a domain can go, and a leap of majors is not among them."""
    (old_engine, _, before), (new_engine, _, after) = old.rpartition("_"), new.rpartition("_")
    if old_engine != new_engine:
        return Answer.MAYBE if new_engine == "OpenSearch" else Answer.YES
    return _downgrade(before, after) or (Answer.NO if before.split(".")[0] == after.split(".")[0] else Answer.MAYBE)


def _not_widened(old: str, new: str) -> Answer:
    try:
        return Answer.of(not IPv4Network(old, strict=False).subnet_of(IPv4Network(new, strict=False)))
    except ValueError:
        return Answer.MAYBE


def _leaves_hyperscale(old: str, new: str) -> Answer:
    return Answer.of(old.upper().startswith("HS") and not new.upper().startswith("HS"))


def _of_network_balancer(judge: Callable[[Edit], Answer]) -> Condition:
    def condition(edit: Edit, before: Arguments, after: Arguments) -> Answer:
        kind = after.get("load_balancer_type")
        return min(Answer.MAYBE if isinstance(kind, Unknown) else Answer.of(kind == "network"), judge(edit))

    return condition


def _fewer_subnets(edit: Edit) -> Answer:
    if isinstance(edit.old, SetValue) and isinstance(edit.new, SetValue) and is_known((edit.old, edit.new)):
        return Answer.of(len(edit.new) < len(edit.old))
    return Answer.MAYBE


def _not_to_valkey(old: str, new: str) -> Answer:
    return Answer.of(old.lower() != new.lower() and (old.lower(), new.lower()) != ("redis", "valkey"))


def _blocks(arguments: Arguments, name: str) -> list[Mapping[str, Value]]:
    blocks = arguments.get(name)
    return [block for block in blocks if isinstance(block, Mapping)] if isinstance(blocks, tuple) else []


def _fixed_disk_shrinks(edit: Edit, before: Arguments, after: Arguments) -> Answer | None:
    """A disk that grows by itself may be larger than is written, so the provider ignores a smaller size."""
    grows = next((block.get("disk_autoresize", True) for block in _blocks(after, "settings")), True)
    if edit.old is None or edit.new is None or is_switched_on(grows) is Answer.YES:
        return None
    if isinstance(edit.old, int) and isinstance(edit.new, int):
        return min(Answer.of(edit.new < edit.old), is_switched_on(grows) or Answer.YES)
    return Answer.MAYBE


def _claims_less(edit: Edit, *_: Arguments) -> Answer | None:
    old, new = (side.get("storage") if isinstance(side, Mapping) else side for side in (edit.old, edit.new))
    if old is None or new is None or old == new:
        return None
    before, after = map(_bytes, (old, new))
    return Answer.of(after < before) if before and after else Answer.MAYBE


def _bytes(quantity: Value) -> float | None:
    if not isinstance(quantity, str) or not (found := _QUANTITY.fullmatch(quantity)):
        return None
    return float(found[1]) * float(1024 if found[3] else 1000) ** " KMGTP".index((found[2] or " ").upper())


def _cluster_changes_zone(edit: Edit, before: Arguments, after: Arguments) -> Answer:
    """The provider matches clusters by their ids, and not by their order."""
    answer = Answer.NO
    for old, new in product(_blocks(before, "cluster"), _blocks(after, "cluster")):
        zones = old.get("zone"), new.get("zone")
        if old.get("cluster_id") == new.get("cluster_id") and None not in zones and zones[0] != zones[1]:
            answer = max(answer, Answer.YES if is_known(zones) else Answer.MAYBE)
    return answer


def _other_capabilities(edit: Edit, before: Arguments, after: Arguments) -> Answer:
    """Which of them an account can gain or lose in place differs by release."""
    names = [tuple(block.get("name") for block in _blocks(side, "capabilities")) for side in (before, after)]
    if edit.kind is None or not is_known(tuple(names)):
        return Answer.MAYBE
    changed = set(map(str, names[0])) ^ set(map(str, names[1]))
    if changed & {"EnableServerless", "EnableCassandra", "EnableGremlin", "EnableTable"}:
        return Answer.YES
    return Answer.NO if changed <= {"DisableRateLimitingResponses"} else Answer.MAYBE


def _switched_off(edit: Edit, *_: Arguments) -> Answer:
    return min(Answer.of(bool(edit.old)), Answer.MAYBE if isinstance(edit.new, Unknown) else Answer.of(not edit.new))


def _columns_conflict(old: str, new: str) -> Answer:
    try:
        return _compare_columns(json.loads(old), json.loads(new))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return Answer.MAYBE


def _compare_columns(old: Any, new: Any) -> Answer:
    """A column may be added, described or made nullable. Whether one may be dropped depends on the release."""
    synonyms = {"INT64": "INTEGER", "FLOAT64": "FLOAT", "BOOL": "BOOLEAN", "STRUCT": "RECORD"}
    by_name = {column["name"]: column for column in new}
    answer = Answer.NO
    for column in old:
        if (successor := by_name.pop(column["name"], None)) is None:
            answer = Answer.MAYBE
            continue
        types = {synonyms.get(name := each["type"].upper(), name) for each in (column, successor)}
        modes = tuple((each.get("mode") or "NULLABLE").upper() for each in (column, successor))
        if len(types) > 1 or (modes[0] != modes[1] and modes != ("REQUIRED", "NULLABLE")):
            return Answer.YES
        if (inner := _compare_columns(column.get("fields", ()), successor.get("fields", ()))) is Answer.YES:
            return inner
        answer = max(answer, inner)
    return Answer.MAYBE if any(column.get("mode") == "REQUIRED" for column in by_name.values()) else answer


def _nested(arguments: Arguments, *path: str) -> Value:
    """The value of an argument, through blocks of which there is only one."""
    for name in path[:-1]:
        if isinstance(unknown := arguments.get(name), Unknown):
            return unknown
        arguments = next(iter(_blocks(arguments, name)), {})
    return arguments.get(path[-1])


def _replaces_unless(path: str, is_spared: Callable[[str], bool]) -> Condition:
    """For an argument of which any change replaces, but for some values of another."""

    def condition(edit: Edit, before: Arguments, after: Arguments) -> Answer:
        other = _nested(after, *path.split("."))
        return Answer.MAYBE if isinstance(other, Unknown) else Answer.of(not is_spared(str(other or "")))

    return condition


def _is_from(version: str, *first: int) -> bool:
    return tuple(map(int, re.findall(r"\d{1,9}", version))) >= first


def _domain_encryption(version: str) -> Condition:
    """It can be turned on in place from Elasticsearch 6.7 on, and never off. A domain with none has the newest."""
    by_version = _replaces_unless(
        version, lambda text: not text or text.startswith("OpenSearch") or _is_from(text, 6, 7)
    )

    def condition(edit: Edit, before: Arguments, after: Arguments) -> Answer | None:
        return max(_switched_off(edit), by_version(edit, before, after) or Answer.NO)

    return condition


def _transit_encryption(edit: Edit, before: Arguments, after: Arguments) -> Answer:
    """It changes in place from 7.0.5 on, and a version is written without its last part."""
    version = before.get("engine_version")
    return Answer.of(not _is_from(version, 7)) if isinstance(version, str) else Answer.MAYBE


def _lustre_capacity(edit: Edit, before: Arguments, after: Arguments) -> Answer:
    kind = after.get("deployment_type", "SCRATCH_1")
    if isinstance(edit.old, int) and isinstance(edit.new, int) and (edit.new < edit.old or isinstance(kind, str)):
        return Answer.of(edit.new < edit.old or kind == "SCRATCH_1")
    return Answer.MAYBE


def _to_write_only(edit: Edit, before: Arguments, after: Arguments) -> Answer | None:
    """A secret may move to the write-only argument in place, if it keeps its value."""
    if edit.new is not None or (kept := after.get("secret_string_wo")) is None:
        return None
    match kept := reveal(kept):
        case Unknown(op="get", args=(Unknown(op=source), _)) if source.startswith("ephemeral.random_"):
            return Answer.YES
    return Answer.of(kept != edit.old) if kept == edit.old or is_known((kept, edit.old)) else Answer.MAYBE


def _in_older_composer(edit: Edit, before: Arguments, after: Arguments) -> Answer | None:
    image = _nested(after, "config", "software_config", "image_version")
    return Answer.MAYBE if isinstance(image, Unknown) else Answer.NO if str(image).startswith("composer-3") else None


def _if_autopilot(edit: Edit, before: Arguments, after: Arguments) -> Answer:
    return is_switched_on(after.get("enable_autopilot"))


def _not_to_overlay(edit: Edit, before: Arguments, after: Arguments) -> Answer | None:
    if (edit.old, edit.new) != ("kubenet", "azure"):
        return None
    mode = _nested(after, "network_profile", "network_plugin_mode")
    return Answer.MAYBE if isinstance(mode, Unknown) else Answer.of(str(mode).lower() != "overlay")


def _unless_with(other: str) -> Condition:
    """For one of two arguments that change in place only together."""

    def condition(edit: Edit, before: Arguments, after: Arguments) -> Answer:
        sides = before.get(other), after.get(other)
        return Answer.YES if sides[0] == sides[1] else Answer.NO if is_known(sides) else Answer.MAYBE

    return condition


def _other_account(edit: Edit, *_: Arguments) -> Answer:
    """To name the account by its id, and no longer by its name, changes nothing."""
    return Answer.of(edit.old is not None)


def _not_to_first_version(edit: Edit, *_: Arguments) -> Answer:
    """A container that names no version of its partition key has the first."""
    return Answer.of(bool(edit.old) or edit.new != 1)


# By type and argument. Each entry has a test against the real provider.
CONDITIONS: Mapping[tuple[str, str], Condition] = {
    ("aws_instance", "user_data"): _if_asked_for,
    ("aws_instance", "user_data_base64"): _if_asked_for,
    ("aws_instance", "instance_type"): _on_text(_other_processor),
    ("aws_elasticache_cluster", "engine_version"): _on_text(_downgrade),
    ("aws_elasticache_replication_group", "engine_version"): _on_text(_downgrade),
    ("aws_elasticache_replication_group", "engine"): _on_text(_not_to_valkey),
    ("aws_msk_cluster", "kafka_version"): _on_text(_downgrade),
    ("aws_elasticsearch_domain", "elasticsearch_version"): _on_text(_not_an_upgrade),
    ("aws_opensearch_domain", "engine_version"): _on_text(_not_an_upgrade),
    **{
        (kind, f"{block}.enabled"): _domain_encryption(version)
        for kind, version in (
            ("aws_opensearch_domain", "engine_version"),
            ("aws_elasticsearch_domain", "elasticsearch_version"),
        )
        for block in ("encrypt_at_rest", "node_to_node_encryption")
    },
    ("aws_elasticache_replication_group", "transit_encryption_enabled"): _transit_encryption,
    ("aws_fsx_lustre_file_system", "storage_capacity"): _lustre_capacity,
    ("aws_rds_cluster", "storage_type"): _replaces_unless(
        "engine", lambda engine: engine.startswith("aurora") or not engine
    ),
    ("aws_secretsmanager_secret_version", "secret_string"): _to_write_only,
    ("aws_lb", "security_groups"): _of_network_balancer(lambda edit: Answer.of(edit.old is None)),
    ("aws_lb", "subnets"): _of_network_balancer(_fewer_subnets),
    ("google_bigquery_table", "schema"): _on_text(_columns_conflict),
    ("google_bigtable_instance", "cluster.zone"): _cluster_changes_zone,
    **{
        ("google_composer_environment", f"config.node_config.{name}"): _in_older_composer
        for name in ("network", "subnetwork")
    },
    ("google_compute_disk", "provisioned_iops"): _replaces_unless("type", lambda type: "hyperdisk" in type),
    ("google_container_cluster", "dns_config.additive_vpc_scope_dns_domain"): _if_autopilot,
    ("google_compute_subnetwork", "ip_cidr_range"): _on_text(_not_widened),
    ("digitalocean_kubernetes_cluster", "version"): _on_text(_downgrade),
    ("google_redis_instance", "redis_version"): _on_text(_downgrade),
    ("google_sql_database_instance", "settings.disk_size"): _fixed_disk_shrinks,
    ("azurerm_cosmosdb_account", "capabilities"): _other_capabilities,
    ("azurerm_cosmosdb_sql_container", "analytical_storage_ttl"): _switched_off,
    ("azurerm_cosmosdb_sql_container", "partition_key_version"): _not_to_first_version,
    ("azurerm_cosmosdb_gremlin_graph", "analytical_storage_ttl"): _switched_off,
    ("azurerm_kubernetes_cluster", "default_node_pool.upgrade_settings.drain_timeout_in_minutes"): _switched_off,
    ("azurerm_kubernetes_cluster", "network_profile.network_plugin"): _not_to_overlay,
    ("azurerm_netapp_volume", "service_level"): _unless_with("pool_name"),
    ("azurerm_netapp_volume", "pool_name"): _unless_with("service_level"),
    **{(f"azurerm_storage_{kind}", "storage_account_id"): _other_account for kind in ("container", "queue", "share")},
    ("azurerm_mssql_database", "sku_name"): _on_text(_leaves_hyperscale),
    ("kubernetes_manifest", "manifest"): manifests.of_object,
    ("kubectl_manifest", "yaml_body"): manifests.of_text,
    ("kubectl_manifest", "override_namespace"): manifests.of_namespace,
    ("kubernetes_persistent_volume_claim", "spec.resources.requests"): _claims_less,
    ("kubernetes_persistent_volume_claim_v1", "spec.resources.requests"): _claims_less,
    **{
        (f"kubernetes_{kind}{suffix}", name): _if_immutable
        for kind, suffix, name in product(("secret", "config_map"), ("", "_v1"), ("data", "binary_data"))
    },
}
TYPES_WITH_CONDITIONS = frozenset(kind for kind, _ in CONDITIONS)


def condition_on(kind: str, path: ArgumentPath) -> Condition | None:
    return CONDITIONS.get((kind, ".".join(step for step in path if isinstance(step, str))))
