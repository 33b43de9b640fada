"""Which names worked in the old site, and what the new one does with each."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import TypeVar

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.layout import Layout, quote_fragment
from sphinx_compiler_links.moves.names import (
    GONE,
    INDEXES,
    SURE_QUERY,
    Place,
    is_external,
    is_reference,
)
from sphinx_compiler_links.moves.old_names import OldAnchors
from sphinx_compiler_links.moves.resolver import Outcome, Resolution, Resolver
from sphinx_compiler_links.moves.shared import is_shared_page
from sphinx_compiler_links.moves.table import Table
from sphinx_compiler_links.site.content import (
    is_spelled_from,
    is_unlabelled_equation,
    looks_automatic,
)
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.url import Url
from sphinx_compiler_links.site.visit import Visit, visit
from sphinx_compiler_links.tasks.diff.listing import Listing
from sphinx_compiler_links.tasks.exclude import Excludes

T = TypeVar("T")


@dataclass(frozen=True)
class Serving:
    """A site, with the moves that it follows and the old pages that it redirects."""

    site: Site
    catalog: Catalog
    resolver: Resolver
    redirects: Collection[str]
    # Its files, if they are at hand. They have the last word on where a visitor ends.
    store: FolderStore | None = None
    # Moves that count although the site was not built with them.
    assumed: Table | None = None

    def resolve(self, place: Place) -> Resolution:
        return self.resolver.resolve_any(self.site.layout.docnames(place.page), place.anchor)

    def end_of(self, place: Place) -> Resolution | None:
        """Where the moves take a visitor, or that the place is gone on purpose. None if lost."""
        end = self.resolve(place)
        if end.outcome is Outcome.GONE:
            return end
        if end.outcome not in {Outcome.LIVE, Outcome.MOVED} or not self._answers(place.page):
            return None
        return end if not place.anchor or _has_anchor(self.resolver, place, end) else None

    def goes_astray(self, place: Place, end: Resolution) -> bool:
        """Whether the pages on disk fail a visitor whom the moves take to `end`."""
        if not end.moved:
            return False
        visited = self.visit(place, self.site.layout)
        # With no page, the move has a warning of its own. A template's script may be any script.
        if visited is None or not (visited.is_redirected or place.page in self.site.pages):
            return False
        if any(self._is_assumed(stop.url) for stop in visited.stops):
            return False
        if is_external(end.page):  # It is not ours to check, but the way there is.
            return bool(place.anchor and visited.dropped_fragment)
        is_there = visited.is_redirected and visited.end.url.anchor == end.anchor
        return not visited.arrives or (bool(place.anchor) and not is_there)

    def visit(self, place: Place, layout: Layout) -> Visit | None:
        if self.store is None:
            return None
        url = self.store.urls.of_file(layout.file(place.page), quote_fragment(place.anchor))
        visited = visit(self.store, url)
        for stop in visited.stops:
            if stop.page:
                stop.page.forget_links()
        return visited

    def listing(self) -> Listing:
        """What its objects.inv has, or would have with the assumed moves."""
        served = self.store.inventory("") if self.store else None
        places = (served or self.site).own_places()
        if not served or self.assumed is not None:
            references = self.catalog.references
            for old, new in references.old_names.items():
                where = references.places.get(new, new)
                end = self.resolve(Place.of(where))
                if is_external(where) or end.outcome in {Outcome.LIVE, Outcome.MOVED}:
                    places.setdefault(old, where)
        return Listing(self.site, places, (served or self.site).object_types)

    def unlisted(self) -> set[str]:
        """The labels and objects that its record has, and the objects.inv in its folder lacks."""
        if self.store is None:
            return set()
        return self.site.own_places().keys() - (self.store.inventory("") or Site()).own_places()

    def hop(self, place: Place) -> Place | None:
        """Where one move takes a place."""
        page, anchor = place
        steps = (table.anchor_step(page, anchor) for table in self.resolver.tables if anchor)
        if step := next(filter(None, steps), None):
            return self.resolver.target_of(step)
        if page in self.site.pages or not (step := self.resolver.page_step(page)):
            return None
        target = self.resolver.target_of(step)
        return Place(target.page, anchor or target.anchor)

    def is_gone(self, name: str) -> bool:
        """Whether a move says so of a label or an object."""
        return is_reference(name) and self.catalog.references.place_of(name) == GONE

    def _answers(self, page: str) -> bool:
        # A move may have no redirect page, as with a wildcard whose target has no `*`.
        names = self.site.layout.docnames(page)
        return any(name in self.site.pages or name in self.redirects for name in names)

    def _is_assumed(self, url: Url) -> bool:
        moves, path = self.assumed, self.store.urls.path_of(url) if self.store else None
        if not moves or path is None:
            return False
        pages = self.site.layout.pages_at(path)
        return any(moves.page_step(page) or moves.anchor_step(page, url.anchor) for page in pages)


@dataclass
class Outcomes:
    """What became of each name that worked in the old site."""

    ends: dict[Place, Resolution] = field(default_factory=dict)
    lost: list[Place] = field(default_factory=list)
    # The lost ones that have a move, which their pages do not carry out.
    astray: set[Place] = field(default_factory=set)
    # The old site's own redirects and forwarded anchors, with where they led there.
    led_to: dict[Place, Place] = field(default_factory=dict)
    # The labels and objects that no longer resolve.
    lost_names: list[str] = field(default_factory=list)


def chain_ends(lost: Iterable[T], hop: Callable[[T], T | None]) -> dict[T, T]:
    """Each lost name that moves lead to another, with the last one, whose line mends them all."""
    names = dict.fromkeys(lost)
    ends: dict[T, T] = {}
    for start in names:
        name, way = start, set()
        while name not in ends and name not in way:
            way.add(name)
            if (after := hop(name)) is not None and after in names:
                name = after
        ends |= dict.fromkeys(way, ends.get(name, name))
    return {name: ends[name] for name in names if ends[name] != name}


def is_generated(name: str, site: Site) -> bool:
    """Whether it is the search page or an index, which Sphinx makes from the other pages."""
    page = site.pages.get(name)
    if page is None or name == "search":  # Sphinx writes that over a document of the same name.
        return page is not None
    # Sphinx gives each index a label of its own name, which no document can have for itself.
    is_index = site.labels.get(name) == name or name in INDEXES
    if not is_index and not (name.startswith("genindex-") and "genindex-all" in site.pages):
        return False
    # A document has an id for its title, where an index has only `index`.
    return not any(is_spelled_from(a, page.title) for a in page.anchors or () if a != "index")


def with_authored_ids(site: Site, new: Site) -> Site:
    """The site, with its sections set right by what its HTML cannot show: its labels."""
    sections = {
        # Records of the first release list such equations.
        name: {
            anchor: heading
            for anchor, heading in page.sections.items()
            if heading or not is_unlabelled_equation(anchor, page.anchors or (), page.url)
        }
        for name, page in site.pages.items()
    }
    for label, target in site.labels.items():
        name, anchor = Place.of(target)
        page = site.pages.get(name)
        anchors = (page and page.anchors) or ()
        if not page or anchor not in anchors or not is_spelled_from(anchor, label):
            continue
        # One on the title is no loss, unless it went elsewhere: the top is then the wrong place.
        has_left = new.labels.get(label, target) != target
        if looks_automatic(anchor, anchors) or (
            has_left and not is_spelled_from(anchor, page.title)
        ):
            sections[name].setdefault(anchor, "")
    pages = {name: replace(page, sections=sections[name]) for name, page in site.pages.items()}
    return replace(site, pages=pages)


def as_published(old: Site, new: Serving) -> Serving:
    # The first release's record has no objects, but its labels are known.
    catalog = replace(old, objects=old.objects or {}).catalog()
    store = FolderStore(old.folder, new.store.urls if new.store else None) if old.folder else None
    return Serving(old, catalog, catalog.resolver(old.live()), old.redirects, store)


def find_outcomes(before: Serving, names: Listing, new: Serving, excludes: Excludes) -> Outcomes:
    """`names` are those of the old site."""
    old = before.site
    outcomes, unrecorded = Outcomes(led_to=dict(_working_redirects(before))), set(old.unrecorded)
    for place in dict.fromkeys([*_content(old, new.site), *outcomes.led_to]):
        if is_generated(place.page, old) or _is_excluded(place, old, excludes):
            continue
        led_to = outcomes.led_to.get(place, place)
        if excludes and any(map(excludes.match, _objects_of(led_to, names, new))):
            continue
        end = new.end_of(place)
        if end and new.goes_astray(place, end) and _worked(place, before, outcomes):
            outcomes.astray.add(place)
            end = None
        elif end is None and place.page in unrecorded:
            end = _as_added_later(place, new.visit(place, old.layout))
        if end is None and _went_with_object(led_to, names, new):
            end = Resolution(Outcome.GONE, GONE)
        if end:
            outcomes.ends[place] = end
        else:
            outcomes.lost.append(place)
    return outcomes


def add_lost_names(
    outcomes: Outcomes, old: Listing, new: Listing, serving: Serving, excludes: Excludes
) -> None:
    for name in sorted(new.lacks(old)):
        place = old.place(name)
        ends = map(serving.resolve, (place, Place(place.page)))
        is_dropped = any(end.outcome is Outcome.GONE for end in ends)
        if is_dropped or serving.is_gone(name) or _went_with_object(place, old, serving):
            continue
        if not excludes.match(name) and not _is_excluded(place, old.site, excludes):
            outcomes.lost_names.append(name)


def _went_with_object(place: Place, names: Listing, new: Serving) -> bool:
    return bool(new.catalog.moves.references) and any(
        map(new.is_gone, _objects_of(place, names, new))
    )


def _objects_of(place: Place, names: Listing, new: Serving) -> list[str]:
    """An object stands for its anchor, and for all of a lost page that is named after it."""
    own = [place] if place.page in new.site.pages else [place, Place(place.page)]
    return [names.entries[at] for at in own if at in names.entries]


def _worked(place: Place, before: Serving, outcomes: Outcomes) -> bool:
    """An old redirect may have gone astray already, which only its files can rule out."""
    if place not in outcomes.led_to:
        return True
    return before.store is not None and not before.goes_astray(place, before.resolve(place))


def _as_added_later(place: Place, visited: Visit | None) -> Resolution | None:
    """A page that neither record lists is kept if it is there, as when a script adds it to both."""
    if visited and visited.arrives and visited.end.has_anchor and not visited.dropped_fragment:
        return Resolution(Outcome.LIVE, *place)
    return None


def changed_urls(old: Site, new: Site, pages: Collection[str]) -> dict[str, str]:
    """Those of the pages that have an old URL which no file answers, though their names resolve."""
    if old.layout == new.layout and not old.legacy_pages:
        return {}
    names = {*new.pages, *new.redirects}
    served = {*new.legacy_pages, *map(new.layout.file, names), *map(new.layout.url, names)}
    for layout in (new.layout, new.layout.other()) if new.legacy_pages else (new.layout,):
        # Those whose moves are only assumed, and the one that has no page in a legacy layout.
        rest = [page for page in pages if page not in names or page == "404"]
        served.update(map(layout.file, rest), map(layout.url, rest))
    had_legacy = set(old.legacy_pages.values())
    changed: dict[str, str] = {}
    for page in pages:
        for layout in (old.layout, old.layout.other()) if page in had_legacy else (old.layout,):
            if served.isdisjoint([layout.file(page), layout.url(page)]):
                changed.setdefault(page, layout.url(page))
    return changed


def _content(old: Site, new: Site) -> Iterator[Place]:
    for name, page in old.pages.items():
        if new.source == "inventory" and name.startswith("_modules/"):
            continue  # An inventory does not list viewcode's pages.
        yield Place(name)
        if new.source != "inventory":
            yield from (Place(name, anchor) for anchor in page.sections)


def _working_redirects(before: Serving) -> Iterator[tuple[Place, Place]]:
    old, resolver = before.site, before.resolver
    if not old.redirects and not old.forwards:
        return
    anchors = OldAnchors(resolver, old.redirects).by_page
    # The first release wrote pages for names with a query, where no visitor ever came.
    for name in filterfalse(SURE_QUERY, (*old.redirects, *old.forwards)):
        if is_shared_page(name):  # A wildcard may match it, but nobody links there.
            continue
        for anchor in ("", *sorted(anchors.get(name, ()))):
            end = resolver.resolve(name, anchor)
            if end.moved and _is_worth_keeping(Place(name, anchor), end, old, resolver):
                yield Place(name, anchor), end.place


def _is_worth_keeping(place: Place, end: Resolution, old: Site, resolver: Resolver) -> bool:
    """A wildcard forwards the theme's ids too, and nobody links to those."""
    page = old.pages.get(end.page)
    is_furniture = page and end.anchor and end.anchor not in page.sections
    if not place.anchor:
        step = resolver.page_step(place.page)
        return not (is_furniture and step and "*" in Place.of(step.move.new).anchor)
    return _has_anchor(resolver, place, end) and (str(place) in old.moves or not is_furniture)


def _has_anchor(resolver: Resolver, asked: Place, end: Resolution) -> bool:
    """Whether the anchor that was asked for leads somewhere, as far as can be known."""
    if resolver.live is None or resolver.pages.get(end.page) is None:
        return True
    return (end.anchor_found or end.anchor == asked.anchor) and resolver.live.reaches(end.place)


def _is_excluded(place: Place, old: Site, excludes: Excludes) -> bool:
    names = (str(place), place.page, old.layout.file(place.page)) if excludes else ()
    return any(map(excludes.match, names))
