import pytest

from tests.reviewing import BACKEND, placed, resource, review

ROOT = {"backend.tf": BACKEND}
TABLE = "locals {\n  sizes = { dev = { cpu = 1 }, prod = { cpu = 2, ram = 4 } }\n}\n"


def severities(report):
    return [str(finding.severity) for finding in report.findings if finding.rule == "invalid-expression"]


def test_it_stands_on_the_value_that_changed_and_shows_no_value():
    main = 'variable "env" {}\n' + TABLE + "locals {\n  size = local.sizes[var.env]\n}\n"
    report = review(
        ROOT | {"main.tf": main, "terraform.tfvars": 'env = "dev"\n'}, {"terraform.tfvars": 'env = "hunter2"\n'}
    )
    assert placed(report) == [("invalid-expression", "error", "terraform.tfvars:1")]
    assert (
        report.findings[0].evidence == "In `local.size`, `local.sizes[…]` fails: the key does not identify an element."
    )


@pytest.mark.parametrize(
    ("attribute", "count", "expected"),
    [("disk", "1", ["error"]), ("ram", "1", []), ("disk", "var.n", ["warning"])],
)
def test_a_table_with_an_unknown_key_fails_only_if_every_row_does(attribute, count, expected):
    head = resource("x_y", "a", count=count, size=f"local.sizes[var.env].{attribute}")
    assert severities(review(ROOT | {"table.tf": TABLE + 'variable "env" {}\nvariable "n" {}\n'}, head)) == expected


@pytest.mark.parametrize(
    ("default", "other", "expected"),
    [('"test"', "", ["error"]), ('"test"', 'variable "unset" {}', ["warning"]), ('""', 'variable "unset" {}', [])],
)
def test_a_default_is_doubted_where_the_pipeline_sets_variables(default, other, expected):
    base = ROOT | {"table.tf": f'{TABLE}variable "env" {{ default = {default} }}\n{other}\n'}
    assert severities(review(base, "locals {\n  size = local.sizes[var.env]\n}\n")) == expected


@pytest.mark.parametrize(
    ("collection", "expected"),
    [("flatten([for size in local.sizes[var.env] : [size]])", ["error"]), ('var.env == "" ? [] : toset(["a"])', [])],
)
def test_a_for_each_that_is_a_list_whatever_the_unknowns_are(collection, expected):
    base = ROOT | {"table.tf": TABLE + 'variable "env" {}\n'}
    assert severities(review(base, resource("x_y", "a", for_each=collection))) == expected


def test_old_debt_stays_quiet_in_a_block_that_is_edited():
    base = ROOT | {"table.tf": TABLE, "main.tf": resource("x_y", "a", size="local.sizes.test")}
    assert severities(review(base, resource("x_y", "a", size="local.sizes.test", name='"a"'))) == []


@pytest.mark.parametrize(
    ("reader", "before", "after", "expected"),
    [
        pytest.param('file("a.txt")', "a", None, ["error"], id="deleted"),
        pytest.param('try(file("a.txt"), "")', "a", None, [], id="deleted, with a fallback"),
        pytest.param('templatefile("a.txt", { a = 1 })', "${a}", "${b}", ["error"], id="a template's new variable"),
        pytest.param('yamldecode(file("a.txt"))', "a: 1", b"\0GITCRYPT\0\xff", [], id="encrypted"),
    ],
)
def test_a_data_file_that_changes(reader, before, after, expected):
    base = ROOT | {"main.tf": resource("x_y", "a", text=reader), "a.txt": before}
    assert severities(review(base, {"a.txt": after})) == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('filemd5("build/app.zip")', []),
        ('file("other.tf")', ["warning"]),
        ('templatefile("never.tftpl", {})', ["warning"]),
        ('split("/", path.cwd)[5]', []),
        ("some_later_function(1)", []),
        ("lenght([])", ["error"]),
    ],
)
def test_what_the_pipeline_or_a_later_release_may_supply(expression, expected):
    assert severities(review(ROOT, resource("x_y", "a", text=expression))) == expected


def test_the_rows_of_a_table_keep_their_keys_beside_an_empty_branch():
    def files(rows):
        return f"""
        locals {{
          row    = {{ dev = {{ a = {{ allowed = ["x"] }} }}, prod = {rows} }}[terraform.workspace]
          is_dev = substr(terraform.workspace, 0, 3) == "dev"
          ids    = [for key, _ in local.row : local.is_dev ? aws_x.own[key].id : aws_x.other[key].id]
        }}
        resource "aws_x" "own" {{ for_each = local.is_dev ? local.row : {{}} }}
        resource "aws_x" "other" {{ for_each = local.is_dev ? {{}} : local.row }}
        """

    assert placed(review("", files("{ b = { ready = true } }"))) == []
    report = review(files("{ b = { ready = true } }"), files("{ c = { ready = true } }"))
    assert report.roots[0].destroyed == ('aws_x.other["b"]',)


def test_a_row_keeps_its_keys_in_a_list_with_an_empty_object():
    def files(key):
        row = f"{{ dev = {{ a = [1] }}, prod = {{ {key} = true }} }}[terraform.workspace]"
        return resource("aws_x", "x", for_each=f"merge(tolist([{row}, {{}}])...)")

    assert review(files("b"), files("c")).roots[0].destroyed == ('aws_x.x["b"]',)


def test_a_call_with_an_unknown_count_has_no_attribute_to_give_a_type():
    call = 'variable "on" {}\nmodule "m" {\n  source = "./m"\n  count  = var.on ? 1 : 0\n}\n'
    base = ROOT | {"main.tf": call, "m/main.tf": 'output "url" { value = "a" }\n'}
    read = 'output "o" { value = length(module.m) > 0 ? module.m.url : "" }\n'
    assert not review(base, {"outputs.tf": read}).would_fail


@pytest.mark.parametrize(("floor", "severity"), [("1.10", "error"), ("1.5", "warning")])
def test_a_sensitive_branch_that_is_not_taken_surely_fails_only_from_release_1_10(floor, severity):
    def tree(other):
        start = f'terraform {{ required_version = ">= {floor}" }}\nlocals {{ a = true ? "a" : {other} }}\n'
        return start + 'output "a" { value = local.a }\n' + BACKEND

    (finding,) = review(tree('"b"'), tree('sensitive("b")')).findings
    assert (finding.rule, finding.severity) == ("invalid-expression", severity)


@pytest.mark.parametrize(
    ("use", "rules"),
    [
        ({"for_each": "data.aws_subnets.s.ids"}, ["invalid-expression"]),
        ({"for_each": "toset(data.aws_subnets.s.ids)"}, []),
        ({"name": '"a-${data.aws_subnets.s.ids}"'}, ["invalid-expression"]),
        ({"name": "data.aws_subnets.s.ids"}, ["provider-schema"]),
        ({"name": "data.aws_subnets.s.ids.first"}, ["provider-schema"]),
        ({"name": "data.aws_subnets.s.ids[0]"}, []),
    ],
)
def test_an_attribute_has_the_type_that_its_provider_gives_it(use, rules):
    base = BACKEND + 'data "aws_subnets" "s" {}\n'
    assert [each.rule for each in review(base, base + resource("aws_sqs_queue", "q", **use)).findings] == rules


@pytest.mark.parametrize(("key", "expected"), [("null", ["warning"]), ('["a"]', ["warning"]), ("1", [])])
def test_a_key_that_fails_only_if_an_open_filter_lets_it_through(key, expected):
    def files(name):
        loop = f'{{ for v in [{name}, "b"] : v => 1 if var.on }}'
        return BACKEND + 'variable "on" {}\n' + resource("terraform_data", "a", for_each=loop)

    assert severities(review(files('"a"'), files(key))) == expected
