"""Everything that is declared about one site, and the resolvers that follow from it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.derived import implied_moves, with_places
from sphinx_compiler_links.moves.names import Move
from sphinx_compiler_links.moves.presets import PresetSite
from sphinx_compiler_links.moves.references import ReferenceResolver
from sphinx_compiler_links.moves.resolver import Live, Resolver
from sphinx_compiler_links.moves.table import MoveSet, Table


@dataclass(frozen=True)
class Bases:
    """The base URLs of a site, each with a last `/`. Legacy ones become the first current one."""

    current: tuple[str, ...] = ()
    legacy: tuple[str, ...] = ()


class PageMoves(NamedTuple):
    """The moves of pages and anchors, with a place for each label or object that they name."""

    table: Table
    # Those of them that were not written so, by old name.
    derived: Mapping[str, Move]
    # Why nothing is derived, if it is past the limit.
    refusal: InputError | None = None


@dataclass(frozen=True)
class Catalog:
    """A site's moves, the presets and the site's bases. Builds and commands start here."""

    moves: MoveSet = field(default_factory=MoveSet)
    presets: tuple[PresetSite, ...] = ()
    bases: Bases = field(default_factory=Bases)
    # Preset moves that a site record says were in force.
    recorded: tuple[Table, ...] = ()
    # Where each live label and object is. None if that is not known.
    places: Mapping[str, str] | None = None

    def over(self, weaker: Catalog) -> Catalog:
        """This on top of what a built site says. Without presets, its recorded ones are off too."""
        current = dict.fromkeys((*self.bases.current, *weaker.bases.current))
        legacy = dict.fromkeys((*self.bases.legacy, *weaker.bases.legacy))
        return Catalog(
            self.moves.over(weaker.moves),
            self.presets,
            Bases(tuple(current), tuple(legacy)),
            (*self.recorded, *(weaker.recorded if self.presets else ())),
            self.places if weaker.places is None else weaker.places,
        )

    def at(self, places: Mapping[str, str] | None) -> Catalog:
        """The same moves for a site whose labels and objects are there, if that is known."""
        return self if places is None else replace(self, places=places)

    @cached_property
    def references(self) -> ReferenceResolver:
        """For labels and objects."""
        implied = implied_moves(self.moves.pages, self.places or {})
        return ReferenceResolver([self.moves.references, implied], self.places)

    @cached_property
    def page_moves(self) -> PageMoves:
        if self.places is None:
            return PageMoves(self.moves.pages, {})
        try:
            table, derived = with_places(self.moves.pages, self.references)
        except InputError as error:
            return PageMoves(self.moves.pages, {}, error)
        return PageMoves(table, derived, self.references.refusal)

    def preset_tables(self, pages: Collection[str]) -> list[Table]:
        """The preset moves whose docnames apply to a site with these pages."""
        own = [preset.table for preset in self.presets if preset.owns(self.bases.current, pages)]
        return [*own, *self.recorded]

    def page_tables(self, pages: Collection[str]) -> list[Table]:
        """In the resolver's order: a preset speaks only where no other move does."""
        return [self.page_moves.table, *self.preset_tables(pages)]

    def resolver(self, live: Live | None) -> Resolver:
        """For pages and anchors."""
        return Resolver(self.page_tables(live.pages if live else ()), live)

    def url_resolver(self) -> Resolver:
        """For other sites' URLs, of which nothing is known to be live."""
        return Resolver([self.moves.urls], None)
