import json

import pytest
from msgspec.structs import replace

from bot.pipeline.callers import Callers
from bot.pipeline.callers.publication import Publication, parse_address
from bot.policy import PolicyError, parse_policy
from bot.report import FORMATS, render
from bot.sources.access import Access
from bot.sources.git.comparison import compare_trees
from bot.sources.trees.memory import MemoryTree
from bot.versions import Version
from tests.reviewing import BACKEND, call, placed, requires, resource, review
from tests.sources.support import write

ADDRESS = "github.com/acme/terraform-aws-store"
PINNED, FOLLOWING = f"{ADDRESS}?ref=v1.0.0", f"{ADDRESS}?ref=main"
INTERFACE = 'variable "name" {}\noutput "id" {\n  value = "x"\n}\n'
OLD, LOWERED = (INTERFACE + resource("aws_s3_bucket", "b", bucket=name) for name in ("var.name", "lower(var.name)"))
REQUIRING = OLD + 'variable "owner" {}\n'


def root(source=PINNED, name='"logs"', **arguments):
    return BACKEND + call("store", source, name=name, **arguments)


@pytest.fixture
def check(tmp_path):
    def run(old, new, live, access=Access.OPEN, latest="1.4.0"):
        publication = replace(
            Publication.of(None, None, [parse_address(ADDRESS)]), latest=latest and Version.parse(latest)
        )
        return review(old, new, callers=Callers([write(tmp_path / "live", live)], publication, access))

    return run


def of_callers(report):
    return [each for each in report.findings if each.roots != (".",)]


def test_one_finding_for_each_cause_on_the_changed_line(check):
    names = {"a": '"Logs"', "b": '"Data"', "c": '"quiet"', "d": "null"}
    report = check(OLD, LOWERED, {f"{path}/main.tf": root(name=name) for path, name in names.items()})
    assert placed(report) == [
        ("resource-replaced", "error", "main.tf:6"),
        ("invalid-expression", "warning", "main.tf:6"),
    ]
    replaced, failing = report.findings
    assert replaced.consequence == "Terraform will destroy 2 buckets in 2 callers and create them again."
    assert replaced.evidence.startswith("The callers are `live:a` and `live:b`.")
    assert (replaced.roots, failing.roots, report.fails) == (("live:a", "live:b"), ("live:d",), True)
    callers = report.release.callers
    assert (report.release.bump, callers.total, callers.affected, callers.unasked) == ("major", 4, 3, 0)
    note = callers.notes[0]
    assert note.text == (
        "Terraform will destroy `aws_s3_bucket.b` and create it again. That comes from the input `name`. "
        "Back up the data before upgrading."
    )
    assert [(name, at.path, at.line) for name, at in note.callers] == [
        ("live:a", "a/main.tf", 8),
        ("live:b", "b/main.tf", 8),
    ]


def test_the_id_depends_neither_on_lines_nor_on_who_calls(check):
    first = check(OLD, LOWERED, {"a/main.tf": root(name='"Logs"')})
    second = check(
        OLD, "\n\n" + LOWERED, {"a/main.tf": None, "z/main.tf": root(name='"Other"').replace('store"', 'x"')}
    )
    assert [each.id for each in first.findings] == [each.id for each in second.findings] != []


@pytest.mark.parametrize(
    ("source", "version", "fails"),
    [
        (PINNED, None, False),
        (f"{ADDRESS}?ref=0a1b2c3", None, False),
        (f"{ADDRESS}?ref=another-branch", None, False),
        (FOLLOWING, None, True),
        (ADDRESS, None, True),
        ("git@github.com:Acme/terraform-aws-store.git?ref=refs/heads/main", None, True),
        ("git::ssh://git@ssh.github.com:443/acme/terraform-aws-store", None, True),
        ("git::https://user:secret@github.com/acme/terraform-aws-store.git//.?depth=1&ref=main", None, True),
        ("acme/store/aws", None, True),
        ("acme/store/aws", ">= 1.0", True),
        ("registry.opentofu.org/acme/store/aws", "< 3", True),
        ("app.terraform.io/acme/store/aws", "~> 1.0", False),
        ("acme/store/aws", "1.4.0", False),
    ],
)
def test_a_failing_plan_blocks_only_for_a_caller_that_gets_it_unasked(check, source, version, fails):
    report = check(OLD, REQUIRING, {"main.tf": root(source, **({"version": f'"{version}"'} if version else {}))})
    (finding,) = report.findings
    assert (finding.rule, finding.roots, report.fails) == ("module-interface", ("live",), fails)
    assert ("at the next `init`" in finding.evidence, report.release.callers.unasked) == (fails, fails)
    assert ("less than a major version" in finding.evidence) == (version == "~> 1.0")
    assert "secret" not in finding.message


@pytest.mark.parametrize(("version", "fails"), [(">= 1.0", True), ("~> 1.0", False)])
def test_without_tags_only_an_open_range_admits_a_major_release(check, version, fails):
    assert (
        check(OLD, REQUIRING, {"main.tf": root("acme/store/aws", version=f'"{version}"')}, latest=None).fails == fails
    )


@pytest.mark.parametrize(
    "source", [f"{ADDRESS}-v2", "gitlab.com/acme/store/google", "git::https://gitlab.com/acme/terraform-aws-store"]
)
def test_another_module_is_not_taken_for_this_one_and_may_hide_a_call(check, source):
    report = check(OLD, REQUIRING, {"main.tf": root(source)})
    assert (report.release.callers.total, of_callers(report)) == (0, [])
    assert "1 other module could not be loaded, and may call this one" in report.unchecked[0].cause


def test_a_pinned_call_does_not_block_because_another_follows_the_branch(check):
    both = root(name="null") + call("other", FOLLOWING, name='"fine"')
    report = check(OLD, LOWERED, {"main.tf": both})
    assert placed(report) == [("invalid-expression", "warning", "main.tf:6")]


def test_a_part_that_the_module_itself_pins_does_not_come_unasked(check):
    old = {"main.tf": INTERFACE + call("part", f"{ADDRESS}//part?ref=v1.0.0", name="var.name"), "part/main.tf": OLD}
    report = check(old, {"part/main.tf": LOWERED}, {"main.tf": root(FOLLOWING, "null")})
    assert placed(report) == [("invalid-expression", "warning", "part/main.tf:6")]


def test_a_note_has_all_that_a_call_must_change(check):
    (note,) = check(OLD, REQUIRING + 'variable "team" {}\n', {"main.tf": root()}).release.callers.notes
    assert "Set `owner` in the call" in note.text
    assert "; The module requires `team`" in note.text


def test_calls_through_local_modules_units_and_variable_files(check):
    live = {
        "modules/wrap/main.tf": 'variable "name" {}\n' + call("store", PINNED, name="var.name"),
        "nested/main.tf": root("../modules/wrap", '"Nested"'),
        "deployed/main.tf": 'variable "name" {}\n' + root(name="var.name"),
        "deployed/dev.tfvars": 'name = "fine"\n',
        "deployed/prod.tfvars": 'name = "Prod"\n',
        "root.hcl": f'locals {{\n  from = "git::https://{ADDRESS}.git"\n}}\n',
        "unit/terragrunt.hcl": (
            'locals {\n  top = read_terragrunt_config(find_in_parent_folders("root.hcl"))\n}\n'
            'terraform {\n  source = "${local.top.locals.from}//?ref=v1.0.0"\n}\ninputs = {\n  name = "Unit"\n}\n'
        ),
        "tfr/terragrunt.hcl": 'terraform {\n  source = "tfr:///acme/store/aws?version=1.0"\n}\ninputs = { name = "T" }',
        "json/main.tf.json": json.dumps({"module": {"store": {"source": PINNED, "name": "Json"}}}),
        "crlf/main.tf": "\ufeff" + root(name='"Crlf"').replace("\n", "\r\n"),
        "commented/main.tf": BACKEND + f'# source = "{PINNED}"\n',
        "examples/basic/main.tf": call("store", PINNED, name='"Example"'),
    }
    report = check(OLD, LOWERED, live)
    (finding,) = report.findings
    assert finding.roots == tuple(f"live:{name}" for name in ("crlf", "deployed", "json", "nested", "tfr", "unit"))
    assert (report.release.callers.total, report.unchecked) == (6, ())


def test_a_version_clash_with_the_callers_own_constraint(check):
    live = {"old/main.tf": root(FOLLOWING) + requires("~> 4.0"), "new/main.tf": root(FOLLOWING) + requires(">= 4.0")}
    report = check(requires(">= 4.0") + OLD, requires(">= 5.0") + OLD, live)
    assert (placed(report), report.findings[0].roots) == ([("version-conflict", "error", "main.tf:3")], ("live:old",))


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (root(FOLLOWING, '"Logs"', gone=1), "The call sets `gone`, which the module does not have."),
        (root(FOLLOWING, '"Logs"') + 'output "o" {\n  value = module.store.gone\n}\n', "It reads the output `gone`"),
        (root(FOLLOWING, '"Logs"') + requires("~> 3.0"), "No version of `hashicorp/aws` meets both"),
        (root(FOLLOWING, '"Logs"', size='"large"'), "The value of `size` does not fit its type"),
        (root(f"{ADDRESS}//gone?ref=main"), "It calls a directory that the module does not have."),
    ],
)
def test_a_caller_that_cannot_take_the_base_is_counted_apart(check, text, why):
    more = requires(">= 4.0") + 'variable "size" {\n  type = number\n  default = 1\n}\n'
    report = check(OLD + more, LOWERED + more, {"main.tf": text})
    callers = report.release.callers
    assert (report.findings, callers.total, callers.behind) == ((), 1, 1)
    assert callers.why_behind[0][1].startswith(why)


def test_a_call_that_is_behind_does_not_hide_another_in_its_root(check):
    report = check(OLD, LOWERED, {"main.tf": root(name='"Old"', gone=1) + call("other", PINNED, name='"New"')})
    assert [each.addresses for each in report.findings] == [("module.other.aws_s3_bucket.b",)]


def test_a_rename_is_one_finding_with_its_edit_and_the_block_to_ship(check):
    report = check(OLD, OLD.replace('"b"', '"this"'), {"a/main.tf": root(), "b/main.tf": root(name='"data"')})
    (finding,) = report.findings
    assert (finding.rule, finding.roots, bool(finding.edits)) == ("missing-moved", ("live:a", "live:b"), True)
    assert report.release.callers.moves == ((".", "aws_s3_bucket.b", "aws_s3_bucket.this"),)
    assert report.release.callers.notes == ()


def test_keys_that_differ_between_callers_are_moved_by_each(check):
    keyed = INTERFACE + resource("aws_s3_bucket", "b", for_each="toset([var.name])", bucket="each.key")
    callers = check(OLD, keyed, {"a/main.tf": root(), "b/main.tf": root(name='"data"')}).release.callers
    assert callers.moves == ()
    assert [(note.callers[0][0], "`moved` block" in note.text) for note in callers.notes] == [
        ("live:a", True),
        ("live:b", True),
    ]


def test_a_deletion_in_the_module_loses_a_pinned_callers_data(check):
    assert not review(OLD, INTERFACE).fails
    assert placed(check(OLD, INTERFACE, {"main.tf": root()})) == [("data-destroyed", "error", "main.tf:5")]


def test_a_changed_template_of_the_module_is_read(check):
    module = INTERFACE + resource(
        "aws_s3_bucket", "b", bucket='templatefile("${path.module}/name.tpl", { n = var.name })'
    )
    report = check({"main.tf": module, "name.tpl": "${n}"}, {"name.tpl": "${n}-x"}, {"deep/er/main.tf": root()})
    assert (placed(report), report.findings[0].roots) == (
        [("resource-replaced", "error", "name.tpl:1")],
        ("live:deep/er",),
    )


def test_only_callers_of_the_changed_directory_are_hit(check):
    live = {f"{name}/main.tf": root(f"{ADDRESS}//modules/{name}?ref=main") for name in "abc"}
    old = {f"modules/{name}/main.tf": OLD for name in "abc"}
    report = check(old, {"modules/a/main.tf": REQUIRING, "modules/c/main.tf": None}, live)
    assert {each.place.path: (each.roots, each.breaks_plan) for each in report.findings} == {
        "modules/a/main.tf": (("live:a",), True),
        "modules/c/main.tf": (("live:c",), True),
    }


def test_the_modules_policy_and_ignore_comments_apply(check):
    live = {"main.tf": root(name='"Logs"')}
    off = {"main.tf": OLD, ".foreshock.hcl": 'rule "resource-replaced" {\n  severity = "off"\n}\n'}
    assert check(off, LOWERED, live).findings == ()
    report = check(OLD, LOWERED.replace("resource", "# foreshock:ignore resource-replaced agreed\nresource"), live)
    assert (report.findings, len(report.waived)) == ((), 1)


def test_a_broken_policy_leaves_its_repository_unchecked(check):
    (gap,) = check(OLD, LOWERED, {"main.tf": root(), ".foreshock.hcl": "nonsense {"}).unchecked
    assert (gap.path, gap.cause.partition(":")[0]) == ("live", "its callers were not checked")


def in_every_format(report, old, new):
    comparison = compare_trees(MemoryTree({"main.tf": old}), MemoryTree({"main.tf": new}))
    return {form: render(report, form, comparison) for form in FORMATS}


def test_a_callers_text_stays_text_and_its_secrets_masked(check):
    secret = "Ghp_0123456789abcdefABCDEF0123456789abcd"
    texts = in_every_format(check(OLD, LOWERED, {"@all <b>`x/main.tf": root(name=f'"{secret}"')}), OLD, LOWERED)
    assert "``live:@all <b>`x``" in texts["markdown"]
    assert texts["markdown"].count("@all") == texts["markdown"].count("``live:@all")
    assert [form for form, text in texts.items() if secret[4:].lower() in text.lower()] == []


@pytest.mark.parametrize(
    "new", [LOWERED, REQUIRING, OLD.replace("  bucket", "  for_each = toset([var.name])\n  bucket")]
)
def test_a_public_job_tells_only_counts_of_a_clone(check, new):
    live = {
        "zebra/main.tf": root(FOLLOWING, '"Zebra"').replace('"store"', '"zebra"'),
        "zebra-behind/main.tf": root(zebra=1),
        "zebra-other/main.tf": root("github.com/zebra/zebra"),
    }
    assert "zebra" in in_every_format(check(OLD, new, live), OLD, new)["json"]
    report = check(OLD, new, live, replace(Access.OPEN, is_public=True))
    assert report.fails
    assert "1 private caller" in report.findings[0].consequence
    texts = in_every_format(report, OLD, new)
    assert [form for form, text in texts.items() if "zebra" in text.lower() or "live" in text] == []


def test_what_there_is_no_time_for_is_unchecked(tmp_path):
    publication = Publication.of(None, None, [parse_address(ADDRESS)])
    callers = Callers([write(tmp_path, {"main.tf": root(name='"Logs"')})], publication, deadline=0)
    report = review(OLD, LOWERED, callers=callers)
    assert (report.findings, report.unchecked[0].cause.partition(" (")[0]) == ((), "there was no time for 1 repository")


def test_a_check_without_the_policys_callers_says_so():
    report = review({"main.tf": OLD, ".foreshock.hcl": 'callers = ["acme/*"]'}, LOWERED)
    assert report.notes[0].startswith("The callers that the policy names were not checked")


@pytest.mark.parametrize(
    "text",
    ['callers = ["live"]', 'callers = ["acme/l*"]', 'callers = ["*/*"]', 'callers = ["a/../b"]', 'sources = ["./m"]'],
)
def test_a_policy_with_a_wrong_caller_or_source(text):
    with pytest.raises(PolicyError, match="must be"):
        parse_policy(text.encode())
