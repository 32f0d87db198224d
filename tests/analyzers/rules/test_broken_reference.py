import pytest

from tests.reviewing import BACKEND, call, cured, placed, resource, review

ROOT = {"backend.tf": BACKEND}
QUEUE = resource("aws_sqs_queue", "jobs", name='"jobs"')
READERS = 'output "arn" {\n  # Was aws_sqs_queue.jobs.\n  value = "${aws_sqs_queue.jobs.arn}/*"\n}\n'


def test_a_removal_is_one_finding_on_the_deleted_line():
    base = ROOT | {"main.tf": QUEUE, "outputs.tf": READERS + "locals {\n  id = aws_sqs_queue.jobs.id\n}\n"}
    (finding,) = review(base, {"main.tf": ""}).findings
    assert (finding.place.path, finding.place.line, finding.place.side) == ("main.tf", 1, "base")
    assert finding.evidence == (
        "This removes `aws_sqs_queue.jobs`, and `output.arn` and `local.id` still refer to it, "
        "at `outputs.tf:3` and `outputs.tf:6`."
    )


def test_fix_rewrites_the_references_and_writes_the_moved_block():
    written = cured(
        ROOT | {"main.tf": QUEUE, "outputs.tf": READERS}, {"main.tf": QUEUE.replace('e" "jobs', 'e" "work')}
    )
    assert written.pop("outputs.tf") == READERS.replace("${aws_sqs_queue.jobs", "${aws_sqs_queue.work")
    assert "from = aws_sqs_queue.jobs" in "".join(written.values())


def test_a_slip_stands_on_its_line_and_gets_the_nearest_name_as_a_guess():
    base = ROOT | {"variables.tf": 'variable "region" {}\n'}
    (finding,) = review(base, {"main.tf": "locals {\n  all = [\n    1,\n    var.regoin,\n  ]\n}\n"}).findings
    assert (finding.place.line, finding.fix_is_guess) == (4, True)
    assert finding.cure.startswith("Refer to `var.region`, if that is meant")


@pytest.mark.parametrize(
    ("head", "severities"),
    [
        pytest.param("a = var.made\nb = 2", [], id="old debt"),
        pytest.param("a = var.made\nb = var.also_made", ["note"], id="the pipeline generates names"),
        pytest.param("a = 1\nb = var.slip", ["error"], id="the base was merely broken"),
    ],
)
def test_a_base_with_undeclared_names(head, severities):
    report = review(ROOT | {"main.tf": "locals {\na = var.made\n}\n"}, {"main.tf": f"locals {{\n{head}\n}}\n"})
    assert [str(finding.severity) for finding in report.findings] == severities


def test_beside_an_unread_file_only_a_removed_declaration_counts():
    base = ROOT | {
        "secret.tf": b"\0GITCRYPT\0",
        "main.tf": "locals {\n  a = 1\n}\n",
        "use.tf": "locals {\n  b = local.a\n}\n",
    }
    assert placed(review(base, {"more.tf": "locals {\n  c = var.hidden\n}\n"})) == []
    assert placed(review(base, {"main.tf": ""})) == [("broken-reference", "error", "main.tf:2")]


def test_the_inputs_of_a_module_that_is_not_loaded_are_checked():
    def calling(size):
        return ROOT | {"main.tf": call("m", "git::https://example.com/m.git?ref=v1", size=size)}

    assert placed(review(calling(1), calling("var.size"))) == [("broken-reference", "error", "main.tf:3")]


def test_a_dynamic_block_that_may_be_empty_is_no_sure_failure():
    head = 'variable "rules" {}\nresource "x_y" "a" {\n'
    head += ' dynamic "rule" {\n  for_each = var.rules\n  content { port = var.port }\n }\n}\n'
    assert placed(review(ROOT, head)) == [("broken-reference", "warning", "main.tf:5")]


def test_a_new_directory_of_fragments_is_no_sure_failure():
    report = review(ROOT, {"pieces/network.tf": resource("x_y", "a", name="var.name")})
    assert placed(report) == [("broken-reference", "warning", "pieces/network.tf:2")]


@pytest.mark.parametrize(("folder", "severity"), [("mixins", "warning"), ("modules", "error")])
def test_a_folder_of_mixins_holds_pieces_though_they_have_variables(folder, severity):
    text = 'variable "size" {}\n' + resource("x_y", "a", name="module.this.id")
    assert placed(review(ROOT, {f"{folder}/a/main.tf": text})) == [
        ("broken-reference", severity, f"{folder}/a/main.tf:3")
    ]


@pytest.mark.parametrize(("read", "severity"), [("eks/eks.tf", "warning"), ("other/eks.tf", "error")])
def test_a_file_that_terragrunt_reads_as_text_is_a_piece(read, severity):
    piece = 'provider "kubernetes" {}\n' + resource("x_y", "a", name="var.name")
    report = review(ROOT | {"common.hcl": f'locals {{ text = file("config/{read}") }}\n'}, {"config/eks/eks.tf": piece})
    assert placed(report) == [("broken-reference", severity, "config/eks/eks.tf:3")]


@pytest.mark.parametrize(
    ("directory", "declared", "severity"),
    [
        ("live/stray", "", "warning"),
        ("live/extras/stray", "", "warning"),
        ("live/modules/queue", 'variable "size" {}\n', "error"),
        ("modules/queue", "", "error"),
    ],
)
def test_an_uncalled_directory_inside_a_root_needs_more_than_versions_to_be_a_module(directory, declared, severity):
    root = {"live/backend.tf": BACKEND}
    added = {
        f"{directory}/main.tf": resource("x_y", "a", name="var.name") + declared,
        f"{directory}/versions.tf": 'terraform {\n  required_version = ">= 1.2"\n}\n',
    }
    for base in (root, {"README.md": ""}):
        assert placed(review(base, root | added)) == [("broken-reference", severity, f"{directory}/main.tf:2")]


def test_a_provider_that_only_departing_resources_use_is_checked():
    provider = 'provider "x" {\n  region = var.region\n}\n'
    base = ROOT | {"provider.tf": provider, "main.tf": 'variable "region" {}\n' + resource("x_y", "a")}
    assert placed(review(base, {"main.tf": ""})) == [("broken-reference", "error", "main.tf:1")]


@pytest.mark.parametrize(
    ("default", "severities"), [("", ["warning"]), ("default = true", ["error"]), ("default = false", [])]
)
def test_a_call_without_its_key_in_a_branch(default, severities):
    main = f'variable "on" {{ {default} }}\n' + call("m", "./m", count=1)
    base = ROOT | {"main.tf": main, "m/main.tf": 'output "id" { value = 1 }\n'}
    report = review(base, {"use.tf": "locals {\n  id = var.on ? module.m.id : null\n}\n"})
    assert [str(finding.severity) for finding in report.findings] == severities


@pytest.mark.parametrize(
    ("repetition", "read", "fails"),
    [
        ("count = 1", "module.m[*].id", False),
        ("count = 0", "one(module.m.*.id)", False),
        ("count = 1", "[for each in module.m[*] : each.id]", False),
        ("count = 1", "module.m[*].other", True),
        ("count = 1", "module.m.id", True),
        ("for_each = { a = 1 }", "values(module.m)[*].id", False),
        ("for_each = { a = 1 }", "module.m[*].id", True),
        ("", "module.m[*].id", False),
    ],
)
def test_a_splat_reads_the_outputs_of_a_counted_call(repetition, read, fails):
    caller = f'module "m" {{\n  source = "./m"\n  {repetition}\n}}\n'
    base = {"main.tf": caller, "m/main.tf": 'output "id" { value = 1 }\n'}
    report = review(base, {"read.tf": f'resource "terraform_data" "a" {{\n  input = {read}\n}}\n'})
    assert report.would_fail == fails


@pytest.mark.parametrize(
    ("file", "name", "fails"),
    [("own.tf.j2", "owner", False), ("own.tf.j2", "team", True), ("own.tf.bak", "owner", True)],
)
def test_a_template_may_declare_a_name(file, name, fails):
    base = {"main.tf": 'terraform {\n  backend "local" {}\n}\n', file: 'locals {\n  owner = "{{ owner }}"\n}\n'}
    assert review(base, {"outputs.tf": f'output "o" {{ value = local.{name} }}\n'}).would_fail == fails


@pytest.mark.parametrize(("directory", "fails"), [("templates/service", False), ("service", True)])
def test_a_scaffold_may_be_completed_when_it_is_copied(directory, fails):
    base = {f"{directory}/main.tf": 'terraform {\n  backend "local" {}\n}\n'}
    report = review(base, {f"{directory}/outputs.tf": 'output "o" { value = var.size }\n'})
    assert ([each.rule for each in report.findings], report.would_fail) == (["broken-reference"], fails)
