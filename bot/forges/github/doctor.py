"""Whether GitHub accepts the credentials, whether they are enough, and how a repository is set up."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import quote

from bot.forges.base import PAGE_SIZE, STATUS_NAME, Fact, ForgeError, Hook, Refused, Wiring, is_webhook_address
from bot.forges.github.api import Api, owner_of
from bot.forges.github.app import EVENTS, PERMISSIONS

# GitHub sends these to every App that may write checks.
_IMPLIED_EVENTS = {"check_run", "check_suite"}
# Without these, the next event or the sweep still finds what has happened.
_DISPENSABLE_EVENTS = {"push", "pull_request_review"}


def diagnose(api: Api, repositories: Iterator[str]) -> list[Fact]:
    facts: list[Fact] = []
    try:
        with api.calling("checking the credentials"):
            facts.extend(_app(api) if api.is_app else _token(api))
        if found := list(islice(repositories, PAGE_SIZE)):
            facts.append(Fact("ok", f"GitHub lets it review {found[0]}{' and others' if found[1:] else ''}"))
        else:
            remedy = "Install the App on a repository." if api.is_app else "Give the token's user write access to one."
            facts.append(Fact("error", "GitHub lets it review no repository", remedy))
    except Refused as refusal:
        names = "FORESHOCK_GITHUB_APP_ID and FORESHOCK_GITHUB_PRIVATE_KEY" if api.is_app else "FORESHOCK_GITHUB_TOKEN"
        facts.append(Fact("error", str(refusal), f"Check {names}, and FORESHOCK_GITHUB_URL."))
    except ForgeError as error:
        facts.append(Fact("error", str(error), "Check FORESHOCK_GITHUB_URL and the network, and try again."))
    return facts


def _token(api: Api) -> Iterator[Fact]:
    client = api.client("")
    yield Fact("ok", f"GitHub knows the token as {client.get_user().login}")
    if (scopes := client.oauth_scopes) is None:
        remedy = "See that it may read contents, and write pull requests and commit statuses."
        yield Fact("warning", "GitHub does not tell the permissions of a fine-grained token", remedy)
    elif "repo" not in scopes:
        remedy = "Create a token that has it."
        yield Fact("warning" if "public_repo" in scopes else "error", "The token lacks the repo scope", remedy)


def _lacking(granted: Mapping[str, str]) -> list[str]:
    return [name for name, (level, _) in PERMISSIONS.items() if granted.get(name) not in (level, "write")]


def _app(api: Api) -> Iterator[Fact]:
    app = api.app.get_app()
    yield Fact("ok", f"GitHub knows the App as {app.slug}")
    lacking = _lacking(app.permissions)
    for name in lacking:
        level, purpose = PERMISSIONS[name]
        remedy = f"Set it to {level} under Permissions & events in the App's settings."
        yield Fact("error", f"The App lacks the permission {name}, for {purpose}", remedy)
    for event in EVENTS:
        if event not in {*app.events, *_IMPLIED_EVENTS}:
            remedy = "Subscribe to it under Permissions & events in the App's settings."
            yield Fact(
                "warning" if event in _DISPENSABLE_EVENTS else "error", f"The App is not sent the event {event}", remedy
            )
    if app.permissions.get("contents") == "read":
        yield Fact(
            "ok",
            "The thread of a fixed finding is marked but stays open, since resolving needs write access to contents",
        )
    for installation in api.app.get_installations():
        owner = owner_of(installation)
        if installation.suspended_at:
            yield Fact(
                "warning", f"The installation on {owner} is suspended", "Unsuspend it in that account's settings."
            )
        elif waiting := [name for name in _lacking(installation.permissions) if name not in lacking]:
            remedy = "Have its owner approve the App's new permissions."
            yield Fact("error", f"The installation on {owner} has not granted {', '.join(waiting)}", remedy)


def wiring(api: Api, repository: str) -> Wiring:
    with api.reading(repository, "the default branch") as repo:
        branch = repo.default_branch
        protection = repo.get_branch(branch).raw_data["protection"]
    required = list(protection.get("required_status_checks", {}).get("contexts", ()))
    # Older releases of Enterprise Server have no rulesets.
    with suppress(Refused), api.reading(repository, "the rules"):
        for rule in _get(api.client(repository), f"/repos/{repository}/rules/branches/{quote(branch, safe='')}"):
            if rule["type"] == "required_status_checks":
                required += [check["context"] for check in rule["parameters"]["required_status_checks"]]
    is_required = STATUS_NAME in map(str.lower, required)
    return Wiring(branch, is_required, _hooks(api, repository), is_required)


def _hooks(api: Api, repository: str) -> list[Hook] | None:
    with suppress(Refused), api.reading(repository, "the webhooks") as repo:
        if api.is_app:
            latest = _get(api.app, "/app/hook/deliveries")
            # Installing an App sends a delivery, but GitHub lists only those of the last days.
            return [Hook(True, latest[0]["status_code"])] if latest else None
        ours = (hook for hook in repo.get_hooks() if is_webhook_address(hook.config.get("url", ""), "github"))
        return [Hook(hook.active, hook.last_response.code) for hook in ours]
    return None


def _get(client: Any, path: str) -> Any:
    """PyGithub has no call for these."""
    return client.requester.requestJsonAndCheck("GET", path, {"per_page": PAGE_SIZE})[1]
