"""A page's name in another version of the site."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from sphinx_compiler_links.moves.layout import folder_of, index_of, other_docname
from sphinx_compiler_links.moves.old_names import OldPages
from sphinx_compiler_links.moves.resolver import Live, Outcome, Resolver
from sphinx_compiler_links.moves.table import Table


def old_pages_of(moves: Sequence[Table], here: Collection[str]) -> OldPages:
    return OldPages(Resolver(moves, Live(dict.fromkeys(here))))


class IndexPages:
    """A version's index pages, where moves send the visitors of a page that was dropped.

    `later` gives a page's name in another version, and `folders` is that version's layout.
    """

    def __init__(
        self, pages: Collection[str], later: Callable[[str], str | None], folders: bool
    ) -> None:
        self._pages = pages
        self._indexes = set(filter(is_index, pages))
        if folders:
            self._indexes.update(f for page in pages if (f := page.rpartition("/")[0]) in pages)
        self._became = {later(index) for index in self._indexes}

    def had_as_another_page(self, page: str, end: str) -> bool:
        """Whether `page` only leads to `end`, and did not become it."""
        if end in self._pages:
            return end != page and end in self._indexes
        if page in self._indexes:
            return other_docname(end) in self._indexes and other_docname(end) != page
        had_plain_name = is_index(end) and folder_of(end) in self._pages
        return end in self._became or (had_plain_name and page != folder_of(end))


def is_index(page: str) -> bool:
    return page == index_of(folder_of(page) or "")


class Counterparts:
    """Finds the pages `here` in the version `there`, which may be newer or older.

    `old_pages` is `old_pages_of` that version, and can serve for many comparisons.
    """

    def __init__(
        self,
        here: Collection[str],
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
        self._indexes = IndexPages(
            here, lambda page: there.page_named(page) or self._later(page), there.folders
        )

    def of(self, page: str) -> str | None:
        """The page's own name, else the nearest later one, else the nearest earlier one."""
        if found := self._there.page_named(page):
            return found
        if (found := self._later(page)) and not self._indexes.had_as_another_page(page, found):
            return found
        return self.earlier(page)

    def earlier(self, page: str) -> str | None:
        """What it was comes before the pages that became its sections, or were only sent to it."""

        def rank(old: str) -> tuple[bool, bool]:
            is_sent = is_index(page) and not is_index(old) and old != folder_of(page)
            return is_sent, bool(self._old_pages.resolver.resolve(old).anchor)

        steps = self._old_pages.earlier_names(page)
        earlier = (name for names in steps for name in names if name in self._there.pages)
        return min(earlier, key=rank, default=None)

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
