"""Which fragments of an old page may end somewhere of their own?"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Container, Iterable, Iterator

from sphinx_compiler_links.moves.names import Move, Place, is_external, is_safe_page, twin
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.moves.table import Step, names_folder
from sphinx_compiler_links.moves.wildcards import Patterns, stem_of


class OldAnchors:
    """Lists the anchors that moves name, also through wildcards and later hops of a chain."""

    def __init__(self, resolver: Resolver, old_pages: Iterable[str]) -> None:
        self._resolver = resolver
        self._live = resolver.pages
        self._on_route: dict[str, frozenset[str]] = {}
        self._folders = bool(resolver.live and resolver.live.folders)
        self._by_letters: dict[str, dict[str, str]] = {}
        self._ends: dict[str, str] = {}
        self.by_page: dict[str, set[str]] = {}
        for table in resolver.tables:
            for name, move in table.anchors.items():
                self._add(name, either_twin=names_folder(move))
        wildcards = [m for table in resolver.tables for m in table.wildcards if "#" in m.old]
        if wildcards:
            self._add_from_pages(wildcards, [*self._live, *old_pages])
            # One wildcard's old anchors may be another's target, so repeat while the list grows.
            for _ in wildcards:
                if not self._add_from_anchors(wildcards):
                    break

    def on_route(self, page: str) -> frozenset[str]:
        """The anchors that have a move at some hop from `page` to its end."""
        route, page = self._hops(page, self._on_route)
        anchors = self._on_route.get(page, frozenset())
        for hop in reversed(route):
            if not anchors.issuperset(added := self.by_page.get(hop, ())):
                anchors = anchors.union(added)
            self._on_route[hop] = anchors
        return anchors

    def at_end(self, page: str) -> Collection[str]:
        """The anchors of the page that the page moves lead to."""
        return self._live.get(self.last_hop(page)) or ()

    def id_for_slug(self, page: str, slug: str) -> str:
        """The HTML id that a MyST heading slug stood for on `page`, or else the slug itself.

        The old heading is gone, so the two can only be compared by their letters and digits.
        """
        moved, live = self.on_route(page), self.at_end(page)
        if slug in moved or slug in live:
            return slug
        if page not in self._by_letters:
            # Later entries win, so an anchor with a move beats a live one.
            anchors = (*sorted(live, reverse=True), *sorted(moved, reverse=True))
            self._by_letters[page] = {_letters(anchor): anchor for anchor in anchors}
        known, letters = self._by_letters[page], _letters(slug)
        # An id cannot start with a digit, and a slug can.
        spellings = filter(None, (letters, letters.lstrip("0123456789")))
        return next(filter(None, map(known.get, spellings)), slug)

    def last_hop(self, page: str) -> str:
        route, page = self._hops(page, self._ends)
        end = self._ends.get(page, page)
        self._ends.update(dict.fromkeys(route, end))
        return end

    def _hops(self, page: str, known: Container[str]) -> tuple[list[str], str]:
        """The pages on a chain up to its end or to a known one, and the page where it stopped."""
        route: dict[str, None] = {}
        while page not in known and page not in route:
            route[page] = None
            step = None if page in self._live else self._resolver.page_step(page)
            if step is None or is_external(step.target) or self._resolver.resolve(page).loop:
                break
            page = self._resolver.target_of(step).page
        return list(route), page

    def _add(self, name: str, either_twin: bool = False) -> bool:
        page, anchor = Place.of(name)
        if (either_twin or self._folders) and page not in self._live and twin(page) in self._live:
            page = twin(page)
        if not is_safe_page(page) or anchor in self.by_page.get(page, ()):
            return False
        self.by_page.setdefault(page, set()).update([anchor] if anchor else [])
        return True

    def _add_from_pages(self, wildcards: list[Move], pages: list[str]) -> None:
        """Stems that page names supply, as in `api#* generated/*#*` and `*#old *#new`."""
        patterns = Patterns(
            (pattern, move)
            for move in wildcards
            for pattern in (move.new.partition("#")[0], move.old.partition("#")[0])
            if "*" in pattern and not is_external(pattern)
        )
        for page in pages if patterns else ():
            for move, stem in patterns.matches(page):
                old, new = (Place.of(name.replace("*", stem)) for name in (move.old, move.new))
                # `*#old *#new` says nothing about a page that has no such section.
                if old.page != new.page or new.anchor in self.at_end(new.page):
                    self._add(str(old))
        for move in wildcards:
            if "*" not in (page := move.old.partition("#")[0]):
                self._add(page)

    def _add_from_anchors(self, wildcards: list[Move]) -> bool:
        """Stems that a page's anchors supply, as in `api#* reference#*`."""
        added = [self._add(name) for move in wildcards for name in list(self._old_names(move))]
        return any(added)

    def _old_names(self, move: Move) -> Iterator[str]:
        page, pattern = self._resolver.target_of(Step(move, move.new))
        if "*" in page or "*" not in pattern:
            return
        end = self.last_hop(page)
        moved_on = (*self.by_page.get(page, ()), *self.by_page.get(end, ()))
        for anchor in (*self.at_end(page), *moved_on):
            if (stem := stem_of(pattern, anchor)) is not None:
                yield move.old.replace("*", stem)


def _letters(anchor: str) -> str:
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", anchor).lower())
