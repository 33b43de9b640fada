"""Everything that is declared about one site, and the resolvers that follow from it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from sphinx_compiler_links.moves.names import label_name
from sphinx_compiler_links.moves.presets import PresetSite
from sphinx_compiler_links.moves.resolver import Live, Resolver
from sphinx_compiler_links.moves.table import MoveSet, Table


@dataclass(frozen=True)
class Bases:
    """The base URLs of a site, each with a last `/`. Legacy ones become the first current one."""

    current: tuple[str, ...] = ()
    legacy: tuple[str, ...] = ()


@dataclass(frozen=True)
class Catalog:
    """A site's moves, the presets and the site's bases. Builds and commands start here."""

    moves: MoveSet = field(default_factory=MoveSet)
    presets: tuple[PresetSite, ...] = ()
    bases: Bases = field(default_factory=Bases)
    # Preset moves that a site record says were in force.
    recorded: tuple[Table, ...] = ()

    def over(self, weaker: Catalog) -> Catalog:
        """This on top of what a built site says. Without presets, its recorded ones are off too."""
        current = dict.fromkeys((*self.bases.current, *weaker.bases.current))
        legacy = dict.fromkeys((*self.bases.legacy, *weaker.bases.legacy))
        return Catalog(
            self.moves.over(weaker.moves),
            self.presets,
            Bases(tuple(current), tuple(legacy)),
            (*self.recorded, *(weaker.recorded if self.presets else ())),
        )

    def preset_tables(self, pages: Collection[str]) -> list[Table]:
        """The preset moves whose docnames apply to a site with these pages."""
        own = [preset.table for preset in self.presets if preset.owns(self.bases.current, pages)]
        return [*own, *self.recorded]

    def page_tables(self, pages: Collection[str]) -> list[Table]:
        """In the resolver's order: a preset speaks only where no other move does."""
        return [self.moves.pages, *self.preset_tables(pages)]

    def resolver(self, live: Live | None) -> Resolver:
        """For pages and anchors."""
        return Resolver(self.page_tables(live.pages if live else ()), live)

    def label_resolver(self, labels: Iterable[str] | None) -> Resolver:
        """For labels, which it takes and gives by their `label_name`."""
        live = None if labels is None else Live(dict.fromkeys(map(label_name, labels)))
        return Resolver([self.moves.labels], live)

    def url_resolver(self) -> Resolver:
        """For other sites' URLs, of which nothing is known to be live."""
        return Resolver([self.moves.urls], None)
