"""Everything that is declared about one site, and the resolvers that follow from it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.links import Bases, LinkMapper
from sphinx_compiler_links.moves.names import LABEL
from sphinx_compiler_links.moves.presets import PresetSite
from sphinx_compiler_links.moves.resolver import Live, Resolver
from sphinx_compiler_links.moves.table import MoveSet, Table


@dataclass(frozen=True)
class Catalog:
    """The user's moves, the presets and the site's bases. Builds and commands start here."""

    moves: MoveSet = field(default_factory=MoveSet)
    presets: tuple[PresetSite, ...] = ()
    bases: Bases = field(default_factory=Bases)
    # Preset moves that a site record says were in force.
    recorded: tuple[Table, ...] = ()

    def preset_tables(self, pages: Collection[str]) -> list[Table]:
        """The preset moves whose docnames apply to a site with these pages."""
        own = [preset.table for preset in self.presets if preset.owns(self.bases.current, pages)]
        return [*own, *self.recorded]

    def resolver(self, live: Live | None) -> Resolver:
        """For pages and anchors."""
        return Resolver([self.moves.pages, *self.preset_tables(live.pages if live else ())], live)

    def label_resolver(self, labels: Iterable[str] | None) -> Resolver:
        """For labels, which it takes and gives as `ref:name`."""
        live = None if labels is None else Live(dict.fromkeys(LABEL + label for label in labels))
        return Resolver([self.moves.labels], live)

    def url_resolver(self) -> Resolver:
        """For other sites' URLs, of which nothing is known to be live."""
        return Resolver([self.moves.urls], None)

    def link_mapper(self, resolver: Resolver, layout: Layout | None) -> LinkMapper:
        """For absolute URLs, on top of a resolver for pages."""
        return LinkMapper(
            resolver,
            own_moves=self.moves.pages,
            url_moves=self.moves.urls,
            bases=self.bases,
            layout=layout,
            presets=self.presets,
        )
