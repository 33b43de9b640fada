"""What is known about one built version of a site, whichever source told us."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves.catalog import Bases, Catalog
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import Origin, label_name, page_name
from sphinx_compiler_links.moves.resolver import Live
from sphinx_compiler_links.moves.table import MoveSet


@dataclass(frozen=True)
class PageSummary:
    """A real page, never a redirect. `url` starts at the site's root."""

    url: str
    title: str = ""
    # Every id that a fragment can name. None where the source has none, as in an inventory.
    anchors: frozenset[str] | None = None
    # The anchors that an author chose, as far as the HTML shows, each with its heading.
    sections: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Site:
    """A built site's pages, names and moves, from its record, its inventory or its folder."""

    pages: dict[str, PageSummary] = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)
    bases: Bases = field(default_factory=Bases)
    # Label to `page#anchor`.
    labels: dict[str, str] = field(default_factory=dict)
    # Each object's name to `page#anchor`. None if nothing tells, as in an older record.
    objects: dict[str, str] | None = None
    # Each object's type in the inventory, such as `py:class`.
    object_types: dict[str, str] = field(default_factory=dict)
    # The URLs of other projects' labels and objects that moves lead to.
    foreign_places: dict[str, str] = field(default_factory=dict)
    # Old name to new, both in normal spelling.
    moves: dict[str, str] = field(default_factory=dict)
    # The page moves that follow from moves of, or to, labels and objects.
    derived_moves: dict[str, str] = field(default_factory=dict)
    preset_moves: dict[str, str] = field(default_factory=dict)
    # Targets of moves that are not pages.
    files: list[str] = field(default_factory=list)
    # Every file that is no page, and that a visitor may link to. None if nothing tells.
    assets: list[str] | None = None
    # Each old file, with the file that it is a copy of. They are among the assets.
    copies: dict[str, str] = field(default_factory=dict)
    # By file, the page or old page that it redirects for at its URL of a legacy layout.
    legacy_pages: dict[str, str] = field(default_factory=dict)
    # The old pages that have a redirect page, and the live ones that forward an anchor.
    redirects: list[str] = field(default_factory=list)
    forwards: list[str] = field(default_factory=list)
    # A copy, or a redirect page from a user's template, has no mark of ours. Its CRC-32 stands in.
    checksums: dict[str, int] = field(default_factory=dict)
    # What told us. "folder" is one with no record. This and the rest are not stored in a record.
    source: Literal["record", "inventory", "folder"] = "record"
    # The project's version, if an inventory told.
    version: str = ""
    # The heading at each label, if an inventory told.
    label_titles: dict[str, str] = field(default_factory=dict)
    # Where its pages are, if they were read from disk.
    folder: str | None = None
    # The pages and redirect pages there that its record lacks.
    unrecorded: list[str] = field(default_factory=list)
    # The HTML files there that no docname stands for, such as `a.html` under `dirhtml`.
    nameless: list[str] = field(default_factory=list)
    # The redirect pages there that `versions` wrote, which are no part of the build.
    switcher_files: set[str] = field(default_factory=set)
    # By file, why a page has no anchors.
    unreadable: dict[str, Finding] = field(default_factory=dict)

    def live(self) -> Live:
        anchors = {name: page.anchors for name, page in self.pages.items()}
        files = frozenset((*self.files, *(self.assets or ()))).difference(self.copies)
        return Live(anchors, files, self.layout.folders)

    def label_places(self) -> dict[str, str]:
        """The labels and their places, both spelled as in a move."""
        return {label_name(label): page_name(place) for label, place in self.labels.items()}

    def own_places(self) -> dict[str, str]:
        """The same with the objects, as far as they are known."""
        return self.label_places() | (self.objects or {})

    def places(self) -> dict[str, str] | None:
        """For `Catalog.places`."""
        return None if self.objects is None else self.foreign_places | self.own_places()

    def catalog(self) -> Catalog:
        """The moves that this site was built with."""
        presets = MoveSet.of(self.preset_moves, Origin.PRESET).pages
        moves = MoveSet.of(self.moves, Origin.SITE)
        return Catalog(moves, (), self.bases, (presets,) if presets else (), self.places())
