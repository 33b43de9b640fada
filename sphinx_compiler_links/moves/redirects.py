"""What each old URL must do: the plan behind redirect pages, forwarding and server rules."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

from sphinx_compiler_links.moves.names import Kind, Origin, Place, is_external
from sphinx_compiler_links.moves.old_names import OldAnchors, OldPages
from sphinx_compiler_links.moves.resolver import Resolver

# Stands for a visitor's fragment that no move or page names. No real name can hold it.
ANY = "\0"
# A wildcard can make a redirect page for each id of a page, so each cannot list all of them.
_MAX_SHARED_IDS = 200


class Route(NamedTuple):
    """Where visitors to one page end, by the fragment that they bring."""

    # With no fragment. None: they stay, on a live page or on one that only lists its sections.
    target: Place | None
    # With any fragment that `sections` does not list. `ANY` in it stands for the fragment.
    other: Place | None
    sections: Mapping[str, Place] = MappingProxyType({})

    @classmethod
    def to(cls, target: Place) -> Route:
        """What one HTTP redirect does."""
        return cls(target, Place(target.page, target.anchor or ANY))

    def end_for(self, fragment: str) -> Place | None:
        return self.sections.get(fragment) or _filled(self.other, fragment)

    @property
    def depends_on_fragment(self) -> bool:
        """Whether some visitor does not end where one HTTP redirect to `target` leads."""
        if self.target is None or self.sections:
            return True
        return self.other != Place(self.target.page, self.target.anchor or ANY)


@dataclass
class Plan:
    """Routes by docname: for old pages, and for live pages that lost an anchor."""

    redirects: dict[str, Route] = field(default_factory=dict)
    forwards: dict[str, Route] = field(default_factory=dict)
    # The pages that an anchor move starts at, even one that only goes where the page does.
    with_anchor_moves: frozenset[str] = frozenset()

    def route_into(self, page: str, ids: Collection[str]) -> Route:
        """From another URL of a live page with these ids, to where the page itself leads."""
        plain, forward = Route.to(Place(page)), self.forwards.get(page)
        if forward is None:
            return plain
        own = {id_: Place(page, id_) for id_ in sorted(ids)} if forward.other else {}
        return Route(plain.target, forward.other or plain.other, {**own, **forward.sections})

    def by_server(
        self, routes: Mapping[str, Route], live: Mapping[str, Collection[str] | None]
    ) -> dict[str, Place]:
        """The target of each route that a server can take over, though it sees no fragment.

        The browser carries the fragment over, and the page there may forward it.
        """
        into = cache(lambda page: self.route_into(page, live[page] or ()))

        def is_right(route: Route, target: Place) -> bool:
            if not route.depends_on_fragment:
                return True
            if target.anchor or target.page not in self.forwards or target.page not in live:
                return False
            onward = into(target.page)
            fragments = (ANY, *route.sections, *onward.sections)
            return all(route.end_for(each) == onward.end_for(each) for each in fragments)

        return {old: r.target for old, r in routes.items() if r.target and is_right(r, r.target)}


def plan_redirects(resolver: Resolver, follow_url: Callable[[Place], Place] | None = None) -> Plan:
    """List every old page that leads somewhere. `follow_url` takes external targets further."""
    return _Planner(resolver, follow_url, OldPages(resolver).all()).plan()


def routes_of(resolver: Resolver, pages: list[str]) -> dict[str, Route | None]:
    """For old pages that no plan lists."""
    planner = _Planner(resolver, None, pages)
    return {page: planner.route(page) for page in pages}


class _Planner:
    def __init__(
        self, resolver: Resolver, follow_url: Callable[[Place], Place] | None, old_pages: list[str]
    ) -> None:
        self._resolver = resolver
        self._follow_url = follow_url
        self._live = resolver.pages
        self._sections: dict[str, Mapping[str, Place]] = {}
        self._sorted_ids: dict[str, list[str]] = {}
        self._old_pages = old_pages
        self._anchors = OldAnchors(resolver, self._old_pages)

    def plan(self) -> Plan:
        plan = Plan(with_anchor_moves=frozenset(self._anchors.by_page))
        exact, files = self._resolver.tables[0].pages, self._resolver.files
        with_anchors = self._anchors.by_page
        by_target: dict[str, Route | None] = {}
        for page in self._old_pages:
            move = exact.get(page)
            if move is None or page in with_anchors or move.old != page or page in files:
                route = self.route(page)
            elif move.new in by_target:
                # Pages with one target and no anchor moves of their own share their route.
                route = by_target[move.new]
            else:
                route = by_target[move.new] = self.route(page)
            if route:
                plan.redirects[page] = route
        for page in sorted(with_anchors):
            if page not in plan.redirects and (route := self.route(page)):
                (plan.forwards if page in self._live else plan.redirects)[page] = route
        return plan

    def route(self, page: str) -> Route | None:
        target = self._end(page, "")
        is_plain = target and not (target.anchor or is_external(target.page))
        if target and is_plain and not self._resolver.has_anchor_moves:
            return Route(target, Place(target.page, ANY))
        other = self._end(page, ANY)
        if other is None and target:
            other = Place(target.page, target.anchor or ANY)
        anchors = self._anchors.on_route(page)
        if target and other != Place(self._anchors.last_hop(page), ANY):
            ids = self._ids_below(page, target)
            if ids is None and not anchors and not self._resolver.resolve(page, ANY).anchor_found:
                return Route(target, other, self._own_sections(self._anchors.last_hop(page)))
            # Other fragments are not simply kept, so those that the target has must be listed.
            anchors = anchors.union(self._anchors.at_end(page) if ids is None else ids)
        sections = {
            anchor: end
            for anchor in sorted(anchors)
            if (end := self._in_one_hop(page, anchor) or self._end(page, anchor))
            if end != _filled(other, anchor)
        }
        return Route(target, other, sections) if target or other or sections else None

    def _ids_below(self, page: str, target: Place) -> Collection[str] | None:
        """If a wildcard made it a section of a large page: the ids that start with its own."""
        ids = self._anchors.at_end(page)
        if (
            len(ids) <= _MAX_SHARED_IDS
            or not target.anchor
            or page in self._resolver.tables[0].pages
        ):
            return None
        if (end := self._anchors.last_hop(page)) not in self._sorted_ids:
            self._sorted_ids[end] = sorted(ids)
        ids = self._sorted_ids[end]
        return ids[bisect_left(ids, target.anchor) : bisect_left(ids, f"{target.anchor}\U0010ffff")]

    def _own_sections(self, page: str) -> Mapping[str, Place]:
        """Shared, since a thousand pages may each become a section of this one."""
        if page not in self._sections:
            anchors = sorted(self._anchors.at_end(page))
            self._sections[page] = {anchor: Place(page, anchor) for anchor in anchors}
        return self._sections[page]

    def _in_one_hop(self, page: str, anchor: str) -> Place | None:
        """An exact move from a lost anchor to a live one. Each moved object has such a move."""
        move = self._resolver.tables[0].anchors.get(f"{page}#{anchor}")
        if (
            move is None
            or move.origin is not Origin.ALIAS
            or anchor in (self._live.get(page) or ())
        ):
            return None
        end = Place.of(move.new)
        return end if end.anchor in (self._live.get(end.page) or ()) else None

    def _end(self, page: str, anchor: str) -> Place | None:
        end = self._resolver.resolve(page, anchor)
        if not end.moved or end.place == (page, anchor):
            return None
        if self._follow_url and end.kind is Kind.URL:
            return self._follow_url(end.place)
        return Place(end.page, end.anchor + end.directive)


def _filled(place: Place | None, fragment: str) -> Place | None:
    return place and Place(place.page.replace(ANY, fragment), place.anchor.replace(ANY, fragment))
