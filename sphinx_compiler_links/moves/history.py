"""The resolver read backwards: which old names lead to a page?"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.file import MAX_MOVES
from sphinx_compiler_links.moves.names import Move, is_external, is_safe_page
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.moves.table import Step, names_folder
from sphinx_compiler_links.moves.wildcards import Patterns, widens

# Wildcards like `a/* *` fit every name, so a trail takes just one of them; they share this bit.
_WIDENING = 1


class History:
    """Lists old names. A trail takes each wildcard once, or the list would have no end."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._live = resolver.pages
        listable = [
            move
            for table in resolver.tables
            for move in table.wildcards
            if "#" not in move.old and "*" in move.new.partition("#")[0]
            if not is_external(move.new)
        ]
        self._by_target = Patterns(
            (move.new.partition("#")[0], (move, _WIDENING if widens(move) else 2 << index))
            for index, move in enumerate(listable)
        )

    def old_pages(self) -> list[str]:
        """Every old page with an exact move, and those that a wildcard maps onto a known page."""
        names = {page: None for table in self._resolver.tables for page in table.pages}
        for table in self._resolver.tables:
            for page in [page for page, move in table.pages.items() if move.old[-1] == "/"]:
                move = table.pages[page]
                if names_folder(move) and self._resolver.resolve(page).page.endswith("/index"):
                    names[f"{page}/index"] = None
        if self._by_target:
            trails = [(page, 0) for page in (*self._live, *names)]
            while trails:
                for earlier in self._through_wildcards(*trails.pop()):
                    if earlier[0] not in names:
                        names[earlier[0]] = None
                        trails.append(earlier)
                if len(names) > MAX_MOVES:
                    raise InputError(
                        "the wildcards stand for more than the limit of 1,000,000 moves"
                    )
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

    def _one_step_back(self, page: str, used: int) -> Iterable[tuple[str, int]]:
        yield from ((name, used) for name in self._exact_sources.get(page, ()))
        yield from self._through_wildcards(page, used)

    @cached_property
    def _exact_sources(self) -> dict[str, list[str]]:
        sources: dict[str, list[str]] = {}
        for table in self._resolver.tables:
            for page, move in table.pages.items():
                target = self._resolver.target_of(Step(move, move.new)).page
                spellings = [page, f"{page}/index"] if names_folder(move) else [page]
                sources.setdefault(target, []).extend(n for n in spellings if self._takes(n, move))
        return sources

    def _through_wildcards(self, page: str, used: int) -> Iterator[tuple[str, int]]:
        for (move, bit), stem in self._by_target.matches(page):
            old = move.old.replace("*", stem)
            if used & bit or old in self._live or not self._takes(old, move):
                continue
            if old.startswith("ref:") or is_safe_page(old):
                yield old, used | bit

    def _takes(self, page: str, move: Move) -> bool:
        step = self._resolver.page_step(page)
        return step is not None and step.move is move
