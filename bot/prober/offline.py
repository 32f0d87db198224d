"""What stands in for the cloud: fake credentials, and a mock on loopback for every endpoint."""

from __future__ import annotations

import base64
import datetime
import ipaddress
import json
import re
import ssl
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.prober.shapes import Shape, State

GUID = "00000000-0000-0000-0000-00000000000a"
# A planned value that holds one of these comes from the provider's settings, and is no default.
PLACES = {"region": "eu-west-3", "project": "probed-project", "google_region": "europe-west9", "owner": "probed-owner"}

# azurerm 2 takes only a few names for its cloud. For this one it still asks the metadata host for the endpoints.
_OLD_AZURE_CLOUD = "global"
_COMPATIBLE = {"es": "CompatibleElasticsearchVersions", "opensearch": "CompatibleVersions"}


# Any other provider is given the mock for a setting with one of the first endings, and a fake for one of the second.
_ADDRESSES = ("url", "uri", "address", "endpoint")
_SECRETS = ("token", "api_key", "password", "secret")


class _Server(ThreadingHTTPServer):
    def handle_error(self, *_: object) -> None:
        """A provider that is stopped drops its connections."""


class _Mock(BaseHTTPRequestHandler):
    """Signs anyone in, and otherwise plays an account with nothing in it. As a proxy it forwards nothing."""

    server: _Server
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def answer(self) -> None:
        request = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        own = f"https://127.0.0.1:{self.server.server_port}"
        body: Any
        status, body = 404, {"__type": "ResourceNotFoundException", "error": {"code": 404, "message": "not found"}}
        if self.path.startswith("/metadata/endpoints"):
            cloud = _azure_cloud(own)
            status, body = 200, cloud if "2022" in self.path else [cloud, cloud | {"name": _OLD_AZURE_CLOUD}]
        elif self.path.partition("?")[0].endswith("/token"):
            status, body = 200, _token()
        elif self.headers.get("X-Amz-Target", "").endswith(".DescribeTable"):
            status, body = 200, {"Table": {"TableStatus": "ACTIVE"}}
        elif self.headers.get("X-Amz-Target", "").endswith(".ValidateStateMachineDefinition"):
            status, body = 200, {"result": "OK"}
        elif self.path.startswith("/version") or "/secrets?" in self.path:
            status, body = 200, {"kind": "SecretList", "apiVersion": "v1", "items": []}
        elif "/serverfarms/" in self.path.lower():
            status, body = 200, {"sku": {"name": "S1", "tier": "Standard"}, "properties": {}}
        elif "/compatibleVersions" in self.path:
            status, body = (
                200,
                {_COMPATIBLE[self.path.split("/")[2]]: [{"TargetVersions": ["7.10", "OpenSearch_2.11"]}]},
            )
        data = json.dumps(body).encode()
        if b"Action=DescribeInstanceTypes" in request:
            status, data = 200, _instance_type(request)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_CONNECT = answer

    def log_message(self, *_: object) -> None:
        pass


def _instance_type(request: bytes) -> bytes:
    name = b"".join(re.findall(rb"InstanceType\.1=([\w.-]*)", request))
    processor = b"arm64" if name.startswith(b"t4g.") else b"x86_64"
    inner = (
        b"<processorInfo><supportedArchitectures><item>%s</item></supportedArchitectures></processorInfo>" % processor
    )
    item = b"<item><instanceType>%s</instanceType>%s</item>" % (name, inner)
    return b"<Response><instanceTypeSet>%s</instanceTypeSet></Response>" % item


def _azure_cloud(url: str) -> dict[str, Any]:
    suffixes = ("keyVaultDns", "storage", "sqlServerHostname", "acrLoginServer", "mhsmDns", "synapseAnalytics")
    return {
        "name": "Mock",
        "authentication": {"loginEndpoint": url, "audiences": [url], "tenant": "common", "identityProvider": "AAD"},
        "suffixes": dict.fromkeys(suffixes, "mock.invalid"),
        **dict.fromkeys(("resourceManager", "microsoftGraphResourceId", "graph", "graphAudience", "batch"), url),
    }


def _token() -> dict[str, str]:
    claims = {"oid": GUID, "tid": GUID, "appid": GUID, "exp": 2**32}
    parts = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in ({}, claims, {}))
    return {"access_token": ".".join(parts), "token_type": "Bearer", "expires_in": "86400", "expires_on": str(2**32)}


@dataclass
class Cloud:
    """The mock, and what points one provider at it."""

    provider: str
    plain: str
    secure: str
    home: Path
    key: str

    @property
    def environment(self) -> dict[str, str]:
        url = f"http://{self.plain}"
        return {
            **dict.fromkeys(
                ("HTTP_PROXY", "HTTPS_PROXY", "AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT"), url
            ),
            **dict.fromkeys(("HOME", "TMPDIR"), str(self.home)),
            **dict.fromkeys(("GCE_METADATA_HOST", "BIGTABLE_EMULATOR_HOST"), self.plain),
            "AWS_EC2_METADATA_DISABLED": "true",
            "ARM_PROVIDER_ENHANCED_VALIDATION": "false",
            "SSL_CERT_FILE": str(self.home / "mock.pem"),
        }

    def settings(self, shape: Shape) -> State:
        """Those of the settings below that this release has."""
        url = f"http://{self.plain}"
        account = {"type": "service_account", "client_email": "probe@mock.invalid", "private_key": self.key}
        azure = {
            **dict.fromkeys(("subscription_id", "tenant_id", "client_id"), GUID),
            **dict.fromkeys(("use_cli", "use_msi", "use_oidc"), False),
            "client_secret": "fake",
            "metadata_host": self.secure,
            "msi_endpoint": url,
            "environment": "Mock",
        }
        if "use_msal" in shape.children:
            azure["environment"] = _OLD_AZURE_CLOUD
        endpoints = shape.children["endpoints"].children if "endpoints" in shape.children else {}
        by_provider: dict[str, State] = {
            "aws": {
                **{name: True for name in shape.children if name.startswith("skip_")},
                "access_key": "fake",
                "secret_key": "fake",
                "region": PLACES["region"],
                "max_retries": 1,
                "skip_metadata_api_check": "true",
                "endpoints": [dict.fromkeys(endpoints, url)],
            },
            "google": {
                **{name: f"{url}/v1/" for name in shape.children if name.endswith("_custom_endpoint")},
                "project": PLACES["project"],
                "region": PLACES["google_region"],
                "universe_domain": "mock.invalid",
                "zone": f"{PLACES['google_region']}-a",
                "credentials": json.dumps(account | {"token_uri": f"{url}/token", "universe_domain": "mock.invalid"}),
            },
            "azurerm": azure
            | {"features": [{}]}
            | (
                {"resource_provider_registrations": "none"}
                if "resource_provider_registrations" in shape.children
                else {"skip_provider_registration": True}
            ),
            "azuread": azure,
            "kubernetes": {"host": url, "token": "fake"},
            "kubectl": {"host": url, "token": "fake", "load_config_file": False},
            "helm": {"kubernetes": _one(shape, "kubernetes", {"host": url, "token": "fake"})},
            "github": {"base_url": f"{url}/", "owner": PLACES["owner"]},
        }
        if (known := by_provider.get(self.provider.removesuffix("-beta"))) is not None:
            return {name: value for name, value in known.items() if name in shape.children}
        texts = [child for child in shape.children.values() if child.type == "string"]
        fakes = {each.name: "fake" for each in texts if each.use == "required" or each.name.endswith(_SECRETS)}
        return fakes | {each.name: url for each in texts if each.name.endswith(_ADDRESSES)}


def _one(shape: Shape, name: str, element: State) -> Any:
    return shape.children[name].wrapped([element]) if name in shape.children else None


@contextmanager
def mock_cloud(provider: str) -> Iterator[Cloud]:
    with tempfile.TemporaryDirectory() as home:
        key = _write_certificate(Path(home, "mock.pem"))
        for number in range(1, 5):
            # Helm reads a release's chart while it plans, and the samples name these.
            (chart := Path(home, f"probe{number}")).mkdir()
            (chart / "Chart.yaml").write_text(f"apiVersion: v2\nname: {chart.name}\nversion: 1.0.0-probe\n")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(Path(home, "mock.pem"))
        plain, secure = servers = [_Server(("127.0.0.1", 0), _Mock) for _ in range(2)]
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        for server in servers:
            threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Cloud(provider, f"127.0.0.1:{plain.server_port}", f"127.0.0.1:{secure.server_port}", Path(home), key)
        finally:
            for server in servers:
                server.shutdown()
                server.server_close()


def _write_certificate(path: Path) -> str:
    """Writes a certificate for loopback with its key, and returns the key."""
    key = rsa.generate_private_key(65537, 2048)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "mock")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = builder.add_extension(loopback, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return private.decode()
