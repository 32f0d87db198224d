"""Conditions for a replacement that probing one argument at a time cannot find."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from ipaddress import IPv4Network
from itertools import product
from typing import Any

from bot.hcl.values import SetValue, Unknown, Value, is_known
from bot.patterns import deferred
from bot.providers.answers import Answer
from bot.providers.comparison import converted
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


def _is_on(flag: Value) -> Answer:
    return Answer.MAYBE if isinstance(flag, Unknown) else Answer.of(converted(flag, "bool") is True)


def _if_asked_for(edit: Edit, before: Arguments, after: Arguments) -> Answer:
    return _is_on(after.get("user_data_replace_on_change"))


def _if_immutable(edit: Edit, before: Arguments, after: Arguments) -> Answer:
    return _is_on(before.get("immutable"))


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
    if edit.old is None or edit.new is None or _is_on(grows) is Answer.YES:
        return None
    if isinstance(edit.old, int) and isinstance(edit.new, int):
        return min(Answer.of(edit.new < edit.old), _is_on(grows) or Answer.YES)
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
    ("aws_lb", "security_groups"): _of_network_balancer(lambda edit: Answer.of(edit.old is None)),
    ("aws_lb", "subnets"): _of_network_balancer(_fewer_subnets),
    ("google_bigquery_table", "schema"): _on_text(_columns_conflict),
    ("google_bigtable_instance", "cluster.zone"): _cluster_changes_zone,
    ("google_compute_subnetwork", "ip_cidr_range"): _on_text(_not_widened),
    ("google_redis_instance", "redis_version"): _on_text(_downgrade),
    ("google_sql_database_instance", "settings.disk_size"): _fixed_disk_shrinks,
    ("azurerm_cosmosdb_account", "capabilities"): _other_capabilities,
    ("azurerm_cosmosdb_sql_container", "analytical_storage_ttl"): _switched_off,
    ("azurerm_mssql_database", "sku_name"): _on_text(_leaves_hyperscale),
    ("kubernetes_persistent_volume_claim", "spec.resources.requests"): _claims_less,
    ("kubernetes_persistent_volume_claim_v1", "spec.resources.requests"): _claims_less,
    **{
        (f"kubernetes_{kind}{suffix}", name): _if_immutable
        for kind, suffix, name in product(("secret", "config_map"), ("", "_v1"), ("data", "binary_data"))
    },
}
TYPES_WITH_CONDITIONS = frozenset(kind for kind, _ in CONDITIONS)
