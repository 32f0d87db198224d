"""The forecast of a published module is that of a caller who changes nothing."""

import pytest

from tests.reviewing import placed, requires, resource, review


def variable(name, kind, default=None):
    return f'variable "{name}" {{\n  type = {kind}\n' + (f"  default = {default}\n" if default else "") + "}\n"


def module(*parts):
    return {"modules/m/main.tf": requires("6.46.0") + "".join(parts)}


def queue(**arguments):
    return resource("aws_sqs_queue", "q", **arguments)


def actions(report):
    return [line.action for root in report.roots for line in root.changes]


CREATE = variable("create", "bool")
SWITCHED = module(CREATE, queue(count="var.create ? 1 : 0"))


@pytest.mark.parametrize(("default", "expected"), [("true", []), ("false", ["delete"]), (None, ["delete"])])
def test_a_new_flag_has_its_default(default, expected):
    head = module(CREATE, variable("on", "bool", default), queue(count="var.create && var.on ? 1 : 0"))
    assert actions(review(SWITCHED, head)) == expected


def test_a_new_flag_that_is_off_warns_of_the_data_that_goes():
    head = module(variable("on", "bool", "false"), resource("aws_s3_bucket", "b", count="var.on ? 1 : 0"))
    assert [each[:2] for each in placed(review(module(resource("aws_s3_bucket", "b")), head))] == [
        ("data-destroyed", "warning")
    ]


def test_a_new_flag_may_be_set_where_an_old_one_goes():
    head = module(variable("on", "bool", "true"), queue(count="var.on ? 1 : 0"))
    assert actions(review(SWITCHED, head)) == ["delete"]


def test_a_rename_behind_a_new_flag_is_told_where_callers_must_edit_anyway():
    flagged = resource("aws_sqs_queue", "r", count="var.on ? 1 : 0", name='"jobs"')
    head = module(variable("on", "bool", "false"), variable("owner", "string"), flagged)
    assert ("missing-moved", "warning") in [each[:2] for each in placed(review(module(queue(name='"jobs"')), head))]


def test_a_block_that_a_new_flag_turns_off_is_still_checked():
    head = module(variable("on", "bool", "false"), queue(count="var.on ? 1 : 0", name="local.none"))
    assert [each[:2] for each in placed(review(module(), head))] == [("broken-reference", "error")]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ("name = string, on = optional(bool, true), fifo = optional(bool)", set()),
        ("name = string, on = optional(bool, true), fifo = optional(bool, true)", {"replace"}),
        ("name = string, on = optional(bool, false), fifo = optional(bool)", {"delete"}),
        ("on = optional(bool, true), fifo = optional(bool)", {"delete", "replace"}),
    ],
)
@pytest.mark.parametrize("default", [None, "{ a = { name = 1 } }"])
def test_a_new_attribute_has_its_default(attributes, expected, default):
    base = module(variable("all", "map(object({ name = string }))", default), queue(for_each="var.all"))
    kept = queue(for_each="{ for k, v in var.all : k => v if v.on }", fifo_queue="each.value.fifo")
    report = review(base, module(variable("all", f"map(object({{ {attributes} }}))", default), kept))
    assert (set(actions(report)), report.unchecked) == (expected, ())
