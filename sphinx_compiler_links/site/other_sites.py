"""Another Sphinx site, as its inventory or its record shows it: where does a link into it lead?"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.derived import anchor_of, is_way_out
from sphinx_compiler_links.moves.layout import decoded, docnames, files_named
from sphinx_compiler_links.moves.names import (
    GONE,
    Kind,
    Place,
    bare,
    kind_of,
    label_name,
    may_be_index,
)
from sphinx_compiler_links.moves.resolver import Outcome, Resolution, Resolver
from sphinx_compiler_links.moves.suggester import Suggester
from sphinx_compiler_links.site.content import is_serial
from sphinx_compiler_links.site.folder import ASSET_FOLDERS, PAGE_SUFFIXES
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.url import Url
from sphinx_compiler_links.site.versions import is_version_name

DEAD_LINK = "dead_link"

_UNLISTED_FOLDERS = ASSET_FOLDERS | {"_modules"}
# An object whose name gives no id gets a number, which an inventory cannot tell from a name.
_IS_NUMBERED_OBJECT = re.compile(r"(?:term|module|envvar|cmdoption)-\d+").fullmatch
_FITS_A_HEADING = re.compile(r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*").fullmatch


class _Named(NamedTuple):
    """The label or object that an anchor names."""

    place: Place
    # No heading gets such an id, as with `pkg.Class` or `term-widget`.
    is_distinct: bool


class OtherSite:
    """Another project's site, which links are held to.

    `read` is called only when a link leads there. A site with no pages judges nothing. `served_at`
    is its base after the server's redirects, if that is known.
    """

    def __init__(self, base: Url, read: Callable[[], Site], served_at: Url | None = None) -> None:
        served_at = served_at or base
        # What lies beside the folder that a base redirects into is not the site's.
        self.bases = [served_at] if served_at.below(base) is not None else [base, served_at]
        self._read = read
        self._suggester = Suggester()

    @cached_property
    def site(self) -> Site:
        return self._read()

    @cached_property
    def resolver(self) -> Resolver:
        live = self.site.live()
        # Such as a domain's index, which only a label shows.
        named = {Place.of(place).page for place in (self.site.places() or {}).values()}
        unlisted = {page for page in named if kind_of(page) is Kind.PAGE} - self.site.moves.keys()
        pages = {**dict.fromkeys(unlisted), **live.pages}
        return self._catalog.resolver(replace(live, pages=pages))

    def find(self, path: str, anchor: str) -> Resolution | None:
        """For an encoded path below a base. None if the link is right, or cannot be judged.

        A link that has not `moved` is dead. One that is `guessed` may be right as it is.
        """
        if not self.site.pages:
            return None
        pages = self._pages_at(path)
        end = self.resolver.resolve_any(pages, anchor)
        page = next(filter(self.resolver.pages.__contains__, pages), None)
        if page is None and not self._would_list(decoded(path), pages):
            return None
        is_there = end.page in self.resolver.pages
        if anchor and not end.anchor_found and (is_there or not end.moved):
            if named := self._by_anchor(pages, anchor, end.page if is_there else None):
                return named
            if is_there and self.resolver.pages[end.page] is None:
                end = end._replace(anchor=anchor)  # It is more exact than a move's own.
        if end.moved or page is None:
            return end
        if self._answers(page, decoded(path)):
            return None
        return Resolution(Outcome.MOVED, page, anchor)

    def hint(self, path: str) -> str:
        """The nearest page to a dead link's, for a message."""
        return self._suggester.hint_if_close(self.site.layout.pages_at(path)[0], self._suggestions)

    def _pages_at(self, path: str) -> tuple[str, ...]:
        """A link may have the form of the other layout: `a/` for `a.html`, or back."""
        pages = self.site.layout.pages_at(path)
        is_folder = self.site.layout.folders or path.endswith("/")
        return tuple(dict.fromkeys((*pages, *docnames(pages[0], is_folder))))

    def _answers(self, page: str, path: str) -> bool:
        """Hosts add `.html` and a last `/`, but do not swap them."""
        layout = self.site.layout
        files = (*files_named(path), layout.index_file(path), path + layout.file_suffix)
        return layout.file(page) in files or decoded(layout.url(page)) == path

    def _would_list(self, path: str, pages: tuple[str, ...]) -> bool:
        """Whether the site would show a page at this path, if it had one."""
        old = (self.site.moves, self.site.derived_moves, self.site.copies)
        if any(page in names for names in old for page in pages):
            return True
        if not self._files.isdisjoint(files_named(path)):
            return False
        layout, parts = self.site.layout, path.split("/")
        suffixes = tuple(filter(None, (*PAGE_SUFFIXES, layout.file_suffix, layout.link_suffix)))
        is_file = "." in parts[-1] and not path.endswith(suffixes)
        is_version = parts[0] not in self._top_folders and any(map(is_version_name, parts[:2]))
        is_generated = any(map(_needs_no_source, pages)) or is_way_out(path)
        return not (is_file or is_version or is_generated or parts[0] in _UNLISTED_FOLDERS)

    def _by_anchor(self, pages: tuple[str, ...], anchor: str, now: str | None) -> Resolution | None:
        """Where the label or object with this id is. `now` is the page that the link gets to."""
        if now and Place(now, anchor) in self._listed:
            return None
        keys = [*(Place(page.lower(), anchor) for page in pages), Place("", anchor)]
        found = next(filter(None, map(self._named.get, keys)), [])
        places = {named.place for named in found}
        if len(places) != 1:
            return None
        end = self.resolver.resolve(*found[0].place)
        if end.kind is Kind.PAGE and end.page not in self.resolver.pages:
            return None
        may_work = now is not None and self.resolver.pages[now] is None
        if may_work and now == end.page and anchor.startswith("cmdoption-"):
            return None  # Each spelling of an option has an id, but all are listed at the first.
        # An inventory lists only some headings. One that recurs may be on the link's page too.
        is_common = bool(self._pages_by_heading.get(anchor, set()) - {end.page})
        is_distinct = any(named.is_distinct for named in found)
        is_guess = may_work and now != end.page and is_common and not is_distinct
        return end._replace(outcome=Outcome.MOVED, guessed=is_guess)

    @cached_property
    def _catalog(self) -> Catalog:
        return self.site.catalog()

    @cached_property
    def _files(self) -> set[str]:
        """Those that are no pages, though they may be HTML."""
        return {*self.site.files, *(self.site.assets or ()), *self.site.nameless}

    @cached_property
    def _pages_by_heading(self) -> dict[str, set[str]]:
        site, pages = self.site, defaultdict(set)
        for name, page in site.pages.items():
            pages[_as_heading(page.title)].add(name)
        for label, title in site.label_titles.items():
            pages[_as_heading(title)].add(Place.of(site.labels[label]).page)
        return pages

    @cached_property
    def _top_folders(self) -> set[str]:
        return {page.partition("/")[0] for page in (*self.site.pages, *self.site.moves)}

    @cached_property
    def _suggestions(self) -> list[str]:
        return [page for page in self.site.pages if page.partition("/")[0] not in _UNLISTED_FOLDERS]

    @cached_property
    def _listed(self) -> dict[Place, list[str]]:
        """The labels and objects at each place, with their old names."""
        references = self._catalog.references
        old = {name: references.place_of(name) for name in references.old_names}
        listed: dict[Place, list[str]] = {}
        for name, place in {**old, **self.site.own_places()}.items():
            if place and place != GONE:
                listed.setdefault(Place.of(place), []).append(name)
        return listed

    @cached_property
    def _named(self) -> dict[Place, list[_Named]]:
        """By anchor, with a page in lower case where the name says which one had it."""
        named: dict[Place, list[_Named]] = {}
        for place, names in self._listed.items():
            is_numbered = is_serial(place.anchor) or _IS_NUMBERED_OBJECT(place.anchor)
            if not is_numbered and (place.anchor or not _needs_no_source(place.page)):
                for key, is_distinct in _anchors(names, place.anchor):
                    named.setdefault(key, []).append(_Named(place, is_distinct))
        return named


def _needs_no_source(page: str) -> bool:
    """So it may be in no inventory. A template may make the home page."""
    return page in {"index", "404"} or bool(may_be_index(page))


def _anchors(names: list[str], anchor: str) -> Iterator[tuple[Place, bool]]:
    """The ids that the names at an anchor have or had, and whether no heading could be meant."""
    objects = [name for name in names if kind_of(name) is not Kind.LABEL]
    own = next((name for name in objects if anchor_of(name, name, anchor) == anchor), None)
    for name in names:
        text = bare(name)
        if kind_of(name) is Kind.LABEL:
            yield Place("", _as_heading(text)), False
            # autosectionlabel's `page:Heading`.
            page, _, heading = text.partition(":")
            if page and heading:
                yield Place(page, _as_heading(heading)), True
        elif its := anchor_of(name, own or name, anchor) or (own is None and anchor):
            has_prefix = its.endswith(f"-{_as_heading(text)}")
            yield Place("", its), has_prefix or not _FITS_A_HEADING(its)


def _as_heading(text: str) -> str:
    """The id of a heading or a label with this text."""
    name = label_name(text)
    return anchor_of(name, name, "") or ""
