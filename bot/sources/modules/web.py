"""HTTP requests. Redirects are followed here, so that each hop is checked and gets only its own credentials."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin, urlsplit

from msgspec import Struct

from bot.sources.access import Access
from bot.sources.address import host_of
from bot.sources.modules.once import Outages
from bot.sources.trees.tree import HostDown, Unavailable

if TYPE_CHECKING:
    import requests

ANSWER_TIMEOUT_SECONDS = 15
DOWNLOAD_TIMEOUT_SECONDS = 120
MAX_REDIRECTS = 10
# A registry that limits requests by the second refuses part of a burst of downloads. Terraform asks again too.
THROTTLED_WAITS_SECONDS = (1, 2, 4)
MAX_PAGE_BYTES = 16 * 2**20


class Page(Struct, frozen=True):
    url: str
    status: int
    # Names are in lower case.
    headers: Mapping[str, str]
    body: bytes

    def link(self, target: str) -> str:
        try:
            return urljoin(self.url, target)
        except ValueError:
            raise Unavailable(f"{host_of(urlsplit(self.url))} answered with a malformed address") from None


Authorize = Callable[[str], str | None]


class Web:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._outages = Outages()
        self._sessions: dict[tuple[int, int], requests.Session] = {}

    def close(self) -> None:
        for session in self._sessions.values():
            session.close()

    def get(self, url: str, authorize: Authorize | None = None, max_bytes: int = MAX_PAGE_BYTES) -> Page:
        """Follows redirects; any answer but a success raises Unavailable."""
        for _ in range(MAX_REDIRECTS + 1):
            page = self.get_once(url, authorize(url) if authorize else None, max_bytes)
            if page.status not in (301, 302, 303, 307, 308) or "location" not in page.headers:
                return _successful(page)
            url = page.link(page.headers["location"])
        raise Unavailable(f"the download was redirected more than the limit of {MAX_REDIRECTS} times")

    def get_once(self, url: str, authorization: str | None, max_bytes: int = MAX_PAGE_BYTES) -> Page:
        self._access.check_url(url)
        host = host_of(urlsplit(url))
        request = partial(self._request, host, url, authorization, max_bytes)
        page = self._outages.attempt(host, request)
        for seconds in THROTTLED_WAITS_SECONDS:
            asked = page.headers.get("retry-after", "")
            wait = int(asked) if asked.isdecimal() else seconds
            if page.status != 429 or wait > max(THROTTLED_WAITS_SECONDS):
                break
            time.sleep(wait)
            page = self._outages.attempt(host, request)
        return page

    def _request(self, host: str, url: str, authorization: str | None, max_bytes: int) -> Page:
        # Imported late, because most runs need no network and it takes longer than they do.
        import requests

        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            if authorization:
                request.headers["Authorization"] = authorization
            return request

        # Left to itself, requests would take a login from ~/.netrc, as Terraform does for a user.
        auth = sign if authorization or self._access.restricted else None
        session = self._session()
        try:
            request = session.prepare_request(requests.Request("GET", url, auth=auth))
            options: Any = session.merge_environment_settings(url, {}, True, None, None)
            # The adapter, unlike the session, does not read a redirect's body without a bound.
            with session.get_adapter(url).send(request, timeout=ANSWER_TIMEOUT_SECONDS, **options) as response:
                headers = {name.lower(): value for name, value in response.headers.items()}
                body = _read_body(host, response, max_bytes) if response.status_code < 300 else b""
                return Page(url, response.status_code, headers, body)
        # The errors' own texts quote the URL, which may be signed.
        except requests.exceptions.SSLError:
            raise Unavailable(f"no secure connection to {host}: its certificate or protocol was refused") from None
        except requests.Timeout:
            raise HostDown(f"{host} did not answer within {ANSWER_TIMEOUT_SECONDS} seconds") from None
        except requests.ConnectionError as error:
            if "aborted" in str(error):
                raise Unavailable(f"{host} closed the connection", temporary=True) from None
            raise HostDown(f"{host} cannot be reached") from None
        except ValueError:
            raise Unavailable(f"an address or a token for {host} is malformed") from None
        except requests.RequestException:
            raise Unavailable(f"the answer of {host} broke off", temporary=True) from None

    def _session(self) -> requests.Session:
        import requests

        # Neither a thread nor a forked process may share another's connections.
        owner = os.getpid(), threading.get_ident()
        if owner not in self._sessions:
            session = self._sessions[owner] = requests.Session()
            session.headers["User-Agent"] = "foreshock"
        return self._sessions[owner]


def _read_body(host: str, response: requests.Response, max_bytes: int) -> bytes:
    def cut_off() -> None:
        with suppress(OSError, ValueError, RuntimeError):
            response.raw.shutdown()

    # The socket's time-out alone would let a server send one byte at a time for ever.
    deadline = time.monotonic() + DOWNLOAD_TIMEOUT_SECONDS
    timer = threading.Timer(DOWNLOAD_TIMEOUT_SECONDS, cut_off)
    timer.start()
    body = bytearray()
    try:
        for chunk in response.iter_content(2**16):
            body += chunk
            if len(body) > max_bytes:
                raise Unavailable(f"the answer of {host} is larger than the limit of {max_bytes // 2**20} MiB")
    finally:
        timer.cancel()
        if time.monotonic() >= deadline:
            raise HostDown(f"{host} did not finish its answer within {DOWNLOAD_TIMEOUT_SECONDS} seconds")
    return bytes(body)


def _successful(page: Page) -> Page:
    host = host_of(urlsplit(page.url))
    if page.status < 300:
        return page
    if page.status >= 500 or page.status in (408, 429):
        raise Unavailable(f"{host} answered with status {page.status}", temporary=True)
    if page.status in (401, 403):
        raise Unavailable(f"{host} refused access (status {page.status}); it may need a token")
    raise Unavailable(f"{host} does not have it, or shows it only with a token (status {page.status})")
