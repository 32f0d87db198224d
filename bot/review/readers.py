"""Whose access a review has to other repositories on the forge.

The bot can read more than the author of a pull request, and must not tell them what it finds there.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from bot.commenter.commands import lenders
from bot.commenter.markers import recall
from bot.forges import connect
from bot.forges.base import Connection, Forge, ForgeError, Pull, Refused, Visibility
from bot.sources.trees.tree import Tree, Unavailable
from bot.terraform.config.files import CONFIG_SUFFIXES

_NAMING_FILES = (*CONFIG_SUFFIXES, ".hcl", ".gitmodules")


@dataclass
class Readers:
    # Holds an installation's token, never an App's key.
    connection: Connection
    pull: Pull
    visibility: Visibility
    # The target branch, once the analysis has it.
    target: Tree | None = None
    # The repositories that were asked for and that the author cannot read, in lower case.
    wanted: set[str] = field(default_factory=set)
    # The modules that were read from those.
    _borrowed: list[Tree] = field(default_factory=list)

    def may_read(self, host: str, repository: str) -> bool:
        with self.asking() as forge:
            if forge.can_read(repository, self.pull.author):
                return True
            self.wanted.add(repository.lower())
            address = _address(forge.web_url, repository)
            nested = any(tree.search(address, _NAMING_FILES) for tree in self._borrowed)
            # A bot is no member of anything. It gets what the repository already uses, and no more, since people can
            # push to its branch.
            if is_house_bot(forge, self.pull) and (
                nested or (self.target and self.target.search(address, _NAMING_FILES))
            ):
                return True
            memory = recall(forge.comments(self.pull))
            return any(
                forge.can_write(self.pull.ref.repository, comment.author)
                and forge.can_read(repository, comment.author)
                and not forge.was_edited(self.pull, comment)
                for comment in lenders(memory, None if nested else repository)
            )

    def opened(self, repository: str, tree: Tree) -> None:
        if repository.lower() in self.wanted:
            self._borrowed.append(tree)

    def may_show(self, host: str, repository: str) -> bool:
        with self.asking() as forge:
            try:
                return forge.visibility(repository) >= self.visibility
            except Refused:
                return False

    @contextmanager
    def asking(self) -> Iterator[Forge]:
        """A client of its own, since modules are fetched on several threads."""
        try:
            yield connect(self.connection)
        except ForgeError as error:
            raise Unavailable(f"could not ask who may read it: {error}", temporary=True) from None


def is_house_bot(forge: Forge, pull: Pull) -> bool:
    """Such as Renovate or Dependabot. Its branch shows that the repository lets it push."""
    return not pull.from_fork and forge.is_bot(pull.author)


def _address(web_url: str, repository: str) -> re.Pattern[bytes]:
    """Over HTTP or SSH."""
    home = urlsplit(web_url)
    host, prefix, name = map(re.escape, (home.hostname or "", home.path, repository))
    return re.compile(rf'(?i)(?<![\w.-]){host}(?::\d+)?(?:{prefix})?[/:]{name}(?:\.git)?(?=[/?"\s])'.encode())
