"""A module and provider registry on loopback, for the releases that a case names."""

from __future__ import annotations

import io
import json
import tarfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.oracle.casefile import Case, Tree

REGISTRY_HOSTS = ("registry.terraform.io", "registry.opentofu.org")
# The releases of hashicorp/null that exist in every case.
NULL_RELEASES = ("2.1.2", "3.0.0", "3.1.0", "3.1.1", "3.2.0", "3.3.0", "4.0.0")
PROVIDER_RELEASES = {
    "hashicorp/null": NULL_RELEASES,
    "acme/null": NULL_RELEASES,
    "hashicorp/aws": ("6.46.0",),
    "hashicorp/local": ("2.9.0",),
    "hashicorp/random": ("3.9.0",),
    "hashicorp/tls": ("4.3.0",),
}


def _archive(tree: Tree) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for path, text in tree.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text.encode())
            tar.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


@contextmanager
def serve(case: Case) -> Iterator[str]:
    """Serve the case's modules on loopback; yield the CLI configuration that points there."""
    pages: dict[str, bytes] = {}
    downloads: dict[str, str] = {}
    releases: dict[str, list[dict[str, str]]] = {}
    for release, tree in case.registry.items():
        module, version = release.split("@")
        releases.setdefault(module, []).append({"version": version})
        downloads[f"/v1/modules/{module}/{version}/download"] = f"/files/{module}/{version}.tar.gz"
        pages[f"/files/{module}/{version}.tar.gz"] = _archive(tree)
    for module, versions in releases.items():
        pages[f"/v1/modules/{module}/versions"] = json.dumps({"modules": [{"versions": versions}]}).encode()
    for provider, numbers in PROVIDER_RELEASES.items():
        listing = {"versions": [{"version": number} for number in numbers]}
        pages[f"/v1/providers/{provider}/versions"] = json.dumps(listing).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            body = pages.get(path, b"")
            self.send_response(204 if path in downloads else 200 if path in pages else 404)
            if path in downloads:
                self.send_header("X-Terraform-Get", downloads[path])
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    try:
        yield "".join(
            f'host "{host}" {{\n  services = {{\n'
            f'    "modules.v1"   = "{url}/modules/"\n'
            f'    "providers.v1" = "{url}/providers/"\n  }}\n}}\n'
            for host in REGISTRY_HOSTS
        )
    finally:
        server.shutdown()
        server.server_close()
