"""Gives each finding of `check` the line of the sources that made its link."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import Place
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.url import Url
from sphinx_compiler_links.source.discover import is_built_from, read_sources, sources_of

if TYPE_CHECKING:
    from sphinx_compiler_links.source.folder import SourceFolder


class Origins:
    """Traces findings to the sources. `root` is the folder of the sources, if the user named it."""

    def __init__(self, store: FolderStore, versions: Collection[str], root: str | None) -> None:
        self._store, self._versions = store, versions
        self._given = read_sources(root) if root else None
        self._sources = cache(lambda site: self._given or sources_of(site))

    def traced(self, file: str, findings: Iterable[Finding]) -> dict[Finding, Finding]:
        """Those of one page. A link from the theme or from a docstring has no such line."""
        version = file.partition("/")[0]
        prefix = f"{version}/" if version in self._versions else ""
        site = os.path.join(self._store.root, prefix)
        sources = self._sources(site)
        layout = self._store.layout_around(prefix.removesuffix("/"))
        page = sources and _page_of(file.removeprefix(prefix), layout, sources)
        # Most versions were built from other sources than those of today.
        if not sources or not page or (prefix and not is_built_from(site, sources, page)):
            return {}
        # Imported late, as docutils is.
        from sphinx_compiler_links.source.lines import SourceLines

        def place_of(link: str) -> Place | None:
            url = Url.parse(link, self._store.urls.of_file(file))
            target = url and getattr(self._store.get(url), "file", None)
            name = target and _page_of(target.removeprefix(prefix), layout, sources)
            return Place(name, url.anchor) if url and name else None

        in_order = sorted(findings, key=lambda finding: finding.line or 0)
        lines = SourceLines(sources).of_links(page, {f.link or "" for f in in_order}, place_of)
        seen, traced = Counter[str](), {}
        for finding in in_order:
            if found := lines.get(link := finding.link or ""):
                traced[finding] = replace(finding, source=found[min(seen[link], len(found) - 1)])
                seen[link] += 1
        return traced


def _page_of(file: str, layout: Layout, sources: SourceFolder) -> str | None:
    """A link may have the form of the other layout, where the site redirects from that."""
    names = (layout.page_of_file(file), layout.other().page_of_file(file))
    return next((name for name in names if name in sources), None)
