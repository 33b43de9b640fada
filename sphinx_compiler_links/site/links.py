"""Absolute links: the resolver behind a site's bases, its presets and other sites' moves."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.derived import object_at
from sphinx_compiler_links.moves.layout import (
    FILE_FOLDERS,
    Layout,
    decoded,
    download_of,
    is_file_pair,
    with_query,
)
from sphinx_compiler_links.moves.names import (
    ANY,
    PYTHON,
    Kind,
    Place,
    bare,
    normal_url,
    object_name,
    quote_url,
    shown,
)
from sphinx_compiler_links.moves.old_names import OldAnchors
from sphinx_compiler_links.moves.resolver import Outcome, Resolution, Resolver
from sphinx_compiler_links.site import infer_layout
from sphinx_compiler_links.site.other_sites import OtherSite
from sphinx_compiler_links.site.url import Url, plain_host

_MAX_SITES_ON_A_CHAIN = 20
_STARTS = ("https://", "http://", "//")
# Gives a link that starts with `//` its scheme.
_ANY_PAGE = Url("https", "site.invalid", "/")
ADD_RECORD = "add --moves with the site record of a build that has these moves"
_MAY_BE_A_HEADING = (
    "another page has a label or an object of that name, but it is a heading on that site too, "
    "and only a site record or a built folder shows whether its own page has one"
)


class NewLink(NamedTuple):
    """Where a legacy URL leads. `guessed`: a wildcard applied, and nothing says what is live."""

    url: str
    guessed: bool = False
    # The guess is a preset's, so what is live on this site does not settle it.
    is_presets: bool = False


class Unsettled(NamedTuple):
    """Why a link cannot be taken to its end. Unless it `is_dead`, it may work as it is."""

    reason: str
    is_dead: bool = False
    likely: str | None = None


class LinkMapper:
    """Maps a legacy URL to its new one. `layout=None` keeps the style that each link has.

    Where the moves and presets end, a link into one of the `others` is held to that site.
    """

    def __init__(
        self,
        catalog: Catalog,
        site: Resolver,
        layout: Layout | None,
        others: Sequence[OtherSite] = (),
    ) -> None:
        self._catalog = catalog
        self._site = site
        self._layout = layout
        self._url_moves = catalog.url_resolver()
        pairs = [(base, other) for other in others for base in other.bases]
        self._others = sorted(pairs, key=lambda pair: -len(pair[0].path))
        self._traced = lru_cache(maxsize=65536)(self._trace)
        self._splits = cache(self._is_split)
        self._old_anchors = cache(lambda resolver: OldAnchors(resolver, ()))

    def following(self, others: Sequence[OtherSite]) -> LinkMapper:
        return LinkMapper(self._catalog, self._site, self._layout, others)

    def map(self, url: str) -> NewLink | None:
        """None if the link stays: it never moved, is gone, or leads nowhere."""
        return self._traced(url)[0]

    def unsettled(self, url: str) -> Unsettled | None:
        """What is wrong or in doubt at the end of the link's moves."""
        return self._traced(url)[1]

    def hosts(self) -> set[str]:
        """The hosts whose URLs can change, for a quick search. One may hold a `*`."""
        urls = [base for base, _ in self._bases] + [base for base, _, _ in self._preset_bases]
        urls += (base for base, _ in self._others)
        urls += filter(None, (Url.parse(move.old) for move in self._catalog.moves.urls.moves()))
        return {plain_host(url.host) + port for url in urls for port in ("", ":80", ":443")}

    def new_url(self, url: str) -> str:
        """The new URL, or the same one."""
        link = self.map(url)
        return link.url if link else url

    def is_split(self, link: str) -> bool:
        """Whether some section of the link's page has gone to another page than the rest."""
        url = Url.parse(link, _ANY_PAGE)
        sites = [(base, self._site) for base, _ in self._bases]
        sites += ((base, resolver) for base, _, resolver in self._preset_bases)
        if url and (found := self._other_at(url)):
            sites.append((found[0], found[1].resolver))
        return any(
            self._splits(resolver, page)
            for base, resolver in sites
            if url and (path := url.below(base)) is not None
            for page in (self._layout or infer_layout.from_link(path)).pages_at(path)
        )

    def follow(self, place: Place) -> Place:
        """Take a move's external target on through the moves of the site that it lies on."""
        link = self.map(str(place))
        return Place.of(link.url) if link else place

    def unplaced(self, pages: Sequence[str], anchor: str) -> Unsettled | None:
        """For a link to this site that moves with a label or an object whose place is unknown."""
        live = [page for page in pages if page in self._site.pages]
        ends = [self._site.resolve(page, anchor) for page in live[:1] or pages]
        names = [end.page for end in ends if end.outcome is Outcome.UNPLACED]
        if self._catalog.places is None and self._catalog.moves.references:
            # An object takes its anchor along, and a page that is named after it.
            texts = [] if ends[0].anchor_found else [bare(object_at(anchor))]
            texts += [] if live else [pages[0].rpartition("/")[2]]
            olds = (object_name(PYTHON, text) for text in texts if "." in text)
            names += (end.page for end in map(self._catalog.references.resolve, olds) if end.moved)
        if not names:
            return None
        return Unsettled(
            f"it moves to {shown(names[0])}, and nothing says where that is; {ADD_RECORD}"
        )

    def _unplaced_file(self, path: str, pages: Sequence[str]) -> Unsettled | None:
        """Where files are not known, a target may be a download's path, which is not its URL."""
        if self._site.files or (old := decoded(path)) != pages[0]:
            return None
        end = self._site.resolve(old)
        if end.outcome is Outcome.UNKNOWN and old.startswith("_downloads/"):
            end = self._site.resolve(self._sources_by_download.get(old, old))
        if end.outcome not in {Outcome.MOVED, Outcome.DANGLING} or end.kind is not Kind.PAGE:
            return None
        is_file = is_file_pair(old, end.page) or old.startswith(FILE_FOLDERS)
        if end.guessed or end.page in self._site.pages or not is_file:
            return None
        return Unsettled(
            f"it moves to {shown(end.page)}, and only a build shows the URL of that; {ADD_RECORD}"
        )

    @cached_property
    def _sources_by_download(self) -> dict[str, str]:
        moves = self._catalog.moves.pages.pages
        return {download_of(old): old for old, move in moves.items() if is_file_pair(old, move.new)}

    @cached_property
    def _bases(self) -> list[tuple[Url, str]]:
        """Each base of the site, the longest first, with the one that its links get."""
        bases = self._catalog.bases
        new_bases = {base: bases.current[0] if bases.current else base for base in bases.legacy}
        new_bases |= {base: base for base in bases.current}
        parsed = [(url, new) for base, new in new_bases.items() if (url := Url.parse(base))]
        return sorted(parsed, key=lambda pair: -len(pair[0].path))

    @cached_property
    def _preset_bases(self) -> list[tuple[Url, str, Resolver]]:
        sites = [(preset, Resolver([preset.table], None)) for preset in self._catalog.presets]
        return [
            (Url.of(base), preset.current_base, resolver)
            for preset, resolver in sites
            for base in preset.bases
        ]

    @cached_property
    def _preset_anchors(self) -> set[str]:
        """Those that a preset has seen, which makes a wildcard to one of them no guess."""
        tables = (preset.table for preset in self._catalog.presets)
        return {Place.of(move.new).anchor for t in tables for move in t.anchors.values()} - {""}

    def _is_split(self, resolver: Resolver, page: str) -> bool:
        wildcards = (move.old for table in resolver.tables for move in table.wildcards)
        samples = {Place.of(old).anchor.replace("*", ANY) for old in wildcards}
        # Of a preset, only the API entries count, which are what code makes fragments of.
        is_preset = resolver is not self._site and resolver.live is None
        named = () if is_preset else self._old_anchors(resolver).on_route(page)
        anchors = samples.union(named, [""])
        return len({resolver.resolve(page, anchor).page for anchor in anchors}) > 1

    def _trace(self, written: str) -> tuple[NewLink | None, Unsettled | None]:
        start = Url.parse(written, _ANY_PAGE) if written[:8].lower().startswith(_STARTS) else None
        if start is None or start.credentials:
            return None, None
        url, link = start, None
        for _ in range(_MAX_SITES_ON_A_CHAIN):
            hop = self._hop(url, link.url if link else written)
            if not isinstance(hop, NewLink) or not (onward := Url.parse(hop.url)) or onward == url:
                break
            url, link = onward, link._replace(url=hop.url) if link and not hop.guessed else hop
        else:
            return None, None
        if link and written.startswith("//") and url.host == start.host:
            link = link._replace(url=link.url.partition(":")[2])
        if not isinstance(hop, Unsettled):
            return link, None
        moved = f"its moves lead to {link.url}, and " if link else ""
        return link, hop._replace(reason=moved + hop.reason)

    def _hop(self, url: Url, written: str) -> NewLink | Unsettled | None:
        """One site's answer. The user's moves speak first, even to say that a page is gone."""
        if self._catalog.moves.urls:
            end, query_matched = self._by_url_moves(url, written)
            if end.outcome is not Outcome.UNKNOWN:
                return _link(url._replace(query="") if query_matched else url, end, "", Layout())
        own, declared = self._by_own_site(url)
        if declared:
            return own
        for base, new_base, resolver in self._preset_bases:
            if (path := url.below(base)) is not None:
                end = resolver.resolve_any(Layout().pages_at(path), url.anchor)
                if (link := _link(url, end, new_base, Layout())) and link.guessed:
                    is_guess = end.anchor not in self._preset_anchors
                    return NewLink(link.url, is_guess, is_guess)
                return link or own or self._by_other_site(url)
        return own or self._by_other_site(url)

    def _other_at(self, url: Url) -> tuple[Url, OtherSite, str] | None:
        """The innermost site that has the URL, with its base and the rest, unless that is ours."""
        for base, other in self._others:
            if (path := url.below(base)) is not None:
                own = (own for own, _ in self._bases if len(own.path) > len(base.path))
                is_ours = any(url.below(inner) is not None for inner in own)
                return None if is_ours else (base, other, path)
        return None

    def _by_other_site(self, url: Url) -> NewLink | Unsettled | None:
        if (found := self._other_at(url)) is None:
            return None
        base, other, path = found
        if (end := other.find(path, url.anchor)) is None:
            return None
        link = _link(url, end, f"{url.scheme}://{url.host}{base.path}", other.site.layout)
        if link is None:
            is_gone = end.outcome is Outcome.GONE
            fate = "has removed that page" if is_gone else f"has no such page{other.hint(path)}"
            return Unsettled(f"{base} {fate}", is_dead=True)
        return Unsettled(_MAY_BE_A_HEADING, likely=link.url) if link.guessed else link

    def _by_url_moves(self, url: Url, written: str) -> tuple[Resolution, bool]:
        """A move may spell its URL as a browser does, or as the link does."""
        moves, fragment = self._url_moves, quote_url(url.fragment)
        pages = [url.without_query]
        with suppress(InputError):
            pages.insert(0, normal_url(written).partition("#")[0].partition("?")[0])
        for name in (f"{page}?{quote_url(url.query)}" for page in pages if url.query):
            if (step := moves.page_step(name)) and "?" in step.move.old:
                return moves.resolve(name, fragment), True
        others = [page[:-1] if page.endswith("/") else f"{page}/" for page in pages]
        exact = [name for name in (*pages, *others) if name in self._catalog.moves.urls.pages]
        return moves.resolve_any(exact[:1] or pages[::-1], fragment), False

    def _by_own_site(self, url: Url) -> tuple[NewLink | Unsettled | None, bool]:
        """The link by this site's moves, and whether one of the user's own starts the chain."""
        own_moves = self._catalog.page_moves.table
        for base, new_base in self._bases:
            if (path := url.below(base)) is None:
                continue
            layout = self._layout or infer_layout.from_link(path)
            pages = layout.pages_at(path)
            if unplaced := self.unplaced(pages, url.anchor) or self._unplaced_file(path, pages):
                return unplaced, True
            end = self._site.resolve_any(pages, url.anchor)
            declared = end.outcome in {Outcome.MOVED, Outcome.GONE} and any(
                own_moves.page_step(page) or own_moves.anchor_step(page, url.anchor)
                for page in pages
            )
            if end.moved and Url.parse(new_base) == base:
                new_base = f"{url.scheme}:{new_base.partition(':')[2]}"
            return _link(url, end, new_base, layout), declared
        return None, False


def _link(old: Url, end: Resolution, base: str, layout: Layout) -> NewLink | None:
    if not end.moved:
        return None
    address, _, fragment = layout.address(end.place).partition("#")
    if end.kind is Kind.HREF:
        address = str(Url.parse(address, Url.parse(base)) or address)
    elif end.kind is Kind.PAGE:
        address = base + address
    address = with_query(address, old.query)
    if old.fragment and end.anchor in {old.anchor, quote_url(old.fragment)}:
        fragment = old.fragment
    fragment += old.directive
    return NewLink(f"{address}#{fragment}" if fragment else address, end.guessed)
