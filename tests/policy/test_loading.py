import pickle
import re
from pathlib import Path

import pytest

from bot.findings import Gate, Severity
from bot.policy import POLICY_FILE, Policy, PolicyError, load_policy
from bot.sources.trees.memory import MemoryTree
from bot.terraform.config.description import Deployment


def policy(text):
    return load_policy(MemoryTree({POLICY_FILE: text}))


def test_no_file_and_an_empty_file_give_the_defaults():
    assert load_policy(MemoryTree({})) == policy("# nothing\n") == Policy(Gate(Severity.ERROR, False, False))


def test_settings_as_people_save_them():
    loaded = policy(
        '\ufefffail_on = "Warning"\r\nadvisory = true\r\nfail_on_unchecked = "TRUE"\r\ninline = "ERROR"\r\n'
    )
    assert (loaded.gate, loaded.inline) == (Gate(Severity.WARNING, True, True), {Severity.ERROR})
    assert policy('fail_on = "never"\ninline = []') == Policy(Gate(None), frozenset())


@pytest.mark.parametrize(
    ("pattern", "ignored", "kept"),
    [
        ("legacy", ["legacy", "legacy/a/main.tf"], ["legacy2", "envs/legacy", "."]),
        ("./legacy/", ["legacy/main.tf"], ["main.tf"]),
        ("/legacy/**", ["legacy", "legacy/a"], ["a/legacy"]),
        ("envs/*/tmp", ["envs/a/tmp/x.tf"], ["envs/tmp", "envs/a/b/tmp"]),
        ("**/examples", ["examples", "m/n/examples/a"], ["m/examples2"]),
    ],
)
def test_ignored_paths(pattern, ignored, kept):
    assert list(filter(policy(f'ignore = ["{pattern}"]').ignores, ignored + kept)) == ignored


def test_the_more_specific_pattern_gives_the_role():
    loaded = policy('roots = [".", "lib/*/examples/*"]\nmodules = ["lib/**"]')
    roles = {".": "root", "other": None, "lib/a": "module", "lib/a/examples/x": "root"}
    assert {directory: loaded.role(directory) for directory in roles} == roles


def test_deployments():
    loaded = policy("""
        deployment "prod" {
          root      = "stacks/*"
          var_files = ["./prod.tfvars", "../common.tfvars"]
        }
        deployment "prod" {
          root      = "stacks/dns"
          workspace = "live"
        }
    """)
    files = ("stacks/app/prod.tfvars", "stacks/common.tfvars")
    assert loaded.deployments_of("stacks/app", MemoryTree({})) == [Deployment("prod", None, files)]
    assert loaded.deployments_of("stacks/dns", MemoryTree({})) == [Deployment("prod", "live")]
    assert loaded.deployments_of("stacks", MemoryTree({})) == []


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        ('\nfailon = "error"', 2, "unknown setting 'failon'; did you mean 'fail_on'?"),
        ('fail_on = "warn"', 1, "unknown level 'warn'; did you mean 'warning'?"),
        ('fail_on = "x"', 1, "there are: error, warning, note, never"),
        ("fail_on = error", 1, 'did you mean "error"?'),
        ('\nrule "missing_move" {}', 2, "did you mean 'missing-moved'?"),
        ('rules "missing-moved" {}', 1, "did you mean 'rule'?"),
        ('rule "missing-moved" {}', 1, "needs a severity"),
        ("rule {}", 1, "takes one name"),
        ('rule "missing-moved" {\n severity = "off"\n path = "a"\n}', 3, "did you mean 'paths'?"),
        ("rule = {}", 1, "rule is a block"),
        ("ignore {}", 1, "ignore is no block"),
        ("advisory = 1", 1, "must be true or false"),
        ("advisory = true\nadvisory = false", 2, "already set on line 1"),
        ('ignore = [""]', 1, "not empty"),
        ('ignore = ["${a.b}"]', 1, "plain strings"),
        ('ignore = ["../a"]', 1, "leaves the repository"),
        ('ignore = ["!a"]', 1, "neither ! nor"),
        ('ignore = ["a\\\\b"]', 1, "written with /"),
        ('roots = ["a"]\nmodules = ["a/"]', 2, "both roots and modules"),
        ('deployment "a" {}', 1, "needs a root"),
        ('deployment "a" {\n root = "."\n var_files = ["/a"]\n}', 3, "relative to the root"),
        ('\nignore = ["a"', 2, "never closed"),
    ],
)
def test_a_mistake_gets_its_line_and_a_suggestion(text, line, reason):
    with pytest.raises(PolicyError) as caught:
        policy(text)
    message = str(pickle.loads(pickle.dumps(caught.value)))
    assert message.startswith(f".foreshock.hcl:{line}: ")
    assert reason in message


def test_a_dangling_link_is_not_taken_for_no_policy():
    with pytest.raises(PolicyError, match="broken link"):
        load_policy(MemoryTree({}, {POLICY_FILE: "gone.hcl"}))


def test_the_examples_in_the_manual_load():
    examples = re.findall(r"```hcl\n(.*?)```", (Path(__file__).parents[2] / "docs/policy.md").read_text(), re.DOTALL)
    assert examples
    assert all(policy(example) != Policy() for example in examples)
