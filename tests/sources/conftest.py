import os

import pytest

from tests.sources.support import Repo, Server, self_signed


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No setting, token or proxy of whoever runs the tests applies."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "TF_TOKEN_", "TF_CLI_", "XDG_", "FORESHOCK_CACHE")) or name.lower().endswith(
            "proxy"
        ):
            monkeypatch.delenv(name)
    place = tmp_path / "home"
    place.mkdir()
    monkeypatch.setenv("HOME", str(place))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return place


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def elsewhere():
    """A second port, which plays another host."""
    with Server() as running:
        yield running


@pytest.fixture
def registry(server, tmp_path, monkeypatch):
    """`server`, as both public registries."""
    services = f'"modules.v1" = "{server.url}/m/"\n"providers.v1" = "{server.url}/p/"'
    hosts = ("registry.terraform.io", "registry.opentofu.org")
    (tmp_path / "rc").write_text("".join(f'host "{host}" {{\nservices = {{\n{services}\n}}\n}}\n' for host in hosts))
    monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(tmp_path / "rc"))
    return server


@pytest.fixture
def secure(tmp_path, monkeypatch):
    """A server that speaks HTTPS, with a certificate that is trusted."""
    with Server(certificate=self_signed(tmp_path / "certificate.pem")) as running:
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "certificate.pem"))
        yield running
