import pytest

from bot.providers.releases import tables_of
from bot.providers.safeguards import SAFEGUARDS
from tests.reviewing import BACKEND, placed, resource, review


def written(path, value):
    *blocks, name = path
    text = f"{name} = {value}\n" if value else ""
    return "".join(f"{block} {{\n" for block in blocks) + text + "}\n" * len(blocks)


def with_setting(kind, path, value):
    return f'resource "{kind}" "a" {{\n{written(path.split("."), value)}}}\n{BACKEND}'


def found(before, after):
    return [each for each in placed(review(before, after)) if each[0] == "safeguard-removed"]


@pytest.mark.parametrize("entry", SAFEGUARDS, ids=".".join)
def test_a_table_can_update_each_safeguard_in_place(entry):
    kind, *path = entry
    schemas = [schema for table in tables_of(kind.split("_")[0]) if (schema := table.schema(kind))]
    field = [field for schema in schemas if (field := schema.at(tuple(path)))][-1]
    assert field.use != "output"
    assert field.replaces.get("unset" if field.nested else "change") != "yes"
    kinds = {"bool": bool, "number": int, "string": str}
    assert field.nested or any(isinstance(off, kinds[field.type]) for off in SAFEGUARDS[entry].off)


@pytest.mark.parametrize(
    ("kind", "path", "on", "off"),
    [
        ("aws_db_instance", "backup_retention_period", "7", "0"),
        ("aws_db_instance", "deletion_protection", "true", ""),
        ("aws_rds_cluster", "skip_final_snapshot", "", "true"),
        ("aws_s3_bucket_versioning", "versioning_configuration.status", '"Enabled"', '"Suspended"'),
        ("google_sql_database_instance", "deletion_protection", "", "false"),
        ("google_sql_database_instance", "settings.backup_configuration.enabled", "true", "false"),
        ("azurerm_storage_account", "blob_properties.versioning_enabled", "true", "false"),
        ("terraform_data", "lifecycle.prevent_destroy", "true", "false"),
        ("terraform_data", "lifecycle.prevent_destroy", "true", ""),
    ],
)
def test_only_turning_it_off_is_reported(kind, path, on, off):
    protected, open_ = (with_setting(kind, path, value) for value in (on, off))
    assert found(protected, open_) == [("safeguard-removed", "warning", f"main.tf:{2 + path.count('.')}")]
    assert found(open_, protected) == []


@pytest.mark.parametrize("after", ["3", "var.days"])
def test_a_retention_that_is_not_surely_off_is_not_reported(after):
    before, after = (with_setting("aws_db_instance", "backup_retention_period", days) for days in ("7", after))
    assert found(before, after + 'variable "days" {}\n') == []


def test_an_example_has_no_data_to_protect():
    before, after = (resource("aws_db_instance", "a", deletion_protection=value) for value in ("true", "false"))
    assert found({"examples/a/main.tf": before}, {"examples/a/main.tf": after}) == []
