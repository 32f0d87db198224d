"""Writes resources as a root with a state, and has real Terraform plan it against the mock."""

import json
import re
import subprocess

from tests.oracle.tool import ENVIRONMENT


def body(block, written, reads=None, indent="  "):
    lines = []
    for name, value in written.items():
        child = block.children[name]
        if value is None:
            continue
        if reads and name in reads:
            lines.append(f"{indent}{name} = {reads[name][0].address}.{reads[name][1]}\n")
        elif child.is_attribute:
            whole = block.complete({name: value})[name] if child.nesting else value
            lines.append(f"{indent}{name} = {json.dumps(whole).replace('${', '$${').replace('%{', '%%{')}\n")
        else:
            inner = (body(child, element, indent=f"{indent}  ") for element in child.elements(value))
            lines += [f"{indent}{name} {{\n{text}{indent}}}\n" for text in inner]
    return "".join(lines)


def files_of(things, side):
    return {
        f"{thing.name}.tf": f'resource "{thing.kind}" "{thing.name}" {{\n'
        f"{body(thing.top, getattr(thing, side), thing.reads)}}}\n"
        for thing in things
    }


class Planner:
    def __init__(self, terraform, binary, cloud, provider_shape):
        self._terraform, self._root = terraform, cloud.home / "root"
        self._source = f"registry.terraform.io/hashicorp/{cloud.provider}"
        self._root.mkdir()
        settings = cloud.home / "cli.tfrc"
        overrides = f'  dev_overrides {{\n    "{self._source}" = "{binary.parent}"\n  }}\n'
        settings.write_text(f"provider_installation {{\n{overrides}}}\n")
        self._environment = ENVIRONMENT | cloud.environment | {"TF_CLI_CONFIG_FILE": str(settings), "GOGC": "400"}
        self._provider = f'provider "{cloud.provider}" {{\n{body(provider_shape, cloud.settings(provider_shape))}}}\n'

    def plan(self, things, side):
        """The names of the resources that are replaced, and of those with an error."""
        for stale in self._root.glob("*.tf"):
            stale.unlink()
        for name, text in {"provider.tf": self._provider, **files_of(things, side)}.items():
            (self._root / name).write_text(text)
        (self._root / "terraform.tfstate").write_text(json.dumps(self._state(things)))
        command = [self._terraform, "plan", "-refresh=false", "-json", "-input=false", "-parallelism=1"]
        done = subprocess.run(command, cwd=self._root, env=self._environment, capture_output=True, text=True)
        replaced, errors = set(), []
        for event in map(json.loads, done.stdout.splitlines()):
            if event["type"] == "planned_change" and event["change"]["action"] == "replace":
                replaced.add(event["change"]["resource"]["resource_name"])
            elif event["type"] == "diagnostic" and event["diagnostic"]["severity"] == "error":
                errors.append(event["diagnostic"])
        failed = set(re.findall(r"\bc\d+_\d\b", json.dumps(errors)))
        if done.returncode and not failed:
            raise RuntimeError(f"Terraform failed, and named no resource:\n{errors[:3]}\n{done.stderr[:3000]}")
        return replaced, failed

    def _state(self, things):
        resources = [
            {
                "mode": "managed",
                "type": thing.kind,
                "name": thing.name,
                "provider": f'provider["{self._source}"]',
                "instances": [{"schema_version": thing.version, "attributes": thing.state}],
            }
            for thing in things
        ]
        return {"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "made", "resources": resources}
