"""Replacements where values cannot be computed, which no real plan can judge. tests/cases has those that one can."""

import pytest

from bot.diff.partial_strings import surely_differ
from bot.hcl.values import Unknown
from bot.hcl.values.terms import template
from tests.reviewing import BACKEND, call, requires, resource, review

VARIABLES = 'variable "env" {}\nvariable "other" {}\nvariable "pets" {}\n'
ENV, OTHER = Unknown.of("env"), Unknown.of("other")


def lists(before, after, files=None):
    (root,) = review({"main.tf": before, "root.tf": BACKEND + VARIABLES, **(files or {})}, after).roots
    return root.replaced, root.maybe_replaced


def pet(prefix, **more):
    return resource("random_pet", "a", prefix=prefix, **more)


def by_env(**rows):
    return "{ " + ", ".join(f'{name} = "{value}"' for name, value in rows.items()) + " }[var.env]"


SURE, MAYBE, QUIET = (("random_pet.a",), ()), ((), ("random_pet.a",)), ((), ())


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("var.env", '"${var.env}"', QUIET),
        ('"${var.env}-a"', '"${var.env}-b"', SURE),
        ("var.env", '"${var.env}-b"', SURE),
        ('format("%s-a", var.env)', 'join("-", [var.env, "b"])', SURE),
        ("var.env", "var.other", MAYBE),
        ('"a"', "var.env", MAYBE),
        ('substr("${var.env}-a", 0, 3)', 'substr("${var.env}-b", 0, 3)', MAYBE),
        ("timestamp()", "timestamp( )", QUIET),
        ("jsonencode({ n = 1 })", "jsonencode({ n = 2, env = var.env })", SURE),
        ('jsonencode({ n = 1, env = "a" })', "jsonencode({ n = 1, env = var.env })", MAYBE),
        ('"a"', "local.undeclared", QUIET),
        (by_env(dev="a", prod="b"), by_env(dev="a", prod="c"), MAYBE),
        (by_env(dev="a", prod="b"), by_env(dev="c", prod="d"), SURE),
        (by_env(dev="a", prod="b"), by_env(dev="a", new="c", prod="b"), QUIET),
        (by_env(dev="a", prod="b"), by_env(prod="b"), QUIET),
        ('var.env == "prod" ? "prod" : var.env', "var.env", QUIET),
    ],
)
def test_values_that_cannot_be_computed(before, after, expected):
    assert lists(pet(before), pet(after)) == expected


def test_a_case_in_which_the_instance_does_not_exist_does_not_count():
    only_prod = 'var.env == "prod" ? 1 : 0'
    before = pet(by_env(dev="a", prod="b"), count=only_prod)
    assert lists(before, pet(by_env(dev="c", prod="b"), count=only_prod)) == QUIET
    assert lists(before, pet(by_env(dev="a", prod="c"), count=only_prod)) == ((), ("random_pet.a[0]",))


def test_an_item_of_an_unknown_map_changes_only_with_the_attribute_that_is_read():
    def factory(name, size):
        rows = f"{{ for key, row in var.pets : key => {{ name = {name}, size = {size} }} }}"
        return f"locals {{\n  rows = merge(var.other, {rows})\n}}\n" + pet("each.value.name", for_each="local.rows")

    assert lists(factory("row.name", 1), factory("row.name", 2)) == QUIET
    assert lists(factory("row.name", 1), factory("row.label", 1)) == ((), ("random_pet.a[*]",))


def test_an_instance_keeps_its_key_when_an_unknown_collection_grows():
    before = pet("each.key", for_each="toset(var.pets)")
    assert lists(before, pet("each.key", for_each='toset(concat(var.pets, ["new"]))')) == QUIET


def test_a_doubt_is_handed_down_the_cascade():
    reader = {"reader.tf": resource("null_resource", "b", triggers="{ name = random_pet.a.id }")}
    assert lists(pet("var.env"), pet("var.other"), reader) == ((), ("null_resource.b", "random_pet.a"))


def test_a_value_that_only_one_branch_waits_for_is_a_doubt():
    reader = {"reader.tf": resource("null_resource", "b", triggers='{ name = var.env ? random_pet.a.id : "none" }')}
    assert lists(pet('"a"'), pet('"b"'), reader) == (("random_pet.a",), ("null_resource.b",))


def test_an_imported_object_is_not_new():
    before = resource("null_resource", "b", triggers='{ name = "rex" }')
    after = pet('"a"') + before.replace('"rex"', "random_pet.a.id")
    assert lists(before, after) == (("null_resource.b",), ())
    assert lists(before, after + 'import {\n  to = random_pet.a\n  id = "rex"\n}\n') == ((), ("null_resource.b",))


def test_an_argument_that_was_ignored_may_have_its_new_value_already():
    before = pet('"a"').replace("}\n", "  lifecycle { ignore_changes = [prefix] }\n}\n")
    assert lists(before, pet('"b"')) == MAYBE


def test_the_outputs_of_a_module_that_is_not_loaded_are_taken_to_stay():
    reader = {"reader.tf": pet("module.m.name")}
    source = "git::https://example.com/m.git"
    assert lists(call("m", source, size=1), call("m", source, size=2), reader) == QUIET


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param(pet('"a"'), 'variable "p" { default = "a" }\n' + pet("var.p"), QUIET, id="new, as it was"),
        pytest.param(pet('"a"'), 'variable "p" { default = "b" }\n' + pet("var.p"), SURE, id="new, with another value"),
        pytest.param(
            'variable "p" { default = "a" }\n' + pet("var.p"),
            'variable "p" { default = "b" }\n' + pet("var.p"),
            MAYBE,
            id="another default",
        ),
    ],
)
def test_a_published_module_is_judged_for_a_caller_who_changes_nothing(before, after, expected):
    (root,) = review({"modules/pet/main.tf": before}, {"modules/pet/main.tf": after}).roots
    assert root.published and (root.replaced, root.maybe_replaced) == expected


@pytest.mark.parametrize(("default", "expected"), [("[]", ()), ('["a"]', ("tls_cert_request.a",))])
def test_a_dynamic_block_over_a_new_variable_follows_its_default(default, expected):
    before = resource("tls_cert_request", "a", private_key_pem='"k"')
    block = '  dynamic "subject" {\n    for_each = var.names\n    content { common_name = subject.value }\n  }\n}\n'
    after = f'variable "names" {{ default = {default} }}\n' + before.removesuffix("}\n") + block
    (root,) = review({"modules/tls/main.tf": before}, {"modules/tls/main.tf": after}).roots
    assert (root.replaced, root.maybe_replaced) == (expected, ())


def test_a_long_cascade_is_followed_to_its_end():
    links = "".join(resource("random_pet", f"p{n + 1}", prefix=f"random_pet.p{n}.id") for n in range(1500))
    first = resource("random_pet", "p0", length=2)
    assert len(lists(first, first.replace("2", "3"), {"links.tf": links})[0]) == 1501


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (("a-", ENV), ("b-", OTHER), True),
        ((ENV, "-a-", OTHER), (ENV, "-b-", OTHER), True),
        ((ENV, "-a"), (ENV, "-A"), False),
        ((ENV, ".example"), (ENV, ".example."), False),
        (('{"a": ', ENV, "}"), ('{\n"a":', ENV, "}"), False),
        ((ENV, "-a"), (OTHER, "-a"), False),
        ((ENV, "a"), ("a", ENV), False),
        ((ENV,), (ENV, OTHER), False),
        (("projects/", ENV, "/networks/a"), ("a",), False),
        (("projects/", ENV, "/networks/a"), ("projects/", ENV, "/networks/b"), True),
    ],
)
def test_strings_surely_differ_only_if_no_values_make_them_equal(old, new, expected):
    assert surely_differ(template(old), template(new)) is surely_differ(template(new), template(old)) is expected


@pytest.mark.parametrize(("ignored", "expected"), [("[]", ("terraform_data.a",)), ("all", ())])
def test_an_import_leaves_terraform_data_without_its_triggers(ignored, expected):
    block = (
        f'resource "terraform_data" "a" {{\n  triggers_replace = 1\n  lifecycle {{ ignore_changes = {ignored} }}\n}}\n'
    )
    assert lists("", block + 'import {\n  to = terraform_data.a\n  id = "a"\n}\n') == (expected, ())


@pytest.mark.parametrize(
    ("regions", "after", "expected"),
    [
        (("var.env", "var.env"), "data.aws_region.here.region", QUIET),
        (('"eu-west-1"', '"eu-west-1"'), '"eu-west-1"', QUIET),
        (('"eu-west-1"', '"eu-west-1"'), '"eu-west-2"', SURE),
        (('"eu-west-1"', '"eu-west-2"'), "data.aws_region.here.name", QUIET),
    ],
)
def test_the_current_region_is_that_of_the_provider(regions, after, expected):
    old, new = (f'provider "aws" {{ region = {region} }}\ndata "aws_region" "here" {{}}\n' for region in regions)
    assert lists(old + pet("data.aws_region.here.name"), new + pet(after)) == expected


@pytest.mark.parametrize(("attribute", "expected"), [("name", QUIET), ("size", ((), ("random_pet.a[*]",)))])
def test_only_the_attribute_that_is_read_from_an_unknown_map_counts(attribute, expected):
    before = pet(f"each.value.{attribute}", for_each="{ for key, pet in var.pets : key => merge(pet, { size = 1 }) }")
    assert lists(before, before.replace("size = 1", "size = 2")) == expected


def test_the_keys_of_a_loop_are_compared_where_they_read_an_attribute():
    def tree(name):
        keys = '{ for key in ["a", "b"] : key => 1 if aws_sns_topic.t.name != key && var.on }'
        queue = resource("aws_sqs_queue", "q", for_each=keys, name="each.key")
        return BACKEND + 'variable "on" {}\n' + resource("aws_sns_topic", "t", name=name) + queue

    [root] = review(tree('"${var.on}-x"'), tree("var.on")).roots
    assert root.undecided == ('aws_sqs_queue.q["a"]', 'aws_sqs_queue.q["b"]')


FILTERED = "{{ for key, name in {} : key => name if var.pets[key] }}"


@pytest.mark.parametrize(
    ("form", "fewer", "more", "lost"),
    [
        (FILTERED, '{ a = "x" }', '{ a = "x", b = "y" }', '["b"]'),
        ("toset([for name in {} : name if var.pets[name]])", '["a"]', '["a", "b"]', '["b"]'),
        ("toset({})", "[var.env]", "[var.env, var.other]", "[*]"),
        ("toset(concat(var.pets, {}))", '["a"]', '["a", "b"]', '["b"]'),
        ("toset(distinct(compact(concat({}, var.pets))))", '["a", ""]', '["a", var.env]', "[*]"),
        ("setunion(var.pets, {})", '["a"]', '["a", "b"]', '["b"]'),
        ("merge({}, var.pets)", '{ a = "x" }', '{ a = "x", b = "y" }', '["b"]'),
        ('merge({{ a = "x" }}, {})', "var.env ? {} : null", 'var.env ? { b = "y" } : {}', '["b"]'),
        ("toset(keys(merge(var.pets, {})))", "{ a = 1 }", "{ a = 2, b = 1 }", '["b"]'),
    ],
)
def test_a_part_of_a_collection_comes_and_goes_without_the_others(form, fewer, more, lost):
    def root(*collections):
        chained = resource("random_pet", "b", for_each="random_pet.a", prefix="each.value.id")
        trees = (BACKEND + VARIABLES + pet("each.value", for_each=form.format(each)) + chained for each in collections)
        return review(*trees).roots[0]

    grown, shrunk = root(fewer, more), root(more, fewer)
    assert (grown.undecided, grown.maybe_replaced) == ((), ())
    assert (shrunk.undecided, shrunk.maybe_replaced) == ((f"random_pet.a{lost}", f"random_pet.b{lost}"), ())


def test_a_key_that_is_merged_last_may_override_an_item_that_cannot_be_seen():
    before = pet("each.value", for_each='merge(var.pets, { a = "x" })')
    assert lists(before, before.replace('"x"', '"x", b = "y"')) == ((), ("random_pet.a[*]",))
    assert lists(before, before.replace('"x"', '"y"')) == (('random_pet.a["a"]',), ("random_pet.a[*]",))


def test_an_index_that_cannot_be_computed_may_pick_any_instance():
    def tree(second):
        named = resource(
            "random_pet", "n", for_each=FILTERED.format(f'{{ a = "x", b = "{second}" }}'), prefix="each.value"
        )
        return named + pet("random_pet.n[var.env].prefix")

    assert lists(tree("y"), tree("z")) == ((), ("random_pet.a", 'random_pet.n["b"]'))


@pytest.mark.parametrize(
    ("region", "expected"), [('"eu-west-1"', QUIET), ('"us-gov-west-1"', MAYBE), ("var.env", MAYBE)]
)
def test_the_partition_follows_from_the_region(region, expected):
    start = f'provider "aws" {{ region = {region} }}\ndata "aws_partition" "p" {{}}\n'
    assert lists(start + pet('"arn:aws:x"'), start + pet('"arn:${data.aws_partition.p.partition}:x"')) == expected


@pytest.mark.parametrize(
    ("kind", "name"),
    [("google_compute_router", "project"), ("google_compute_router", "region"), ("google_compute_disk", "zone")],
)
@pytest.mark.parametrize("value", ["p", "q"])
def test_an_object_that_names_no_place_is_in_that_of_its_provider(kind, name, value):
    def tree(**more):
        return f'provider "google" {{ {name} = "p" }}\n' + resource(kind, "r", name='"n"', **more)

    assert lists(tree(), tree(**{name: f'"{value}"'})) == ((), () if value == "p" else (f"{kind}.r",))


@pytest.mark.parametrize("release", ["5.100.0", "6.46.0"])
def test_a_listener_that_comes_to_redirect_stays(release):
    def tree(action):
        return requires(release) + f'resource "aws_lb_listener" "l" {{\ndefault_action {{\n{action}\n}}\n}}\n'

    forward, redirect = 'type = "forward"', 'type = "redirect"\nredirect {\nstatus_code = "HTTP_301"\n}'
    assert lists(tree(forward), tree(redirect)) == lists(tree(redirect), tree(forward)) == QUIET


@pytest.mark.parametrize("passed", ["merge(aws_sqs_queue.q, { x = 1 })", "var.env ? aws_sqs_queue.q : aws_sqs_queue.r"])
@pytest.mark.parametrize(("argument", "is_quiet"), [("delay_seconds", True), ("name", False)])
def test_an_object_that_is_passed_on_whole_changes_only_in_what_is_read(passed, argument, is_quiet):
    def tree(value):
        queues = resource("aws_sqs_queue", "q", **{argument: value}) + resource("aws_sqs_queue", "r")
        return queues + f"locals {{ queue = {passed} }}\n" + pet("local.queue.arn")

    assert any("random_pet.a" in each for each in lists(tree("1"), tree("2"))) != is_quiet


def test_an_argument_that_only_another_release_has_is_judged_by_that_one():
    pinned = 'terraform {\n required_providers {\n azurerm = { version = ">= 3.0" }\n }\n}\n'
    before = pinned + resource("azurerm_key_vault", "v", rbac_authorization_enabled="true")
    assert lists(before, pinned + resource("azurerm_key_vault", "v")) == QUIET


def test_an_update_leaves_the_readers_of_its_id_uncompared():
    def files(text):
        endless = 'join("", [for a in range(999) : join("", [for b in range(999) : join("", range(999))])])'
        reader = resource("aws_s3_bucket", "b", bucket=f'"${{aws_iam_role.a.arn}}${{{endless}}}"')
        return resource("aws_iam_role", "a", description=text) + reader

    assert review(files('"old"'), files('"new"')).unchecked == ()


def test_the_google_client_has_the_region_of_its_provider():
    def files(region):
        given = 'provider "google" { region = "us-east1" }\ndata "google_client_config" "c" {}\n'
        return BACKEND + given + resource("google_compute_address", "a", name='"a"', region=region)

    assert review(files('"us-east1"'), files("data.google_client_config.c.region")).roots[0].changes == ()


def test_an_object_loses_the_default_tags_of_a_provider_block_that_goes():
    tagged = 'provider "aws" {\n  default_tags {\n    tags = { a = "a" }\n  }\n}\n'
    base = {"main.tf": BACKEND + 'provider "aws" {}\n' + call("m", "./m"), "m/main.tf": resource("aws_sqs_queue", "q")}

    assert review(base | {"m/aws.tf": tagged}, {"m/aws.tf": None}).roots[0].updated == ("module.m.aws_sqs_queue.q",)
