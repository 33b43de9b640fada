"""What each old URL must do: the plan behind redirect pages, forwarding and server rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

from sphinx_compiler_links.moves.names import ANY, Kind, Origin, Place, is_external
from sphinx_compiler_links.moves.old_names import OldAnchors, OldPages
from sphinx_compiler_links.moves.resolver import Outcome, Resolution, Resolver
from sphinx_compiler_links.moves.shared import (
    Approach,
    SharedSections,
    approaches,
    is_worth_sharing,
    shared_page,
)
from sphinx_compiler_links.moves.wildcards import starting_with, stem_of

# A wildcard can make a redirect page for each id of a page. Past this, each serves only its own.
_MAX_WILDCARD_IDS = 200


class Route(NamedTuple):
    """Where visitors to one page end, by the fragment that they bring."""

    # With no fragment. None: they stay, on a live page or on one that only lists its sections.
    target: Place | None
    # With any fragment that no table lists. `ANY` in it stands for the fragment.
    other: Place | None
    sections: Mapping[str, Place] = MappingProxyType({})
    # More sections, which other routes have too. Its own come first.
    shared: SharedSections | None = None

    @classmethod
    def to(cls, target: Place) -> Route:
        """What one HTTP redirect does."""
        return cls(target, Place(target.page, target.anchor or ANY))

    def end_for(self, fragment: str) -> Place | None:
        shared = self.shared.sections if self.shared else {}
        return self.sections.get(fragment) or shared.get(fragment) or _filled(self.other, fragment)

    def unshared(self) -> Route:
        """The same, with every section in a table of its own."""
        if self.shared is None:
            return self
        rows = {anchor: end for anchor, end in self.shared.sections.items() if end != self.other}
        return Route(self.target, self.other, dict(sorted({**rows, **self.sections}.items())))

    @property
    def depends_on_fragment(self) -> bool:
        """Whether some visitor does not end where one HTTP redirect to `target` leads."""
        if self.target is None or self.sections or self.shared:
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

        @cache
        def differing(shared: SharedSections | None, other: Place | None, page: str) -> set[str]:
            """The fragments that a route with no sections of its own takes elsewhere."""
            route, onward = Route(None, other, shared=shared), into(page)
            fragments = (*(shared.sections if shared else ()), *onward.sections)
            return {each for each in fragments if route.end_for(each) != onward.end_for(each)}

        def is_right(route: Route, target: Place) -> bool:
            if not route.depends_on_fragment:
                return True
            if target.anchor or target.page not in self.forwards or target.page not in live:
                return False
            onward = into(target.page)
            if any(route.end_for(each) != onward.end_for(each) for each in (ANY, *route.sections)):
                return False
            return route.sections.keys() >= differing(route.shared, route.other, target.page)

        return {old: r.target for old, r in routes.items() if r.target and is_right(r, r.target)}


def plan_redirects(resolver: Resolver, follow_url: Callable[[Place], Place] | None = None) -> Plan:
    """List every old page that leads somewhere. `follow_url` takes external targets further."""
    return _Planner(resolver, follow_url, OldPages(resolver).all()).plan()


def routes_of(resolver: Resolver, pages: list[str]) -> dict[str, Route | None]:
    """For old pages that no plan lists."""
    routes = _Planner(resolver, None, pages).routes(pages)
    return {page: routes.get(page) for page in pages}


class _Sharing(NamedTuple):
    """The routes that agree in this have the same table from their junction on."""

    junction: str
    lists_ids: bool
    # Their `other`, if it keeps the fragment. What that gets right needs no row.
    other: Place | None


class _Rows(NamedTuple):
    shared: SharedSections | None
    # All that were looked up, sorted.
    fragments: list[str]
    # Those whose end depends on the way to the junction.
    unsettled: list[str]


class _Planner:
    def __init__(
        self, resolver: Resolver, follow_url: Callable[[Place], Place] | None, old_pages: list[str]
    ) -> None:
        self._resolver = resolver
        self._follow_url = follow_url
        self._live = resolver.pages
        self._sections: dict[str, Mapping[str, Place]] = {}
        self._rows = cache(self._find_rows)
        self._old_pages = old_pages
        self._anchors = OldAnchors(resolver, self._old_pages)

    def plan(self) -> Plan:
        with_anchors, live = self._anchors.by_page, self._live
        plan = Plan(with_anchor_moves=frozenset(with_anchors))
        others = with_anchors.keys() - self._old_pages if with_anchors else ()
        plan.redirects = self.routes([*self._old_pages, *sorted(others)])
        for page in sorted(with_anchors):
            if page in live and page in plan.redirects:
                plan.forwards[page] = plan.redirects.pop(page)
        return plan

    def routes(self, pages: list[str]) -> dict[str, Route]:
        """For those of the pages that lead somewhere."""
        exact, files = self._resolver.tables[0].pages, self._resolver.files
        with_anchors = self._anchors.by_page
        # Pages with one target and no anchor moves of their own have the route of the first.
        first: dict[str, str] = {}
        models = [
            page
            if (move := exact.get(page)) is None
            or page in with_anchors
            or move.old != page
            or page in files
            else first.setdefault(move.new, page)
            for page in pages
        ]
        routes = self._distinct_routes(Counter(models))
        pairs = zip(pages, map(routes.get, models), strict=True)
        return {page: route for page, route in pairs if route}

    def _distinct_routes(self, pages: Mapping[str, int]) -> dict[str, Route | None]:
        """`pages` has how many each one stands for."""
        routes: dict[str, Route | None] = {}
        starts = {}
        for page in pages:
            target = self._end(page, "")
            is_plain = target and not (target.anchor or is_external(target.page))
            if target and is_plain and not self._resolver.has_anchor_moves:
                routes[page] = Route(target, Place(target.page, ANY))
            else:
                other = self._end(page, ANY) or (target and Route.to(target).other)
                starts[page] = Route(target, other)
        ways = approaches(self._resolver, self._anchors, {page: pages[page] for page in starts})
        sharing = {p: self._sharing(p, ways[p], start) for p, start in starts.items() if p in ways}
        users: Counter[_Sharing] = Counter()
        for page, key in sharing.items():
            users[key] += pages[page]
        crowded = {
            key for key, n in users.items() if n > 1 and is_worth_sharing(n, self._size(key))
        }
        for page, start in starts.items():
            is_crowded = sharing.get(page) in crowded
            route = (
                self._with_shared(page, start, ways[page], sharing[page]) if is_crowded else None
            )
            route = route or self._with_sections(page, start, ways.get(page))
            routes[page] = route if any(route) else None
        return routes

    def _with_sections(self, page: str, start: Route, way: Approach | None) -> Route:
        anchors = self._anchors.on_route(page)
        if self._needs_ids(page, start):
            ids = self._ids_below(page, start)
            if ids is None and way and way.patterns:
                anchors = anchors.union(_matching(way.patterns, self._anchors.ids_from(page, "")))
            if ids is None and not anchors and not self._resolver.resolve(page, ANY).anchor_found:
                return start._replace(sections=self._own_sections(self._anchors.last_hop(page)))
            anchors = anchors.union(self._anchors.at_end(page) if ids is None else ids)
        sections = {
            anchor: end
            for anchor in sorted(anchors)
            if (end := self._in_one_hop(page, anchor) or self._end(page, anchor))
            if end != _filled(start.other, anchor)
        }
        return start._replace(sections=sections)

    def _with_shared(self, page: str, start: Route, way: Approach, key: _Sharing) -> Route | None:
        """None if a row of the table is wrong for this page, and it has no place to put instead."""
        rows = self._rows(key)
        anchors = {*way.anchors, *(self._ids_below(page, start) or ())}
        anchors.update(_matching(way.patterns, rows.fragments))
        if not way.is_diverted:
            start = start._replace(shared=rows.shared)
            anchors.update(rows.unsettled)
        sections = {}
        for anchor in sorted(anchors):
            end = self._in_one_hop(page, anchor) or self._end(page, anchor)
            if (end := end or _filled(start.other, anchor)) != start.end_for(anchor):
                if end is None:
                    return None
                sections[anchor] = end
        return start._replace(sections=sections)

    def _sharing(self, page: str, way: Approach, start: Route) -> _Sharing:
        lists_ids = self._needs_ids(page, start) and self._ids_below(page, start) is None
        keeps_fragment = start.other and ANY in start.other.page + start.other.anchor
        is_common = keeps_fragment and not way.is_diverted
        return _Sharing(way.junction, lists_ids, start.other if is_common else None)

    def _size(self, key: _Sharing) -> int:
        ids = self._anchors.at_end(key.junction) if key.lists_ids else ()
        return len(self._anchors.on_route(key.junction)) + len(ids)

    def _find_rows(self, key: _Sharing) -> _Rows:
        junction, resolve = key.junction, self._resolver.resolve
        ids = self._anchors.at_end(junction) if key.lists_ids else ()
        fragments = sorted(self._anchors.on_route(junction).union(ids))
        sections, unsettled = {}, []
        for fragment in fragments:
            end = resolve(junction, fragment)
            if end.anchor_found and (place := self._place(end)):
                if place != _filled(key.other, fragment):
                    sections[fragment] = place
            elif resolve(junction, ANY).anchor_found:
                unsettled.append(fragment)
        page = shared_page(key)
        while page in self._live or page in self._resolver.tables[0].pages:
            page = shared_page(page)
        shared = SharedSections(page, self._place(resolve(junction)), sections)
        return _Rows(shared if sections else None, fragments, unsettled)

    def _needs_ids(self, page: str, start: Route) -> bool:
        """If other fragments are not simply kept, those that the target has must be listed."""
        return bool(start.target) and start.other != Place(self._anchors.last_hop(page), ANY)

    def _ids_below(self, page: str, start: Route) -> Collection[str] | None:
        """If a wildcard made it a section of a large page: the ids that start with its own."""
        if (
            not (start.target and start.target.anchor)
            or len(self._anchors.at_end(page)) <= _MAX_WILDCARD_IDS
            or page in self._resolver.tables[0].pages
        ):
            return None
        return self._anchors.ids_from(page, start.target.anchor)

    def _own_sections(self, page: str) -> Mapping[str, Place]:
        """Made once, since many pages may each become a section of this one."""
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
        return self._place(end) if end.moved and end.place != (page, anchor) else None

    def _place(self, end: Resolution) -> Place | None:
        if end.outcome not in (Outcome.MOVED, Outcome.LIVE):
            return None
        if self._follow_url and end.kind is Kind.URL:
            return self._follow_url(end.place)
        return Place(end.page, end.anchor + end.directive)


def _matching(patterns: Iterable[str], names: Sequence[str]) -> Iterator[str]:
    for pattern in patterns:
        alike = starting_with(pattern.partition("*")[0], names)
        yield from (name for name in alike if name == pattern or stem_of(pattern, name) is not None)


def _filled(place: Place | None, fragment: str) -> Place | None:
    return place and Place(place.page.replace(ANY, fragment), place.anchor.replace(ANY, fragment))
