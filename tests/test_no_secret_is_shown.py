"""A marker is planted wherever a secret may stand in the cases, and looked for in all that foreshock says."""

import difflib
import os
import posixpath
import random
import re
from dataclasses import replace

import pytest

from bot.commenter.positions import Diff
from bot.report.groups import Group
from bot.report.markdown_finding import render_group
from bot.review.verdict import status_of
from tests.oracle import subject
from tests.oracle.casefile import Case
from tests.test_cases import CASES

MARKER = "hunter2"
# Of each rule's cases, so many are tried. Raise it for a longer run.
PER_RULE = int(os.environ.get("FORESHOCK_CASES_PER_RULE", "4"))
# Most are names that no list of secret names would have.
SETTINGS = ["uri", "pat", "external_id", "key", "path", "dsn", "passphrase", "sas", "x", "endpoint_url", "user"]
VALUES = [
    '"{}"',
    '"mongodb://app:{}@db.invalid"',
    '"https://me:p/{}@one.invalid"',
    '"https://one.invalid/?sig={}"',
    '"${{path.module}}/{}"',
    '["a", "{}"]',
    '{{ "{}" = "a" }}',
    'base64encode("{}")',
    "<<EOT\n{0}\n  name = {0}\nEOT",
]
COMMENTS = ["# {}", "// {}", "/* {} */", '# secret_key = "{}"', "/*\n{}\n*/"]
_OPENING = re.compile(r'^(provider|module) "[\w-]+" \{$', re.M)


def planted(text, seed, side):
    """Lines that both sides share get the same secrets, unless a secret is one that the change rotates."""

    def chosen(*key):
        return random.Random(f"{seed} {key}")

    def secret(chance):
        return chance.choice([MARKER, f"{MARKER}-{side}"])

    def with_setting(opening):
        chance = chosen(opening[0])
        if opening[1] == "module":
            return f"{opening[0]}\n  planted = {chance.choice(VALUES).format(MARKER)}"
        name = chance.choice(SETTINGS)
        return f"{opening[0]}\n  {name} = {chance.choice(VALUES).format(secret(chance))}"

    def with_comment(line):
        chance = chosen(line)
        comment = chance.choice(COMMENTS).format(MARKER)
        return chance.choice([line, f"{line} {comment}", f"{comment}\n{line}"])

    lines = text.split("\n") if "<<" not in text else [text]
    text = _OPENING.sub(with_setting, text)
    if len(lines) > 1:
        original = set(filter(None, lines))
        text = "\n".join(with_comment(line) if line in original else line for line in text.split("\n"))
    return re.sub(r'(source\s*=\s*"git::https://)', rf"\1me:{MARKER}@", text)


def with_secrets(case, seed):
    def tree(files, side):
        result = {
            path: planted(text, seed, side) if text and path.endswith(".tf") else text for path, text in files.items()
        }
        variable = f'variable "planted" {{\n  sensitive = true\n  default   = "{MARKER}"\n}}\n'
        directories = {posixpath.dirname(path) for path, text in files.items() if text and path.endswith(".tf")}
        return result | {posixpath.join(directory, "planted.tf"): variable for directory in directories}

    base, head = tree(case.base, "old"), tree(case.head_tree, "new")
    registry = {release: tree(files, "old") for release, files in case.registry.items()}
    return replace(case, base=base, head=dict.fromkeys(base) | head, registry=registry)


def comments(case, report):
    """Each thread, with its suggestion if it gets one, and the status."""
    sides = {path: (case.base.get(path, ""), case.head_tree.get(path, "")) for path in {*case.base, *case.head_tree}}
    unified = (
        line
        for path, texts in sides.items()
        for line in difflib.unified_diff(*(text.splitlines() for text in texts), f"a/{path}", f"b/{path}", lineterm="")
    )
    diff = Diff("\n".join(unified), {path: new.encode().splitlines() for path, (_, new) in sides.items()})
    for finding in report.findings:
        cure = diff.suggestion(finding)
        yield render_group(Group((finding,)), lambda _: "link", cure and "\n".join(cure.after))
    yield repr(status_of(report, lambda _: "link"))


def said(case, tmp_path, capfd, caplog):
    with caplog.at_level("DEBUG"):
        report = subject.report(case, case.head_tree, tmp_path / "cache")
    texts = [*subject.printed(case, report).values(), *comments(case, report), *capfd.readouterr(), caplog.text]
    return report, "\n".join(texts)


def leaks(text):
    return [line for line in text.splitlines() if MARKER in line.lower()]


@pytest.mark.parametrize("rule", sorted({rule for case in CASES for rule in case.expect}))
def test_secrets_beside_a_finding(rule, tmp_path, capfd, caplog):
    cases = [case for case in CASES if rule in case.expect]
    found = set()
    for seed, case in enumerate(random.Random(rule).sample(cases, min(len(cases), PER_RULE))):
        report, text = said(with_secrets(case, seed), tmp_path, capfd, caplog)
        assert leaks(text) == [], case.name
        found |= {finding.rule for finding in report.findings}
    assert rule in found


THING = 'resource "aws_s3_bucket" "b" {}\n'
COUNTED = 'resource "aws_s3_bucket" "b" {\n  count = length(var.x) > 9 ? 1 : 0\n}\n'
EACH = 'resource "aws_s3_bucket" "each" { for_each = toset(["a"]) }\n'
UNIT = 'terraform {{\n  source = "./m"\n}}\n{}\n'
# The files of the head, in which @ is a secret. In the base it is a longer one, unless a file has a text for each side.
CAUSES = {
    "a sensitive default": {"main.tf": 'variable "x" {\n  sensitive = true\n  default = "@"\n}\n' + COUNTED},
    "a default": {"main.tf": 'variable "x" { default = "@" }\n' + COUNTED},
    "a variable file": {"main.tf": 'variable "x" {}\n' + COUNTED, "terraform.tfvars": 'x = "@"\n'},
    "a JSON variable file": {"main.tf": 'variable "x" {}\n' + COUNTED, "terraform.tfvars.json": '{"x": "@"}\n'},
    "a data file": {"main.tf": COUNTED.replace("var.x", 'file("x.txt")'), "x.txt": "@"},
    "a module input": {
        "main.tf": 'module "m" {\n  source = "./m"\n  x = "@"\n}\n',
        "m/main.tf": 'variable "x" {}\n' + COUNTED,
    },
    "a unit's input": {
        "terragrunt.hcl": UNIT.format('inputs = { x = "@" }'),
        "m/main.tf": 'variable "x" {}\n' + COUNTED,
    },
    "a unit's input with no quotes": {
        "terragrunt.hcl": (UNIT.format(""), UNIT.format("inputs = { x = @ }")),
        "m/main.tf": THING,
    },
    "a unit's command": {
        "terragrunt.hcl": UNIT.format('inputs = { x = run_cmd("vault", "--token=@") }'),
        "m/main.tf": 'variable "x" {}\n' + COUNTED,
    },
    "a unit that fails": {
        "terragrunt.hcl": (UNIT.format(""), UNIT.format('locals { x = tonumber("@") }\ninputs = { x = local.x }')),
        "m/main.tf": THING,
    },
    "a host": {"main.tf": 'provider "kubernetes" { host = "https://a:1/@" }\nresource "kubernetes_x" "x" {}\n'},
    "a backend": {"main.tf": 'terraform {\n  backend "http" { address = "https://a/@" }\n}\n' + THING},
    **{
        f"the source {source}": {"main.tf": (THING, f'{THING}module "m" {{ source = "{source}" }}\n')}
        for source in (
            "git::https://me:p/@\\u0040host.invalid/m.git?ref=v1",
            "git::https://me:12/@\\u0040host.invalid/m.git?ref=v1",
            "git::https://me:p?@\\u0040host.invalid/m.git",
            "git::https://me:p#@\\u0040host.invalid/m.git",
            "git::https://to/@\\u0040host.invalid/m.git",
            "git::ssh://git\\u0040host.invalid/m.git?sshkey=@",
            "https://host.invalid/m.zip?sig=@",
            "s3::https://host.invalid/m.zip?aws_access_key_secret=@",
        )
    },
    **{
        f"the mistake {line}": {"main.tf": (THING, f'{THING}provider "aws" {{\n  {line}\n}}\n')}
        for line in ('token = "@', 'token = "a"@"b"', "token = p!@", 'token = "\\q@"', "token = '@'", 'token "@"')
    },
    "a mistake in JSON": {"main.tf": THING, "p.tf.json": ("{}", '{"provider": {"aws": {"token": @}}}')},
    "a mistake in a variable file": {"main.tf": 'variable "x" {}\n' + THING, "terraform.tfvars": ("", "x = @\n")},
    **{
        f"the expression {expression}": {
            "main.tf": 'variable "x" { default = "@" }\n' + THING + EACH,
            "new.tf": ("", f'resource "aws_s3_bucket" "n" {{\n  count = {expression}\n}}\n'),
        }
        for expression in (
            "var.x",
            "tonumber(var.x)",
            "{ a = 1 }[var.x]",
            "lookup({ a = 1 }, var.x)",
            "[1][var.x]",
            "length(jsondecode(var.x))",
            'length(yamldecode("a: *${var.x}"))',
            "length(cidrhost(var.x, 1))",
            'length(regex("(${var.x}", "a"))',
            'length(format("%d", var.x))',
            'length(format("%${var.x}"))',
            'length(templatefile("${var.x} a", {}))',
            'length(timeadd(var.x, "1h"))',
            "length({ for key in [var.x, var.x] : key => 1 })",
            'index(["a"], var.x)',
            "length(aws_s3_bucket.b[var.x].id)",
            "length(aws_s3_bucket.each[var.x].id)",
            'length(csvdecode("${var.x},${var.x}\\n1,2"))',
            'length(formatdate(var.x, "2020-01-01T00:00:00Z"))',
        )
    },
    "a validation": {
        "main.tf": ('module "m" {\n  source = "./m"\n  x = "a"\n}\n', 'module "m" {\n  source = "./m"\n  x = "@"\n}\n'),
        "m/main.tf": 'variable "x" {\n  validation {\n    condition = var.x == "a"\n'
        '    error_message = "Not ${var.x}."\n  }\n}\n',
    },
    "a value of another type": {
        "main.tf": ('module "m" {\n  source = "./m"\n  x = 1\n}\n', 'module "m" {\n  source = "./m"\n  x = "@"\n}\n'),
        "m/main.tf": 'variable "x" { type = number }\n',
    },
    "a chain of replacements": {
        "main.tf": 'resource "random_id" "a" {\n  byte_length = 4\n  prefix = "@"\n  keepers = { token = "@" }\n}\n'
        'resource "aws_s3_bucket" "b" { bucket = random_id.a.hex }\n'
    },
    "a key of a map that is called as a naming setting is": {
        "main.tf": 'resource "null_resource" "a" {\n  triggers = { name = "@" }\n}\n'
        'resource "aws_s3_bucket" "b" { bucket = null_resource.a.id }\n'
    },
    "a list that shifts": {
        "main.tf": 'resource "null_resource" "a" {\n  count = length(local.x)\n'
        "  triggers = { x = local.x[count.index] }\n}\n",
        "x.tf": ('locals { x = ["@-a", "@-b", "@-c"] }\n', 'locals { x = ["@-b", "@-c"] }\n'),
    },
}


@pytest.mark.parametrize("files", CAUSES.values(), ids=CAUSES)
def test_a_secret_that_is_itself_the_cause(files, tmp_path, capfd, caplog):
    def side(index, secret):
        return {
            path: text.replace("@", secret) if isinstance(text, str) else text[index].replace("@", MARKER)
            for path, text in files.items()
        }

    case = Case("", "", side(0, f"{MARKER}-longer"), side(1, MARKER), [], judged=False)
    report, text = said(case, tmp_path, capfd, caplog)
    assert report.roots or report.unchecked
    assert leaks(text) == []


_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*)"')
# A label, an alias, a source, a file and a workspace are names that Terraform itself prints.
_NAMING = re.compile(r'^ *\w+(?: "[^"\n]*")+|(?:source *= *|alias *= *|folders\()"[\w./-]*"', re.M)
_STRAY_LINES = [
    "{}",
    "export TF_VAR_pw={}",
    "pw: {}",
    "password {}",
    "pw = {}",
    "pw = <<{}",
    "pw = 1{}",
    "{} = 1 1",
    '"{}',
]


def generated(chance):
    """As a password manager makes them: unlike a name, it keeps switching between cases and digits."""
    return "".join(chance.choice(letters) for letters in ["abcdefgh", "23456789", "JKLMNPQR"] * 4)


def in_a_value(case, chance, secret):
    """One string of the case becomes the secret wherever it stands, so that it may well be a key or a cause."""
    texts = [*case.base.values(), *case.head_tree.values()]
    names = {name for text in texts for line in _NAMING.findall(text) for name in _STRING.findall(line)}
    strings = sorted({found for text in texts for found in _STRING.findall(text) if found and "$" not in found} - names)
    strings = [] if any("workspace" in text for text in texts) else strings
    old = chance.choice(strings) if strings else ""
    new = chance.choice(["{}", "https://me:{}@one.invalid/a", "a?token={}", "a-{}"]).format(secret)

    def tree(files):
        swap = lambda found: f'"{new}"' if found[1] == old else found[0]  # noqa: E731
        return {path: text and _STRING.sub(swap, text) for path, text in files.items()}

    return replace(case, base=tree(case.base), head=tree(case.head))


def in_a_key(case, chance, secret):
    path = chance.choice([path for path in case.head_tree if path.endswith(".tf")] or ["main.tf"])
    key = chance.choice(['"{}"', "{}", '"postgres://me:{}@db"']).format(secret)
    block = f'\nresource "aws_s3_bucket" "planted" {{\n  for_each = {{ {key} = 1 }}\n  bucket = "a"\n}}\n'
    quoted = key if key.startswith('"') else f'"{key}"'
    after = chance.choice(
        [
            "",
            block.replace('"planted"', '"renamed"'),
            block.replace('"a"', '"b"'),
            block.replace(key, '"other"'),
            block + f"moved {{\n  from = aws_s3_bucket.planted[{quoted}]\n  to = aws_s3_bucket.nowhere\n}}\n",
            block.replace(key, '"other"') + f"locals {{ planted = aws_s3_bucket.planted[{quoted}].id }}\n",
            block + f'module "planted" {{\n  source = "./planted"\n  x = {{ {key} = 1 }}\n}}\n',
        ]
    )
    module = {posixpath.join(posixpath.dirname(path), "planted/main.tf"): 'variable "x" { type = object({}) }\n'}
    base = case.base | module | {path: case.base.get(path, "") + block}
    return replace(case, base=base, head=case.head | {path: case.head_tree.get(path, "") + after})


def in_a_stray_line(case, chance, secret):
    path = chance.choice(sorted(case.head_tree))
    path = chance.choice([path, path, posixpath.join(posixpath.dirname(path), "terraform.tfvars")])
    lines = case.head_tree.get(path, "").split("\n")
    lines.insert(chance.randrange(len(lines)), chance.choice(_STRAY_LINES).format(secret))
    return replace(case, head=case.head | {path: "\n".join(lines)})


@pytest.mark.parametrize("plant", [in_a_value, in_a_key, in_a_stray_line])
def test_a_secret_in_any_value_key_or_unparsable_line_is_in_no_format(plant, tmp_path, capfd, caplog):
    cases, leaked, findings = [case for case in CASES if case.expect and case.head_tree], [], 0
    for seed in range(15 * PER_RULE):
        chance = random.Random(seed)
        case, secret = chance.choice(cases), generated(chance)
        report, text = said(plant(case, chance, secret), tmp_path / str(seed), capfd, caplog)
        leaked += [f"{seed} {case.name}: {line}" for line in text.splitlines() if secret.lower() in line.lower()][:1]
        findings += len(report.findings)
    assert findings > 10 * PER_RULE
    assert not leaked, "\n".join(leaked)


@pytest.mark.parametrize(
    "text",
    [
        'variable "a" {\n  @ = 1\n}\n',
        'resource "null_resource" "a" {\n  @ = 1\n}\n',
        'resource "null_resource" "a" {\n  @ {}\n}\n',
        'module "m" {\n  source = "./m"\n  @ = 1\n}\n',
        "@ {}\n",
        '{"resource": {"null_resource": {"a": {"@": 1}}}}\n',
    ],
)
def test_a_secret_that_stands_where_a_name_should(text, tmp_path, capfd, caplog):
    secret, path = generated(random.Random(0)), "new.tf.json" if text.startswith("{") else "new.tf"
    case = Case("", "", {"main.tf": THING, "m/main.tf": THING}, {path: text.replace("@", secret)}, [], judged=False)
    report, text = said(case, tmp_path, capfd, caplog)
    assert report.findings or report.unchecked
    assert secret not in text
