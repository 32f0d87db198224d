"""The one-time page that creates a GitHub App from a manifest."""

from __future__ import annotations

import hmac
import json
import re
import secrets
import threading
from collections.abc import Mapping
from urllib.parse import urlsplit

import structlog
from flask import Blueprint, Response, abort, render_template, request

from bot.forges.base import ForgeError
from bot.forges.github.app import app_manifest, convert_manifest, manifest_form_url
from bot.forges.github.settings import GitHubSettings
from bot.forges.github.stored_app import StoredApp

# GitHub's own limit.
MAX_APP_NAME_LENGTH = 34

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'",
    # Keeps the link from GitHub, and lets the form say which address the browser reaches us at.
    "Referrer-Policy": "same-origin",
}

log = structlog.get_logger()


class Setup:
    purpose = "create a GitHub App"

    def __init__(self, settings: GitHubSettings) -> None:
        self._settings = settings
        # Two secrets, since the second passes through GitHub.
        self._key, self._state = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        self._finishing = threading.Lock()
        self.link = f"/setup?key={self._key}"
        self.blueprint = Blueprint("setup", __name__, template_folder="templates")
        self.blueprint.get("/setup")(self._ask)
        self.blueprint.post("/setup")(self._confirm)
        self.blueprint.get("/setup/done")(self._finish)

    def _admit(self, parameter: str, secret: str) -> None:
        given = request.args.get(parameter, "")
        if not hmac.compare_digest(given.encode(), secret.encode()) or self._settings.app_file.exists():
            abort(404, "The set-up page opens only from the link that foreshock serve printed, until it has been used.")

    def _ask(self) -> Response:
        self._admit("key", self._key)
        return _page("ask", form={"name": f"foreshock-{secrets.token_hex(3)}"}, faults={})

    def _confirm(self) -> Response:
        self._admit("key", self._key)
        form = {name: request.form.get(name, "").strip() for name in ("url", "organization", "name", "resolve")}
        if faults := _faults(form):
            return _page("ask", 400, form=form, faults=faults)
        public = form["url"].rstrip("/").removesuffix("/webhooks/github")
        webhook = f"{public}/webhooks/github"
        back = f"{request.origin or request.host_url.rstrip('/')}/setup/done"
        manifest = app_manifest(form["name"], public, webhook, back, bool(form["resolve"]))
        action = manifest_form_url(self._settings.github_url, self._state, form["organization"])
        return _page("confirm", manifest=manifest, encoded=json.dumps(manifest), action=action)

    def _finish(self) -> Response:
        with self._finishing:
            self._admit("state", self._state)
            code, url = request.args.get("code", ""), self._settings.github_url
            if not re.fullmatch(r"[A-Za-z0-9_-]+", code):
                return _page("failed", 400, reason="GitHub sent no code.")
            try:
                app = convert_manifest(url, code)
            except ForgeError as error:
                return _page("failed", 502, reason=str(error))
            stored = StoredApp(
                url=url, app_id=app.app_id, private_key=app.private_key, webhook_secret=app.webhook_secret
            )
            try:
                stored.write(self._settings.app_file)
            except OSError as error:
                return _page("failed", 500, reason=f"{self._settings.app_file} cannot be written: {error.strerror}.")
        log.info("created the GitHub App", app=app.slug)
        return _page("done", slug=app.slug, install_url=app.install_url, path=self._settings.app_file)


def _faults(form: Mapping[str, str]) -> dict[str, str]:
    faults = {}
    if not re.fullmatch(r"(?i)https?://[\w.-]+(:\d+)?(/[^\s?#]*)?", form["url"]):
        faults["url"] = "Give an address such as https://foreshock.example.com."
    elif urlsplit(form["url"]).hostname in {"localhost", "127.0.0.1", "0.0.0.0"}:
        faults["url"] = "GitHub cannot reach that address. Give the one of your proxy or tunnel."
    if not re.fullmatch(r"[A-Za-z0-9_-]*", form["organization"]):
        faults["organization"] = "Give the organization's name as it stands in its address, such as acme."
    if not 0 < len(form["name"]) <= MAX_APP_NAME_LENGTH:
        faults["name"] = f"Give a name of at most {MAX_APP_NAME_LENGTH} characters."
    return faults


def _page(step: str, status: int = 200, **values: object) -> Response:
    return Response(render_template("setup.html", step=step, **values), status, _HEADERS)
