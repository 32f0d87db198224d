import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from bot.hcl.values import Unknown
from bot.providers.answers import Answer, Difference
from bot.providers.conditions import CONDITIONS
from bot.providers.releases import tables_of
from bot.providers.selection import Selection
from tests.prober.installed import installed

NO, MAYBE, YES = Answer
ASKED = {"user_data_replace_on_change": True}
REDIS = {"engine": "redis"}
NETWORK = {"load_balancer_type": "network"}


def columns(*specs):
    return json.dumps([dict(zip(("name", "type", "mode"), spec.split(), strict=False)) for spec in specs])


# The type, the argument, its two values, the other arguments, and the answer.
EXAMPLES = [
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
    ("azurerm_mssql_database", "sku_name", "S0", "HS_Gen5_2", {}, NO),
    ("azurerm_mssql_database", "sku_name", "HS_Gen5_2", "S0", {}, YES),
    *(
        (kind, name, {"a": "YQ=="}, {"a": "Yg=="}, {"immutable": flag}, Answer.of(flag))
        for kind, name in CONDITIONS
        if kind.startswith("kubernetes")
        for flag in (False, True)
    ),
]
each_example = pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: f"{example[0]}.{example[1]}")


def sides(example):
    kind, name, old, new, others, _ = example
    return kind, others | {name: old}, others | {name: new}


def answer(kind, old, new):
    old, new = ({name: tuple(v) if isinstance(v, list) else v for name, v in side.items()} for side in (old, new))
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
    assert shown == {(*key, expected) for key in CONDITIONS for expected in (False, True)}


@pytest.mark.parametrize(("kind", "name"), [key for key in CONDITIONS if "data" not in key[1] and key[0] != "aws_lb"])
def test_a_condition_on_an_unknown_value_is_a_maybe(kind, name):
    assert answer(kind, {name: "1"}, {name: Unknown.of("open")}) is MAYBE


@pytest.mark.parametrize("text", ["{", "7", '[{"type": "STRING"}]', '[{"name": "a", "type": 1}]'])
def test_a_table_schema_that_cannot_be_read_is_a_maybe(text):
    assert answer("google_bigquery_table", {"schema": text}, {"schema": columns("a STRING")}) is MAYBE
