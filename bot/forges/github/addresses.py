"""GitHub's API has one address and its pages have another."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from bot.forges.kind import NAME

PUBLIC_API = "https://api.github.com"
PULL_PATH = re.compile(rf"/({NAME}/{NAME})/pull/(\d{{1,10}})(?:[/.].*)?", re.ASCII)


def web_url(api_url: str) -> str:
    parts = urlsplit(api_url.rstrip("/"))
    host = parts.netloc if parts.path else parts.netloc.removeprefix("api.")
    return f"{parts.scheme}://{host}{parts.path.removesuffix('/api/v3')}"


def api_url(origin: str) -> str:
    return PUBLIC_API if urlsplit(origin).netloc == "github.com" else f"{origin}/api/v3"
