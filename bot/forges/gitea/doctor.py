"""Whether Gitea accepts the token, whether it is enough, and how a repository is set up."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase
from http import HTTPStatus
from itertools import islice
from urllib.parse import quote

from bot.forges.base import STATUS_NAME, Fact, ForgeError, Hook, Refused, Wiring, is_webhook_address
from bot.forges.gitea import KIND
from bot.forges.gitea.api import Api
from bot.forges.gitea.permissions import unseen_writers

SCOPES = "write:repository, write:issue, read:organization and read:user"
MAX_REPOSITORIES = 20


def diagnose(api: Api, repositories: Iterator[str]) -> list[Fact]:
    facts = []
    try:
        facts.append(Fact("ok", f"Gitea knows the token as {api.get('/user')['login']}"))
        if not (found := list(islice(repositories, MAX_REPOSITORIES))):
            return [*facts, Fact("error", "Gitea lets it review no repository", "Give its user write access to one.")]
        facts.append(Fact("ok", f"Gitea lets it review {found[0]}{' and others' if found[1:] else ''}"))
        _check_scopes(api, found[0])
        for repository in found:
            if unseen := unseen_writers(api, repository):
                text = (
                    f"In {repository}, Gitea does not show the bot that these may accept a finding: {', '.join(unseen)}"
                )
                facts.append(Fact("warning", text, KIND.writers_steps))
    except Refused as refusal:
        remedy = f"Check FORESHOCK_GITEA_URL, and that FORESHOCK_GITEA_TOKEN has the scopes {SCOPES}."
        facts.append(Fact("error", str(refusal), remedy))
    except ForgeError as error:
        facts.append(Fact("error", str(error), "Check FORESHOCK_GITEA_URL and the network, and try again."))
    return facts


def wiring(api: Api, repository: str) -> Wiring:
    repo = api.get(f"/repos/{repository}")
    branch = api.get(f"/repos/{repository}/branches/{quote(repo['default_branch'])}")
    patterns = (branch["status_check_contexts"] or []) if branch["enable_status_check"] else []
    # With no pattern, every status that is reported must pass.
    is_required = branch["enable_status_check"] and any(fnmatchcase(STATUS_NAME, each) for each in patterns or ["*"])
    hooks = None
    if repo["permissions"]["admin"]:
        listed = api.pages(f"/repos/{repository}/hooks")
        hooks = [Hook(each["active"]) for each in listed if is_webhook_address(each["config"]["url"], "gitea")]
    return Wiring(repo["default_branch"], is_required, hooks, any(STATUS_NAME in each for each in patterns))


def _check_scopes(api: Api, repository: str) -> None:
    """No call lists a token's scopes, but they are checked before a request's fields. An empty one creates nothing."""
    api.get("/user/orgs")
    for kind in ("issues", "pulls"):
        try:
            api.write("POST", f"/repos/{repository}/{kind}", {})
        except Refused as refusal:
            if refusal.status == HTTPStatus.FORBIDDEN:
                raise
