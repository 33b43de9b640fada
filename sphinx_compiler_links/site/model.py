"""What is known about one built version of a site, whichever source told us."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.links import Bases
from sphinx_compiler_links.moves.names import Move
from sphinx_compiler_links.moves.resolver import Live
from sphinx_compiler_links.moves.table import MoveSet, Table


@dataclass(frozen=True)
class Page:
    """A real page, never a redirect. `url` starts at the site's root."""

    url: str
    title: str = ""
    # Every id that a fragment can name. None where the source has none, as in an inventory.
    anchors: frozenset[str] | None = None
    # The anchors that belong to the content and that people link to, each with its heading.
    sections: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Site:
    pages: dict[str, Page] = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)
    bases: Bases = field(default_factory=Bases)
    # Label to `page#anchor`.
    labels: dict[str, str] = field(default_factory=dict)
    # Old name to new, both in normal spelling.
    moves: dict[str, str] = field(default_factory=dict)
    preset_moves: dict[str, str] = field(default_factory=dict)
    # Targets of moves that are not pages.
    files: list[str] = field(default_factory=list)
    # The old pages that have a redirect page, and the live ones that forward an anchor.
    redirects: list[str] = field(default_factory=list)
    forwards: list[str] = field(default_factory=list)
    # A redirect page from a user's template has no mark of ours, so its CRC-32 stands in.
    checksums: dict[str, int] = field(default_factory=dict)
    # What told us: "record", "inventory" or "folder" (one with no record).
    source: str = "record"

    def live(self) -> Live:
        anchors = {name: page.anchors for name, page in self.pages.items()}
        return Live(anchors, frozenset(self.files), self.layout.folders)

    def recorded_presets(self) -> tuple[Table, ...]:
        return (_move_set(self.preset_moves).pages,) if self.preset_moves else ()

    def catalog(self) -> Catalog:
        """The moves that this site was built with."""
        return Catalog(_move_set(self.moves), bases=self.bases, recorded=self.recorded_presets())


def _move_set(pairs: dict[str, str]) -> MoveSet:
    return MoveSet(Move(old, new) for old, new in pairs.items())
