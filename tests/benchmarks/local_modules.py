"""Remote modules from local clones, for foreshock and Terraform alike. Whatever has no clone fails at once."""

import re
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks.measure import git
from tests.oracle.registry import REGISTRY_HOSTS
from tests.sources.support import Server

HELP = "a directory of clones of GitHub repositories, each at OWNER/NAME, to take remote modules from"
_GITHUB = ("https://github.com/", "ssh://git@github.com/", "git@github.com:")


@contextmanager
def local_modules(clones, scratch):
    """Gives the environment variables that lead there."""
    top = Path(scratch, "github")
    top.mkdir()
    with Server() as registry, Server() as proxy:
        for clone in sorted(Path(clones).resolve().glob("*/*")) if clones else ():
            owner, name = clone.parts[-2:]
            (top / owner).mkdir(exist_ok=True)
            (top / owner / f"{name}.git").symlink_to(clone)
            _publish(registry, owner, name, git(clone, "tag").split())
        services = f'services = {{\n"modules.v1" = "{registry.url}/m/"\n}}'
        (top / "cli.tfrc").write_text("".join(f'host "{host}" {{\n{services}\n}}\n' for host in REGISTRY_HOSTS))
        (top / "gitconfig").write_text(
            f'[url "file://{top}/"]\n' + "".join(f"insteadOf = {prefix}\n" for prefix in _GITHUB)
        )
        variables = {
            "TF_CLI_CONFIG_FILE": str(top / "cli.tfrc"),
            "GIT_CONFIG_GLOBAL": str(top / "gitconfig"),
            "GIT_ALLOW_PROTOCOL": "file",
            # It refuses every request, so nothing leaves the machine.
            **dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"), proxy.url),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
        }
        yield variables


def _publish(registry, owner, name, tags):
    """The public registry takes the module OWNER/NAME/SYSTEM from the tags of OWNER/terraform-SYSTEM-NAME."""
    if parts := re.fullmatch(r"terraform-([a-z0-9]+)-(.+)", name):
        module = f"/m/{owner}/{parts[2]}/{parts[1]}"
        releases = {tag.removeprefix("v"): tag for tag in tags if re.fullmatch(r"v?\d+\.\d+\.\d+", tag)}
        registry.serve(f"{module}/versions", {"modules": [{"versions": [{"version": each} for each in releases]}]})
        for version, tag in releases.items():
            source = f"git::https://github.com/{owner}/{name}?ref={tag}"
            registry.serve(f"{module}/{version}/download", status=204, X_Terraform_Get=source)
