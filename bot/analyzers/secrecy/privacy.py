"""What a root has from modules that some readers of the review may not read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from bot.diff.change import Change
from bot.patterns import deferred
from bot.sources.trees.tree import text_of
from bot.terraform.addresses import show
from bot.terraform.config.language.schema import KNOWN_NAMES
from bot.terraform.eval.root import Root

_WORD = deferred(r"[^\W_]+")
_STEP = deferred(r'((?:data\.|ephemeral\.)?[\w-]+\.[\w-]+)(\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\])?(?:\.|\Z)')
# What addresses, provider sources and edits are made of, besides the names of the language's blocks and arguments.
_KEYWORDS = "var local each key item in toset true false null hashicorp builtin registry opentofu io org tf retired"


def words_of(text: str) -> set[str]:
    """Small numbers are indices, counts and versions, which name nothing."""
    return {word for word in _WORD.findall(text.lower()) if not re.fullmatch(r"v?\d{1,4}", word)}


class Privacy(Struct, frozen=True):
    """Anything may have come out of a private module, so only words that the repository itself has are shown."""

    # The calls whose code is private, such as "module.m". The root module, which a wrapper may fetch, is "".
    calls: frozenset[str] = frozenset()
    public_words: frozenset[str] = frozenset()

    def __or__(self, other: Privacy) -> Privacy:
        return Privacy(self.calls | other.calls, self.public_words | other.public_words)

    def is_public(self, text: str) -> bool:
        """Whether quoted text has only the repository's words, and no address inside a private module."""
        starts = (match.start() for match in re.finditer(r"(?<![\w.-])module\.", text))
        is_inside = any(self._call_around(text[start:]) for start in starts)
        return not is_inside and words_of(text) <= self.public_words

    def public_part(self, address: str) -> str | None:
        """The start of an address that may be shown, or None if all of it may."""
        if "" in self.calls:
            return ""
        call = self._call_around(address)
        for step in _STEP.finditer(call or address):
            if not words_of(step[1]) <= self.public_words:
                return address[: step.start()].removesuffix(".")
            if step[2] and not words_of(step[2]) <= self.public_words:
                return address[: step.start(2)]
        return call

    def _call_around(self, address: str) -> str | None:
        position, names = 0, []
        while (step := _STEP.match(address, position)) and step[0].endswith("."):
            position = step.end()
            names.append(step[1])
            if ".".join(names) in self.calls:
                return address[: position - 1] if address[position : position + 1].isalpha() else None
        return None


def privacy_of(change: Change) -> Privacy:
    """To be asked once the rules have run, when it is known which data files the root reads."""
    roots = change.base, change.head
    calls = {
        show(node.path)
        for root in roots
        for node in root.nodes.values()
        if node.code and node.code.is_private and not (node.parent and node.parent.code and node.parent.code.is_private)
    }
    if not calls:
        return Privacy()
    texts = [_KEYWORDS, *KNOWN_NAMES, change.path, change.head.deployment]
    for root, tree in zip(roots, (change.trees.old, change.trees.new), strict=True):
        workdir = root.environment.workdir
        for path in {*_own_paths(root), *workdir.asked, *filter(workdir.touches, change.changed)}:
            texts += path, text_of(tree, path).decode(errors="replace")
        texts += _public_modules(root)
    return Privacy(frozenset(calls), frozenset(words_of("\n".join(texts))))


def _own_paths(root: Root) -> Iterable[str]:
    files = (file.path for _, module in root.loaded for file in module.files if file.local)
    locked = (entry.site.path for entry in root.lock.entries.values())
    return *files, *locked, *root.inputs.paths, *(site.path for site in root.description.trail)


def _public_modules(root: Root) -> Iterator[str]:
    """That a private module calls a public one is itself private."""
    for node, module in root.loaded:
        if not any(caller.code and caller.code.is_private for caller in node.lineage()):
            for file in module.files:
                if node.code and not file.local:
                    yield f"{file.path} {text_of(node.code.tree, file.path).decode(errors='replace')}"
