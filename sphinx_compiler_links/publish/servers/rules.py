"""Which paths get a 301, and to where. Rules are exact, so that no live page can be caught."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote, unquote

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.layout import Layout, index_of, without_slash
from sphinx_compiler_links.moves.names import Kind, Place, quote_url, shown
from sphinx_compiler_links.site.url import SiteUrls, Url, as_served, is_absolute


class Rule(NamedTuple):
    """One 301. `file` answers at the old `url`. `target` is encoded too, and may be a path."""

    page: str
    file: str
    url: str
    target: str


class ServedSite:
    """The output folder as a server sees it. Files and paths start at its root, and are decoded.

    `targets` are those of old pages, and `by_file` those of old URLs that have no docname.
    """

    def __init__(
        self,
        base: str,
        layout: Layout,
        targets: Mapping[str, Place],
        by_file: Mapping[str, Place],
        live_files: Collection[str],
        old_pages: Iterable[str],
    ) -> None:
        self.base = base
        self.live_files = live_files
        self._layout = layout
        # In this order, since a host may take only so many.
        self._targets = (layout, targets), (layout.with_files(by_file), by_file)
        self._files = {*live_files, *map(layout.file, old_pages)}

    @cached_property
    def lowered_files(self) -> set[str]:
        return {file.lower() for file in self.live_files}

    def rules(self) -> Iterator[Rule]:
        for layout, targets in self._targets:
            for page, place in sorted(targets.items()):
                address = layout.address(place)
                target = address if place.kind is Kind.URL else self._from_root(address)
                yield Rule(page, layout.file(page), layout.url(page), quote_url(target))

    def paths(self, rule: Rule, *, hides_html: bool = False) -> list[str]:
        """The paths that lead to the old page and to no other file, starting with its own.

        With `hides_html`, the host also serves `a.html` as `a`.
        """
        folder, name = posixpath.split(rule.file)
        paths = [rule.file]
        if name == self._layout.file("index"):
            paths += [f"{folder}/", folder] if folder else [""]
        elif hides_html:
            paths.append(rule.file.removesuffix(".html"))
        paths.append(unquote(rule.url))
        return [
            path
            for path in dict.fromkeys(paths)
            if path == rule.file or self.leads_only_to(path, rule.file)
        ]

    def leads_only_to(self, path: str, file: str) -> bool:
        """Servers differ in which file `a` stands for, so all others must be ruled out."""
        suffixes = {".html", self._layout.file_suffix}
        served = {index_of(without_slash(path)) + suffix for suffix in suffixes}
        if path and not path.endswith("/"):
            served |= {path, *(path + suffix for suffix in suffixes)}
        return self._files.isdisjoint(served - {file})

    def is_live(self, encoded: str) -> bool:
        """Whether a host may answer this path from its root with a live file."""
        path = without_slash(unquote(encoded.removeprefix(self.base)))
        files = path, f"{path}.html", self._layout.index_file(path)
        return encoded.startswith(self.base) and any(file in self.live_files for file in files)

    def decoded(self, path: str) -> str:
        """A path from the server's root, as nginx and Apache compare it."""
        return unquote(self.base) + path

    def encoded(self, path: str) -> str:
        """A path from the server's root, as Sphinx's links spell it."""
        return self.base + quote(path)

    def _from_root(self, address: str) -> str:
        # Only sphinx-reredirects' targets can leave the site.
        if not address.startswith(("/", "./", "../")):
            return self.base + address
        root = SiteUrls().root._replace(path=self.base)
        return str(Url.parse(address, root)).removeprefix(f"{root.scheme}://{root.host}")


def base_path(base_url: str) -> str:
    """The encoded path of a URL or of a path, with a last `/`. Raises `InputError`."""
    is_rooted = not base_url or base_url.startswith("/") or is_absolute(base_url)
    url = Url.parse(base_url or "/", SiteUrls().root) if is_rooted else None
    if url is None or "\\" in base_url or re.search(r"[\x00-\x1f\x7f\\\ufffd]", unquote(url.path)):
        raise InputError(f"{shown(base_url)} is not a URL, nor a path that starts with /")
    path = as_served(f"{url.path}/")
    # `:` and `*` are patterns in `_redirects`.
    return quote(path, safe="/%!&'()+,;=@", errors="replace")


def exact_pattern(*paths: str) -> str:
    """A PCRE for just these paths, with nothing in it that a server's own syntax would read."""
    escaped = (
        re.sub(rb"[^\w/.-]", lambda found: b"\\x%02x" % ord(found[0]), path.encode())
        for path in paths
    )
    return "^(?:" + b"|".join(escaped).decode().replace(".", r"\.") + r")\z"
