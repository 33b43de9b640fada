"""The canonical URL of each page of this build."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache

from sphinx_compiler_links.extension.settings import Settings
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.counterparts import Counterparts, old_pages_of
from sphinx_compiler_links.moves.layout import Layout, without_slash
from sphinx_compiler_links.moves.names import Kind, Move, Origin, Place, bare, kind_of
from sphinx_compiler_links.moves.resolver import Outcome, Resolver
from sphinx_compiler_links.moves.wildcards import stem_of
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.url import Url


class Canonicals:
    """`indexed` is the version that search engines should index, if its inventory is at hand."""

    def __init__(
        self,
        settings: Settings,
        catalog: Catalog,
        layout: Layout,
        documents: Collection[str],
        indexed: Site | None,
    ) -> None:
        self._base, self._own_base = settings.canonical_base, settings.own_base
        self.has_base = bool(self._base)
        self._layout = layout
        self._documents = documents
        self._indexed = indexed
        self._preset = next((site for site in catalog.presets if site.serves(self._base)), None)
        tables = catalog.page_tables(documents)
        self._to_the_end = Resolver(tables, None)
        self._counterparts = None
        if indexed:
            theirs = indexed.catalog()
            their_tables = [table for table in (theirs.moves.pages, *theirs.recorded) if table]
            old_pages = old_pages_of(tables, documents)
            self._counterparts = Counterparts(tables, old_pages, indexed.live(), their_tables)
        self.url = cache(self._url)
        self._has_happened = cache(self._wildcard_has_happened)

    def happened_there(self, move: Move) -> bool:
        """Whether the indexed version shows that a move has happened, although not yet here."""
        page, anchor = Place.of(move.old)
        known = self._counterparts
        return known is not None and known.has_moved(without_slash(page), anchor)

    def label_moved_there(self, move: Move) -> bool:
        if self._indexed is None:
            return False
        old, new = (self._indexed.labels.get(bare(name)) for name in (move.old, move.new))
        # An old label stays in the inventory, at the place of the new one.
        return new is not None and old in {None, new}

    def _url(self, page: str) -> str | None:
        if kind_of(page) is Kind.HREF:
            url = Url.parse(bare(page), Url.parse(self._own_base or self._base))
            return str(url) if url else None
        if self._indexed and self._counterparts:
            counterpart = self._counterparts.of(page)
            if counterpart is None:
                return self._missing_there(page)
            return self._base + self._indexed.layout.url(counterpart)
        if self._preset or self._base != self._own_base:
            return self._by_moves_alone(page)
        return self._base + self._layout.url(page)

    def _by_moves_alone(self, page: str) -> str | None:
        step = self._to_the_end.page_step(page)
        end = self._to_the_end.resolve(page)
        # A wildcard is not meant for the indexes, which stay where Sphinx puts them.
        is_index = step is not None and end.guessed and page not in self._documents
        if step is None or end.loop or is_index or self._has_happened(step.move):
            return self._base + self._layout.url(page)
        if end.outcome is Outcome.GONE or end.kind is Kind.HREF:
            return self._missing_there(page)
        if end.kind is Kind.URL:
            return end.page
        by_preset = self._preset and step.move.origin is Origin.PRESET
        base = self._preset.current_base if self._preset and by_preset else self._base
        return base + self._layout.url(end.page)

    def _missing_there(self, page: str) -> str | None:
        if self._own_base in {"", self._base}:
            return None
        return self._own_base + self._layout.url(page)

    def _wildcard_has_happened(self, move: Move) -> bool:
        """If this version has the wildcard's targets, a page under its old name is a new one."""
        pattern = move.new.partition("#")[0]
        return any(
            stem_of(pattern, page) is not None and self._to_the_end.page_step(page) is None
            for page in (self._documents if "*" in pattern else ())
        )
