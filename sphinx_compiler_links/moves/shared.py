"""One table of sections for many old pages, so that N pages with N anchors do not take N times N.

Each such page lists only the anchors that move on its own part of the way. The rest are those of
its *junction*: the page where its chain ends, or joins many others.
"""

from __future__ import annotations

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sphinx_compiler_links.moves.names import ANY, Place
from sphinx_compiler_links.moves.old_names import OldAnchors
from sphinx_compiler_links.moves.resolver import Outcome, Resolver
from sphinx_compiler_links.moves.wildcards import Patterns

_FOLDER = "_moved/sections/"
# A table this short takes no more room than the script beside it.
_FEW_ROWS = 20
# Sharing costs the visitor a request, which only this many rows in all are worth.
_MANY_ROWS = 5000


@dataclass(frozen=True, eq=False)
class SharedSections:
    """The table, and the redirect page that holds it. `target` is for those with no fragment."""

    page: str
    target: Place | None
    sections: Mapping[str, Place]


def is_worth_sharing(pages: int, rows: int) -> bool:
    return pages > 1 and rows > _FEW_ROWS and pages * rows > _MANY_ROWS


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def shared_page(purpose: object) -> str:
    """Named by what it is for, so that a new row changes none of the pages that lead to it."""
    return _FOLDER + digest_of(purpose)


def is_shared_page(page: str) -> bool:
    return page.startswith(_FOLDER)


class Approach(NamedTuple):
    """An old page's way to its junction, with the old anchors and their wildcards on that way."""

    junction: str
    anchors: frozenset[str] = frozenset()
    patterns: frozenset[str] = frozenset()
    # A wildcard such as `old#* big#old-*` lets no fragment get to the junction.
    is_diverted: bool = False


def approaches(
    resolver: Resolver, anchors: OldAnchors, pages: Mapping[str, int]
) -> dict[str, Approach]:
    """For each of the pages that leads to another. `pages` has how many each one stands for."""
    next_hop = _next_hops(anchors, pages)
    arriving: Counter[str] = Counter()
    for page, onward in reversed(next_hop.items()):
        if onward is not None:
            arriving[onward] += arriving[page] + pages.get(page, 0)
    wildcards, found = _AnchorWildcards(resolver), dict[str, Approach]()
    for page, onward in next_hop.items():
        if onward is None:
            continue
        rest = found.get(onward)
        if rest is None or is_worth_sharing(arriving[onward], len(rest.anchors)):
            rest = Approach(onward)
        own, patterns = anchors.by_page.get(page, ()), wildcards.at(page)
        if own or patterns:
            rest = Approach(
                rest.junction,
                rest.anchors.union(own),
                # What a bare `*` leads to is among the anchors already.
                rest.patterns.union(patterns) - {"*"},
                rest.is_diverted or ("*" in patterns and _diverts(resolver, page)),
            )
        found[page] = rest
    return found


def _diverts(resolver: Resolver, page: str) -> bool:
    steps = filter(None, (table.anchor_step(page, ANY) for table in resolver.tables))
    return resolver.resolve(page, ANY).anchor_found and any(
        resolver.follow(step.target).outcome is not Outcome.DANGLING for step in steps
    )


def _next_hops(anchors: OldAnchors, pages: Mapping[str, int]) -> dict[str, str | None]:
    """Each page comes after the one that it leads to."""
    next_hop: dict[str, str | None] = {}
    for start in pages:
        trail: dict[str, str | None] = {}
        page: str | None = start
        while page is not None and page not in next_hop:
            onward = anchors.next_hop(page)
            # An anchor move may be the way out of a loop of pages.
            trail[page] = None if onward == page or onward in trail else onward
            page = trail[page]
        next_hop.update(reversed(trail.items()))
    return next_hop


class _AnchorWildcards:
    """The part after the `#` of each wildcard that starts at a page."""

    def __init__(self, resolver: Resolver) -> None:
        moves = (move for table in resolver.tables for move in table.wildcards)
        olds = [Place.of(move.old) for move in moves if "#" in move.old]
        self._by_pattern = Patterns(old for old in olds if "*" in old.page)
        self._by_page: dict[str, list[str]] = defaultdict(list)
        for page, pattern in olds:
            self._by_page[page].append(pattern)

    def at(self, page: str) -> list[str]:
        return [*self._by_page.get(page, ()), *(p for p, _ in self._by_pattern.matches(page))]
