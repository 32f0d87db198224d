"""Packages that are served over HTTP."""

from __future__ import annotations

import hashlib
import re
from html.parser import HTMLParser

from bot.sources.address import ArchiveSource
from bot.sources.modules.archives import snapshot_of_archive
from bot.sources.modules.web import Authorize, Web
from bot.sources.trees.tree import Unavailable

MAX_ARCHIVE_BYTES = 128 * 2**20


def download_archive(web: Web, source: ArchiveSource, authorize: Authorize | None) -> bytes:
    """Fetches an archive and returns it as a snapshot."""
    assert source.format
    content = web.get(source.url, authorize, MAX_ARCHIVE_BYTES).body
    if source.checksum and (given := re.fullmatch(r"(md5|sha1|sha256|sha512):(\w+)", source.checksum)):
        actual = hashlib.new(given[1], content, usedforsecurity=False).hexdigest()
        if actual != given[2].lower():
            raise Unavailable(f"the archive does not match its {given[1]} checksum")
    return snapshot_of_archive(content, source.format)


def ask_for_source(web: Web, source: ArchiveSource, authorize: Authorize | None) -> str:
    """The module source that a page names, in a header or in a meta tag."""
    page = web.get(f"{source.url}{'&' if '?' in source.url else '?'}terraform-get=1", authorize)
    named = page.headers.get("x-terraform-get")
    if not named:
        reader = _MetaReader()
        reader.feed(page.body.decode(errors="replace").replace("<![", ""))
        named = reader.source
    if not named:
        raise Unavailable(f"{source} is no archive, and names no module source")
    return named


class _MetaReader(HTMLParser):
    source: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "meta" and dict(attrs).get("name") == "terraform-get":
            self.source = self.source or dict(attrs).get("content")
