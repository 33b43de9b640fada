"""Each time that a place left the sources, and the chains from there to today.

Time runs backwards here. An age is a count of steps before the working tree, whose age is 0, and
the step of age `n` leads from the sources of that age to those of age `n - 1`.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sphinx_compiler_links.moves.names import Place
from sphinx_compiler_links.source.page import SourcePage
from sphinx_compiler_links.tasks.diff.suggest import Basis, Loss


@dataclass
class Exit:
    """A place left the sources in the step of `age`, for `to` as it was at the age `arrival`."""

    place: Place
    age: int
    # The page that it was on, for as long as the search goes on.
    page: SourcePage | None
    to: Place | None = None
    arrival: int = 0
    basis: Basis = Basis.NEAREST
    end: Loss | None = None

    def offer(self, to: Place, basis: Basis, arrival: int) -> None:
        """Of two equal offers the earlier one stays, since it comes from fewer changes."""
        if self.to is None or basis > self.basis:
            self.to, self.basis, self.arrival = to, basis, arrival
            self.page = self.page if self.is_open else None

    @property
    def is_open(self) -> bool:
        return self.basis is not Basis.SURE


class Exits:
    """Every `Exit` so far, by place. `is_live` says whether the working tree has a place."""

    def __init__(self, is_live: Callable[[Place], bool]) -> None:
        self._is_live = is_live
        self._of: dict[Place, list[Exit]] = defaultdict(list)

    def __contains__(self, place: Place) -> bool:
        return place in self._of

    def add(self, place: Place, age: int, page: SourcePage) -> Exit:
        """Notes that a place left. Exits must be added newest first."""
        self._of[place].append(left := Exit(place, age, page))
        return left

    def unsolved(self) -> list[Exit]:
        """The last exit of each place that did not come back, unless its successor is sure."""
        last = (exits[0] for exits in self._of.values())
        return [left for left in last if left.is_open and not self._is_live(left.place)]

    def sure_place(self, place: Place, age: int, until: int) -> Place | None:
        """Where a place of one age is at a younger one, if there is no doubt."""
        seen = set()
        while (left := self._next(place, age)) and left.age > until:
            if left.is_open or left.to is None or (place, age) in seen:
                return None
            seen.add((place, age))
            place, age = left.to, left.arrival
        return place

    def ends(self, ages: Mapping[Place, int]) -> dict[Place, Loss]:
        """Where each place is today: the one of its age in `ages`, or else the last of its name.

        A chain is as sure as its weakest link.
        """
        return {
            place: self._end_of(self._next(place, ages.get(place, 0)) or exits[0])
            for place, exits in self._of.items()
        }

    def _next(self, place: Place, age: int) -> Exit | None:
        """The first one after the sources had the place at `age`."""
        exits = self._of.get(place, [])
        index = bisect_right(exits, age, key=lambda left: left.age)
        return exits[index - 1] if index else None

    def _end_of(self, start: Exit) -> Loss:
        way: list[tuple[Exit, Basis]] = []
        left: Exit | None = start
        place: Place | None = None
        while left and not left.end:
            # It stands if the way comes back here, as with two stubs that point at each other.
            left.end = Loss(left.place, None, Basis.NEAREST)
            place, age, basis = self._hop(left)
            way.append((left, basis))
            left = self._next(place, age) if place else None
        end = left.end if left and left.end else Loss(start.place, place, Basis.SURE)
        for left, basis in reversed(way):
            end = left.end = Loss(left.place, end.new, min(basis, end.basis))
        return end

    def _hop(self, left: Exit) -> tuple[Place | None, int, Basis]:
        came_back = left is not self._of[left.place][0] or self._is_live(left.place)
        if left.is_open and came_back:
            return left.place, left.age - 1, Basis.GUESS
        if left.to is None and left.place.anchor:
            return Place(left.place.page), left.age, Basis.NEAREST
        return left.to, left.arrival, left.basis
