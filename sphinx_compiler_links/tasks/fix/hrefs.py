"""Relative links in the pages of a built site."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from urllib.parse import quote, unquote

from sphinx_compiler_links.files import walk_files
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.layout import relative_url, with_query
from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.links import LinkMapper, Unsettled
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.url import SiteUrls, Url, is_absolute
from sphinx_compiler_links.tasks.fix.mend import Mend

_LINK_TAGS = frozenset({"a", "area", "link"})


class BuiltRoot:
    """The site's own moves count too, from its record or its redirect pages."""

    # A built site shows all that is live.
    cautious = None

    def __init__(self, folder: str, catalog: Catalog, site: Site) -> None:
        self._arguments = folder, catalog, site
        self._prefix = os.path.join(os.path.realpath(folder), "")
        self._store = FolderStore(folder)
        self.layout = site.layout
        self.catalog = catalog.over(site.catalog())
        self._files = {file for file in walk_files(folder) if not self._store.is_page(file)}
        self._files.difference_update(site.copies)
        self.resolver = self.catalog.resolver(
            replace(site.live(), files=self._files.union(site.files))
        )
        self._mapper = LinkMapper(self.catalog, self.resolver, self.layout)
        self._urls = SiteUrls(*self.catalog.bases.current[:1])
        self._new_address = lru_cache(maxsize=65536)(self._find_new_address)

    def __reduce__(self) -> tuple[object, ...]:
        return BuiltRoot, self._arguments

    def has_file(self, url_path: str) -> bool:
        return unquote(url_path) in self._files

    def language_of(self, real_path: str) -> None:
        """It has no sources."""

    def shared_urls(self, real_path: str) -> set[str]:
        return set()

    def mends(self, real_path: str, content: bytes) -> Iterator[Mend]:
        file = real_path.removeprefix(self._prefix).replace(os.sep, "/")
        if not real_path.startswith(self._prefix) or not self._store.is_page(file):
            return
        page_url = quote(file, errors="surrogateescape")
        for tag in markup.tags(content):
            if tag.closing or (tag.name not in _LINK_TAGS and tag.name != "base"):
                continue
            href = markup.attributes(content, tag).get("href")
            if href and tag.name == "base":
                return  # Its links start somewhere else.
            new = self._new_href(href.value.strip(), page_url) if href else None
            if href and isinstance(new, Unsettled):
                yield Mend(href.start, href.end, None, new.reason)
            elif href and isinstance(new, str):
                yield Mend(href.start, href.end, markup.escape(new).decode())

    def _new_href(self, href: str, page_url: str) -> str | Unsettled | None:
        url = None if is_absolute(href) else Url.parse(href, self._urls.at(page_url))
        if url is None or not (new := self._new_address(url._replace(query="", directive=""))):
            return None
        if isinstance(new, Unsettled):
            return new
        address, _, fragment = new.partition("#")
        is_on_page = self.layout.pages_at(address)[0] in self.layout.pages_at(page_url)
        if href[:1] in "#?" and is_on_page:
            address = ""
        elif href.startswith("/") and not is_absolute(address) and not address.startswith("/"):
            address = self._urls.root.path + address
        else:
            address = relative_url(page_url, address)
        fragment += url.directive
        return with_query(address, url.query) + (f"#{fragment}" if fragment else "")

    def _find_new_address(self, url: Url) -> str | Unsettled | None:
        """From the site's root, or absolute. None if the link stays."""
        path = self._urls.path_of(url)
        if path is None or self.has_file(path):
            return None
        pages = self.layout.pages_at(path)
        if unplaced := self._mapper.unplaced(pages, url.anchor):
            return unplaced
        end = self.resolver.resolve_any(pages, url.anchor)
        if not end.moved:
            return None
        address = self.layout.address(self._mapper.follow(end.place))
        if url.fragment and end.anchor == url.anchor:
            address = f"{address.partition('#')[0]}#{url.fragment}"
        return None if address == (f"{path}#{url.fragment}" if url.fragment else path) else address
