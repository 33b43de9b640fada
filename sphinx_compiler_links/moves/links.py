"""Absolute URLs: the resolver behind a site's bases, its presets and other sites' moves."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, urljoin

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.layout import Layout, with_query
from sphinx_compiler_links.moves.names import HREF, Place, is_url, normal_url, quote_url, shown
from sphinx_compiler_links.moves.presets import PresetSite
from sphinx_compiler_links.moves.resolver import Outcome, Resolution, Resolver
from sphinx_compiler_links.moves.table import Table

_URL = re.compile(r"(https?://)([^/?#]+)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.I | re.S)
_MAX_SITES_ON_A_CHAIN = 20


class Link(NamedTuple):
    """Where a legacy URL leads. `guessed`: a wildcard applied, and nothing says what is live."""

    url: str
    guessed: bool = False


@dataclass(frozen=True)
class Bases:
    """The base URLs of a site, each with a last `/`. Legacy ones become the first current one."""

    current: tuple[str, ...] = ()
    legacy: tuple[str, ...] = ()


def base_url(text: str) -> str:
    """A base URL in normal spelling. Raises `InputError`."""
    url = normal_url(text.strip())
    if "?" in url or "#" in url:
        raise InputError(f"{shown(text)} is no base URL, since it has a query or a fragment")
    return url if url.endswith("/") else f"{url}/"


def is_remote(location: str) -> bool:
    """`is_url` for text that is not yet in normal spelling."""
    return is_url(location.lower())


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def without_default_port(host: str) -> str:
    """The scheme does not count, so both default ports go."""
    return host.removesuffix(":443").removesuffix(":80")


def path_below(base: str, url: str) -> str | None:
    """The rest of a URL below a base, or None. Scheme, default port and encoding do not count."""
    host, *folders = base.removesuffix("/").split("/")[2:]
    parts = url.split("/", len(folders) + 3)[2:]
    if not parts or without_default_port(parts[0].lower()) != without_default_port(host):
        return None
    is_below = [*map(unquote, parts[1 : len(folders) + 1])] == [*map(unquote, folders)]
    return "".join(parts[len(folders) + 1 :]) if is_below else None


class _Url(NamedTuple):
    scheme: str
    host: str
    path: str
    query: str
    fragment: str

    @classmethod
    def parse(cls, text: str) -> _Url | None:
        found = _URL.fullmatch(text)
        if not found:
            return None
        scheme, host, path, query, fragment = found.groups("")
        return cls(scheme.lower(), host.lower(), path, query, fragment)

    @property
    def anchor(self) -> str:
        return unicodedata.normalize("NFC", unquote(self.fragment))

    def under(self, base: str) -> str | None:
        return path_below(base, self.scheme + self.host + self.path)


class LinkMapper:
    """Maps a legacy URL to its new one. `layout=None` keeps the style that each link has."""

    def __init__(
        self,
        site: Resolver,
        *,
        own_moves: Table,
        url_moves: Table,
        bases: Bases,
        layout: Layout | None,
        presets: Sequence[PresetSite],
    ) -> None:
        self._site = site
        self._own_moves = own_moves
        self._url_moves = Resolver([url_moves], None) if url_moves else None
        self._layout = layout
        self._presets = [(preset, Resolver([preset.table], None)) for preset in presets]
        new_bases = {base: bases.current[0] if bases.current else base for base in bases.legacy}
        new_bases |= {base: base for base in bases.current}
        self._bases = sorted(new_bases.items(), key=lambda pair: -len(pair[0].partition("://")[2]))
        self.map = lru_cache(maxsize=65536)(self._map)

    def hosts(self) -> set[str]:
        """The hosts whose URLs can change, for a quick search. One may hold a `*`."""
        urls = [base for base, _ in self._bases]
        urls += [base for preset, _ in self._presets for base in preset.bases]
        urls += [move.old for move in self._url_moves.tables[0].moves()] if self._url_moves else []
        hosts = {without_default_port(url.host) for url in map(_Url.parse, urls) if url}
        return {host + port for host in hosts for port in ("", ":80", ":443")}

    def new_url(self, url: str) -> str:
        """The new URL, or the same one."""
        link = self.map(url)
        return link.url if link else url

    def follow(self, place: Place) -> Place:
        """Take a move's external target on through the moves of the site that it lies on."""
        link = self.map(str(place))
        return Place.of(link.url) if link else place

    def _map(self, url: str) -> Link | None:
        """None if the link stays: it never moved, is gone, or leads nowhere."""
        link = Link(url)
        for _ in range(_MAX_SITES_ON_A_CHAIN):
            parts = _Url.parse(link.url)
            hop = parts and self._hop(parts)
            if not hop or hop.url == link.url:
                return link if link.url != url else None
            link = Link(hop.url, link.guessed or hop.guessed)
        return None

    def _hop(self, url: _Url) -> Link | None:
        """One site's answer. The user's moves speak first, even to say that a page is gone."""
        end, query_matched = self._by_url_moves(url)
        if end and end.outcome is not Outcome.UNKNOWN:
            return _link(url._replace(query="") if query_matched else url, end, "", Layout())
        own, declared = self._by_own_site(url)
        if declared:
            return own
        for preset, resolver in self._presets:
            for base in preset.bases:
                if (path := url.under(base)) is not None:
                    end = resolver.resolve_any(Layout().pages_at(path), url.anchor)
                    return _link(url, end, preset.current_base, Layout()) or own
        return own

    def _by_url_moves(self, url: _Url) -> tuple[Resolution | None, bool]:
        if self._url_moves is None:
            return None, False
        page = url.scheme + url.host + quote_url(url.path)
        with_query = f"{page}?{quote_url(url.query)}"
        if url.query and (step := self._url_moves.page_step(with_query)) and "?" in step.move.old:
            return self._url_moves.resolve(with_query, quote_url(url.fragment)), True
        spellings = [page, page[:-1] if page.endswith("/") else f"{page}/"]
        exact = [name for name in spellings if name in self._url_moves.tables[0].pages]
        return self._url_moves.resolve((exact or spellings)[0], quote_url(url.fragment)), False

    def _by_own_site(self, url: _Url) -> tuple[Link | None, bool]:
        """The link by this site's moves, and whether one of the user's own starts the chain."""
        for base, new_base in self._bases:
            if (path := url.under(base)) is None:
                continue
            layout = self._layout or _style_of(path)
            pages = layout.pages_at(path)
            end = self._site.resolve_any(pages, url.anchor)
            declared = end.outcome in {Outcome.MOVED, Outcome.GONE} and any(
                self._own_moves.page_step(page) or self._own_moves.anchor_step(page, url.anchor)
                for page in pages
            )
            if new_base == base:
                new_base = url.scheme + base.partition("://")[2]
            return _link(url, end, new_base, layout), declared
        return None, False


def _style_of(path: str) -> Layout:
    if path.endswith(".html"):
        return Layout()
    return Layout(folders=True) if path.endswith("/") or not path else Layout(link_suffix="")


def _link(old: _Url, end: Resolution, base: str, layout: Layout) -> Link | None:
    if not end.moved:
        return None
    address, _, fragment = layout.address(end.place).partition("#")
    if end.page.startswith(HREF):
        address = urljoin(base, address)
    elif not is_url(end.page):
        address = base + address
    address = with_query(address, old.query)
    if old.fragment and end.anchor in {old.anchor, quote_url(old.fragment)}:
        fragment = old.fragment
    return Link(f"{address}#{fragment}" if fragment else address, end.guessed)
