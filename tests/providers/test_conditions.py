import json
import subprocess
import sys
from functools import cache
from itertools import permutations
from pathlib import Path

import pytest

from bot.hcl.values import Unknown
from bot.providers.answers import Answer, Difference
from bot.providers.conditions import CONDITIONS
from bot.providers.releases import tables_of
from bot.providers.selection import Selection
from tests.prober.installed import installed
from tests.providers.conditional import FROM_SOURCE, Changing

NO, MAYBE, YES = Answer
# A manifest can be planned only against a cluster, which test_manifests.py plays.
PROBED = [key for key in CONDITIONS if key[0] != "kubernetes_manifest"]
ASKED = {"user_data_replace_on_change": True}
REDIS = {"engine": "redis"}
NETWORK = {"load_balancer_type": "network"}
FIXED_DISK = {"settings": [{"tier": "db-f1-micro", "disk_autoresize": False}]}
BIGTABLE = {"cluster": [{"cluster_id": "cluster-1", "num_nodes": 1}]}
MONGO = [{"name": "EnableMongo"}]
CLAIM = {"spec": [{"access_modes": ["ReadWriteOnce"]}]}


def columns(*specs):
    return json.dumps([dict(zip(("name", "type", "mode"), spec.split(), strict=False)) for spec in specs])


def manifest(version="v1", kind="ConfigMap", name="a", namespace="one", data="old"):
    metadata = f"  name: {name}\n" + (f"  namespace: {namespace}\n" if namespace else "")
    return f"---\napiVersion: {version}\nkind: {kind}\nmetadata:\n{metadata}data:\n  k: {data}\n"


# The type, the argument, its two values, the other arguments, and the answer.
EXAMPLES = [
    *FROM_SOURCE,
    ("aws_instance", "user_data", "a", "b", {}, NO),
    ("aws_instance", "user_data", "a", "b", ASKED, YES),
    ("aws_instance", "user_data_base64", "YQ==", "Yg==", {}, NO),
    ("aws_instance", "user_data_base64", "YQ==", "Yg==", ASKED, YES),
    ("aws_instance", "instance_type", "t3.micro", "m5.large", {}, NO),
    ("aws_instance", "instance_type", "t3.micro", "t4g.micro", {}, YES),
    ("aws_elasticache_cluster", "engine_version", "6.2", "7.0", REDIS | {"num_cache_nodes": 1}, NO),
    ("aws_elasticache_cluster", "engine_version", "7.0", "6.2", REDIS | {"num_cache_nodes": 1}, YES),
    ("aws_elasticache_replication_group", "engine_version", "6.x", "6.2", REDIS, NO),
    ("aws_elasticache_replication_group", "engine_version", "7.1", "7.0", REDIS, YES),
    ("aws_elasticache_replication_group", "engine", "redis", "valkey", {}, NO),
    ("aws_elasticache_replication_group", "engine", "valkey", "redis", {}, YES),
    ("aws_msk_cluster", "kafka_version", "2.8.1", "3.5.1", {}, NO),
    ("aws_msk_cluster", "kafka_version", "3.5.1", "2.8.1", {}, YES),
    ("aws_elasticsearch_domain", "elasticsearch_version", "7.9", "7.10", {}, NO),
    ("aws_elasticsearch_domain", "elasticsearch_version", "7.10", "7.9", {}, YES),
    ("aws_opensearch_domain", "engine_version", "OpenSearch_2.9", "OpenSearch_2.11", {}, NO),
    ("aws_opensearch_domain", "engine_version", "OpenSearch_2.11", "OpenSearch_2.9", {}, YES),
    ("aws_lb", "security_groups", [], ["sg-1"], {}, NO),
    ("aws_lb", "security_groups", [], ["sg-1"], NETWORK, MAYBE),
    ("aws_lb", "security_groups", ["sg-1"], ["sg-2"], NETWORK, NO),
    ("aws_lb", "subnets", ["subnet-1", "subnet-2"], ["subnet-1"], {}, NO),
    ("aws_lb", "subnets", ["subnet-1", "subnet-2"], ["subnet-1"], NETWORK, YES),
    ("aws_lb", "subnets", ["subnet-1"], ["subnet-1", "subnet-2"], NETWORK, NO),
    ("google_bigquery_table", "schema", columns("a INT64"), columns("b STRING", "a integer"), {}, NO),
    ("google_bigquery_table", "schema", columns("a INT64 REQUIRED"), columns("a INT64"), {}, NO),
    ("google_bigquery_table", "schema", columns("a INT64"), columns("a INT64 REQUIRED"), {}, YES),
    ("google_bigquery_table", "schema", columns("a INT64"), columns("a STRING"), {}, YES),
    ("google_compute_subnetwork", "ip_cidr_range", "10.0.1.0/24", "10.0.0.0/20", {}, NO),
    ("google_compute_subnetwork", "ip_cidr_range", "10.0.0.0/20", "10.0.0.0/24", {}, YES),
    ("google_compute_subnetwork", "ip_cidr_range", "10.0.0.0/24", "10.1.0.0/20", {}, YES),
    ("google_redis_instance", "redis_version", "REDIS_6_X", "REDIS_7_0", {}, NO),
    ("google_redis_instance", "redis_version", "REDIS_7_2", "REDIS_7_0", {}, YES),
    ("digitalocean_kubernetes_cluster", "version", "1.31.1-do.4", "1.32.0-do.0", {}, NO),
    ("digitalocean_kubernetes_cluster", "version", "1.32.0-do.0", "1.31.1-do.4", {}, YES),
    ("azurerm_mssql_database", "sku_name", "S0", "HS_Gen5_2", {}, NO),
    ("azurerm_mssql_database", "sku_name", "HS_Gen5_2", "S0", {}, YES),
    ("google_sql_database_instance", "settings.disk_size", 50, 100, FIXED_DISK, NO),
    ("google_sql_database_instance", "settings.disk_size", 100, 50, FIXED_DISK, YES),
    ("google_sql_database_instance", "settings.disk_size", 100, 50, {"settings": [{"tier": "db-f1-micro"}]}, NO),
    ("google_bigtable_instance", "cluster.zone", "us-east1-b", "us-east1-b", BIGTABLE, NO),
    ("google_bigtable_instance", "cluster.zone", "us-east1-b", "us-east1-c", BIGTABLE, YES),
    ("azurerm_cosmosdb_account", "capabilities", MONGO, [*MONGO, {"name": "DisableRateLimitingResponses"}], {}, NO),
    *(
        ("azurerm_cosmosdb_account", "capabilities", *pair, {}, YES)
        for name in ("EnableServerless", "EnableCassandra", "EnableGremlin", "EnableTable")
        for pair in permutations((MONGO, [*MONGO, {"name": name}]))
    ),
    ("azurerm_cosmosdb_sql_container", "analytical_storage_ttl", 10, 20, {}, NO),
    ("azurerm_cosmosdb_sql_container", "analytical_storage_ttl", 10, 0, {}, YES),
    *(
        (kind, name, {"storage": "10Gi"}, {"storage": size}, CLAIM, expected)
        for kind, name in CONDITIONS
        if "claim" in kind
        for size, expected in (("11G", NO), ("10G", YES))
    ),
    *(
        (kind, name, {"a": "YQ=="}, {"a": "Yg=="}, {"immutable": flag}, Answer.of(flag))
        for kind, name in CONDITIONS
        if kind.startswith("kubernetes") and "data" in name
        for flag in (False, True)
    ),
    *(
        ("kubectl_manifest", "yaml_body", manifest(), manifest(**edit), others, expected)
        for edit, others, expected in (
            ({"data": "new"}, {}, NO),
            ({"name": '"a"'}, {}, NO),
            ({"name": "b"}, {}, YES),
            ({"kind": "Secret"}, {}, YES),
            ({"version": "v2"}, {}, YES),
            ({"namespace": "two"}, {}, YES),
            ({"namespace": None}, {}, YES),
            ({"namespace": "two"}, {"override_namespace": "three"}, NO),
            ({"data": "new"}, {"force_new": True}, YES),
        )
    ),
    *(
        ("kubectl_manifest", "override_namespace", old, new, {"yaml_body": manifest()}, expected)
        for old, new, expected in ((None, "one", NO), ("one", None, NO), (None, "two", YES), ("two", None, YES))
    ),
]
each_example = pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: f"{example[0]}.{example[1]}")


def sides(example):
    kind, name, old, new, others, _ = example
    before, after = (
        {key: each[side] if isinstance(each, Changing) else each for key, each in others.items()} for side in (0, 1)
    )
    return kind, with_value(before, name, old), with_value(after, name, new)


def with_value(block, path, value):
    name, _, rest = path.partition(".")
    return block | {name: [with_value(block.get(name, [{}])[0], rest, value)] if rest else value}


def as_value(given):
    if isinstance(given, dict):
        return {name: as_value(member) for name, member in given.items()}
    return tuple(map(as_value, given)) if isinstance(given, list) else given


def answer(kind, old, new):
    old, new = as_value(old), as_value(new)
    newest = Selection(tables_of(kind.partition("_")[0])[-1:])
    return max((cause.answer for cause in newest.causes(kind, old, new, lambda *_: Difference.UNSURE)), default=NO)


@cache
def real_answers(provider):
    questions = [sides(example) for example in EXAMPLES if example[0].startswith(provider)]
    command = [sys.executable, "-m", "tests.prober.asking", installed(provider)]
    answers = subprocess.check_output(command, input=json.dumps(questions), text=True, cwd=Path(__file__).parents[2])
    return dict(zip(map(repr, questions), json.loads(answers), strict=True))


@each_example
def test_the_condition_gives_the_answer(example):
    assert answer(*sides(example)) is example[-1]


@pytest.mark.real_tools
@each_example
def test_the_real_provider_gives_the_answer(example):
    assert real_answers(example[0].partition("_")[0])[repr(sides(example))] == (example[-1] is not NO)


def test_each_condition_has_an_example_of_both_answers():
    shown = {(kind, name, bool(expected)) for kind, name, *_, expected in EXAMPLES}
    assert shown >= {(*key, expected) for key in PROBED for expected in (False, True)}


@pytest.mark.parametrize(("kind", "name"), [key for key in PROBED if "data" not in key[1] and key[0] != "aws_lb"])
def test_a_condition_on_an_unknown_value_is_a_maybe(kind, name):
    _, _, old, _, others, _ = next(each for each in EXAMPLES if each[:2] == (kind, name) and each[-1] is YES)
    assert answer(*sides((kind, name, old, Unknown.of("open"), others, MAYBE))) is MAYBE


@pytest.mark.parametrize("text", ["{", "7", '[{"type": "STRING"}]', '[{"name": "a", "type": 1}]'])
def test_a_table_schema_that_cannot_be_read_is_a_maybe(text):
    assert answer("google_bigquery_table", {"schema": text}, {"schema": columns("a STRING")}) is MAYBE
