import json
import subprocess
import sys
from pathlib import Path

import pytest

from bot.providers.recomputing import RECOMPUTING
from tests.prober.installed import installed
from tests.reviewing import BACKEND, resource, review


@pytest.mark.real_tools
@pytest.mark.parametrize("provider", ["aws", "azurerm", "google"])
def test_the_real_provider_recomputes_for_just_the_listed_arguments(provider):
    listed = {key: entry for key, entry in RECOMPUTING.items() if key[0].startswith(provider)}
    fixed = {kind: {entry.switch: True} if entry.switch else {} for (kind, _), entry in listed.items()}
    command = [sys.executable, "-m", "tests.prober.recomputing", installed(provider)]
    found = json.loads(
        subprocess.check_output(command, input=json.dumps(fixed), text=True, cwd=Path(__file__).parents[2])
    )
    assert {(kind, name): found[kind].get(name) for kind, name in listed} == {
        key: sorted(entry.arguments) for key, entry in listed.items()
    }


PERMISSION = ("aws_lambda_permission.p",)


@pytest.mark.parametrize(
    ("publish", "argument", "expected"),
    [
        (("true", "true"), "timeout", (PERMISSION, ())),
        (("true", "true"), "reserved_concurrent_executions", ((), ())),
        (("false", "false"), "timeout", ((), ())),
        (("false", "true"), "reserved_concurrent_executions", (PERMISSION, ())),
        (("var.on", "var.on"), "timeout", ((), PERMISSION)),
    ],
)
def test_only_a_published_change_gives_a_function_a_new_version(publish, argument, expected):
    def tree(flag, number):
        function = resource("aws_lambda_function", "f", publish=flag, **{argument: number})
        permission = resource("aws_lambda_permission", "p", qualifier="aws_lambda_function.f.version")
        return BACKEND + 'variable "on" {}\n' + function + permission

    (root,) = review(*map(tree, publish, ("3", "4"))).roots
    assert (root.replaced, root.maybe_replaced) == expected
