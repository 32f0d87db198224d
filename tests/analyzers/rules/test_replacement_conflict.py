import pytest

from bot.providers.releases import tables_of
from bot.providers.safeguards import HOLDERS, UNIQUE_NAMES
from tests.reviewing import BACKEND, resource, review


def first(block):
    return block.removesuffix("}\n") + "  lifecycle {\n    create_before_destroy = true\n  }\n}\n"


def group(text, **naming):
    return resource("aws_security_group", "g", description=f'"{text}"', **(naming or {"name": '"g"'}))


def evidence(files):
    report = review(BACKEND + files("old"), BACKEND + files("new"))
    return " ".join(each.message for each in report.findings if each.rule == "replacement-conflict")


def schemas(kind):
    return [schema for table in tables_of(kind.split("_")[0]) if (schema := table.schema(kind))]


USER = resource("aws_network_interface", "n", subnet_id='"s"', security_groups="[aws_security_group.g.id]")


@pytest.mark.parametrize("kind", UNIQUE_NAMES)
def test_the_tables_have_each_name(kind):
    assert all(schemas(kind)[-1].fields[name].use != "output" for name in UNIQUE_NAMES[kind])


@pytest.mark.parametrize("kind", HOLDERS)
def test_the_tables_have_each_way_to_hold_on(kind):
    assert schemas(kind)
    assert all(schemas(holder)[-1].fields[name].use != "output" for holder, name in HOLDERS[kind])


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (lambda text: first(group(text)), "It has `create_before_destroy`"),
        (lambda text: group(text) + first(USER), "`aws_network_interface.n` depends on it and has"),
        (lambda text: group(text) + USER, "in use by `aws_network_interface.n`"),
        (lambda text: group(text, name=f'"{text}"') + USER, "in use by `aws_network_interface.n`"),
        (
            lambda text: (
                resource("google_compute_instance_template", "t", machine_type=f'"{text}"')
                + 'resource "google_compute_instance_group_manager" "m" {\n'
                + "  version {\n    instance_template = google_compute_instance_template.t.id\n  }\n}\n"
            ),
            "in use by `google_compute_instance_group_manager.m`",
        ),
        (
            lambda text: first(
                resource("azurerm_public_ip", "p", name='"p"', resource_group_name='"r"', location=f'"{text}"')
            ),
            "with the old one's `name`",
        ),
    ],
)
def test_a_replacement_that_fails(files, said):
    assert said in evidence(files)


@pytest.mark.parametrize(
    "files",
    [
        group,
        lambda text: first(group(text, name_prefix='"g"')) + USER,
        lambda text: first(group(text, name=f'"{text}"')) + USER,
        lambda text: first(group(text, name='"g"', vpc_id=f'"{text}"')),
        lambda text: group(text) + USER.replace('"s"', f'"{text}"'),
    ],
    ids=["unused", "a prefix", "another name", "another network", "its user is replaced too"],
)
def test_a_replacement_that_works(files):
    assert evidence(files) == ""
