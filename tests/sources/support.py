"""Repositories, and a loopback server that is a registry, a download site and a git host."""

import gzip
import io
import json
import os
import shutil
import ssl
import subprocess
import tarfile
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from bot.sources.address import parse_source
from bot.versions import Constraint, Dialect


class Link(str):
    """As a file's content: a symlink to this."""


def write(top, files):
    for name, content in files.items():
        place = top / name
        place.parent.mkdir(parents=True, exist_ok=True)
        place.unlink(missing_ok=True)
        if isinstance(content, Link):
            place.symlink_to(content)
        elif content is not None:
            place.write_bytes(content.encode() if isinstance(content, str) else content)
    return top


def git(top, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"]
    done = subprocess.run(["git", "-C", top, *identity, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Repo:
    def __init__(self, path, *options):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "-q", "-b", "main", "--template=", *options)

    def git(self, *arguments):
        return git(self.path, *arguments)

    def write(self, files):
        write(self.path, files)

    def commit(self, files, message="change", tag=None):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        if tag:
            self.git("tag", "-a", "-m", tag, tag)
        return self.git("rev-parse", "HEAD")


def tar_gz(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, Link):
                member.type, member.linkname = tarfile.SYMTYPE, content
                archive.addfile(member)
            else:
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content.encode()))
    return packed.getvalue()


def module(fetcher, source, version=None, **options):
    constraint = Constraint.parse(version, Dialect.MODULE) if version else None
    return fetcher.module(parse_source(source), constraint, **options)


def main_tf(package):
    return package.tree.read(f"{package.directory}/main.tf").decode()


def real_tool(name):
    found = shutil.which(name, path=Path(os.environ.get("TF_TOOLS", "/")) / "bin") or shutil.which(name)
    return found or pytest.skip(f"{name} is not installed")


def self_signed(place):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "loopback")])
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    certificate = builder.add_extension(address, critical=False).sign(key, SHA256())
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    place.write_bytes(certificate.public_bytes(Encoding.PEM) + private)
    return place


class Server:
    def __init__(self, certificate=None):
        # By path: a status, headers and a body, or a function that answers.
        self.pages = {}
        self.repositories = {}
        # The Authorization header that git requests must carry.
        self.required = None
        # The status for git requests that carry any.
        self.refuses_tokens = None
        # The path and the Authorization header of each request.
        self.requests = []
        self.closing = threading.Event()
        self._releases = {}
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self._http.handle_error = lambda *_: None
        self.host = f"127.0.0.1:{self._http.server_port}"
        self.url = f"{'https' if certificate else 'http'}://{self.host}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._http.socket = context.wrap_socket(self._http.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def serve(self, path, body=b"", status=200, **headers):
        self.pages[path] = status, headers, body if isinstance(body, bytes) else json.dumps(body).encode()
        return self.url + path

    def hang(self, path):
        self.pages[path] = lambda _: self.closing.wait()

    def host_repository(self, name, repo):
        self.repositories[f"/{name}.git"] = repo.path
        return f"{self.url}/{name}.git"

    def publish(self, name, version, files=None, location=None):
        self._releases.setdefault(name, []).append({"version": version})
        self.serve(f"/m/{name}/versions", {"modules": [{"versions": self._releases[name]}]})
        archive = f"/files/{name}/{version}.tar.gz"
        self.serve(archive, tar_gz(files or {"main.tf": f"# {version}"}))
        self.serve(f"/m/{name}/{version}/download", status=204, X_Terraform_Get=location or archive)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server.owner
        path = self.path.partition("?")[0]
        server.requests.append((self.path, self.headers["Authorization"]))
        repository = server.repositories.get(path.removesuffix("/info/refs").removesuffix("/git-upload-pack"))
        page = server.pages.get(path) or (self._git(repository) if repository else (404, {}, b""))
        if callable(page):
            page(self)
            return
        status, headers, body = page
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_POST = do_HEAD = do_GET

    def _git(self, repository):
        if self.server.owner.required not in (None, self.headers["Authorization"]):
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        if self.server.owner.refuses_tokens and self.headers["Authorization"]:
            return self.server.owner.refuses_tokens, {}, b""
        question = self.rfile.read(int(self.headers["Content-Length"] or 0))
        listing = self.command == "GET"
        answer = subprocess.run(
            ["git", "upload-pack", "--stateless-rpc", *["--advertise-refs"] * listing, repository],
            input=gzip.decompress(question) if self.headers["Content-Encoding"] else question,
            env={**os.environ, "GIT_PROTOCOL": "version=2"},
            capture_output=True,
        ).stdout
        return (
            200,
            {"Content-Type": f"application/x-git-upload-pack-{'advertisement' if listing else 'result'}"},
            answer,
        )

    def log_message(self, *_):
        pass
