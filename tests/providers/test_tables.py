import pytest

from bot.prober.packing import verdicts_of
from bot.providers.archive import write_archive
from bot.providers.catalogue import DATA_HOLDERS, NAMING_ARGUMENTS
from bot.providers.releases import DIRECTORY, HISTORY_SUFFIX, Table, tables_of

PATHS = sorted(path for path in DIRECTORY.glob("*.zip") if not path.name.endswith(HISTORY_SUFFIX))
each_table = pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
PLACES = ("location", "region", "zone", "availability_zone", "resource_group_name", "project")
NAMES = ("name", "identifier", "cluster_identifier", "db_name", "cluster_name", "dataset_id", "table_id")


def test_the_tables_stay_small():
    assert sum(path.stat().st_size for path in DIRECTORY.iterdir()) < 8_000_000


@each_table
def test_nearly_every_argument_has_a_verdict(path):
    verdicts = verdicts_of(Table(path))
    assert verdicts[None] <= 0.05 * verdicts.total()


@each_table
def test_what_holds_data_has_a_verdict_for_its_name_and_location(path):
    schemas = filter(None, map(Table(path).schema, DATA_HOLDERS))
    unjudged = [
        f"{schema.name}.{name}"
        for schema in schemas
        for name, field in schema.fields.items()
        if name in (*NAMES, *PLACES, NAMING_ARGUMENTS.get(schema.name))
        or (field.use == "required" and name.endswith("_name") and name != "sku_name")
        if field.use != "output" and field.nested is None and "change" not in field.replaces
    ]
    assert unjudged == []


@pytest.mark.parametrize("table", tables_of("aws"), ids=lambda table: table.path.stem)
@pytest.mark.parametrize("kind", ["aws_instance", "aws_launch_configuration"])
def test_another_device_name_replaces_the_machine(table, kind):
    assert table.schema(kind).fields["ebs_block_device"].fields["device_name"].replaces["change"] == "yes"


def test_every_type_is_found_in_its_shard(tmp_path):
    entries = {f"x_{number}": {"nested": {"a" * 9000: {"default": number}}} for number in range(40)}
    write_archive(tmp_path / "x-1.0.0.zip", {}, entries)
    table = Table(tmp_path / "x-1.0.0.zip")
    assert {kind: {"nested": table.schema(kind).nested} for kind in table.kinds()} == entries
    assert [table.schema(kind) for kind in ("a", "x_1_", "z")] == [None] * 3
