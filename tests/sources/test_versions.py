import json
import os
import random
import re
import subprocess

import pytest

from bot.versions import Constraint, Dialect, InvalidConstraint, InvalidVersion, Version
from tests.sources.support import real_tool, write

RELEASES = ["1.0.0", "2.0.0-rc1", "2.0.0", "2.0.5", "2.1.0", "3.0.0-beta.2", "3.0.0", "4.0.0-rc1"]
INVALID = "invalid"
# What `init` selects from RELEASES: for a module, and for a provider.
SELECTIONS = {
    "": (INVALID, INVALID),
    "2": ("2.0.0", "2.0.0"),
    "02.0.0": ("2.0.0", "2.0.0"),
    "~> 2": ("3.0.0", "2.1.0"),
    "~> 2.0": ("2.1.0", "2.1.0"),
    "~>2.0.0": ("2.0.5", "2.0.5"),
    "~> 2.0.0.0": (None, INVALID),
    "2.0.0.0": ("2.0.0", INVALID),
    ">= v2.0": ("3.0.0", INVALID),
    "V2.0.0": (INVALID, INVALID),
    ">=  2.0": ("3.0.0", INVALID),
    " > 1 ,< 3 ": ("2.1.0", "2.1.0"),
    ">= 1 < 3": (INVALID, INVALID),
    ">= 2.0,": (INVALID, INVALID),
    "2.*": (INVALID, INVALID),
    "== 2.0.0": (INVALID, INVALID),
    "!= 3.0.0": ("2.1.0", "2.1.0"),
    "2.0.0-rc1": ("2.0.0-rc1", "2.0.0-rc1"),
    "=2.0.0-rc1": ("2.0.0-rc1", "2.0.0-rc1"),
    "= 2.0.0-rc1": (None, "2.0.0-rc1"),
    "2.0.0-rc1, < 3": (None, "2.0.0-rc1"),
    "2.0.0-rc1, ~> 2.0": (None, None),
    ">= 4.0.0-rc1": (None, None),
    "<= 4.0.0-rc1": ("3.0.0", "3.0.0"),
    "~> 3.0.0-beta.2": (None, "3.0.0"),
    "2.0.0-a~b": (None, INVALID),
    "9223372036854775808": (INVALID, INVALID),
}


def provider(text):
    return Constraint.parse(text, Dialect.PROVIDER)


def selected(text, dialect):
    try:
        version = Constraint.parse(text, dialect).select(map(Version.parse, RELEASES))
    except InvalidConstraint:
        return INVALID
    return version and str(version)


@pytest.mark.parametrize("text", SELECTIONS)
def test_selects(text):
    assert (selected(text, Dialect.MODULE), selected(text, Dialect.PROVIDER)) == SELECTIONS[text]


@pytest.fixture
def init(registry, tmp_path):
    terraform = real_tool("terraform")
    for release in RELEASES:
        registry.publish("a/b/c", release)
        write(tmp_path, {f"mirror/registry.terraform.io/a/b/{release}/linux_amd64/terraform-provider-b": ""})
    with (tmp_path / "rc").open("a") as file:
        file.write(f'provider_installation {{\nfilesystem_mirror {{\npath = "{tmp_path}/mirror"\n}}\n}}\n')

    def run(name, configuration):
        root = write(tmp_path / name, {"main.tf.json": json.dumps(configuration)})
        env = {**os.environ, "CHECKPOINT_DISABLE": "1"}
        done = subprocess.run([terraform, "init", "-no-color"], cwd=root, env=env, capture_output=True, text=True)
        return done.stdout + done.stderr

    return run


@pytest.mark.parametrize("text", SELECTIONS)
def test_terraform_selects_the_same(text, init):
    outputs = (
        init("module", {"module": {"m": {"source": "a/b/c", "version": text}}}),
        init("provider", {"terraform": {"required_providers": {"b": {"source": "a/b", "version": text}}}}),
    )
    found = [re.search(r"(?:Downloading \S+ |Installing a/b v)(\S+?)(?: for|\.\.\.)", output) for output in outputs]
    assert SELECTIONS[text] == tuple(
        INVALID if "Invalid version constraint" in output else match and match[1]
        for output, match in zip(outputs, found, strict=True)
    )


@pytest.mark.parametrize("text", ["~> 0", ">= v1.0", ">=  1.0.0.0", ">= 1.0.0-beta1", "1.*", "< 1"])
def test_terraform_reads_required_version_the_same(text, init):
    output = init("root", {"terraform": {"required_version": text}})
    try:
        verdict = Constraint.parse(text, Dialect.CORE).allows(Version.parse("1.5.0"))
    except InvalidConstraint:
        verdict = INVALID
    assert verdict == (INVALID if "Error: Invalid" in output else "Error" not in output)


@pytest.mark.parametrize(
    ("text", "reason"),
    [("=> 1", "unknown operator"), ("1.x", "wildcard"), ("> 1 < 2", "comma is missing"), ("v1", '"v" prefix')],
)
def test_refusals_name_the_cause(text, reason):
    with pytest.raises(InvalidConstraint, match=reason):
        provider(text)


def test_versions_order_as_in_semantic_versioning():
    texts = ["1.0.0-2", "1.0.0-a", "1.0.0-a.2", "1.0.0-a.10", "1.0.0-a.b", "1.0.0", "1.0.0.1", "1.9", "1.10.0"]
    assert [str(version) for version in sorted(map(Version.parse, reversed(texts)))] == texts
    assert len({Version.parse(text) for text in ("v1", "1.0", "1.0.0+build")}) == 1
    assert str(Version.parse("v1.2")) == "1.2"


@pytest.mark.parametrize("text", ["", "main", "1.", "1.x", "1.0.0\n", "\u0661", str(2**64), "9" * 5000])
def test_not_versions(text):
    with pytest.raises(InvalidVersion):
        Version.parse(text)


def test_bounds():
    assert provider("< 4").ceiling == provider("~> 3.1").ceiling
    assert str(provider("< 4").ceiling) == "< 4.0.0"
    assert str(provider("<= 3.1").ceiling) == "<= 3.1.0"
    assert provider("~> 3.1.0").ceiling < provider("~> 3.1").ceiling
    assert provider(">= 1").ceiling is None
    assert provider(">= 0") == Constraint.ANY
    assert provider("> 1.0.0, < 1.0.1").is_empty
    assert provider(">= 1.2, <= 1.2").exact == Version.parse("1.2.0")


def test_constraints_behave_as_the_sets_they_allow():
    rng = random.Random(1)
    grid = [
        Version.parse(f"{a}.{b}.{c}{pre}") for a in range(5) for b in range(5) for c in range(5) for pre in ("", "-a")
    ]

    def random_constraint():
        def term():
            numbers = ".".join(str(rng.randrange(3)) for _ in range(rng.randint(1, 3)))
            return rng.choice(["", "!= ", "> ", ">= ", "< ", "<= ", "~> "]) + numbers + "-a" * (rng.random() < 0.1)

        return provider(", ".join(term() for _ in range(rng.randint(1, 3))))

    seen = {}
    for _ in range(600):
        left, right = random_constraint(), random_constraint()
        both = left & right
        assert both == right & left == provider(both.text)
        assert all(both.allows(v) == (left.allows(v) and right.allows(v)) for v in grid if not v.prerelease)
        for constraint in (left, both):
            members = frozenset(filter(constraint.allows, grid))
            assert constraint.is_empty == (not members)
            assert constraint.exact == (min(members) if len(members) == 1 else None)
            assert not members or (constraint.floor or grid[0]) == min(members)
            assert seen.setdefault(members, constraint) == constraint
    assert len(set(seen.values())) == len(seen) > 50


def test_any_text_is_read_or_refused():
    rng = random.Random(2)
    accepted = 0
    for _ in range(4000):
        text = "".join(rng.choices("0123..,  <>=~!-+vx\n", k=rng.randint(0, 7)))
        try:
            constraint = Constraint.parse(text, rng.choice(list(Dialect)))
        except InvalidConstraint:
            continue
        accepted += 1
        assert constraint & Constraint.ANY == constraint
    assert accepted > 100
