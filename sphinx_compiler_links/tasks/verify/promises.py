"""The old names to request, each with the place where the resolver says it must end."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple
from urllib.parse import quote

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.copies import file_moves
from sphinx_compiler_links.moves.layout import folder_of
from sphinx_compiler_links.moves.names import GONE, Move, Place, href_name, is_external
from sphinx_compiler_links.moves.old_names import OldAnchors, OldPages
from sphinx_compiler_links.moves.resolver import Live, Outcome, Resolver
from sphinx_compiler_links.moves.shared import approaches, is_worth_sharing
from sphinx_compiler_links.moves.table import Table
from sphinx_compiler_links.site.model import Site


class Promise(NamedTuple):
    """An old name, and where it must end.

    `new` is None for moves in a loop, which promise only that some page answers.
    """

    old: Place
    new: Place | None
    move: Move | None
    # The old URL from the site's root, if the layout does not give it.
    path: str = ""
    # Whether a copy of the new file may answer in place of a redirect.
    is_file: bool = False


def list_promises(catalog: Catalog, site: Site | None) -> list[Promise]:
    """Sorted, so a page comes before its anchors. Raises `InputError` past the limit on moves."""
    catalog = catalog.at(site.places() if site else None)
    resolver, own = (
        catalog.resolver(_live(catalog, site) if site else None),
        catalog.page_moves.table,
    )
    # A build of the first release has redirect pages for some.
    files = file_moves(resolver).keys() - set(site.redirects if site else ())
    places = {place for place in _old_places(resolver) if folder_of(place.page) not in files}
    promises = (_promise(resolver, own, old) for old in sorted(places.union(map(Place, files))))
    return [as_file(p) if p.old.page in files else p for p in promises if p]


def legacy_promises(site: Site, promises: list[Promise]) -> list[Promise]:
    """The same again at each URL of a legacy layout, where a live page is owed too."""
    by_page: dict[str, list[Promise]] = {}
    for promise in promises if site.legacy_pages else ():
        by_page.setdefault(promise.old.page, []).append(promise)
    legacy: list[Promise] = []
    layout = site.layout.other()
    for page in sorted(site.legacy_pages.values()):
        live = [Promise(Place(page), Place(page), None)] if page in site.pages else []
        legacy += (one._replace(path=layout.url(page)) for one in live + by_page.get(page, []))
    return legacy


def switcher_promises(files: Mapping[str, str]) -> list[Promise]:
    """For the redirect pages of `versions`, each with the URL that it leads to."""
    ends = {file: Place.of(url) for file, url in sorted(files.items())}
    return [
        Promise(
            Place(file),
            Place(end.page if is_external(end.page) else href_name(f"./{end.page}"), end.anchor),
            None,
            quote(file),
        )
        for file, end in ends.items()
    ]


def as_file(promise: Promise) -> Promise:
    return promise._replace(path=quote(promise.old.page), is_file=True)


def unlisted_wildcards(catalog: Catalog, site: Site | None) -> int:
    """Old names are found from their targets, which takes a list of pages and a `*` to fill."""
    moves = [move for move in catalog.moves.pages.wildcards if move.new != GONE]
    return sum(
        site is None or "*" not in move.new or ("#" in move.old and site.source != "record")
        for move in moves
    )


def _live(catalog: Catalog, site: Site) -> Live:
    """A page that is still served, though a move newer than the site starts there, is a fault."""
    ends = catalog.resolver(None)
    stale = {
        page
        for page in catalog.moves.pages.pages.keys() & site.pages.keys()
        if page not in site.moves and ends.resolve(page).moved
    }
    live = site.live()
    return replace(live, pages={k: v for k, v in live.pages.items() if k not in stale})


def _old_places(resolver: Resolver) -> Iterator[Place]:
    """Each old page, and each anchor that a move names, also on a later hop of a chain."""
    pages = OldPages(resolver).all()
    anchors = OldAnchors(resolver, pages)
    yield from map(Place, pages)
    for page, asked in _anchors_to_ask(resolver, anchors, sorted({*pages, *anchors.by_page})):
        for anchor in asked:
            is_carried = resolver.resolve(page, anchor).place == (
                resolver.resolve(page).page,
                anchor,
            )
            if anchor in anchors.by_page.get(page, ()) or not is_carried:
                yield Place(page, anchor)


def _anchors_to_ask(
    resolver: Resolver, anchors: OldAnchors, pages: list[str]
) -> Iterator[tuple[str, Collection[str]]]:
    """Of many pages that have many anchors in common, the first has all, and each other has one."""
    if not anchors.by_page:
        return
    ways = approaches(resolver, anchors, dict.fromkeys(pages, 1))
    users = Counter(way.junction for way in ways.values())
    samples: dict[str, Iterator[str]] = {}
    for page in pages:
        way = ways.get(page)
        if way and way.junction in samples:
            yield page, {*way.anchors, next(samples[way.junction])}
            continue
        if way and is_worth_sharing(users[way.junction], len(anchors.on_route(way.junction))):
            samples[way.junction] = cycle(sorted(anchors.on_route(way.junction)))
        yield page, anchors.on_route(page)


def _promise(resolver: Resolver, own_moves: Table, old: Place) -> Promise | None:
    """An exact move of the user's is owed even if it ends nowhere. A preset's is not."""
    own = own_moves.anchor_step(*old) if old.anchor else own_moves.page_step(old.page)
    step = own or resolver.page_step(old.page)
    move = step.move if step else None
    end = resolver.resolve(*old)
    if end.loop:
        return Promise(old, None, move)
    if own and "*" not in own.move.old:
        if old.anchor and not end.anchor_found:
            # The resolver passes over an anchor move that ends nowhere.
            return Promise(old, resolver.target_of(own), move)
        if end.outcome is Outcome.DANGLING:
            return Promise(old, end.place, move)
    if not end.moved or end.place == old:
        return None
    if own or end.anchor in (resolver.pages.get(end.page) or ()):
        return Promise(old, end.place, move)
    return None if old.anchor else Promise(old, end.place._replace(anchor=""), move)
