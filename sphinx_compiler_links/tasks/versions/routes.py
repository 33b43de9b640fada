"""Where each name that another version has leads in this one, by the visitor's fragment."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.counterparts import is_index
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import GONE, Place, is_external
from sphinx_compiler_links.moves.redirects import Route, routes_of
from sphinx_compiler_links.moves.resolver import Live, Resolver
from sphinx_compiler_links.moves.shared import SharedSections, is_worth_sharing, shared_page
from sphinx_compiler_links.moves.table import Step, Table
from sphinx_compiler_links.site.content import summarize
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import read_record
from sphinx_compiler_links.site.page import parse_page
from sphinx_compiler_links.tasks.versions.builds import BuiltVersion
from sphinx_compiler_links.tasks.versions.pairs import PageNames


class VersionAnchors(Mapping[str, Collection[str] | None]):
    """The anchors of each page of a version. A page that its record lacks is parsed on demand."""

    def __init__(self, build: BuiltVersion) -> None:
        self._build, self.record = build, Site()
        with suppress(InputError):
            self.record = read_record(build.folder) or Site()
        self._of = cache(self._read)

    def __contains__(self, page: object) -> bool:
        return page in self._build.site.pages

    def __iter__(self) -> Iterator[str]:
        return iter(self._build.site.pages)

    def __len__(self) -> int:
        return len(self._build.site.pages)

    def __getitem__(self, page: str) -> Collection[str] | None:
        if page not in self:
            raise KeyError(page)
        return self._of(page)

    def has(self, place: Place) -> bool:
        return place.page in self and (not place.anchor or place.anchor in self._of(place.page))

    def _read(self, page: str) -> Collection[str]:
        recorded = self.record.pages.get(page)
        return (recorded and recorded.anchors) or parse_page(self._build.content(page)).anchors


class Routes:
    """Where the other versions' names lead in one version.

    Moves lead forwards by the resolver, and backwards by their exact names.
    """

    def __init__(self, build: BuiltVersion, names: PageNames, anchors: VersionAnchors) -> None:
        self._anchors, self._names = anchors, names
        self._page_for = cache(lambda name: names.page_for(name, build))
        tables = [*names.pairs.moves[build], *names.all_moves]
        self._resolver = Resolver(tables, names.pairs.live[build])
        self._with_anchors = Resolver(tables, Live(anchors, folders=build.site.layout.folders))
        # By page and anchor, the places that moved there. Each page goes by its `_key`.
        self._sources: dict[str, dict[str, list[Place]]] = defaultdict(lambda: defaultdict(list))
        for old, new in _section_moves(tables, self._resolver):
            old, new = (at._replace(page=self._key(at.page)) for at in (old, new))
            self._sources[new.page][new.anchor].append(old)
        self._earlier_sections = cache(self._find_earlier_sections)
        self._sections_of = cache(self._find_sections_of)
        self._ids_of = cache(self._find_ids_of)

    def of(self, names: Collection[str]) -> dict[str, Route]:
        """A name is left out if the version does not have that page."""
        ends = {name: self._resolver.resolve(name) for name in names}
        moved = [n for n, end in ends.items() if end.moved and end.page == self._page_for(n)]
        # Most routes are plain, which spares their pages the parsing.
        plans = routes_of(self._resolver, moved).items()
        others = [name for name, route in plans if route != Route.to(Place(ends[name].page))]
        planned = routes_of(self._with_anchors, others) if others else {}
        routes = {name: route for name in names if (route := self._route(name, planned.get(name)))}
        users = Counter(route.shared for route in routes.values())
        kept = {
            each for each, n in users.items() if each and is_worth_sharing(n, len(each.sections))
        }
        return {name: r if r.shared in kept else r.unshared() for name, r in routes.items()}

    def _route(self, name: str, planned: Route | None) -> Route | None:
        if (page := self._page_for(name)) is None:
            return None if is_index(name) else self._to_former_section(name)
        is_right = planned and planned.target and self._arrives(planned.target)
        route = planned if planned and is_right else Route.to(Place(page))
        own = self._arriving(route.sections)
        # A shared row must not stand in for one of the page's own that is left out.
        if route.shared and route.shared.sections.keys() & (route.sections.keys() - own.keys()):
            route = route.unshared()
            own = self._arriving(route.sections)
        return route._replace(sections=own, shared=self._sections_of(page, route.shared))

    def _find_sections_of(self, page: str, later: SharedSections | None) -> SharedSections | None:
        """What all names of a page have in common, by earlier and by later moves."""
        rows = self._earlier_sections(page) | self._arriving(later.sections if later else {})
        holder = shared_page(["versions", page, later and later.page])
        return SharedSections(holder, Place(page), dict(sorted(rows.items()))) if rows else None

    def _find_ids_of(self, page: str) -> SharedSections:
        rows = {anchor: Place(page, anchor) for anchor in sorted(self._anchors[page] or ())}
        return SharedSections(shared_page(["versions", page]), Place(page), rows)

    def _arriving(self, sections: Mapping[str, Place]) -> dict[str, Place]:
        return {anchor: end for anchor, end in sorted(sections.items()) if self._arrives(end)}

    def _key(self, name: str) -> str:
        """A page's name in this version, or else one that all its names share."""
        return self._page_for(name) or min(self._names.others(name))

    def _arrives(self, place: Place) -> bool:
        """A later version's move may name a section that this one does not have yet."""
        return is_external(place.page) or self._anchors.has(place)

    def _to_former_section(self, name: str) -> Route | None:
        """For a page that was split off since, the route to the section that it was."""
        key = self._key(name)
        sections = self._earlier_sections(key)
        titled = (sections[anchor] for anchor in self._title_ids(name, sections))
        if top := self._earlier(Place(key)) or next(titled, None):
            own = dict(sorted(sections.items()))
            return Route.to(top)._replace(sections=own, shared=self._ids_of(top.page))
        return None

    def _title_ids(self, name: str, anchors: Collection[str]) -> Iterator[str]:
        """Those of the anchors that stand for the whole page, in the newest version that has it."""
        if anchors and (build := self._names.newest_with(name)):
            page = summarize(build.content(name), "")
            yield from sorted(set(page.anchors or ()).intersection(anchors) - page.sections.keys())

    def _find_earlier_sections(self, page: str) -> dict[str, Place]:
        places = (Place(page, anchor) for anchor in self._sources.get(page, ()) if anchor)
        ends = ((at.anchor, self._earlier(at)) for at in places if not self._anchors.has(at))
        return {anchor: end for anchor, end in ends if end}

    def _earlier(self, place: Place) -> Place | None:
        """The nearest place that moved there, and that this version has."""
        seen, waiting = {place}, [place]
        for page, anchor in waiting:
            for old in sorted(self._sources.get(page, {}).get(anchor, ())):
                if self._anchors.has(old):
                    return old
                if old not in seen:
                    seen.add(old)
                    waiting.append(old)
        return None


def _section_moves(tables: list[Table], resolver: Resolver) -> set[tuple[Place, Place]]:
    """The exact moves within the site that start or end at an anchor."""
    moves = (move for table in tables for move in (*table.anchors.values(), *table.pages.values()))
    pairs = {(move.old, move.new): move for move in moves if "#" in move.old + move.new}
    places = ((Place.of(m.old), resolver.target_of(Step(m, m.new))) for m in pairs.values())
    return {(old, new) for old, new in places if new.page != GONE and not is_external(new.page)}


def names_by_file(builds: Collection[BuiltVersion]) -> dict[str, str]:
    """Each path that a switcher may keep, as the file that answers there, with its docname."""
    pages: dict[Layout, set[str]] = defaultdict(set)
    for build in builds:
        pages[build.site.layout].update(build.site.pages)
    files = ((layout.file(page), page) for layout in pages for page in pages[layout])
    return dict(sorted(files))
