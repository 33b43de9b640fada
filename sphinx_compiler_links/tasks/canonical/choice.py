"""Which page a page's canonical link names."""

from __future__ import annotations

from collections.abc import Iterator

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.names import twin
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.moves.successor import Counterparts
from sphinx_compiler_links.moves.table import Table
from sphinx_compiler_links.tasks.canonical.versions import Build, Shelf
from sphinx_compiler_links.tasks.exclude import Excludes


class Choice:
    """The answer is always a page whose own answer is itself, so there is never a chain."""

    def __init__(self, shelf: Shelf, catalog: Catalog, excludes: Excludes) -> None:
        self._shelf = shelf
        self._excludes = excludes
        self._preferred = [shelf.stable, *shelf.releases]
        pages = {page for build in shelf.builds for page in build.site.pages}
        self._declared = catalog.moves.pages
        self._presets = catalog.preset_tables(pages)
        self._own_moves = {build: _tables_of(build, catalog) for build in shelf.builds}
        self._live = {build: build.site.live() for build in shelf.builds}
        self._redirects = {
            build: Resolver([*tables, self._declared], self._live[build])
            for build, tables in self._own_moves.items()
        }
        self._counterparts: dict[tuple[Build, Build], Counterparts] = {}

    def url(self, build: Build, page: str) -> str:
        """Each step leads to a version that is preferred, so the search ends."""
        while better := next(self._better_places(build, page), None):
            build, page = better
        return self._shelf.url(build, page)

    def url_for_redirect(self, build: Build, page: str) -> str | None:
        """That of the page which it leads to, if that is in the same version."""
        end = self._redirects[build].resolve(page)
        return self.url(build, end.page) if end.moved and end.page in build.site.pages else None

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
                [self._declared, *self._own_moves[here], *self._presets],
                here.site.pages,
                self._live[there],
                self._own_moves[there],
            )
        return self._counterparts[here, there].of(page)


def _tables_of(build: Build, catalog: Catalog) -> list[Table]:
    own = build.site.catalog()
    return [own.moves.pages, *(own.recorded if catalog.presets else ())]
