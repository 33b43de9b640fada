"""One real version, as it is on disk."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from sphinx_compiler_links.site.folder import read_record, scan_folder
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.versions import (
    newest_release_within,
    release_number,
)

Release = tuple[int, ...]


@dataclass(eq=False)
class Build:
    """A real version. `site.pages` are on disk; `leftovers` are too, but its record lacks them."""

    name: str
    folder: str
    site: Site
    leftovers: list[str] = field(default_factory=list)

    @property
    def release(self) -> Release:
        """Empty for a branch or a pre-release."""
        return release_number(self.name) or ()

    @property
    def ceiling(self) -> Release | None:
        """The highest release that is no newer than this. None for a branch."""
        return newest_release_within(self.name)

    def path(self, page: str) -> str:
        return os.path.join(self.folder, *self.site.layout.file(page).split("/"))


def read_build(root: str, name: str, is_flat: bool) -> Build:
    """A record cannot know what was deleted or replaced since, so the files are read too."""
    folder = os.path.join(root, name)
    site, record = scan_folder(folder, False, is_flat=is_flat), read_record(folder)
    site.pages.pop("404", None)
    if record is None:
        return Build(name, folder, site)
    leftovers = [page for page in site.pages if page not in record.pages]
    site.pages = {name: page for name, page in site.pages.items() if name in record.pages}
    site.moves |= record.moves
    site.preset_moves, site.layout = record.preset_moves, record.layout
    return Build(name, folder, site, leftovers)
