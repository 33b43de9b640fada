"""A site over HTTP: patient with a busy host, and with a limit on time, hops and size."""

from __future__ import annotations

import hashlib
import http.client
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, unquote, unquote_to_bytes

import requests
import urllib3
from requests.adapters import HTTPAdapter

from sphinx_compiler_links import __version__
from sphinx_compiler_links.files import MAX_BYTES, TOO_LARGE, Text
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.site.content import visible_text
from sphinx_compiler_links.site.pace import Pace
from sphinx_compiler_links.site.page import Page, parse_page
from sphinx_compiler_links.site.redirect import with_refresh_header
from sphinx_compiler_links.site.url import SiteUrls, Url, without_credentials
from sphinx_compiler_links.site.visit import (
    FOUND,
    MAX_HOPS,
    Failure,
    Response,
    Trouble,
    Visit,
    visit,
)

T = TypeVar("T")

USER_AGENT = f"sphinx-compiler-links/{__version__}"

# What a request, or the reading of its body, can raise.
_REQUEST_ERRORS = (OSError, ValueError, urllib3.exceptions.HTTPError)
_SILENCE = (requests.Timeout, urllib3.exceptions.ReadTimeoutError)
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 60
# A body that is no page is read up to this size: to reuse its connection, and to know it again.
_SMALL_BYTES = 1 << 16
_MAX_INTERIM_RESPONSES = 100
# What a visitor gets who is not let in. S3 also says 403 for a file that it lacks.
_REFUSALS = frozenset({401, 403})
# The headers with which Cloudflare, AWS and Vercel mark the answer of a bot check.
_BOT_CHECKS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")
# A host is taken for dead once this many URLs in a row have used up their retries.
_MAX_FAILURES = 20
_NOT_ASKED = Response(failure=Failure("unavailable", "was not asked"))


class HostDownError(InputError):
    """The host gave no answer, or said that it cannot answer now. An earlier copy may serve."""


@dataclass(frozen=True)
class Client:
    """How to make requests. `certificates` is a CA bundle's path, or one for each host."""

    user_agent: str = USER_AGENT
    verify: bool = True
    certificates: str | Mapping[str, str] | None = None
    silence_seconds: float = 15
    total_seconds: float = 120
    retries: int = 2
    jobs: int = 1
    # A build should not sit out a silent host three times.
    retries_timeouts: bool = False
    pace: Pace = field(default_factory=Pace, compare=False)

    def download(self, location: str) -> bytes:
        """The body at a URL, on whichever host it redirects to. Raises `InputError`."""
        url, name = Url.of(location), without_credentials(location)
        with closing(HttpStore(self, SiteUrls(location), url.credentials, True)) as store:
            try:
                visited = _in_time(self.total_seconds, lambda _deadline: store.download(url))
            except TimeoutError:
                raise HostDownError(f"cannot fetch {name}: {self.too_slow}", name) from None
        response = visited.end.response or Response()
        if response.body is not None:
            return response.body
        if visited.trouble:
            is_endless = visited.trouble is not Trouble.NO_ADDRESS
            cause = f"redirects more than the limit of {MAX_HOPS} times"
            cause = f"it {cause if is_endless else visited.trouble.value}"
        elif response.status or not response.failure:
            cause = f"the server answered {response.status}"
        else:
            cause = f"it {response.failure.cause}"
        kind = HostDownError if response.failure and response.failure.may_pass else InputError
        raise kind(f"cannot fetch {name}: {cause}", name)

    @property
    def too_slow(self) -> str:
        return f"timed out after {self.total_seconds:g} seconds"

    def trusted(self, url: Url) -> bool | str:
        bundle = self.certificates
        if isinstance(bundle, Mapping):
            bundle = bundle.get(url.host) or bundle.get(url.host.rpartition(":")[0].strip("[]"))
        return self.verify and (bundle or True)


@dataclass
class _HostState:
    """How a host has answered so far, and when it may be asked again."""

    not_before: float = 0
    failures: int = 0
    last_code: str = ""
    # The last URL that was served. A redirect shows less, since it may come before a bot check.
    served: Url | None = None


class _Reply(NamedTuple):
    response: Response
    # The seconds that the host asks us to wait.
    pause: float = 0


class HttpStore:
    """A served site over HTTP.

    Asks other hosts than the site's only with `external`. It is safe to share between threads.
    Close it to end its pauses and its connections.
    """

    def __init__(self, client: Client, urls: SiteUrls, credentials: str, external: bool) -> None:
        self.urls = urls
        self._client, self._credentials, self._external = client, credentials, external
        self._hosts: dict[str, _HostState] = {}
        self._locks: dict[str, threading.Lock] = {}
        self._responses: dict[str, Response] = {}
        self._closed = threading.Event()
        self._session = _OneHopSession()
        self._session.headers["User-Agent"] = client.user_agent
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, _Adapter(pool_maxsize=client.jobs))

    def close(self) -> None:
        self._closed.set()
        self._session.close()

    def get(self, url: Url) -> Response | None:
        """Each URL is requested once, and threads that want it wait for the first of them."""
        if not self._external and not url.is_on_host_of(self.urls.root):
            return None
        with self._locks.setdefault(url.address, threading.Lock()):
            if url.address not in self._responses:
                self._responses[url.address] = self._request(url, as_page=True)
            return self._responses[url.address]

    def download(self, url: Url, *, external: bool = True) -> Visit:
        """A visit that keeps the body at its end, and follows only the server's redirects."""

        def get(hop: Url) -> Response | None:
            may_ask = external or hop.is_on_host_of(self.urls.root)
            return self._request(hop, as_page=False) if may_ask else None

        return visit(_Downloads(self.urls, get), url)

    def _request(self, url: Url, *, as_page: bool) -> Response:
        host = self._hosts.setdefault(url.host, _HostState())
        if host.failures >= _MAX_FAILURES:
            cause = f"was not asked, since its host failed for {_MAX_FAILURES} URLs in a row"
            return Response(failure=Failure(host.last_code, cause))
        for attempt in range(self._client.retries + 1):
            if not self._pause(host, attempt):
                return _NOT_ASKED
            response, pause = self._once(url, as_page)
            if as_page and response.status in _REFUSALS and not response.failure:
                response, pause = self._after_refusal(url, host, response)
            if response.status in FOUND:
                host.served = url
            if response.failure is None or not response.failure.may_pass:
                host.failures = 0
                return response
            failure = response.failure
            if pause > _LONGEST_PAUSE_SECONDS:
                cause = f"{failure.cause}, and asks for a pause of {pause:,.0f} seconds"
                failure = failure._replace(cause=cause)
                break
            host.not_before = max(host.not_before, time.monotonic() + pause)
            if failure.code == "timeout" and not self._client.retries_timeouts:
                break
        host.last_code = failure.code
        host.failures += 1
        return response._replace(failure=failure)

    def _after_refusal(self, url: Url, host: _HostState, refusal: Response) -> _Reply:
        """A refusal is the URL's fault only if it lasts while the host serves another one."""
        other = host.served or (self.urls.root if url.is_on_host_of(self.urls.root) else None)
        if other and self._once(other, True).response.status in FOUND:
            return self._once(url, True)
        cause = f"answers {refusal.status}, and its host may be refusing this client"
        return _Reply(refusal._replace(failure=Failure("unavailable", cause)))

    def _pause(self, host: _HostState, attempt: int) -> bool:
        """A `Retry-After` holds back every request to its host. False once the store is closed."""
        if attempt:
            backoff = _FIRST_PAUSE_SECONDS * 2 ** (attempt - 1)
            self._closed.wait(min(backoff, _LONGEST_PAUSE_SECONDS))
        while not self._closed.is_set() and (left := host.not_before - time.monotonic()) > 0:
            self._closed.wait(left)
        return not self._closed.is_set()

    def _once(self, url: Url, as_page: bool) -> _Reply:
        """The wait for its turn is no part of a request's time."""
        with self._client.pace.turn(url.host, self._closed):
            return _Reply(_NOT_ASKED) if self._closed.is_set() else self._ask(url, as_page)

    def _ask(self, url: Url, as_page: bool) -> _Reply:
        client = self._client
        try:
            answer, body = _in_time(client.total_seconds, partial(self._send, url, as_page))
        except InputError as error:
            failure = Failure("unavailable", f"cannot be read: {error.message}", may_pass=False)
        except TimeoutError:
            failure = Failure("timeout", client.too_slow)
        except _SILENCE:
            cause = f"timed out after {client.silence_seconds:g} seconds of silence"
            failure = Failure("timeout", cause)
        except _REQUEST_ERRORS as error:
            failure = Failure("unavailable", f"gave no answer: {_cause_of_failure(error)}")
        else:
            client.pace.learn(url.host, answer.headers, body or b"")
            pause = _seconds(answer.headers.get("retry-after", "").strip())
            return _Reply(_response(url, answer, body, as_page), pause)
        return _Reply(Response(failure=failure))

    def _send(
        self, url: Url, as_page: bool, deadline: float
    ) -> tuple[requests.Response, bytes | None]:
        """The body is None if it is neither needed nor small."""
        with self._session.get(
            url.address,
            auth=self._auth_for(url),  # type: ignore[arg-type]
            stream=True,
            timeout=self._client.silence_seconds,
            verify=self._client.trusted(url),
        ) as answer:
            headers, is_found = answer.headers, answer.status_code in FOUND
            if is_found and (not as_page or _may_be_html(answer)):
                return answer, _read_body(answer, deadline)
            if is_found or "content-length" in headers or "transfer-encoding" in headers:
                with suppress(InputError, *_REQUEST_ERRORS):
                    return answer, _read_body(answer, deadline, _SMALL_BYTES)
            return answer, None

    def _auth_for(self, url: Url) -> tuple[bytes, bytes] | None:
        """Never for another host, and never in the clear if the site's URL was not."""
        root = self.urls.root
        is_safe = url.is_on_host_of(root) and (url.scheme == "https" or root.scheme == "http")
        user, _, password = self._credentials.partition(":")
        pair = unquote_to_bytes(user), unquote_to_bytes(password)
        return pair if self._credentials and is_safe else None


@dataclass
class _Downloads:
    """A `Store` whose responses keep their bodies."""

    urls: SiteUrls
    request: Callable[[Url], Response | None]

    def get(self, url: Url) -> Response | None:
        return self.request(url)


def _media_type(answer: requests.Response) -> str:
    return answer.headers.get("content-type", "").partition(";")[0].strip().lower()


def _may_be_html(answer: requests.Response) -> bool:
    """With no type, a browser looks at the body."""
    return not _media_type(answer) or "html" in _media_type(answer)


def _reads_as_html(body: bytes) -> bool:
    """Whatever its type says, and not as packed data, JSON or a storage service's XML error."""
    text = Text.of(body)
    start = text.content[:1024].lstrip().lower()
    is_data = start.startswith((b'{"', b"{\n", b'{ "', b"[{", b"\x1f\x8b"))
    is_xml = start.startswith(b"<?xml") and b"html" not in start
    return b"<" in text.content and not is_data and not is_xml


def _response(url: Url, answer: requests.Response, body: bytes | None, as_page: bool) -> Response:
    status = answer.status_code
    if answer.is_redirect:
        return Response(status, _location_of(answer))
    if status in FOUND:
        return _as_seen(url, answer, body) if as_page else Response(status, body=body)
    if any(name in answer.headers for name in _BOT_CHECKS):
        return Response(status, failure=Failure("unavailable", f"answers {status} (a bot check)"))
    # 202 means "not yet".
    if status in {202, 408, 429} or status >= 500:
        return Response(status, failure=Failure("unavailable", f"answers {status}"))
    return Response(status)


def _as_seen(url: Url, answer: requests.Response, body: bytes | None) -> Response:
    """The digest is equal for bodies that read the same, whichever path each was asked by."""
    if answer.headers.get("content-disposition", "").strip().lower().startswith("attachment"):
        return Response(answer.status_code, media_type="a download", is_empty=body == b"")
    if body and _may_be_html(answer) and _reads_as_html(body):
        page, text, media_type = parse_page(body), visible_text(body), ""
    else:
        page, text = Page(), (body or b"").decode(errors="replace")
        media_type = "bare text" if _may_be_html(answer) else _media_type(answer)
    page.redirect = with_refresh_header(page.redirect, answer.headers.get("refresh", ""))
    is_empty = body is not None and not (text.strip() or page.links or page.redirect)
    page.forget_links()
    # A "not found" page may repeat the path.
    if len(url.path) > 1:
        text = text.replace(url.path, "").replace(unquote(url.path), "")
    return Response(
        answer.status_code,
        page=page if page.redirect or not media_type else None,
        text_digest=hashlib.sha256(text.encode(errors="replace")).digest() if body else None,
        media_type=media_type,
        is_empty=is_empty,
    )


def _seconds(retry_after: str) -> float:
    """The header holds either seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(retry_after):
            return mktime_tz(date) - time.time()
    return 0


class _OneHopSession(requests.Session):
    """Follows no redirect. requests would read a redirect's whole body, however long it is."""

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        return None


class _FinalResponse(http.client.HTTPResponse):
    """Reads past interim responses such as 103 Early Hints. Python skips only 100 Continue."""

    def begin(self) -> None:
        for _ in range(_MAX_INTERIM_RESPONSES):
            super().begin()
            if self.status >= 200:
                return
            self.headers = None  # type: ignore[assignment]
        raise http.client.HTTPException("too many interim responses")


class _Adapter(HTTPAdapter):
    """Makes every connection use `_FinalResponse`."""

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The one hook that sees each pool before it connects, in every release of requests."""
        conn.ConnectionCls = _with_final_response(type(conn).ConnectionCls)
        super().cert_verify(conn, url, verify, cert)  # type: ignore[no-untyped-call]


@cache
def _with_final_response(connection: type) -> type:
    return type(connection.__name__, (connection,), {"response_class": _FinalResponse})


def _in_time(seconds: float, work: Callable[[float], T]) -> T:
    """Run `work(deadline)`, and raise `TimeoutError` at the deadline.

    A socket's time-out covers neither a name look-up nor headers that come a byte at a time, so
    the work has a thread of its own, which can be left behind.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work(time.monotonic() + seconds))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    if not wait([outcome], seconds).done:
        raise TimeoutError
    return outcome.result()


def _read_body(response: requests.Response, deadline: float, limit: int = MAX_BYTES) -> bytes:
    """The unpacked body. Raises `InputError` past the limit, and `TimeoutError`."""
    announced = response.headers.get("content-length", "")
    if announced.isdecimal() and int(announced) > limit:
        raise InputError(TOO_LARGE)
    body = bytearray()
    # read1 returns what has arrived, so a server that drips bytes still meets the deadline.
    while chunk := response.raw.read1(1 << 16, decode_content=True):
        body += chunk
        if len(body) > limit:
            raise InputError(TOO_LARGE)
        if time.monotonic() > deadline:
            raise TimeoutError
    return bytes(body)


def _location_of(response: requests.Response) -> str:
    """A redirect's target. Some servers send raw UTF-8, which `http.client` reads as Latin-1."""
    raw = response.headers["location"].strip().encode("latin-1", "replace")
    return quote(raw, safe="!#$%&'()*+,/:;=?@[]~|")


def _cause_of_failure(error: Exception) -> str:
    """Words for one of `_REQUEST_ERRORS` that is no time-out."""
    if isinstance(error, requests.exceptions.SSLError):
        return "its TLS certificate could not be verified"
    if isinstance(error, requests.ConnectionError | urllib3.exceptions.ProtocolError):
        return "the connection failed"
    if isinstance(error, urllib3.exceptions.DecodeError):
        return "its body is not packed as its headers say"
    return without_credentials(str(error))
