import pytest

from tests.reviewing import BACKEND, call, cured, placed, review


def variable(name, **arguments):
    return f'variable "{name}" {{\n' + "".join(f"  {key} = {value}\n" for key, value in arguments.items()) + "}\n"


def test_one_finding_lists_all_that_a_call_must_change():
    old = variable("cluster_name", description='"The name"') + variable("legacy", default=1) + variable("size")
    new = variable("name", description='"The name"') + variable("size", type="list(number)") + variable("owner")
    main = call("m", "./m", cluster_name='"a"', legacy=2, size=3) + 'output "id" { value = module.m.id }\n'
    base = {"backend.tf": BACKEND, "main.tf": main, "m/main.tf": old + 'output "id" { value = 1 }\n'}
    (finding,) = review(base, {"m/main.tf": new}).findings
    assert [line.partition(". ")[0] for line in finding.evidence.splitlines()[1:]] == [
        "- The call sets `cluster_name`, which the module does not have",
        "- The call sets `legacy`, which the module does not have",
        "- The module requires `owner`, which the call does not set",
        "- The value of `size` does not fit its type, which is a list: "
        "a list, a set or a tuple is required, not a number",
        "- `output.id` reads the output `id`, which the module does not have",
    ]
    assert "Write `name`, its new name." in finding.evidence


def test_an_edit_to_a_shared_module_is_one_finding_and_fix_follows_a_rename():
    base = {f"{env}/main.tf": BACKEND.replace("app", env) + call(env, "../m", zone='"a"') for env in ("dev", "prod")}
    base["m/main.tf"] = variable("zone")
    head = {"m/main.tf": variable("region")}
    (finding,) = review(base, head).findings
    assert (finding.roots, finding.place.path) == (("dev", "prod"), "m/main.tf")
    assert cured(base, head) == {
        f"{env}/main.tf": base[f"{env}/main.tf"].replace("zone   =", "region =") for env in ("dev", "prod")
    }


@pytest.mark.parametrize(
    ("value", "expected"),
    [("{ size = 1, szie = 2 }", [("module-interface", "warning", "main.tf:3")]), ("local.all", [])],
)
def test_a_dropped_attribute_counts_where_the_call_spells_it(value, expected):
    module = variable("shape", type="object({ size = number })", default="null")
    base = {"backend.tf": BACKEND, "locals.tf": "locals {\n  all = { size = 1, more = 2 }\n}\n", "m/main.tf": module}
    assert placed(review(base, {"main.tf": call("m", "./m", shape=value)})) == expected


@pytest.mark.parametrize(
    ("head", "severity"),
    [
        pytest.param({"main.tf": variable("count_of")}, "error", id="renamed under the file"),
        pytest.param({"main.tf": variable("size_gb", default=1)}, "warning", id="renamed, and falls to its default"),
        pytest.param({"main.tf": variable("size", type="list(number)")}, "error", id="another type"),
        pytest.param({"more.tf": variable("owner")}, "warning", id="new and required"),
        pytest.param({"more.tf": variable("token", sensitive="true")}, None, id="a secret, which the pipeline sets"),
    ],
)
def test_a_variable_file_is_a_caller(head, severity):
    report = review({"backend.tf": BACKEND, "main.tf": variable("size"), "terraform.tfvars": "size = 2\n"}, head)
    assert [str(finding.severity) for finding in report.findings] == [severity][: bool(severity)]


@pytest.mark.parametrize(
    ("module", "fails"),
    [
        pytest.param(variable("tags") + variable("owner"), True, id="a required variable"),
        pytest.param(variable("tags", type="list(string)"), True, id="another type"),
        pytest.param(variable("tags", type="string"), False, id="a string, which takes the input as JSON"),
    ],
)
def test_a_terragrunt_unit_is_a_caller(module, fails):
    unit = 'terraform {\n  source = "../m"\n}\ninputs = {\n  tags = { a = "b" }\n}\n'
    assert review({"live/terragrunt.hcl": unit, "m/main.tf": variable("tags")}, {"m/main.tf": module}).fails == fails


@pytest.mark.parametrize(
    ("head", "said"),
    [
        (variable("shape", type="object({ a = string })", default="null"), "loses the attribute `b`"),
        (variable("shape", type="string", default="null"), "that it did: a string is required, not an object"),
        (variable("shape", type="object({ c = string })", default="null"), "the attribute `c` is required"),
        (variable("shape", type="object({ a = list(any) })", default="null"), "in `a`, a list is required"),
        (variable("shape", type="object({})", default="null"), "loses the attributes `a` and `b`, which are"),
        (variable("shape", type="object({ a = string, b = string })"), "is now required"),
        (variable("shape", type="any", default="null") + variable("more", default=1), None),
    ],
)
def test_a_published_module_is_warned_of_what_breaks_its_users(head, said):
    base = {"modules/m/main.tf": variable("shape", type="object({ a = string, b = string })", default="null")}
    report = review(base, {"modules/m/main.tf": head})
    assert [said in finding.evidence for finding in report.findings] == [True][: bool(said)]
    assert not report.fails


@pytest.mark.parametrize(("ignored", "severity"), [("made/*\n", "warning"), ("", "error")])
def test_an_empty_module_whose_files_git_ignores_may_be_generated(ignored, severity):
    base = {"main.tf": BACKEND, ".gitignore": ignored, "made/README.md": "Generated.\n"}
    report = review(base, BACKEND + call("m", "./made") + 'output "o" {\n  value = module.m.size\n}\n')
    assert [finding.severity for finding in report.findings] == [severity]


@pytest.mark.parametrize(("sample", "severity"), [("size = 1\n", "warning"), ('name = "a"\n', "error")])
def test_a_sample_shows_that_a_unit_has_a_variable_file_that_is_not_committed(sample, severity):
    unit = {"app/terragrunt.hcl": 'inputs = { name = "a" }\n', "app/terraform.tfvars.example": sample}
    report = review(unit | {"app/main.tf": 'variable "name" {}\n'}, {"app/size.tf": 'variable "size" {}\n'})
    assert placed(report) == [("module-interface", severity, "app/size.tf:1")]
