"""Compares the language's lists here with those in the source of Terraform and OpenTofu.

python -m tests.trials.language terraform=CLONE@HEAD tofu=CLONE@HEAD

It prints each argument, block, function and backend that a tool has and foreshock lacks, and fails if there is one.
"""

import re
import subprocess
import sys

from bot.terraform.config.language.backends import BACKENDS
from bot.terraform.config.language.functions import KNOWN_FUNCTIONS
from bot.terraform.config.language.schema import FILE


def _at(*types):
    schema = FILE
    for each in types:
        schema = schema.blocks[each]
    return schema


# By the name of the tools' own schema.
SCHEMAS = {
    "configFileSchema": FILE,
    "ResourceBlockSchema": _at("resource"),
    "resourceLifecycleBlockSchema": _at("resource", "lifecycle"),
    "actionTriggerSchema": _at("resource", "lifecycle", "action_trigger"),
    "provisionerBlockSchema": _at("resource", "provisioner"),
    "checkRuleBlockSchema": _at("check", "assert"),
    "moduleLifecycleBlockSchema": _at("module", "lifecycle"),
    "removedLifecycleBlockSchema": _at("removed", "lifecycle"),
    "commonResourceAttributes": _at("resource"),
    "commonActionAttributes": _at("action"),
    **{f"{name}BlockSchema": schema for name, schema in FILE.blocks.items() if name not in ("language", "resource")},
}
# Only builds with experiments take these, or the tool knows them only to refuse them.
NOT_RELEASED = {"state_store", "required_providers", "postcondition", "list", "map"}


def _source(clone, revision, *paths):
    command = ["git", "-C", clone, "grep", "-h", "", revision, "--", *paths, ":!*_test.go"]
    return subprocess.check_output(command, text=True)


def lacking(clone, revision):
    configs = _source(clone, revision, ":(glob)internal/configs/*.go")
    schemas = dict(re.findall(r"^var (\w+) = (?:&hcl.BodySchema|\[\]hcl.AttributeSchema)(.*?)^}", configs, re.M | re.S))
    functions = set(re.findall(r'^\t+"(\w+)": +\w+\.\w', _source(clone, revision, "internal/lang/functions.go"), re.M))
    backends = set(re.findall(r'^\t+"(\w+)": +func\(', _source(clone, revision, "internal/backend/init/init.go"), re.M))
    if len(schemas.keys() & SCHEMAS.keys()) < 12 or "upper" not in functions or "s3" not in backends:
        raise SystemExit(f"{clone} no longer has its lists where this trial looks for them")
    for name in sorted(schemas.keys() & SCHEMAS.keys()):
        ours = SCHEMAS[name]
        known = {*ours.names, *ours.reserved_arguments, *ours.reserved_blocks, *NOT_RELEASED}
        yield from (
            f"{name}: {each}" for each in re.findall(r'(?:Name|Type): +"(\w+)"', schemas[name]) if each not in known
        )
    yield from (f"function: {each}" for each in sorted(functions - KNOWN_FUNCTIONS - NOT_RELEASED))
    yield from (f"backend: {each}" for each in sorted(backends - BACKENDS - {"cloud"}))


def main():
    tools = (re.fullmatch(r"(\w+)=(.+)@(.+)", word).groups() for word in sys.argv[1:])
    found = [f"{tool}: {each}" for tool, clone, revision in tools for each in lacking(clone, revision)]
    print("\n".join(found) or "Nothing is lacking.")
    return int(bool(found))


if __name__ == "__main__":
    raise SystemExit(main())
