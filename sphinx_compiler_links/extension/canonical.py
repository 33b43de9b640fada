"""The canonical URL of each page of this build."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from functools import cache, cached_property
from typing import NamedTuple
from urllib.parse import unquote

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.settings import Settings
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.counterparts import Counterparts, IndexPages, old_pages_of
from sphinx_compiler_links.moves.derived import is_way_out
from sphinx_compiler_links.moves.layout import Layout, without_page_ending, without_slash
from sphinx_compiler_links.moves.names import Kind, Move, Origin, Place, bare, is_reference, kind_of
from sphinx_compiler_links.moves.resolver import Live, Outcome, Resolver
from sphinx_compiler_links.moves.wildcards import stem_of
from sphinx_compiler_links.publish.head import stated_urls, wants_no_link
from sphinx_compiler_links.site.links import LinkMapper
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.url import SiteUrls, Url, as_served


class Canonicals:
    """Gives each page its canonical URL.

    `indexed` is the version that search engines should index, if its inventory is at hand.
    """

    def __init__(
        self,
        settings: Settings,
        catalog: Catalog,
        layout: Layout,
        documents: Collection[str],
        indexed: Site | None,
    ) -> None:
        self._base, self._own_base = settings.canonical_base, settings.own_base
        self.has_base = bool(self._base)
        self._layout = layout
        self._documents = documents
        self._indexed = indexed
        self._preset = next((site for site in catalog.presets if site.serves(self._base)), None)
        tables = catalog.page_tables(documents)
        self._to_the_end = Resolver(tables, None)
        self._counterparts = None
        if indexed:
            theirs = indexed.catalog()
            their_tables = [table for table in (theirs.page_moves.table, *theirs.recorded) if table]
            old_pages = old_pages_of(tables, documents)
            there = indexed.live()
            self._counterparts = Counterparts(documents, tables, old_pages, there, their_tables)
        self.url = cache(self._url)
        self._has_happened = cache(self._wildcard_has_happened)

    def happened_there(self, move: Move) -> bool:
        """Whether the indexed version shows that a move has happened, although not yet here."""
        page, anchor = Place.of(move.old)
        known = self._counterparts
        return known is not None and known.has_moved(without_slash(page), anchor)

    def reference_moved_there(self, move: Move) -> bool:
        if self._indexed is None:
            return False
        places = self._places_there
        old = places.get(move.old)
        if not is_reference(move.new):
            return old is None or old == move.new or is_way_out(old)
        # An old name stays in the inventory, at the place of the new one.
        return move.new in places and old in {None, places[move.new]}

    @cached_property
    def _places_there(self) -> Mapping[str, str]:
        return self._indexed.foreign_places | self._indexed.own_places() if self._indexed else {}

    def absolute(self, link: str, page: str) -> str | None:
        url = self._on_page(link, page)
        return str(url) if url else None

    def _on_page(self, link: str, page: str) -> Url | None:
        return Url.parse(link, Url.parse((self._own_base or self._base) + self._layout.url(page)))

    def mended(self, link: str, page: str, links: LinkMapper, site: Resolver) -> str | None:
        """A URL that the project chose for a page, or what replaces it if its page has moved.

        None if it names a page that is known to be missing. `site` knows this build's pages.
        """
        live = site.live or Live()
        url = self._on_page(link, page)
        if url is None or not link.strip():
            return None
        urls = SiteUrls(self._base, [self._own_base])
        base, path = urls.base_of(url), urls.path_of(url)
        if path is None:
            return links.new_url(link)
        is_indexed, name = base == urls.root, self._layout.page_at(path, live.pages)
        is_respelled = name not in live.pages and _loosely(path) == _loosely(self._layout.url(page))
        name = page if is_respelled else name
        if is_indexed and self._indexed:
            names = (page,) if is_respelled else self._indexed.layout.pages_at(path)
            if name in live.pages and name == names[0] and not self._indexed.layout.folders:
                names = names[:1]  # Where a host hides `.html`, `orm` is not `orm/index`.
            is_there = any(name in self._indexed.pages for name in names)
            return link if is_there else self._url_after_moves(name, site)
        if name in live.pages:
            has_left = is_indexed and self.url(name) != self._base + self._layout.url(name)
            return self.url(name) if has_left else link
        if unquote(path) in live.files:
            return link
        if self._to_the_end.page_step(name) and (after := self._url_after_moves(name, site)):
            return after
        if self._is_in_another_site(path, page):
            return link
        # With no inventory, nothing says which pages another version has.
        return link if is_indexed and (self._preset or self._base != self._own_base) else None

    def past_this_version(self, link: str, page: str, pages: Container[str]) -> str | None:
        """The settings say which version is indexed, so a link into this one leads on to that."""
        if self._own_base in {"", self._base}:
            return link
        urls = SiteUrls(self._own_base, [self._base])
        url = self._on_page(link, page)
        path = url.below(urls.root) if url and urls.base_of(url) == urls.root else None
        name = None if path is None else self._layout.page_at(path, pages)
        if name is None or name not in pages:
            return link
        return link if self.url(name) == self._missing_there(name) else self.url(name)

    def _url_after_moves(self, page: str, resolver: Resolver) -> str | None:
        end = resolver.resolve(page)
        return self.url(end.page) if end.page in resolver.pages else None

    def _is_in_another_site(self, path: str, page: str) -> bool:
        """As `de/setup.html` is for `setup`, where this site has no folder `de`."""
        own, named = _loosely(self._layout.url(page)), _loosely(path)
        is_same_name = named.endswith(own) if own else path.endswith(("/", self._layout.url(page)))
        folder, slash, _ = path.partition("/")
        return is_same_name and bool(slash) and unquote(folder) not in self._top_folders

    @cached_property
    def _top_folders(self) -> set[str]:
        return {page.partition("/")[0] for page in self._documents}

    def _url(self, page: str) -> str | None:
        if kind_of(page) is Kind.HREF:
            url = Url.parse(bare(page), Url.parse(self._own_base or self._base))
            return str(url) if url else None
        if self._indexed and self._counterparts:
            counterpart = self._counterparts.of(page)
            if counterpart is None:
                return self._missing_there(page)
            return self._base + self._indexed.layout.url(counterpart)
        if self._preset or self._base != self._own_base:
            return self._by_moves_alone(page)
        return self._base + self._layout.url(page)

    def _by_moves_alone(self, page: str) -> str | None:
        step = self._to_the_end.page_step(page)
        end = self._to_the_end.resolve(page)
        # A wildcard is not meant for the indexes, which stay where Sphinx puts them.
        is_index = step is not None and end.guessed and page not in self._documents
        if step is None or end.loop or is_index or self._has_happened(step.move):
            return self._base + self._layout.url(page)
        if end.outcome is Outcome.GONE or end.kind is Kind.HREF:
            return self._missing_there(page)
        if end.kind is Kind.URL:
            return end.page
        if self._indexes.had_as_another_page(page, end.page):
            return self._missing_there(page)
        by_preset = self._preset and step.move.origin is Origin.PRESET
        base = self._preset.current_base if self._preset and by_preset else self._base
        return base + self._layout.url(end.page)

    @cached_property
    def _indexes(self) -> IndexPages:
        resolve = self._to_the_end.resolve
        return IndexPages(self._documents, lambda page: resolve(page).page, self._layout.folders)

    def _missing_there(self, page: str) -> str | None:
        if self._own_base in {"", self._base}:
            return None
        return self._own_base + self._layout.url(page)

    def _wildcard_has_happened(self, move: Move) -> bool:
        """If this version has the wildcard's targets, a page under its old name is a new one."""
        pattern = move.new.partition("#")[0]
        return any(
            stem_of(pattern, page) is not None and self._to_the_end.page_step(page) is None
            for page in (self._documents if "*" in pattern else ())
        )


def _loosely(path: str) -> str:
    """A path from the root, without what hosts respell: its ending and its letter case."""
    return without_page_ending(f"/{unquote(path)}").lower()


class ProjectLinks(NamedTuple):
    """Tells the URLs that a project chose from those that Sphinx, a theme or Open Graph joined."""

    app: Sphinx
    canonicals: Canonicals
    settings: Settings
    layout: Layout
    links: LinkMapper
    # Is told each URL that the project chose, with its page.
    note_choice: Callable[[str, str], object]

    def is_default(self, link: str, page: str, *more_bases: str) -> bool:
        """Whether it is a base from the settings and the page's name, however badly joined."""
        if link == self.canonicals.url(page):
            return True
        config, settings = self.app.config, self.settings
        bases = {"", config.html_baseurl or "", settings.own_base, settings.canonical_base}
        bases |= {*settings.legacy_bases, *more_bases}
        joined = {
            as_served(unquote(base).removesuffix("/") + slash + name)
            for base in bases
            for slash in ("", "/")
            for name in self._names(page)
        }
        return not joined.isdisjoint([as_served(link), as_served(unquote(link))])

    def _is_overruled(self, link: str, page: str) -> bool:
        """Our own setting beats any other base that a theme puts before the page's name."""
        if not self.app.config.compiler_links_canonical_baseurl:
            return False
        is_outside = not link.startswith(tuple(self.settings.bases.current))
        return is_outside and unquote(link).endswith(tuple(f"/{n}" for n in self._names(page)))

    def _names(self, page: str) -> set[str]:
        return {unquote(self.layout.url(page)), f"{page}.html", page + self.layout.link_suffix}

    def for_page(self, page: str, content: bytes, site: Resolver) -> tuple[str | None, str | None]:
        """The canonical link that a page must have, and its `og:url` if that differs."""
        canonicals, (stated, og_urls) = self.canonicals, stated_urls(content)

        def first_valid(urls: Iterable[str]) -> str | None:
            for link in urls:
                self.note_choice(link, page)
                if mended := canonicals.mended(link, page, self.links, site):
                    return mended
            return None

        chosen = [link for link in stated if not self.is_default(link, page)]
        if url := first_valid(link for link in chosen if not self._is_overruled(link, page)):
            url = canonicals.past_this_version(url, page, site.pages)
        elif stated or not wants_no_link(content):
            url = canonicals.url(page)
        return url, first_valid(self._chosen_og_urls(page, og_urls, stated))

    def _chosen_og_urls(self, page: str, og_urls: list[str], stated: list[str]) -> list[str]:
        config, fields = self.app.config, self.app.env.metadata.get(page, {})
        if "og:url" in fields or getattr(config, "ogp_canonical_url", None):
            return og_urls
        base = str(getattr(config, "ogp_site_url", None) or "")
        base = base or os.environ.get("READTHEDOCS_CANONICAL_URL", "")
        # Open Graph joins as a browser does, and so drops what follows the last `/`.
        bases = base, base[: base.rfind("/") + 1]
        return [u for u in og_urls if u not in stated and not self.is_default(u, page, *bases)]
