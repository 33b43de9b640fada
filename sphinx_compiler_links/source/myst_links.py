"""MyST's links name a page by its file, and a section by its heading's slug. Moves do neither."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from sphinx_compiler_links.moves.layout import index_of
from sphinx_compiler_links.moves.names import strip_suffix, with_suffixes
from sphinx_compiler_links.moves.old_names import OldAnchors, old_pages_within_limit
from sphinx_compiler_links.moves.resolver import Resolution, Resolver
from sphinx_compiler_links.site.content import letters_of
from sphinx_compiler_links.source.conf import SourceSettings
from sphinx_compiler_links.source.document import Heading, docname_at

# What each of MyST's extensions takes out of a heading's text, or changes in it.
_CHANGED_BY = {
    "substitution": r"\{\{",
    "dollarmath": r"\$.*\$",
    "replacements": r"(?i)--|\((?:c|r|tm)\)|\+-",
}


def slugs_of(headings: Iterable[Heading], settings: SourceSettings) -> dict[str, str]:
    """The id of the section that each slug names, by MyST's default rule.

    Headings below `myst_heading_anchors` get none, and take no number from their namesakes. That
    setting may be unknown, so a slug that would depend on it is left out.
    """
    unsure = [_CHANGED_BY[name] for name in settings.myst_extensions if name in _CHANGED_BY]
    slugs: dict[str, str | None] = {}
    deepest: dict[str, int] = {}
    repeats: Counter[str] = Counter()
    for anchor, _, level, text, prose in (h for h in headings if h.level <= settings.slug_depth):
        slug = base = re.sub(r"[^\w\- ]", "", (text or "").lower()).replace(" ", "-")
        while slug in slugs:
            repeats[base] += 1
            slug = f"{base}-{repeats[base]}"
        deepest[base] = max(deepest.get(base, 0), level)
        is_sure = not any(re.search(pattern, prose) for pattern in unsure)
        slugs[slug] = anchor if base and is_sure and deepest[base] == level else None
    return {slug: anchor for slug, anchor in slugs.items() if anchor}


class MystLinks:
    """Resolves MyST's links through the moves.

    `slugs` gives the slugs of a page, each with its id.
    """

    def __init__(
        self, resolver: Resolver, suffixes: Iterable[str], slugs: Callable[[str], Mapping[str, str]]
    ) -> None:
        self._resolver = resolver
        self._suffixes = with_suffixes(suffixes)
        self._slugs = slugs
        self._by_letters: dict[str, dict[str, str]] = {}

    def page_at(self, path: str, document: str) -> str:
        page = docname_at(document, strip_suffix(path, self._suffixes))
        is_known = page in self._resolver.pages or self._resolver.resolve(page).moved
        return page if is_known or not path.endswith("/") else index_of(page)

    def resolve(self, page: str, slug: str) -> Resolution:
        whole_page = self._resolver.resolve(page)
        if not slug or not (whole_page.moved or self._resolver.has_anchor_moves):
            return whole_page
        if not whole_page.moved and page not in self._old_anchors.by_page:
            return whole_page
        slugs = self._slugs(whole_page.page)
        if not whole_page.moved and slug in slugs:
            return whole_page
        anchor = self._id_for_slug(page, slug)
        if slug in slugs and anchor not in self._old_anchors.on_route(page):
            anchor = slugs[slug]
        return self._resolver.resolve(page, anchor)

    @cached_property
    def _old_anchors(self) -> OldAnchors:
        return OldAnchors(self._resolver, old_pages_within_limit(self._resolver))

    def _id_for_slug(self, page: str, slug: str) -> str:
        """The HTML id that a slug stood for on `page`, or else the slug itself.

        The old heading is gone, so the two can only be compared by their letters and digits.
        """
        moved, live = self._old_anchors.on_route(page), self._old_anchors.at_end(page)
        if slug in moved or slug in live:
            return slug
        if page not in self._by_letters:
            # Later entries win, so an anchor with a move beats a live one.
            anchors = (*sorted(live, reverse=True), *sorted(moved, reverse=True))
            self._by_letters[page] = {letters_of(anchor): anchor for anchor in anchors}
        known, letters = self._by_letters[page], letters_of(slug)
        # An id cannot start with a digit, and a slug can.
        spellings = filter(None, (letters, letters.lstrip("0123456789")))
        return next(filter(None, map(known.get, spellings)), slug)
