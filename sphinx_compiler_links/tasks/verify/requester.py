"""Single requests that are patient with a busy host, and give up on a dead one."""

from __future__ import annotations

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.site import fetch

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 60
# A body that nobody needs is still read up to this size, so that its connection can be reused.
_UNWANTED_BYTES = 1 << 16
# A host is taken for dead once this many URLs in a row have used up their retries.
_MAX_FAILURES = 20


@dataclass(frozen=True)
class Limits:
    jobs: int
    seconds: float
    retries: int


class Reply(NamedTuple):
    """`body` is None unless the status is 200 and the body was wanted."""

    status: int
    location: str | None = None
    body: bytes | None = None
    retry_after: float | None = None


class NoAnswerError(Exception):
    """Nothing is known of the URL: it may be fine. `code` is that of the finding."""

    def __init__(self, code: str, cause: str) -> None:
        super().__init__(cause)
        self.code = code
        self.cause = cause


@dataclass
class _Host:
    not_before: float = 0
    failures: int = 0
    last_code: str = ""


class Requester:
    """Safe to share between threads. Close it to end its pauses and its connections."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._hosts: dict[str, _Host] = {}
        self._closed = threading.Event()
        self._session = fetch.OneHopSession()
        self._session.headers["User-Agent"] = fetch.USER_AGENT
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(pool_maxsize=limits.jobs))

    def close(self) -> None:
        self._closed.set()
        self._session.close()

    def get(self, url: str, auth: tuple[bytes, bytes] | None, *, html_only: bool) -> Reply:
        """One hop. Raises `NoAnswerError`."""
        host = self._hosts.setdefault(urlsplit(url).netloc, _Host())
        if host.failures >= _MAX_FAILURES:
            cause = f"was not asked, since its host failed for {_MAX_FAILURES} URLs in a row"
            raise NoAnswerError(host.last_code, cause)
        for attempt in range(self._limits.retries + 1):
            self._pause(host, attempt)
            try:
                reply = self._once(url, auth, html_only)
            except InputError as error:
                raise NoAnswerError("unavailable", f"cannot be read: {error.message}") from None
            except NoAnswerError as error:
                failure = error
                continue
            if not fetch.may_pass(reply.status):
                host.failures = 0
                return reply
            failure = NoAnswerError("unavailable", f"answers {reply.status}")
            if (pause := reply.retry_after or 0) > _LONGEST_PAUSE_SECONDS:
                failure.cause += f", and asks for a pause of {pause:,.0f} seconds"
                break
            host.not_before = max(host.not_before, time.monotonic() + pause)
        host.last_code = failure.code
        host.failures += 1
        raise failure

    def _pause(self, host: _Host, attempt: int) -> None:
        """A `Retry-After` holds back every request to its host, not just the one that got it."""
        if attempt:
            backoff = _FIRST_PAUSE_SECONDS * 2 ** (attempt - 1)
            self._closed.wait(min(backoff, _LONGEST_PAUSE_SECONDS))
        while not self._closed.is_set():
            if (left := host.not_before - time.monotonic()) <= 0:
                return
            self._closed.wait(left)
        raise NoAnswerError("unavailable", "was not asked")

    def _once(self, url: str, auth: tuple[bytes, bytes] | None, html_only: bool) -> Reply:
        seconds = self._limits.seconds

        def request(deadline: float) -> Reply:
            with self._session.get(url, auth=auth, stream=True, timeout=seconds) as response:  # type: ignore[arg-type]
                return _reply(response, deadline, html_only)

        try:
            return fetch.in_time(seconds, request)
        except fetch.TIME_OUTS:
            raise NoAnswerError("timeout", f"timed out after {seconds:g} s") from None
        except fetch.REQUEST_ERRORS as error:
            cause = f"gave no answer: {fetch.cause_of_failure(error)}"
            raise NoAnswerError("unavailable", cause) from None


def _reply(response: requests.Response, deadline: float, html_only: bool) -> Reply:
    status, headers = response.status_code, response.headers
    if status == 200 and (not html_only or "html" in headers.get("content-type", "html").lower()):
        return Reply(status, body=fetch.read_body(response, deadline))
    if "content-length" in headers or "transfer-encoding" in headers:
        with suppress(InputError, *fetch.REQUEST_ERRORS):
            fetch.read_body(response, deadline, _UNWANTED_BYTES)
    location = fetch.location_of(response) if response.is_redirect else None
    return Reply(status, location, retry_after=_seconds(headers.get("retry-after", "").strip()))


def _seconds(retry_after: str) -> float | None:
    """The header holds either seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(retry_after):
            return mktime_tz(date) - time.time()
    return None
