"""HTTP to one forge and nowhere else."""

from __future__ import annotations

from typing import Any
from urllib.parse import urljoin

import requests

from bot.forges.base import Refused


class ForgeSession(requests.Session):
    """Left to itself, requests would carry a token in a header of the forge's own along a redirect to any host."""

    # The client libraries' errors drop the headers, which tell how long a rate limit lasts.
    last: requests.Response

    def __init__(self, url: str) -> None:
        super().__init__()
        self._home = f"{requests.Request('GET', url).prepare().url}".rstrip("/") + "/"

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        if not str(request.url).startswith(self._home):
            raise Refused("the forge's answer leads to another host, where the token is not sent")
        self.last = super().send(request, **options)
        return self.last

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        """Only a read is followed, and only on this forge, which is how it answers for a repository that has moved."""
        target = super().get_redirect_target(resp)
        stays = target and resp.request.method == "GET" and urljoin(resp.url, target).startswith(self._home)
        return target if stays else None
