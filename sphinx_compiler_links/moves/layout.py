"""How docnames become files and URLs, and how a URL leads back to a docname."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass
from urllib.parse import quote, unquote

from sphinx_compiler_links.moves.names import HREF, Place, is_external, quote_url, twin

_NEEDS_NO_QUOTING = re.compile(r"[\w./~-]*", re.ASCII).fullmatch


@dataclass(frozen=True)
class Layout:
    """`folders` is the layout of `dirhtml`. Files and URLs are relative to the site's root."""

    folders: bool = False
    file_suffix: str = ".html"
    link_suffix: str = ".html"
    # Old names that stand for a file as it is, like `page.html` in a site of folders.
    verbatim: frozenset[str] = frozenset()

    def file(self, page: str) -> str:
        if page in self.verbatim:
            return page
        if self.folders and page != "index" and not page.endswith("/index"):
            return f"{page}/index{self.file_suffix}"
        return page + self.file_suffix

    def url(self, page: str) -> str:
        path = page if _NEEDS_NO_QUOTING(page) else quote(page, errors="replace")
        if page in self.verbatim:
            return path
        if not self.folders:
            return path + self.link_suffix
        if path == "index" or path.endswith("/index"):
            return path.removesuffix("index")
        return f"{path}/"

    def address(self, place: Place) -> str:
        """The URL of a place: from the site's root for a page, as it is for an external one."""
        if is_external(place.page):
            url, fragment = place.page.removeprefix(HREF), quote_url(place.anchor)
        else:
            url, fragment = self.url(place.page), quote_fragment(place.anchor)
        return f"{url}#{fragment}" if fragment else url

    def page_of_file(self, file: str) -> str | None:
        """The docname whose file this is, if there can be one."""
        if not file.endswith(self.file_suffix):
            return None
        page = file.removesuffix(self.file_suffix)
        if self.folders and page != "index":
            return page.removesuffix("/index") if page.endswith("/index") else None
        return page

    def pages_at(self, url_path: str) -> tuple[str, ...]:
        """The docnames that a percent-encoded path from the site's root may stand for."""
        path = unicodedata.normalize("NFC", unquote(url_path))
        if not path or path in self.verbatim:
            return (path or "index",)
        if path.endswith("/"):
            return (path[:-1], f"{path}index") if self.folders else (f"{path}index",)
        for suffix in (self.file_suffix, self.link_suffix, ".html"):
            if suffix and path.endswith(suffix):
                page = path.removesuffix(suffix)
                return (page, twin(page)) if self.folders and page.endswith("/index") else (page,)
        return (path, f"{path}/index")

    def page_at(self, url_path: str, *known: Container[str]) -> str:
        """Of those docnames, the first that is known; or else the likeliest."""
        pages = self.pages_at(url_path)
        return next((page for page in pages if any(page in names for names in known)), pages[0])


def quote_fragment(anchor: str) -> str:
    return quote(anchor, safe="!$&()*+,/:;=?@", errors="replace")


def with_query(url: str, query: str) -> str:
    """`url` with `query` after its own query and before its fragment."""
    if not query:
        return url
    address, mark, fragment = url.partition("#")
    return f"{address}{'&' if '?' in address else '?'}{query}{mark}{fragment}"


def relative_url(source: str, target: str) -> str:
    """`target` as a link on the page `source`. Both start at the site's root, and are encoded."""
    if target.startswith(("https://", "http://", "/")):
        return target
    folder = source[: source.rfind("/") + 1]
    levels = 0
    while not target.startswith(folder):
        folder = folder[: folder.rfind("/", 0, -1) + 1]
        levels += 1
    rest = target[len(folder) :]
    if levels:
        return "../" * levels + rest
    # On its own, such a rest would be read as this very page, or as a scheme.
    return f"./{rest}" if not rest or rest[0] in "#?/" or ":" in rest else rest
