import pytest

from bot.hcl.functions import OutOfReach, functions_for
from bot.hcl.values import EvaluationError, Unknown
from bot.limits import LimitExceeded
from tests.hcl.evaluation import run

CONTENTS = {
    "d/a.yaml": b"k: [1]\n",
    "d/.b.yml": b"",
    "d/e/c.yaml": b"\xff",
    "list.tftpl": b"%{ for x in items ~}\n${upper(x)}\n%{ endfor ~}\n",
    "self.tftpl": b'${templatefile("self.tftpl", {})}',
    "broken.tftpl": b"${",
}


class Repository:
    def read(self, path):
        if path.startswith(("/", "..")):
            raise OutOfReach(path)
        return CONTENTS.get(path)

    def may_read(self, path):
        pass

    def list(self, directory):
        self.read(directory)
        prefix = "" if directory == "." else f"{directory}/"
        return [path.removeprefix(prefix) for path in CONTENTS if path.startswith(prefix)]


def value_of(expression):
    return run(expression, functions_for(Repository()))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('yamldecode(file("./d/e/../a.yaml"))', {"k": (1,)}),
        ('[fileexists("d/a.yaml"), fileexists("absent")]', (True, False)),
        ('filebase64("d/e/c.yaml")', "/w=="),
        ('filemd5("d/.b.yml")', "d41d8cd98f00b204e9800998ecf8427e"),
        ('templatefile("list.tftpl", {items = ["a", "b"]})', "A\nB\n"),
        ('templatestring("$${a}!", {a = 1})', "1!"),
    ],
)
def test_value(expression, expected):
    assert value_of(expression) == expected


@pytest.mark.parametrize(
    ("directory", "pattern", "expected"),
    [
        ("d", "*.yaml", ["a.yaml"]),
        ("d", "*.{yaml,yml}", [".b.yml", "a.yaml"]),
        ("d", "**/*.yaml", ["a.yaml", "e/c.yaml"]),
        ("d", "**", [".b.yml", "a.yaml", "e/c.yaml"]),
        (".", "d/?/[a-c].yaml", ["d/e/c.yaml"]),
        ("d", "[^a]*", [".b.yml"]),
        ("d/e", "../*.yaml", ["../a.yaml"]),
        ("absent", "*", []),
    ],
)
def test_fileset(directory, pattern, expected):
    assert list(value_of(f'fileset("{directory}", "{pattern}")')) == expected


@pytest.mark.parametrize(
    "expression",
    [
        'file("absent")',
        'try(file("absent"), "")',
        'file("../a")',
        'fileexists("/a")',
        'fileexists("~/a")',
        'fileset("d", "../../*")',
        'templatefile("list.tftpl", {items = u})',
    ],
)
def test_what_the_repository_does_not_show_is_unknown(expression):
    assert isinstance(value_of(expression), Unknown)


@pytest.mark.parametrize(
    "expression", ['file("d/e/c.yaml")', 'templatefile("list.tftpl", {})', 'templatefile("broken.tftpl", {})']
)
def test_error(expression):
    with pytest.raises(EvaluationError):
        value_of(expression)


def test_a_template_that_includes_itself_is_refused():
    with pytest.raises(LimitExceeded, match="templates are nested"):
        value_of('templatefile("self.tftpl", {})')
