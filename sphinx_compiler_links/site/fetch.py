"""Downloads with a time-out, a limit on hops and a limit on size."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote, urljoin, urlsplit

import requests
import urllib3

from sphinx_compiler_links import __version__
from sphinx_compiler_links.files import MAX_BYTES, TOO_LARGE
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.links import without_credentials
from sphinx_compiler_links.site.jump import MAX_HOPS

T = TypeVar("T")

USER_AGENT = f"sphinx-compiler-links/{__version__}"
# What a request, or the reading of its body, can raise.
REQUEST_ERRORS = (OSError, ValueError, urllib3.exceptions.HTTPError)
TIME_OUTS = (TimeoutError, requests.Timeout, urllib3.exceptions.ReadTimeoutError)


class HostDownError(InputError):
    """The host gave no answer, or said that it cannot answer now. An earlier copy may serve."""


@dataclass(frozen=True)
class Client:
    """`certificates` is a CA bundle's path, or one for each host."""

    user_agent: str = USER_AGENT
    verify: bool = True
    certificates: str | Mapping[str, str] | None = None
    silence_seconds: float = 15
    total_seconds: float = 120

    def download(self, url: str) -> bytes:
        """The body at `url`. Raises `InputError`."""
        name = without_credentials(url)
        try:
            return in_time(self.total_seconds, lambda deadline: self._download(url, deadline))
        except InputError as error:
            raise type(error)(f"cannot fetch {name}: {error.message}", name) from None
        except TimeoutError:
            cause = f"timed out after {self.total_seconds:g} seconds"
        except TIME_OUTS:
            cause = f"timed out after {self.silence_seconds:g} seconds of silence"
        except REQUEST_ERRORS as error:
            cause = cause_of_failure(error)
        raise HostDownError(f"cannot fetch {name}: {cause}", name)

    def _download(self, url: str, deadline: float) -> bytes:
        with OneHopSession() as session:
            session.headers["User-Agent"] = self.user_agent
            for _ in range(MAX_HOPS + 1):
                with session.get(
                    url, stream=True, timeout=self.silence_seconds, verify=self._trusted(url)
                ) as response:
                    if response.status_code == 200:
                        return read_body(response, deadline)
                    if not response.is_redirect:
                        kind = HostDownError if may_pass(response.status_code) else InputError
                        raise kind(f"the server answered {response.status_code}")
                    url = urljoin(url, location_of(response))
        raise InputError(f"it redirects more than the limit of {MAX_HOPS} times")

    def _trusted(self, url: str) -> bool | str:
        bundle = self.certificates
        if isinstance(bundle, Mapping):
            parts = urlsplit(url)
            bundle = bundle.get(parts.netloc.rpartition("@")[2]) or bundle.get(parts.hostname or "")
        return self.verify and (bundle or True)


class OneHopSession(requests.Session):
    """Follows no redirect. requests would read a redirect's whole body, however long it is."""

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        return None


def in_time(seconds: float, work: Callable[[float], T]) -> T:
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


def read_body(response: requests.Response, deadline: float, limit: int = MAX_BYTES) -> bytes:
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


def location_of(response: requests.Response) -> str:
    """A redirect's target. Some servers send raw UTF-8, which `http.client` reads as Latin-1."""
    raw = response.headers["location"].strip().encode("latin-1", "replace")
    return quote(raw, safe="!#$%&'()*+,/:;=?@[]~|")


def may_pass(status: int) -> bool:
    """Whether the status says "not now", so that a later request may do better."""
    return status in {408, 429} or status >= 500


def cause_of_failure(error: Exception) -> str:
    """Words for one of `REQUEST_ERRORS` that is no time-out."""
    if isinstance(error, requests.exceptions.SSLError):
        return "its TLS certificate could not be verified"
    if isinstance(error, requests.ConnectionError | urllib3.exceptions.ProtocolError):
        return "the connection failed"
    if isinstance(error, urllib3.exceptions.DecodeError):
        return "its body is not packed as its headers say"
    return without_credentials(str(error))
