"""Registry addresses and tokens, from where Terraform's and OpenTofu's users keep them."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bot.hcl.syntax import Body, Expression, HclSyntaxError, Literal, ObjectOf
from bot.hcl.syntax.parse import parse
from bot.limits import LimitExceeded
from bot.sources.trees.tree import Unavailable


@dataclass
class CliConfig:
    # By host: the base URL of each service, which then needs no discovery.
    services: dict[str, dict[str, str]] = field(default_factory=dict)
    tokens: dict[str, str] = field(default_factory=dict, repr=False)
    # Where providers may be had without their registries.
    plugin_directories: list[Path] = field(default_factory=list)
    network_mirrors: list[str] = field(default_factory=list)


def load_cli_config(*, tofu: bool) -> CliConfig:
    config = CliConfig()
    for file in _files(tofu):
        settings = _read(file)
        for host, block in _table(settings.get("host")).items():
            services = _table(_table(block).get("services"))
            config.services[_host(host)] = {name: url for name, url in services.items() if isinstance(url, str)}
        for host, block in _table(settings.get("credentials")).items():
            if isinstance(token := _table(block).get("token"), str):
                config.tokens[_host(host)] = token.strip()
        methods = _table(settings.get("provider_installation"))
        directories = settings.get("plugin_cache_dir"), _table(methods.get("filesystem_mirror")).get("path")
        config.plugin_directories += [Path(os.path.expandvars(each)) for each in directories if isinstance(each, str)]
        if isinstance(url := _table(methods.get("network_mirror")).get("url"), str):
            config.network_mirrors.append(url)
    for name, token in os.environ.items():
        if name.startswith("TF_TOKEN_") and token.strip():
            config.tokens[_host(name.removeprefix("TF_TOKEN_").replace("__", "-").replace("_", "."))] = token.strip()
    return config


def _files(tofu: bool) -> Iterator[Path]:
    if given := os.environ.get("TF_CLI_CONFIG_FILE") or os.environ.get("TERRAFORM_CONFIG"):
        yield Path(given)
        return
    home = Path("~").expanduser() if os.environ.get("HOME") else Path(os.devnull)
    opentofu = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "opentofu"
    # Which tool runs a root is often a guess, so both are read. The likelier one comes last, and wins.
    places = [(home / ".tofurc", opentofu), (home / ".terraformrc", home / ".terraform.d")]
    for file, directory in reversed(places) if tofu else places:
        yield from (file, directory / "tofurc", *sorted([*directory.glob("*.tfrc"), *directory.glob("*.tfrc.json")]))


def _read(file: Path) -> dict[str, Any]:
    try:
        content = file.read_bytes()
        if content.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
            return _table(json.loads(content))
        return _settings(parse(content))
    except (FileNotFoundError, NotADirectoryError):
        # Terraform too carries on without it.
        return {}
    except OSError as error:
        raise Unavailable(f"the CLI configuration {file.name} cannot be read: {error.strerror}") from None
    # The parser's own message could quote a token.
    except HclSyntaxError as error:
        raise Unavailable(f"the CLI configuration {file.name} has a syntax error on line {error.line}") from None
    except (ValueError, LimitExceeded):
        raise Unavailable(f"the CLI configuration {file.name} is neither HCL nor JSON") from None


def _settings(body: Body) -> dict[str, Any]:
    """The settings, in the shape that the JSON syntax has."""
    settings = {name: _constant(attribute.expression) for name, attribute in body.attributes.items()}
    for block in body.blocks:
        table = settings
        for name in (block.type, *block.labels):
            table[name] = _table(table.get(name))
            table = table[name]
        table.update(_settings(block.body))
    return settings


def _constant(expression: Expression) -> Any:
    if isinstance(expression, ObjectOf):
        return {str(_constant(item.key)): _constant(item.value) for item in expression.items}
    return expression.value if isinstance(expression, Literal) else None


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _host(name: str) -> str:
    return name.lower().removesuffix(":443")
