"""What the GitHub App needs, and its creation from a manifest."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from bot.forges.base import Connection
from bot.forges.github.addresses import web_url
from bot.forges.github.api import Api

# Each with its level and with what needs it.
PERMISSIONS = {
    "metadata": ("read", "seeing who may accept a finding"),
    "contents": ("read", "fetching commits"),
    "pull_requests": ("write", "comments"),
    "checks": ("write", "the check"),
    "issues": ("read", "hearing /foreshock commands"),
    "merge_queues": ("read", "merge queues"),
}
EVENTS = (
    "pull_request",
    "issue_comment",
    "pull_request_review",
    "pull_request_review_comment",
    "merge_group",
    "check_run",
    "check_suite",
    "push",
)


@dataclass(frozen=True)
class AppCredentials:
    app_id: str
    private_key: str = field(repr=False)
    webhook_secret: str = field(repr=False)
    slug: str
    install_url: str


def app_manifest(
    name: str, public_url: str, webhook_url: str, redirect_url: str, resolve_threads: bool
) -> dict[str, Any]:
    permissions = {permission: level for permission, (level, _) in PERMISSIONS.items()}
    return {
        "name": name,
        "description": "Tells what Terraform and OpenTofu will do with a pull request.",
        "url": public_url,
        "hook_attributes": {"url": webhook_url},
        "redirect_url": redirect_url,
        "public": False,
        # GitHub lets an App resolve a thread only if it could also push.
        "default_permissions": permissions | ({"contents": "write"} if resolve_threads else {}),
        "default_events": list(EVENTS),
    }


def manifest_form_url(api_url: str, state: str, organization: str = "") -> str:
    account = f"/organizations/{quote(organization, safe='')}" if organization else ""
    return f"{web_url(api_url)}{account}/settings/apps/new?{urlencode({'state': state})}"


def convert_manifest(api_url: str, code: str) -> AppCredentials:
    api = Api(Connection("github", api_url))
    with api.calling("exchanging the manifest's code"):
        # PyGithub has no call for this.
        _, app = api.anonymous.requester.requestJsonAndCheck(
            "POST", f"/app-manifests/{quote(code, safe='')}/conversions"
        )
    install_url = f"{app['html_url']}/installations/new"
    return AppCredentials(str(app["id"]), app["pem"], app["webhook_secret"], app["slug"], install_url)
