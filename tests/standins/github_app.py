"""GitHub's credentials: tokens, an App with its installation, and the manifest flow that creates one."""

import functools
import itertools
import json
import secrets
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from werkzeug.utils import redirect
from werkzeug.wrappers import Response

from tests.standins.server import Refusal, route

API = "/api/v3"
INSTALLATION_ID = 77
PERMISSIONS = {"metadata", "contents", "pull_requests", "checks", "statuses", "issues", "merge_queues"}
EVENT_NEEDS = {
    "pull_request": "pull_requests",
    "pull_request_review": "pull_requests",
    "pull_request_review_comment": "pull_requests",
    "issue_comment": "issues",
    "merge_group": "merge_queues",
    "push": "contents",
    "check_run": "checks",
    "check_suite": "checks",
}

_APP_IDS = itertools.count(4242)


@functools.cache
def _key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def stamp(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass
class Caller:
    login: str
    # "user", "app" or "actions"
    kind: str = "user"
    permissions: dict | None = None
    repositories: list | None = None
    expires: float = float("inf")

    def may(self, permission, level):
        return self.permissions is None or self.permissions.get(permission) in {level, "write"}


class AppRoutes:
    def init_app(self):
        self.callers = {self.token: Caller(self.bot_login)}
        self.token_scopes = "repo"
        self.token_lifetime = 3600
        # A later stand-in can get the same port, and the bot would then try the token that it kept from this one.
        self.app_id, self.app_slug = str(next(_APP_IDS)), "foreshock"
        self.app_permissions = {"metadata": "read", "contents": "read", "issues": "read", "merge_queues": "read"}
        self.app_permissions |= {"pull_requests": "write", "checks": "write"}
        self.app_events = list(EVENT_NEEDS)
        # Names of the repositories that the App is not installed on.
        self.not_installed = set()
        # The statuses that its webhook was answered with, newest first.
        self.app_deliveries = []
        self.manifest = None
        self._codes = {}
        self.bot_logins |= {"foreshock[bot]", "github-actions[bot]"}

    @property
    def private_key(self):
        form = serialization.PrivateFormat.TraditionalOpenSSL
        return _key().private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()

    def actions_token(self, repo, level="write"):
        """A workflow's GITHUB_TOKEN."""
        token = f"ghs_{secrets.token_hex(16)}"
        permissions = {"metadata": "read", "contents": "read", "pull_requests": level, "statuses": level}
        self.callers[token] = Caller("github-actions[bot]", "actions", permissions, [repo.name])
        return token

    def caller_with(self, token):
        caller = self.callers.get(token)
        return caller if caller and caller.expires > time.time() else None

    def caller(self, request):
        caller = self.caller_with(request.headers.get("Authorization", "").partition(" ")[2])
        if caller is None:
            raise Refusal(401, "Bad credentials")
        return caller

    def sees(self, caller, repo):
        if repo is None:
            return False
        if caller.kind == "user":
            return repo.readable_by(caller.login)
        return not repo.private or self.covers(caller, repo)

    def covers(self, caller, repo):
        return repo.name not in self.not_installed and repo.name in (caller.repositories or self.repos)

    def refuse_git(self, repo, token):
        caller = self.caller_with(token)
        if caller is None:
            return 401
        if repo and repo.refuses_tokens:
            return 403
        return None if self.sees(caller, repo) and caller.may("contents", "read") else 404

    def _verify_jwt(self, request):
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        try:
            claims = jwt.decode(token, _key().public_key(), ["RS256"], options={"require": ["iat", "exp", "iss"]})
        except jwt.PyJWTError:
            raise Refusal(401, "A JSON web token could not be decoded") from None
        if scheme != "Bearer" or str(claims["iss"]) != self.app_id or claims["exp"] > time.time() + 600:
            raise Refusal(401, "Bad credentials")

    def _app(self):
        page = f"{self.url}/github-apps/{self.app_slug}"
        grants = {"permissions": self.app_permissions, "events": self.app_events}
        return {"id": int(self.app_id), "slug": self.app_slug, "html_url": page, **grants}

    def _installation(self):
        return {
            "id": INSTALLATION_ID,
            "app_id": int(self.app_id),
            "app_slug": self.app_slug,
            "account": {"login": "acme"},
            "permissions": self.app_permissions,
            "events": self.app_events,
            "suspended_at": None,
        }

    @route("GET", f"{API}/app")
    def get_app(self, request):
        self._verify_jwt(request)
        return 200, self._app()

    @route("GET", f"{API}/app/hook/deliveries")
    def list_deliveries(self, request):
        self._verify_jwt(request)
        return self.page(request, self.app_deliveries, lambda code: {"status_code": code})

    @route("GET", f"{API}/app/installations")
    def list_installations(self, request):
        self._verify_jwt(request)
        return self.page(request, [self._installation()] if self.repos.keys() - self.not_installed else [], dict)

    @route("GET", f"{API}/repos/<owner>/<name>/installation")
    def get_installation(self, request, owner, name):
        self._verify_jwt(request)
        if f"{owner}/{name}" not in self.repos.keys() - self.not_installed:
            raise Refusal(404, "Not Found")
        return 200, self._installation()

    @route("POST", f"{API}/app/installations/{INSTALLATION_ID}/access_tokens")
    def create_token(self, request):
        self._verify_jwt(request)
        wanted = request.json.get("repositories") if request.get_data() else None
        names = wanted and [name for name in self.repos.keys() - self.not_installed if name.split("/")[1] in wanted]
        if wanted and not names:
            raise Refusal(422, "There is at least one repository that does not exist or is not accessible")
        token, expires = f"ghs_{self.app_id}_{secrets.token_hex(40)}", time.time() + self.token_lifetime
        self.callers[token] = Caller(f"{self.app_slug}[bot]", "app", dict(self.app_permissions), names, expires)
        expiry = stamp(datetime.fromtimestamp(expires, UTC))
        return 201, {"token": token, "expires_at": expiry, "permissions": self.app_permissions}

    @route("POST", "/settings/apps/new")
    @route("POST", "/organizations/<organization>/settings/apps/new")
    def offer_manifest(self, request, organization=None):
        manifest = json.loads(request.form["manifest"])
        permissions = manifest.get("default_permissions", {})
        if not (manifest.get("url") and manifest.get("hook_attributes", {}).get("url")):
            raise Refusal(422, "Invalid GitHub App configuration: url and hook_attributes.url must be supplied")
        if permissions.keys() - PERMISSIONS or any(
            EVENT_NEEDS[e] not in permissions for e in manifest["default_events"]
        ):
            raise Refusal(422, "Default events are not supported by permissions")
        code = secrets.token_hex(10)
        self._codes[code] = manifest
        action = f"/settings/apps/create?{urlencode({'code': code, 'state': request.args.get('state', '')})}"
        form = f'<form method="post" action="{escape(action)}"><button>Create GitHub App</button></form>'
        return Response(f"<!doctype html><h1>{escape(manifest.get('name', ''))}</h1>{form}", content_type="text/html")

    @route("POST", "/settings/apps/create")
    def confirm_manifest(self, request):
        return redirect(f"{self._codes[request.args['code']]['redirect_url']}?{urlencode(request.args)}")

    @route("POST", f"{API}/app-manifests/<code>/conversions")
    def convert_manifest(self, request, code):
        if code not in self._codes:
            raise Refusal(404, "Not Found")
        self.manifest = self._codes.pop(code)
        self.app_permissions, self.app_events = self.manifest["default_permissions"], self.manifest["default_events"]
        return 201, self._app() | {"pem": self.private_key, "webhook_secret": self.webhook_secret}

    @route("GET", "/github-apps/<slug>/installations/new")
    def install_page(self, request, slug):
        return Response(f"<!doctype html><h1>Install {escape(slug)}</h1>", content_type="text/html")
