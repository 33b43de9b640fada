"""A page's name in another version of the site."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from sphinx_compiler_links.moves.old_names import OldPages
from sphinx_compiler_links.moves.resolver import Live, Outcome, Resolver
from sphinx_compiler_links.moves.table import Table


def old_pages_of(moves: Sequence[Table], here: Collection[str]) -> OldPages:
    return OldPages(Resolver(moves, Live(dict.fromkeys(here))))


class Counterparts:
    """Finds a version's pages in the version `there`, which may be newer or older.

    `old_pages` is `old_pages_of` that version, and can serve for many comparisons.
    """

    def __init__(
        self,
        moves: Sequence[Table],
        old_pages: OldPages,
        there: Live,
        moves_there: Sequence[Table] = (),
    ) -> None:
        self._there = there
        self._forwards = [Resolver([*moves, *moves_there], there)]
        if moves_there:
            self._forwards.append(Resolver(moves_there, there))
        self._old_pages = old_pages

    def of(self, page: str) -> str | None:
        """The page's own name, else the nearest later one, else the nearest earlier one."""
        pages = self._there.pages
        if found := self._there.page_named(page) or self._later(page):
            return found
        for names in self._old_pages.earlier_names(page):
            for name in names:
                if name in pages:
                    return name
        return None

    def _later(self, page: str) -> str | None:
        for resolver in self._forwards:
            end = resolver.resolve(page)
            if end.moved and end.page in self._there.pages:
                return end.page
        return None

    def has_moved(self, page: str, anchor: str = "") -> bool:
        """Whether the other version shows that this place has left."""
        if anchor and page in self._there.pages and self._there.pages[page] is None:
            end = self._forwards[0].resolve(page, anchor)
            # An inventory has no anchors, so only a target page of its own is evidence.
            return end.moved and end.page != page
        return self._forwards[0].resolve(page, anchor).outcome in {Outcome.MOVED, Outcome.GONE}
