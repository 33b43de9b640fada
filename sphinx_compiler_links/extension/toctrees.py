"""Toctree entries. Sphinx drops an unknown one as it parses, so they are mapped before that."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from docutils import nodes
from docutils.parsers.rst import directives, languages
from docutils.statemachine import StringList
from docutils.utils import new_document
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util import docname_join
from sphinx.util.matching import patfilter, patmatch
from sphinx.util.nodes import explicit_title_re

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.extension.navigation import MAPPED_PAGES, Mapped
from sphinx_compiler_links.moves.names import HREF, is_url, strip_suffix
from sphinx_compiler_links.moves.resolver import Resolution

# On a toctree node: `(old, new)` for each mapped entry, to report when it is written.
LEGACY_ENTRIES = "compiler_links_legacy"

_GLOB = re.compile(r"[*?\[]")
_INDEXES = {"genindex": "genindex", "search": "search", "py-modindex": "modindex"}


def extend_directive(app: Sphinx, current: Callable[[], Build | None]) -> None:
    """Build on the `toctree` that is registered, which may be another extension's."""
    english: Any = languages.get_language("en")
    registered: Any = directives.directive("toctree", english, new_document(""))[0]

    class TocTree(registered):  # type: ignore[misc]
        def run(self) -> Any:
            build = current()
            if build is None:
                return super().run()
            entries = _Entries(build, self.content, has_globs="glob" in self.options)
            self.content: StringList = entries.mapped()
            result = super().run()
            for tree in (t for node in result for t in node.findall(addnodes.toctree)):
                if entries.legacy:
                    tree[LEGACY_ENTRIES], tree[MAPPED_PAGES] = entries.legacy, entries.pages
            return result

    app.add_directive("toctree", TocTree, override=True)


def map_urls(build: Build, doctree: nodes.document) -> None:
    """On the finished nodes, so that toctrees which an extension made are covered too."""
    for tree in doctree.findall(addnodes.toctree):
        for index, (title, old) in enumerate(tree["entries"]):
            if (new := build.view.links.new_url(old)) != old:
                tree["entries"][index] = (new if title == old else title, new)
                tree[LEGACY_ENTRIES] = [*tree.get(LEGACY_ENTRIES, ()), (old, new)]


class _Entries:
    def __init__(self, build: Build, content: StringList, has_globs: bool) -> None:
        self._build = build
        self._content = content
        self._document = build.env.docname
        self._has_globs = has_globs
        self._globs_so_far: list[str] = []
        self._listed = {self._split(line)[1] for line in content if line}
        self.pages: list[tuple[object, ...]] = []
        self.legacy: list[tuple[str, str]] = []

    def mapped(self) -> StringList:
        mapped = StringList()
        for source, offset, line in self._content.xitems():
            for entry in self._map(line) if line else [line]:
                mapped.append(entry, source, offset)
        return mapped if self.legacy else self._content

    def _split(self, line: str) -> tuple[str | None, str]:
        """The entry's own title, and its docname from the root; no name for `self` or a URL."""
        explicit = explicit_title_re.match(line)
        title, target = explicit.groups() if explicit else (None, line)
        if target == "self" or "://" in target:
            return title, ""
        suffixes = tuple(self._build.env.config.source_suffix)
        return title, docname_join(self._document, strip_suffix(target, suffixes))

    def _map(self, line: str) -> list[str]:
        title, page = self._split(line)
        resolve = self._build.view.resolver.resolve
        if page and self._has_globs and title is None and _GLOB.search(line):
            pattern = docname_join(self._document, line)
            self._globs_so_far.append(pattern)
            if patfilter(self._build.env.found_docs - {self._document}, pattern):
                return [line]
            ends = map(resolve, sorted(patfilter(self._build.view.old_pages, pattern)))
        else:
            ends = map(resolve, [page] if page and page not in _INDEXES.values() else [])
        moved = [end for end in ends if end.moved]
        if not moved:
            return [line]
        self.legacy.append((page, ", ".join(dict.fromkeys(end.page for end in moved))))
        return [entry for end in moved if (entry := self._entry(title, end))]

    def _entry(self, title: str | None, end: Resolution) -> str | None:
        """None where the new page would stand twice, or below itself, or cannot be listed."""
        if is_url(end.page):
            target = self._build.layout.address(end.place)
        elif end.page.startswith(HREF) or self._is_redundant(end.page):
            return None
        elif end.page in self._build.env.found_docs:
            is_listed = (self._document, end.page) not in self._build.surplus_entries
            self.pages.append(tuple(Mapped(end.page, bool(end.anchor), is_listed)))
            if not is_listed:
                return None
            # With a suffix, or Sphinx would take one off a docname like `notes.md`.
            suffixes = tuple(self._build.env.config.source_suffix)
            target = f"/{end.page}{suffixes[0] if end.page.endswith(suffixes) else ''}"
        elif end.page in _INDEXES:
            target = f"/{_INDEXES[end.page]}"
        else:
            return None
        self._listed.add(end.page)
        return f"{title} <{target}>" if title else target

    def _is_redundant(self, page: str) -> bool:
        """As far as this toctree can tell; `navigation` sees them all."""
        return (
            page in self._listed
            or page in {self._document, self._build.env.config.root_doc}
            or any(patmatch(page, pattern) for pattern in self._globs_so_far)
        )
