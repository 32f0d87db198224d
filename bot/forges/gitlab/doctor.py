"""Whether GitLab accepts the token, whether it is enough, and how a project is set up."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress

from bot.forges.base import Fact, ForgeError, Hook, Refused, User, Wiring, is_webhook_address
from bot.forges.gitlab.api import Api


def diagnose(api: Api, repositories: Iterator[str]) -> list[Fact]:
    facts = []
    try:
        facts.append(Fact("ok", f"GitLab knows the token as {api.user().username}"))
        with api.calling("reading the token's scopes"):
            scopes = api.client.personal_access_tokens.get("self").scopes
        if "api" not in scopes:
            facts.append(Fact("error", "The token lacks the api scope", "Create a token that has it."))
        if first := next(repositories, None):
            facts.append(Fact("ok", f"GitLab lets it review {first}"))
        else:
            remedy = "Give the token the Developer role in a project or group."
            facts.append(Fact("error", "GitLab lets it review no project", remedy))
    except ForgeError as error:
        suspect = "FORESHOCK_GITLAB_TOKEN" if isinstance(error, Refused) else "the network"
        facts.append(Fact("error", str(error), f"Check {suspect} and FORESHOCK_GITLAB_URL."))
    return facts


def wiring(api: Api, repository: str, is_bot: Callable[[User], bool]) -> Wiring:
    with api.calling(f"reading project {repository}"):
        fields = api.client.projects.get(repository).attributes
    # GitLab leaves this out for those who may not read the code.
    if "default_branch" not in fields:
        raise Refused(f"GitLab does not show the code of {repository} to the bot")
    is_required = fields.get("only_allow_merge_if_pipeline_succeeds")
    return Wiring(fields["default_branch"], is_required, _hooks(api, repository), _is_own_bot(api, repository, is_bot))


def _hooks(api: Api, repository: str) -> list[Hook] | None:
    """Only a maintainer may list them."""
    with suppress(Refused), api.reading(repository, "the webhooks") as project:
        ours = (hook for hook in project.hooks.list(get_all=True) if is_webhook_address(hook.url, "gitlab"))
        return [Hook(hook.attributes.get("alert_status") != "disabled") for hook in ours]
    return None


def _is_own_bot(api: Api, repository: str, is_bot: Callable[[User], bool]) -> bool:
    """The user of a project's token, or a service account that was added to this very project."""
    user = api.user()
    with suppress(Refused), api.reading(repository, "a member") as project:
        project.members.get(user.id)
        return is_bot(User(user.username, user.id))
    return False
