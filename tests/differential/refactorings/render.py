"""The generator's module tree as files."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Iterable

from tests.differential.refactorings import links
from tests.differential.refactorings.model import ITEM, ROOT_SCOPE, Block, Call, Label, Module, Repeat, Resource
from tests.oracle.casefile import Tree

RESOURCE_TYPES = {"null": "null_resource", "tls": "tls_private_key"}


def block(header: str, lines: Iterable[str]) -> str:
    body = "".join(f"  {line}\n" for text in lines for line in text.splitlines())
    return f"{header} {{\n{body}}}\n" if body else f"{header} {{}}\n"


def files(root: Module, provider: str, tool: str) -> Tree:
    tree: Tree = {}
    for module in root.tree():
        # A .tofu file is how a repository shows which of the two tools it is for.
        versions = "versions.tofu" if tool == "tofu" and module is root else "versions.tf"
        parts = {
            "main.tf": [
                *(_resource(resource, module, provider) for resource in module.resources),
                *(_call(call, module, provider) for call in module.calls),
            ],
            "variables.tf": _declarations(module, module is root),
            versions: _providers(module, provider, module is root),
            "moved.tf": module.statements,
            "links.tf": _link_declarations(module),
            "extras.tf": module.extras,
        }
        tree |= {posixpath.normpath(f"{module.directory}/{name}"): "\n".join(p) for name, p in parts.items() if p}
    # A variable file shows that a directory with outputs is a root.
    given = [f"{repeat.name} = {_value(repeat)}\n" for repeat in _repeats(root.tree(), "tfvars")]
    tree["terraform.tfvars"] = "".join(given) or "# No values.\n"
    return tree


def _repeats(modules: list[Module], *origins: str) -> list[Repeat]:
    found = (item.repeat for module in modules for item in module.blocks)
    return list(dict.fromkeys(repeat for repeat in found if repeat and repeat.origin in origins))


def _value(repeat: Repeat) -> str:
    if repeat.is_switch:
        return json.dumps(bool(repeat.items))
    return json.dumps(len(repeat.items) if repeat.style == "number" else repeat.items)


def _computed(repeat: Repeat) -> str:
    """The same value, by way of functions. The name picks the spelling, so that both sides agree on it."""
    items, text = json.dumps(repeat.items), json.dumps(",".join(repeat.items))
    flags = json.dumps([*({"id": item, "on": True} for item in repeat.items), {"id": "spare", "on": False}])
    spellings = [
        f'compact(split(",", {text}))',
        f"concat({json.dumps(repeat.items[:1])}, {json.dumps(repeat.items[1:])})",
        f"distinct(flatten([{items}, {items}]))",
        f"[for entry in {flags} : entry.id if entry.on]",
        f"jsondecode({json.dumps(items)})",
        f"slice({json.dumps([*repeat.items, 'spare'])}, 0, {len(repeat.items)})",
    ]
    listed = spellings[sum(repeat.name.encode()) % len(spellings)]
    if repeat.is_switch:
        return f"length({listed}) > 0"
    return f"length({listed})" if repeat.style == "number" else listed


def source_of(repeat: Repeat) -> str:
    if repeat.origin == "literal":
        return _value(repeat)
    return f"local.{repeat.name}" if repeat.origin in ("local", "function") else f"var.{repeat.name}"


def _declarations(module: Module, is_root: bool) -> list[str]:
    def variable(repeat: Repeat, *more: str) -> str:
        kind = "bool" if repeat.is_switch else "number" if repeat.style == "number" else "list(string)"
        return block(
            f'variable "{repeat.name}"', [f"type = {kind}", *more, *module.variable_lines.get(repeat.name, ())]
        )

    found = [
        block(
            f'variable "{name}"',
            [f'default = "{ROOT_SCOPE[name]}"' if is_root else "type = string", *module.variable_lines.get(name, ())],
        )
        for name in module.variables
    ]
    found += [variable(repeat, f"default = {_value(repeat)}") for repeat in _repeats([module], "default")]
    found += [variable(repeat) for repeat in _repeats(module.tree(), "tfvars")]
    found += [variable(r, *([f"default = {_value(r)}"] if is_root else [])) for r in _repeats([module], "input")]
    values = [f"{repeat.name} = {_value(repeat)}" for repeat in _repeats([module], "local")]
    values += [f"{repeat.name} = {_computed(repeat)}" for repeat in _repeats([module], "function")]
    return [*found, block("locals", values)] if values else found


def _link_declarations(module: Module) -> list[str]:
    found = [block(f'variable "{module.peer}"', ["type = string", 'default = ""'])] if module.peer else []
    if values := [f"{link.local} = {links.expression(link, module)}" for link in module.links() if link.local]:
        found.append(block("locals", dict.fromkeys(values)))
    if module.output and module.link:
        lines = [f"value = {links.value(module.link, module)}", *["sensitive = true"][: module.has_secret_output]]
        found.append(block(f'output "{module.output}"', lines))
    return found


def _depends_on(owner: Block, module: Module) -> list[str]:
    address = links.address(owner.depends_on, module) if owner.depends_on else ""
    return [f"depends_on = [{address}]"] if address else []


def _providers(module: Module, provider: str, is_root: bool) -> list[str]:
    requirement = f'source = "hashicorp/{provider}"'
    if module.configuration_aliases:
        aliases = ", ".join(_reference(provider, alias) for alias in module.configuration_aliases)
        requirement += f", configuration_aliases = [{aliases}]"
    found = []
    # Some modules leave their requirement implied.
    if is_root or module.configuration_aliases or len(module.directory) % 3:
        found.append(block("terraform", [block("required_providers", [f"{provider} = {{ {requirement} }}"])]))
    for alias, settings in module.provider_blocks.items():
        lines = [f'alias = "{alias}"'] if alias else []
        if settings.keys:
            lines.append(f"for_each = toset({json.dumps(settings.keys)})")
        if settings.configured:
            lines.append(block("proxy", ["from_env = false"]) if provider == "tls" else 'version = ">= 3.0"')
        found.append(block(f'provider "{provider}"', lines))
    return found


def _reference(provider: str, configuration: str) -> str:
    return f"{provider}.{configuration}" if configuration else provider


def _repetition(repeat: Repeat | None) -> list[str]:
    if repeat is None or repeat.style == "enabled":
        return []
    source = source_of(repeat)
    return [
        {
            "number": f"count = {source}",
            "count": f"count = length({source})",
            "flag": f"count = {source} ? 1 : 0",
            "set": f"for_each = {source}" if repeat.lacks_toset else f"for_each = toset({source})",
            "map": f'for_each = {{ for item in {source} : "{repeat.key_prefix}${{item}}" => item }}',
        }[repeat.style]
    ]


def _lifecycle(owner: Block) -> list[str]:
    lines = [f"enabled = {source_of(owner.repeat)}"] if owner.repeat and owner.repeat.style == "enabled" else []
    if isinstance(owner, Resource) and owner.protected:
        lines += ["prevent_destroy = true", "ignore_changes = all"]
    lines += owner.lifecycle if isinstance(owner, Resource) else []
    return [block("lifecycle", lines)] if lines else []


def _template(label: Label, repeat: Repeat | None) -> str:
    if not label.words:
        return f"var.{label.variable}"
    item = "each.value"
    if repeat and repeat.style in ("number", "count"):
        item = "count.index" if repeat.style == "number" else f"{source_of(repeat)}[count.index]"
    words = "-".join(f"${{{item}}}" if word == ITEM else word for word in label.words)
    return f'"${{var.{label.variable}}}-{words}"'


def _resource(resource: Resource, module: Module, provider: str) -> str:
    label = _template(resource.label, resource.repeat)
    lines = _repetition(resource.repeat)
    if resource.provider and resource.type == RESOURCE_TYPES[provider]:
        lines.append(f"provider = {_reference(provider, resource.provider)}")
    peer = links.value(resource.link, module) if resource.link else ""
    lines += {
        "null_resource": [f"triggers = {{ name = {label}, size = {resource.size}{peer and f', peer = {peer}'} }}"],
        "terraform_data": [f"input = {label}", f"triggers_replace = [{resource.size}{peer and f', {peer}'}]"],
        "random_id": [f"prefix = {label}", f"byte_length = {resource.size}", peer and f"keepers = {{ peer = {peer} }}"],
        # A key has no name, but this algorithm ignores rsa_bits, which can therefore carry one.
        "tls_private_key": ['algorithm = "ED25519"', f"rsa_bits = parseint(substr(md5({label}), 0, 6), 16)"],
    }[resource.type]
    lines += [*_depends_on(resource, module), *resource.extras]
    return block(f'resource "{resource.type}" "{resource.name}"', lines + _lifecycle(resource))


def _call(call: Call, caller: Module, provider: str) -> str:
    path = posixpath.relpath(f"/{call.module.directory}", f"/{caller.directory}")
    lines = [f'source = "{path if path.startswith("..") else f"./{path}"}"', *_repetition(call.repeat)]
    if call.providers:
        pairs = (f"{_reference(provider, i)} = {_reference(provider, o)}" for i, o in call.providers.items())
        lines.append(f"providers = {{ {', '.join(pairs)} }}")
    lines += [f"{name} = {_template(label, call.repeat)}" for name, label in call.inputs.items()]
    lines += [f"{repeat.name} = var.{repeat.name}" for repeat in _repeats(call.module.tree(), "tfvars")]
    lines += [f"{repeat.name} = {_value(repeat)}" for repeat in _repeats([call.module], "input")]
    if call.link and (peer := call.stale_peer or call.module.peer):
        lines.append(f"{peer} = {links.value(call.link, caller)}")
    lines += [*_depends_on(call, caller), *call.extras]
    return block(f'module "{call.name}"', lines + _lifecycle(call))
