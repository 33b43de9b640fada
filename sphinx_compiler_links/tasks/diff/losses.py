"""Which names worked in the old site, and what the new one does with each."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from sphinx_compiler_links.moves.anchors import OldAnchors
from sphinx_compiler_links.moves.names import Place, twin
from sphinx_compiler_links.moves.resolver import Outcome, Resolution, Resolver
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.tasks.exclude import Excludes

# Sphinx makes these from the other pages, and an inventory lists them even where it did not.
is_generated = re.compile(r"search|genindex(?:-[^/]+)?|\w+-modindex").fullmatch


@dataclass(frozen=True)
class Serving:
    """The new site, with the moves that it follows and the old pages that it redirects."""

    site: Site
    resolver: Resolver
    redirects: Collection[str]

    def resolve(self, place: Place) -> Resolution:
        return self.resolver.resolve_any(self._spellings(place.page), place.anchor)

    def end_of(self, place: Place) -> Resolution | None:
        """Where a visitor arrives, or that the place is gone on purpose. None if it is lost."""
        end = self.resolve(place)
        if end.outcome is Outcome.GONE:
            return end
        if end.outcome not in {Outcome.LIVE, Outcome.MOVED} or not self._answers(place.page):
            return None
        return end if not place.anchor or _has_anchor(self.site, end) else None

    def _answers(self, page: str) -> bool:
        # A move may have no redirect page, as with a wildcard whose target has no `*`.
        return any(n in self.site.pages or n in self.redirects for n in self._spellings(page))

    def _spellings(self, page: str) -> tuple[str, ...]:
        return (page, twin(page)) if self.site.layout.folders else (page,)


@dataclass
class Fates:
    """What became of each name that worked in the old site."""

    ends: dict[Place, Resolution] = field(default_factory=dict)
    lost: list[Place] = field(default_factory=list)
    # The old site's own redirects and forwarded anchors, with where they led there.
    led_to: dict[Place, Place] = field(default_factory=dict)


def find_fates(old: Site, new: Serving, excludes: Excludes) -> Fates:
    fates = Fates(led_to=dict(_working_redirects(old)))
    for place in dict.fromkeys([*_content(old, new.site), *fates.led_to]):
        if is_generated(place.page) or _is_excluded(place, old, excludes):
            continue
        if end := new.end_of(place):
            fates.ends[place] = end
        else:
            fates.lost.append(place)
    return fates


def changed_urls(old: Site, new: Site, pages: Collection[str]) -> list[str]:
    """Those of the pages whose old URL no file answers, though their names do resolve."""
    if old.layout == new.layout:
        return []
    names = [*new.pages, *new.redirects, *pages]
    served = {*map(new.layout.file, names), *map(new.layout.url, names)}
    return [
        page for page in pages if served.isdisjoint([old.layout.file(page), old.layout.url(page)])
    ]


def _content(old: Site, new: Site) -> Iterator[Place]:
    for name, page in old.pages.items():
        if new.source == "inventory" and name.startswith("_modules/"):
            continue  # An inventory does not list viewcode's pages.
        yield Place(name)
        if new.source != "inventory":
            yield from (Place(name, anchor) for anchor in page.sections)


def _working_redirects(old: Site) -> Iterator[tuple[Place, Place]]:
    if not old.redirects and not old.forwards:
        return
    resolver = old.catalog().resolver(old.live())
    anchors = OldAnchors(resolver, old.redirects).by_page
    for name in (*old.redirects, *old.forwards):
        for anchor in ("", *sorted(anchors.get(name, ()))):
            end = resolver.resolve(name, anchor)
            if end.moved and (not anchor or _is_worth_keeping(Place(name, anchor), end, old)):
                yield Place(name, anchor), end.place


def _is_worth_keeping(place: Place, end: Resolution, old: Site) -> bool:
    """A wildcard forwards the theme's ids too, and nobody links to those."""
    page = old.pages.get(end.page)
    is_furniture = page and end.anchor and end.anchor not in page.sections
    return _has_anchor(old, end) and (str(place) in old.moves or not is_furniture)


def _has_anchor(site: Site, end: Resolution) -> bool:
    """Whether the anchor that was asked for leads somewhere, as far as can be known."""
    page = site.pages.get(end.page)
    if page is None or page.anchors is None:
        return True
    return end.anchor_found and (not end.anchor or end.anchor in page.anchors)


def _is_excluded(place: Place, old: Site, excludes: Excludes) -> bool:
    names = (str(place), place.page, old.layout.file(place.page)) if excludes else ()
    return any(map(excludes.match, names))
