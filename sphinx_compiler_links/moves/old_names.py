"""The resolver read backwards: which old pages and anchors lead somewhere?"""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from functools import cached_property

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.file import MAX_MOVES
from sphinx_compiler_links.moves.layout import Layout, docnames, folder_of, index_of
from sphinx_compiler_links.moves.names import (
    GONE,
    Kind,
    Move,
    Origin,
    Place,
    is_external,
    is_reference,
    is_safe_page,
)
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.moves.table import Step
from sphinx_compiler_links.moves.wildcards import Patterns, starting_with, stem_of, widens

# Wildcards like `a/* *` fit every name, so a trail takes just one of them; they share this bit.
WIDENING = 1


class OldPages:
    """Lists old pages. A trail takes each wildcard once, or it would have no end."""

    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver
        self._live = resolver.pages
        listable = [
            move
            for table in resolver.tables
            for move in table.wildcards
            if "#" not in move.old and "*" in move.new.partition("#")[0]
            if not is_external(move.new)
        ]
        # The first bit that no wildcard takes.
        self._next_bit = 2 << len(listable)
        self._has_patterns = bool(listable)
        self._by_target = Patterns(
            (move.new.partition("#")[0], (move, WIDENING if widens(move) else 2 << index))
            for index, move in enumerate(listable)
        )

    def all(self) -> list[str]:
        """Every old page with an exact move, and those that a wildcard maps onto a known place."""
        names = {page: None for table in self.resolver.tables for page in table.pages}
        for table in self.resolver.tables:
            for page in [page for page, move in table.pages.items() if move.old[-1] == "/"]:
                if folder_of(self.resolver.resolve(page).page):
                    names[index_of(page)] = None
        if to_sections := self._to_sections():
            anchors = OldAnchors(self.resolver, names)
            for move in to_sections:
                olds = anchors.old_names(move)
                names |= {old: None for old in olds if is_safe_page(old) and self._takes(old, move)}
                check_limit(names)
        if self._has_patterns:
            trails = [(page, 0) for page in (*self._live, *names)]
            while trails:
                for earlier in self._through_wildcards(*trails.pop()):
                    if earlier[0] not in names:
                        names[earlier[0]] = None
                        trails.append(earlier)
                check_limit(names)
        return [page for page in names if page not in self._live]

    def earlier_names(self, page: str) -> Iterator[list[str]]:
        """The names that led to `page`, a sorted list for each step back."""
        seen = {page}
        trails = [(page, 0)]
        while trails:
            found = {
                name: used
                for later, taken in trails
                for name, used in self._one_step_back(later, taken)
                if name not in seen and name not in self._live
            }
            seen.update(found)
            trails = list(found.items())
            yield sorted(found)

    def _to_sections(self) -> list[Move]:
        """The wildcards that make sections of pages, as in `api/pkg.* api/pkg#pkg.*`."""
        wildcards = (move for table in self.resolver.tables for move in table.wildcards)
        return [
            move for move in wildcards if "#" not in move.old and "*" in Place.of(move.new).anchor
        ]

    def _one_step_back(self, page: str, used: int) -> Iterable[tuple[str, int]]:
        yield from ((name, used) for name in self._exact_sources.get(page, ()))
        yield from self._through_wildcards(page, used)

    @cached_property
    def _exact_sources(self) -> dict[str, list[str]]:
        sources: dict[str, list[str]] = {}
        for table in self.resolver.tables:
            for page, move in table.pages.items():
                target = self.resolver.target_of(Step(move, move.new)).page
                spellings = [page, index_of(page)] if move.names_folder else [page]
                sources.setdefault(target, []).extend(n for n in spellings if self._takes(n, move))
        return sources

    def _through_wildcards(self, page: str, used: int) -> Iterator[tuple[str, int]]:
        for (move, bit), stem in self._by_target.matches(page):
            old = Place.of(move.old).page.replace("*", stem)
            if used & bit or old in self._live or not self._takes(old, move):
                continue
            if move.origin is Origin.ALIAS and old.endswith(f"/{Layout().index_file('')}"):
                continue  # That is the file of the folder's own redirect page.
            if is_reference(move.old) or is_safe_page(old):
                yield old, used | bit

    def _takes(self, page: str, move: Move) -> bool:
        step = self.resolver.page_step(page)
        return step is not None and step.move is move


def cannot_be_listed(move: Move) -> bool:
    """Whether it is a wildcard for pages, and no page or anchor of the site tells their names."""
    if move.kind is not Kind.PAGE or move.new == GONE or "*" not in Place.of(move.old).page:
        return False
    return "*" not in move.new or is_external(move.new)


def check_limit(names: Collection[str]) -> None:
    if len(names) > MAX_MOVES:
        raise InputError("the wildcards stand for more than the limit of 1,000,000 moves")


def old_pages_within_limit(resolver: Resolver) -> list[str]:
    """No page at all past the limit, for those who leave it to the plan to report that."""
    try:
        return OldPages(resolver).all()
    except InputError:
        return []


class OldAnchors:
    """Lists the anchors that moves name, also through wildcards and later hops of a chain."""

    def __init__(self, resolver: Resolver, old_pages: Iterable[str]) -> None:
        self._resolver = resolver
        self._live = resolver.pages
        self._on_route: dict[str, frozenset[str]] = {}
        self._folders = bool(resolver.live and resolver.live.folders)
        self._ends: dict[str, str] = {}
        self._sorted_ids: dict[str, list[str]] = {}
        self._sorted_old: dict[str, list[str]] = {}
        self.by_page: dict[str, set[str]] = {}
        for table in resolver.tables:
            for name, move in table.anchors.items():
                self._add(name, names_folder=move.names_folder)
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

    def ids_from(self, page: str, prefix: str) -> Sequence[str]:
        """Those of `at_end` that start so, sorted."""
        if (end := self.last_hop(page)) not in self._sorted_ids:
            self._sorted_ids[end] = sorted(self.at_end(end))
        return starting_with(prefix, self._sorted_ids[end])

    def next_hop(self, page: str) -> str | None:
        step = None if page in self._live else self._resolver.page_step(page)
        if step is None or is_external(step.target) or self._resolver.resolve(page).loop:
            return None
        return self._resolver.target_of(step).page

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
            if (onward := self.next_hop(page)) is None:
                break
            page = onward
        return list(route), page

    def _add(self, name: str, names_folder: bool = False) -> bool:
        """Whether that is a new anchor."""
        page, anchor = Place.of(name)
        names = docnames(page, names_folder or self._folders)
        page = next((name for name in names if name in self._live), page)
        if not is_safe_page(page) or anchor in self.by_page.get(page, ()):
            return False
        self.by_page.setdefault(page, set()).update([anchor] if anchor else [])
        self._sorted_old.pop(page, None)
        return bool(anchor)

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
        added = [self._add(name) for move in wildcards for name in list(self.old_names(move))]
        return any(added)

    def old_names(self, move: Move) -> Iterator[str]:
        """The names that a wildcard maps onto the anchors of one page."""
        page, pattern = self._resolver.target_of(Step(move, move.new))
        if "*" in page or "*" not in pattern:
            return
        prefix, end = pattern.partition("*")[0], self.last_hop(page)
        moved_on = (*self._old_from(page, prefix), *self._old_from(end, prefix))
        for anchor in (*self.ids_from(page, prefix), *sorted(moved_on)):
            if (stem := stem_of(pattern, anchor)) is not None:
                yield move.old.replace("*", stem)

    def _old_from(self, page: str, prefix: str) -> Sequence[str]:
        if page not in self._sorted_old:
            self._sorted_old[page] = sorted(self.by_page.get(page, ()))
        return starting_with(prefix, self._sorted_old[page])
