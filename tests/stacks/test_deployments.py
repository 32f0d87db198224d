from types import SimpleNamespace

import pytest

from bot.policy import DeploymentSetting, Policy
from bot.sources.trees.memory import MemoryTree
from bot.stacks.checkout import Checkout
from bot.terraform.config.description import Deployment

SIZE = "size = 1\n"
ZONE = 'zone = "a"\n'
VARIABLES = "".join(f'variable "{name}" {{ default = 0 }}\n' for name in ("size", "zone", "region"))


def deployments(files, declared=(), links=None):
    tree = MemoryTree({"app/main.tf": VARIABLES, **files}, links)
    return Checkout(tree, SimpleNamespace(cache=None), Policy(deployments=declared)).deployments


def layout(files):
    found = deployments({f"app/{path}": text for path, text in files.items()}).deployments_of("app")
    assert all(one.workspace is None for one in found)
    return {one.name: [path.removeprefix("app/") for path in one.var_files] for one in found}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, {"": []}),
        ({"terraform.tfvars": SIZE, "a.auto.tfvars": SIZE, "b.auto.tfvars.json": "{}"}, {"": []}),
        (
            {"prod.tfvars": SIZE, "dev.tfvars.json": '{"size": 1}'},
            {"prod": ["prod.tfvars"], "dev": ["dev.tfvars.json"]},
        ),
        (
            {"prod.tfvars": SIZE, "dev.tfvars": SIZE, "prod-eu.tfvars": SIZE + ZONE, "prod-extra.tfvars": ZONE},
            {name: [f"{name}.tfvars"] for name in ("prod", "dev", "prod-eu")}
            | {"prod-extra": ["prod.tfvars", "prod-extra.tfvars"]},
        ),
        ({"Environments/prod.tfvars": SIZE}, {"prod": ["Environments/prod.tfvars"]}),
        ({"projects/north.tfvars": SIZE}, {"north": ["projects/north.tfvars"]}),
        ({"profiles/live/vars": SIZE, "profiles/qa/vars": "A=$(date)"}, {"live": ["profiles/live/vars"]}),
        (
            {"prod/terraform.tfvars": SIZE, "test/terraform.tfvars": SIZE},
            {"prod": ["prod/terraform.tfvars"], "test": ["test/terraform.tfvars"]},
        ),
        (
            {"dev/eu/terraform.tfvars": SIZE, "prod/eu/terraform.tfvars": SIZE},
            {"dev/eu": ["dev/eu/terraform.tfvars"], "prod/eu": ["prod/eu/terraform.tfvars"]},
        ),
        ({"tfvars/prod.tfvars": SIZE}, {"prod": ["tfvars/prod.tfvars"]}),
        ({"terraform.prod.tfvars": SIZE}, {"prod": ["terraform.prod.tfvars"]}),
        ({"env/prod/terraform.tfvars": SIZE}, {"prod": ["env/prod/terraform.tfvars"]}),
        ({"dev.tfvars": "# all defaults\n"}, {"dev": ["dev.tfvars"]}),
        ({"prod.tfvars": b"\xef\xbb\xbfsize = 1\r\n"}, {"prod": ["prod.tfvars"]}),
        ({"common.tfvars": SIZE}, {"": ["common.tfvars"]}),
        ({"vars/common.tfvars": SIZE, "prod.tfvars": SIZE}, {"prod": ["vars/common.tfvars", "prod.tfvars"]}),
        (
            {"global.tfvars": SIZE, "envs/_shared/net.tfvars": SIZE, "envs/common.tfvars": SIZE, "envs/a.tfvars": SIZE},
            {"a": ["global.tfvars", "envs/common.tfvars", "envs/_shared/net.tfvars", "envs/a.tfvars"]},
        ),
        (
            {"prod.secrets.tfvars": b"\0GITCRYPT\0\xff", "prod.tfvars": SIZE},
            {"prod": ["prod.tfvars", "prod.secrets.tfvars"]},
        ),
        ({"prod.enc.tfvars.json": '{"data": "ENC[]", "sops": {}}'}, {"prod": ["prod.enc.tfvars.json"]}),
        ({"prod.tfvars": "size = = 1"}, {"prod": ["prod.tfvars"]}),
        (
            {"env/prod/db.tfvars": SIZE, "env/prod/net.tfvars": ZONE},
            {"prod": ["env/prod/db.tfvars", "env/prod/net.tfvars"]},
        ),
        (
            {"env/prod/eu.tfvars": ZONE, "env/prod/us.tfvars": ZONE, "env/prod/terraform.tfvars": SIZE},
            {
                "prod/eu": ["env/prod/terraform.tfvars", "env/prod/eu.tfvars"],
                "prod/us": ["env/prod/terraform.tfvars", "env/prod/us.tfvars"],
            },
        ),
        (
            {"env/prod/account.tfvars": SIZE, "env/prod/eu/terraform.tfvars": ZONE},
            {"prod/eu": ["env/prod/account.tfvars", "env/prod/eu/terraform.tfvars"]},
        ),
        (
            {"backend.tfvars": SIZE, "frontend.tfvars": SIZE},
            {"backend": ["backend.tfvars"], "frontend": ["frontend.tfvars"]},
        ),
    ],
)
def test_usual_layouts(files, expected):
    assert layout(files) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"example.tfvars": SIZE, "prod.Sample.tfvars": SIZE, "prod.tfvars.example": SIZE},
        {"env/examples/a.tfvars": SIZE, "fixtures.us-east-2.tfvars": SIZE},
        {"prod.tfvars": "other = 1"},
        {"env/prod.tfvars": 'bucket = "b"\nkey = "k"\nregion = "r"'},
        {"env/backend-prod.tfvars": 'region = "r"\naddress = "a"'},
        {"env/prod/main.tf": "", "env/prod/terraform.tfvars": SIZE},
        {"tests/prod.tfvars": SIZE},
    ],
)
def test_files_that_are_no_deployments(files):
    assert layout(files) == {"": []}


def test_a_linked_folder_is_read_but_leads_no_further():
    found = deployments({"app/env/prod.tfvars": SIZE}, links={"app/env/again": "."})
    assert [one.name for one in found.deployments_of("app")] == ["again", "prod"]


def test_what_is_declared_wins():
    declared = [DeploymentSetting("app", "live", "default", ("x.tfvars",))]
    files = {"atlantis.yaml": "projects: [{dir: app}]", "app/prod.tfvars": SIZE}
    assert deployments(files, declared).deployments_of("app") == [Deployment("live", "default", ("app/x.tfvars",))]


ATLANTIS = """
version: 3
projects:
- &app {dir: ./app/, name: live, workspace: prod, workflow: by-workspace}
- {<<: *app, name: null, workspace: 2024, workflow: script}
- {dir: app, workspace: qa}
- {dir: app, name: hidden, workspace: dev, workflow: on-the-server}
workflows:
  by-workspace:
    plan:
      steps:
      - init: {extra_args: [-var-file=init.tfvars]}
      - plan: {extra_args: [-var-file, ../shared.vars, "--var-file=vars/$WORKSPACE.tfvars -lock=false"]}
  script:
    plan:
      steps:
      - env: {name: STAGE, value: "y$WORKSPACE"}
      - env: {name: TF_CLI_ARGS_plan, value: -var-file=first.tfvars}
      - run: tflint --var-file=lint.tfvars
      - run:
          command: |
            terraform init && terraform plan \\
              -var-file "$DIR/${STAGE}.tfvars" -var-file=/etc/outside.tfvars -out $PLANFILE
"""


@pytest.mark.parametrize("name", ["atlantis.yaml", "atlantis.yml"])
@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_atlantis_projects(name, saved):
    tfvars = dict.fromkeys(["app/env/qa.tfvars", "app/env/2024.tfvars", "app/dev.tfvars", "app/unused.tfvars"], SIZE)
    found = deployments({name: saved(ATLANTIS), **tfvars})
    assert found.deployments_of("app") == [
        Deployment("live", "prod", ("shared.vars", "app/vars/prod.tfvars")),
        Deployment("2024", "2024", ("app/first.tfvars", "app/y2024.tfvars")),
        Deployment("qa", "qa", ("app/env/qa.tfvars",)),
        Deployment("hidden", "dev", ("app/dev.tfvars",)),
    ]
    assert found.problem is None
    assert found.roots_using(["shared.vars"]) == found.roots_using([name]) == {"app"}


def test_a_plain_project_is_in_the_default_workspace():
    found = deployments({"atlantis.yaml": "projects: [{dir: app}, {dir: app}]"})
    assert found.deployments_of("app") == [Deployment("", "default")]
    assert found.deployments_of("other") == [Deployment()]


ALIASES = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("projects:\n- dir: a\n dir: b", "it is not valid YAML at line 3"),
        (b"\xff\x00\x01", "it is not valid YAML"),
        ("a: 2024-13-45", "it is not valid YAML"),
        ("projects: !!python/name:os.getcwd", "it is not valid YAML at line 1"),
        ("- a", "the top level is not a mapping"),
        ("projects: app", "`projects` is not a list"),
        ("projects: [{name: a}]", "a project has no `dir`"),
        ("projects: [{dir: [a]}]", "a list or a mapping stands where text belongs"),
        ("workflows: {a: {plan: {steps: [3]}}}", "a step is not a mapping"),
        (ALIASES, "it expands to more than 1,000,000 nodes"),
        ("[" * 100 + "]" * 100, "it is nested more than 64 deep"),
    ],
    ids=range(11),
)
def test_a_broken_atlantis_file_is_named_and_the_layout_still_counts(text, cause):
    found = deployments({"atlantis.yaml": text, "app/prod.tfvars": SIZE})
    assert found.problem == f"atlantis.yaml cannot be read: {cause}"
    assert [one.name for one in found.deployments_of("app")] == ["prod"]


@pytest.mark.parametrize("path", ["prod.tfvars", "env/prod.tfvars.json", "envs/a/b/c/terraform.tfvars"])
@pytest.mark.parametrize("root", [".", "app"])
def test_a_file_leads_back_to_the_root_that_uses_it(root, path):
    path = f"{root}/{path}".removeprefix("./")
    found = deployments({"main.tf": VARIABLES, path: '{"size": 1}' if path.endswith("json") else SIZE})
    assert [one.var_files for one in found.deployments_of(root)] == [(path,)]
    assert root in found.roots_using([path])
    assert found.roots_using([f"{root}/README.md"]) == set()


def test_a_script_does_not_take_an_overlay_for_an_environment():
    files = {"app/prod.tfvars": SIZE, "app/dev.tfvars": SIZE, "app/prod-extra.tfvars": ZONE}
    script = {"app/deploy.sh": 'terraform apply -var-file="$1.tfvars" -var "region=$1"\n'}
    found = {each.name: each for each in deployments(files | script).deployments_of("app")}
    assert [[given.text for given in each.assignments] for each in found.values()] == [["dev"], ["prod"], []]
    assert found["prod-extra"].var_files == ("app/prod.tfvars", "app/prod-extra.tfvars")
