"""A registry on loopback that serves one provider as `acme/random`, for which no data is shipped."""

import hashlib
import io
import json
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bot.learning.packages import this_platform
from tests.reviewing import BACKEND, resource

VERSION = "1.2.3"
PROGRAM = f"terraform-provider-random_v{VERSION}"
PET = resource("random_pet", "p", length=2)


def package(program):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo(PROGRAM), program)
    return packed.getvalue()


def root(*hashes):
    requirement = 'terraform {\n  required_providers {\n    random = { source = "acme/random" }\n  }\n}\n'
    entry = f'  version = "{VERSION}"\n  hashes = {json.dumps(hashes)}\n'
    lock = f'provider "registry.terraform.io/acme/random" {{\n{entry}}}\n'
    return {"versions.tf": BACKEND + requirement, ".terraform.lock.hcl": lock, "main.tf": PET}


@contextmanager
def serving(archive, config, checksum=None):
    """Writes the CLI configuration that points there, and yields the paths that were asked for."""
    offer = {"download_url": "/package.zip", "shasum": checksum or hashlib.sha256(archive).hexdigest()}
    pages = {
        f"/providers/acme/random/{VERSION}/download/{'/'.join(this_platform())}": json.dumps(offer).encode(),
        "/package.zip": archive,
    }
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Length", str(len(body := pages.get(self.path, b""))))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        services = f'{{ "providers.v1" = "http://127.0.0.1:{server.server_port}/providers/" }}'
        config.write_text(f'host "registry.terraform.io" {{\n  services = {services}\n}}\n')
        try:
            yield asked
        finally:
            server.shutdown()
