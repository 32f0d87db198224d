"""Whether a forge's repositories reach the server, can be read, and require its check."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from http import HTTPStatus

from bot.forges import KINDS
from bot.forges.base import Fact, Forge, Refused, Wiring
from bot.server.records import Records
from bot.server.settings import Settings

# Each costs several calls.
MAX_REPOSITORIES = 20
MAX_NAMED = 5
RECENT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Inspection:
    """What the forge shows the bot, beside what the receiver has heard. Few tokens may list a repository's webhooks."""

    forge: Forge
    records: Records
    settings: Settings
    # Those that the bot may write to, and that the settings allow.
    served: Sequence[str]

    def facts(self) -> Iterator[Fact]:
        kind = KINDS[self.forge.connection.forge]
        heard = set(filter(self.settings.serves, self.records.invited(kind.name)))
        access = "Give the bot write access, or install its App there. If it is archived or gone, ignore this."
        if closed := sorted(heard.difference(map(str.lower, self.served))):
            yield Fact("error", f"Webhooks came from {_named(closed)}, which the bot cannot review.", access)
        wirings: dict[str, Wiring] = {}
        for name in sorted(self.served, key=lambda name: name.lower() not in heard)[:MAX_REPOSITORIES]:
            try:
                wirings[name] = self.forge.wiring(name)
            except Refused as refusal:
                yield Fact("error", f"The bot cannot read {name}: {refusal}", "Let it read the repository's code.")
        if len(self.served) > MAX_REPOSITORIES:
            yield Fact("ok", f"Of {len(self.served)} repositories, the first {MAX_REPOSITORIES} were looked at.")
        yield from self._deliveries(wirings)
        yield from self._webhooks(wirings, heard)
        if optional := [name for name, wiring in wirings.items() if wiring.is_required is False]:
            text = f"The check is not required in {_named(optional)}, so a failing pull request can be merged."
            yield Fact("warning", text, kind.require_steps)
        if required := [name for name, wiring in wirings.items() if wiring.is_required]:
            yield Fact("ok", f"The check is required in {_named(required)}.")

    def _deliveries(self, wirings: dict[str, Wiring]) -> Iterator[Fact]:
        forge = self.forge.connection.forge
        remedy = f"Give the webhook the value of FORESHOCK_{forge.upper()}_WEBHOOK_SECRET, and send a test delivery."
        refused, verified = (self.records.last_delivery(forge, verified) for verified in (False, True))
        answers = {name: {hook.answered for hook in each.hooks or ()} for name, each in wirings.items()}
        if wrong := [name for name, given in answers.items() if HTTPStatus.UNAUTHORIZED in given]:
            yield Fact("error", f"The webhook of {_named(wrong)} has the wrong secret.", remedy)
        elif refused > verified:
            yield Fact("error", f"The latest delivery, at {_moment(refused)}, had the wrong secret or none.", remedy)
        elif refused > time.time() - RECENT_SECONDS:
            text = f"A delivery at {_moment(refused)} had the wrong secret or none, though a later one was right."
            yield Fact("warning", text, "If there are several webhooks, check the secret of each.")
        fine = {None, HTTPStatus.OK, HTTPStatus.ACCEPTED, HTTPStatus.UNAUTHORIZED}
        if failing := [name for name, given in answers.items() if given - fine]:
            remedy = "See that the server runs, and that the forge can reach the webhook's address."
            yield Fact("warning", f"The latest delivery for {_named(failing)} failed.", remedy)

    def _webhooks(self, wirings: dict[str, Wiring], heard: set[str]) -> Iterator[Fact]:
        steps = KINDS[self.forge.connection.forge].webhook_steps
        hooked = [name for name, each in wirings.items() if any(hook.active for hook in each.hooks or ())]
        # A repository with no webhook of its own may have that of its organisation.
        hooked += [name for name, each in wirings.items() if not each.hooks and name.lower() in heard]
        if hooked:
            yield Fact("ok", f"There is a webhook for {_named(hooked)}.")
        silent = [name for name in wirings if name not in hooked]
        if none := [name for name in silent if wirings[name].hooks is not None]:
            # The bot can often write to repositories that nobody wants reviewed.
            is_wanted = not hooked or any(wirings[name].names_the_bot for name in none)
            text = f"There is no active webhook for {_named(none)}."
            yield Fact(
                "error" if is_wanted else "warning", text, f"{steps} If its owner has one, send a test delivery."
            )
        if unseen := [name for name in silent if wirings[name].hooks is None]:
            text = f"No webhook from {_named(unseen)} has reached this server yet."
            yield Fact("warning", text, f"{steps} Send a test delivery, and run this again.")


def _named(names: Sequence[str]) -> str:
    return ", ".join(names[:MAX_NAMED]) + (f" and {len(names) - MAX_NAMED} more" if names[MAX_NAMED:] else "")


def _moment(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(timestamp))
