"""Follows a URL as a browser would: through HTTP redirects, redirect pages and forwarding."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple
from urllib.parse import unquote

from sphinx_compiler_links.site.jump import MAX_HOPS
from sphinx_compiler_links.tasks.verify.address import Address, absolute, same_page
from sphinx_compiler_links.tasks.verify.answers import Answer, Once, read_answer
from sphinx_compiler_links.tasks.verify.requester import NoAnswerError, Requester


class Stop(NamedTuple):
    """One URL on a visit. `answer` is None if it is on a host that may not be asked."""

    url: str
    fragment: str
    answer: Answer | None

    def __str__(self) -> str:
        return f"{self.url}#{self.fragment}" if self.fragment else self.url


class Trouble(Enum):
    LOOP = "redirects in a loop"
    ENDLESS = f"redirects more than {MAX_HOPS} times"
    NO_ADDRESS = "redirects to something that is no web address"


class Visit(NamedTuple):
    stops: list[Stop]
    trouble: Trouble | None = None

    @property
    def end(self) -> Stop:
        return self.stops[-1]

    @property
    def hops(self) -> int:
        """Leaves out a host's respelling of one page's URL, which no maintainer can avoid."""
        pairs = zip(self.stops, self.stops[1:], strict=False)
        return sum(not same_page(before.url, after.url) for before, after in pairs)

    def __str__(self) -> str:
        stops = [str(stop) for stop in self.stops]
        return " -> ".join(stops if len(stops) <= 6 else [*stops[:4], "...", stops[-1]])


class Visitor:
    """Asks hosts other than the site's only with `external`."""

    def __init__(self, requester: Requester, address: Address, *, external: bool) -> None:
        self.address = address
        self.made_up_name = f"no-such-page-{secrets.token_hex(8)}"
        self._requester = requester
        self._external = external
        self._answer = Once(self._request)

    def visit(self, url: str, is_outside: Callable[[str], bool] = lambda url: False) -> Visit:
        """`is_outside` picks URLs that are not the site's, though they lie under its base."""
        stops: list[Stop] = []
        while len(stops) <= MAX_HOPS:
            url, _, fragment = url.partition("#")
            url = url if is_outside(url) else self.address.here(url)
            may_ask = self._external or self.address.is_on_host(url)
            stop = Stop(url, fragment, self._answer(url) if may_ask else None)
            is_repeated = any(earlier[:2] == stop[:2] for earlier in stops)
            stops.append(stop)
            if is_repeated:
                return Visit(stops, Trouble.LOOP)
            if (link := _link_onward(stop)) is None:
                return Visit(stops)
            if (onward := absolute(url, link)) is None:
                return Visit(stops, Trouble.NO_ADDRESS)
            url = onward
        return Visit(stops, Trouble.ENDLESS)

    def _request(self, url: str) -> Answer:
        try:
            reply = self._requester.get(url, self.address.auth_for(url), html_only=True)
        except NoAnswerError as error:
            return Answer(failure=error)
        return read_answer(url, reply)


def _link_onward(stop: Stop) -> str | None:
    answer, fragment = stop.answer, stop.fragment
    if answer is None:
        return None
    if (location := answer.location) is not None:
        return location if "#" in location or not fragment else f"{location}#{fragment}"
    if answer.jump is None or (answer.jump.is_live and unquote(fragment) in (answer.anchors or ())):
        return None
    return answer.jump.url_for(fragment)
