"""Where a visitor ends: through HTTP redirects, redirect pages and forwarded anchors."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from itertools import pairwise
from typing import NamedTuple, Protocol
from urllib.parse import unquote

from sphinx_compiler_links.site.page import Page
from sphinx_compiler_links.site.url import SiteUrls, Url

# Browsers give up after this many redirects.
MAX_HOPS = 20
# The statuses that come with the whole of what was asked for. 203 is a proxy's 200.
FOUND = frozenset({200, 203})


class Failure(NamedTuple):
    """Why nothing is known of a URL, which may be fine. `cause` follows the URL in a message."""

    code: str
    cause: str
    # Whether a later request may do better.
    may_pass: bool = True


class Response(NamedTuple):
    """What a URL answers. Each store fills in what it knows."""

    status: int = 0
    location: str | None = None
    page: Page | None = None
    # In a folder: the file that answers.
    file: str | None = None
    # Over HTTP: the body of a download, or else a digest of the text that a visitor sees.
    body: bytes | None = None
    text_digest: bytes | None = None
    failure: Failure | None = None
    # Over HTTP: the type of a body that is no page, and whether there is nothing to see.
    media_type: str = ""
    is_empty: bool = False


class Store(Protocol):
    """A served site: a `FolderStore` or an `HttpStore`."""

    @property
    def urls(self) -> SiteUrls: ...

    def get(self, url: Url) -> Response | None:
        """None for a URL that is not this store's to ask."""


class Stop(NamedTuple):
    """One URL on a visit. `response` is None if it could not be asked."""

    url: Url
    response: Response | None

    @property
    def page(self) -> Page | None:
        return self.response.page if self.response else None

    @property
    def is_dead(self) -> bool:
        return self.response is not None and self.response.status not in FOUND

    @property
    def has_anchor(self) -> bool:
        """Whether the fragment leads somewhere. Only a page can be known to lack it."""
        return self.page is None or self.page.has(self.url.fragment)

    @property
    def has_id(self) -> bool:
        """Whether the page has the fragment as an id, which keeps our script from forwarding it."""
        return self.page is not None and unquote(self.url.fragment) in self.page.anchors


class Trouble(Enum):
    LOOP = "redirects in a loop"
    ENDLESS = f"redirects more than {MAX_HOPS} times"
    NO_ADDRESS = "redirects to something that is no web address"


class Visit(NamedTuple):
    """The URLs that a visitor passes, and why the way has no end, if it has none.

    A shared table that sends the visitor on is part of the page before it, and no stop.
    """

    stops: list[Stop]
    trouble: Trouble | None = None
    # The stops whose fragment has its place in such a table.
    listed: tuple[Url, ...] = ()

    @property
    def end(self) -> Stop:
        return self.stops[-1]

    @property
    def is_redirected(self) -> bool:
        return len(self.stops) > 1

    @property
    def arrives(self) -> bool:
        """Whether it comes to rest at something that answers, or that could not be asked."""
        return not self.trouble and not self.end.is_dead

    @property
    def dropped_fragment(self) -> str:
        """The first fragment that a redirect page neither passed on nor had a place for."""
        for stop, onward in pairwise(self.stops):
            redirect, fragment = stop.page and stop.page.redirect, stop.url.fragment
            is_kept = not fragment or stop.url.anchor == onward.url.anchor
            is_placed = is_kept or stop.url in self.listed
            if redirect and not is_placed and not redirect.accounts_for(fragment):
                return fragment
        return ""


def visit(store: Store, url: Url, locate: Callable[[Url], Url] | None = None) -> Visit:
    """`locate` says where to ask for a URL, as with a preview of a published site."""
    stops: list[Stop] = []
    listed: tuple[Url, ...] = ()
    # How many stops there were when one handed the visitor to a shared table.
    handed_over = 0
    while len(stops) <= MAX_HOPS:
        url = locate(url) if locate else url
        stop = Stop(url, store.get(url))
        is_repeated = stop in stops
        stops.append(stop)
        if is_repeated:
            return Visit(stops, Trouble.LOOP, listed)
        goes_on, onward = _next_url(stop, store.urls)
        if onward is None:
            return Visit(stops, Trouble.NO_ADDRESS if goes_on else None, listed)
        if redirect := stop.page and stop.page.redirect:
            if handed_over and redirect.is_shared_table:
                del stops[handed_over:]
                if unquote(stops[-1].url.fragment) in redirect.sections:
                    listed += (stops[-1].url,)
                handed_over = 0
            else:
                handed_over = len(stops) if redirect.hands_over(url.fragment) else 0
        url = onward
    return Visit(stops, Trouble.ENDLESS, listed)


def _next_url(stop: Stop, urls: SiteUrls) -> tuple[bool, Url | None]:
    """Whether the visitor is sent on, and to which web address."""
    url, response = stop
    if response is None:
        return False, None
    if (location := response.location) is not None:
        # Unlike a page, a server passes on the fragment without knowing of it.
        fragment = "" if "#" in location else f"#{url.fragment}"
        return True, Url.parse(location + fragment, url)
    redirect = response.page.redirect if response.page else None
    if redirect is None or (redirect.is_live and stop.has_id):
        return False, None
    if (link := redirect.link_for(url.fragment)) is None:
        return False, None
    # A server would first have added the last `/` to a folder's URL.
    return True, redirect.url_of(link, urls.of_file(response.file) if response.file else url)
