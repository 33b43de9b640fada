"""Relative links in the pages of a built site."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from urllib.parse import quote, unquote, urlsplit

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.layout import relative_url, with_query
from sphinx_compiler_links.moves.links import Bases
from sphinx_compiler_links.moves.names import is_url
from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.folder import PAGE_SUFFIXES, join_path, read_folder, walk_files
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.tasks.fix.mend import Mend

_RELATIVE = re.compile(r"(?![A-Za-z][\w+.-]*:|//)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.DOTALL)
_LINK_TAGS = frozenset({"a", "area", "link"})


class BuiltRoot:
    """The site's own moves count too, from its record or its redirect pages."""

    def __init__(self, folder: str, catalog: Catalog) -> None:
        site = read_folder(folder)
        self._prefix = os.path.join(os.path.realpath(folder), "")
        self.layout = site.layout
        self.catalog = _joined(catalog, site)
        self._page_suffixes = (*PAGE_SUFFIXES, site.layout.file_suffix)
        self._files = {
            file for file in walk_files(folder) if not file.endswith(self._page_suffixes)
        }
        self.resolver = self.catalog.resolver(
            replace(site.live(), files=self._files.union(site.files))
        )
        self._mapper = self.catalog.link_mapper(self.resolver, self.layout)
        bases = self.catalog.bases.current
        self._base_path = urlsplit(bases[0]).path if bases else None
        self._new_address = lru_cache(maxsize=65536)(self._find_new_address)

    def has_file(self, url_path: str) -> bool:
        return unquote(url_path) in self._files

    def mends(self, real_path: str, content: bytes) -> Iterator[Mend]:
        if not real_path.startswith(self._prefix) or not real_path.endswith(self._page_suffixes):
            return
        file = real_path.removeprefix(self._prefix).replace(os.sep, "/")
        page_url = quote(file, errors="surrogateescape")
        for tag in markup.tags(content):
            if tag.closing or (tag.name not in _LINK_TAGS and tag.name != "base"):
                continue
            href = markup.attributes(content, tag).get("href")
            if href and tag.name == "base":
                return  # Its links start somewhere else.
            if href and (new := self._new_href(href.value.strip(), page_url)):
                yield Mend(href.start, href.end, markup.escape(new).decode())

    def _new_href(self, href: str, page_url: str) -> str | None:
        parts = _RELATIVE.fullmatch(href)
        if not parts:
            return None
        path, query, fragment = parts.groups("")
        target = join_path(page_url, path)
        if path.startswith("/"):
            if self._base_path is None or not path.startswith(self._base_path):
                return None
            target = path.removeprefix(self._base_path)
        if target.startswith("../") or not (new := self._new_address(target, fragment)):
            return None
        address, hash_sign, fragment = new.partition("#")
        if not path and self.layout.pages_at(address)[0] in self.layout.pages_at(page_url):
            address = ""
        elif path.startswith("/") and not is_url(address) and not address.startswith("/"):
            address = f"{self._base_path}{address}"
        else:
            address = relative_url(page_url, address)
        return with_query(address, query) + hash_sign + fragment

    def _find_new_address(self, path: str, fragment: str) -> str | None:
        """From the site's root, or absolute. None if the link stays."""
        anchor = unicodedata.normalize("NFC", unquote(fragment))
        end = self.resolver.resolve_any(self.layout.pages_at(path), anchor)
        if not end.moved or self.has_file(path):
            return None
        address = self.layout.address(self._mapper.follow(end.place))
        if fragment and end.anchor == anchor:
            address = f"{address.partition('#')[0]}#{fragment}"
        return None if address == (f"{path}#{fragment}" if fragment else path) else address


def _joined(catalog: Catalog, site: Site) -> Catalog:
    """The user's moves and bases come ahead of the site's."""
    own = site.catalog()
    moves = own.moves.overlaid_with(catalog.moves.moves())
    bases = Bases(
        (*catalog.bases.current, *site.bases.current), (*catalog.bases.legacy, *site.bases.legacy)
    )
    recorded = (*catalog.recorded, *(own.recorded if catalog.presets else ()))
    return Catalog(moves, catalog.presets, bases, recorded)
