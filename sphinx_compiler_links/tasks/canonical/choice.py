"""Which page a page's canonical link names."""

from __future__ import annotations

from collections.abc import Iterator
from urllib.parse import quote, unquote, urljoin

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.links import path_below
from sphinx_compiler_links.moves.names import HREF, twin
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.moves.successor import Counterparts, history_of
from sphinx_compiler_links.moves.table import Table
from sphinx_compiler_links.tasks.canonical.build import Build
from sphinx_compiler_links.tasks.canonical.versions import Shelf
from sphinx_compiler_links.tasks.exclude import Excludes


class Choice:
    """The answer is always a page whose own answer is itself, so there is never a chain."""

    def __init__(self, shelf: Shelf, catalog: Catalog, excludes: Excludes) -> None:
        self._shelf = shelf
        self._excludes = excludes
        self._preferred = [shelf.stable, *shelf.releases]
        pages = {page for build in shelf.builds for page in build.site.pages}
        declared, presets = catalog.moves.pages, catalog.preset_tables(pages)
        self._own_moves = {build: _tables_of(build, catalog) for build in shelf.builds}
        self._moves = {build: [declared, *own, *presets] for build, own in self._own_moves.items()}
        self._histories = {b: history_of(moves, b.site.pages) for b, moves in self._moves.items()}
        self._live = {build: build.site.live() for build in shelf.builds}
        self._redirects = {
            build: Resolver([*tables, declared], self._live[build])
            for build, tables in self._own_moves.items()
        }
        self._counterparts: dict[tuple[Build, Build], Counterparts] = {}

    def url(self, build: Build, page: str) -> str:
        """Each step leads to a version that is preferred, so the search ends."""
        while better := next(self._better_places(build, page), None):
            build, page = better
        return self._shelf.url(build, page)

    def url_for_redirect(self, build: Build, page: str) -> str | None:
        """That of the page which it leads to, in whichever version."""
        seen = set()
        while (build, page) not in seen:
            seen.add((build, page))
            end = self._redirects[build].resolve(page)
            if end.page in build.site.pages:
                return self.url(build, end.page)
            if not end.moved or not (found := self._page_at(build, end.page)):
                break
            build, page = found
        return None

    def _page_at(self, here: Build, target: str) -> tuple[Build, str] | None:
        """The version and the page that a target outside `here` names."""
        url = urljoin(f"{self._shelf.base}{quote(here.name)}/", target.removeprefix(HREF))
        folder, _, path = (path_below(self._shelf.base, url.partition("?")[0]) or "").partition("/")
        there = self._shelf.folders.get(unquote(folder))
        if there is None:
            return None
        return there, there.site.layout.page_at(path, there.site.pages)

    def _better_places(self, here: Build, page: str) -> Iterator[tuple[Build, str]]:
        for there in self._preferred:
            if there is here and page in here.site.pages:
                return
            found = self._counterpart(here, there, page)
            if found is None:
                continue
            # A page that is left out keeps its own link, which may lead anywhere.
            file = f"{there.name}/{there.site.layout.file(found)}"
            if there is self._shelf.stable or not self._excludes.match(file):
                yield there, found

    def _counterpart(self, here: Build, there: Build, page: str) -> str | None:
        if page in there.site.pages:
            return page
        if here.site.layout.folders and twin(page) in there.site.pages:
            return twin(page)
        if (here, there) not in self._counterparts:
            self._counterparts[here, there] = Counterparts(
                self._moves[here],
                self._histories[here],
                self._live[there],
                self._own_moves[there],
            )
        return self._counterparts[here, there].of(page)


def _tables_of(build: Build, catalog: Catalog) -> list[Table]:
    own = build.site.catalog()
    return [own.moves.pages, *(own.recorded if catalog.presets else ())]
