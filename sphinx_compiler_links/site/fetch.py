"""Downloads with a time-out, a limit on hops and a limit on size."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from sphinx_compiler_links import __version__
from sphinx_compiler_links.files import MAX_BYTES, TOO_LARGE
from sphinx_compiler_links.findings import InputError

MAX_HOPS = 20
USER_AGENT = f"sphinx-compiler-links/{__version__}"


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
            return self._download(url, time.monotonic() + self.total_seconds)
        except InputError as error:
            raise type(error)(f"cannot fetch {name}: {error.message}", name) from None
        except requests.exceptions.SSLError:
            cause = "its TLS certificate could not be verified"
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            cause = f"timed out after {self.silence_seconds:g} seconds of silence"
        except (requests.ConnectionError, urllib3.exceptions.ProtocolError):
            cause = "the connection failed"
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            cause = without_credentials(str(error))
        raise HostDownError(f"cannot fetch {name}: {cause}", name)

    def _download(self, url: str, deadline: float) -> bytes:
        with OneHopSession() as session:
            session.headers["User-Agent"] = self.user_agent
            for _ in range(MAX_HOPS + 1):
                with session.get(
                    url, stream=True, timeout=self.silence_seconds, verify=self._trusted(url)
                ) as response:
                    if not response.is_redirect:
                        return self._body(response, deadline)
                    url = urljoin(url, response.headers["location"])
        raise InputError(f"it redirects more than the limit of {MAX_HOPS} times")

    def _trusted(self, url: str) -> bool | str:
        bundle = self.certificates
        if isinstance(bundle, Mapping):
            parts = urlsplit(url)
            bundle = bundle.get(parts.netloc.rpartition("@")[2]) or bundle.get(parts.hostname or "")
        return self.verify and (bundle or True)

    def _body(self, response: requests.Response, deadline: float) -> bytes:
        if response.status_code != 200:
            passing = response.status_code in {408, 429} or response.status_code >= 500
            message = f"the server answered {response.status_code}"
            raise HostDownError(message) if passing else InputError(message)
        announced = response.headers.get("content-length", "")
        if announced.isdecimal() and int(announced) > MAX_BYTES:
            raise InputError(TOO_LARGE)
        body = bytearray()
        # read1 returns what has arrived, so a server that drips bytes still meets the deadline.
        while chunk := response.raw.read1(1 << 16, decode_content=True):
            body += chunk
            if len(body) > MAX_BYTES:
                raise InputError(TOO_LARGE)
            if time.monotonic() > deadline:
                raise HostDownError(f"timed out after {self.total_seconds:g} seconds")
        return bytes(body)


class OneHopSession(requests.Session):
    """Follows no redirect. requests would read a redirect's whole body, however long it is."""

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        return None


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]*@", "", text)
