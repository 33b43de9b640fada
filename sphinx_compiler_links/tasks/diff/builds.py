"""The builds to compare, read so that a wrong or unreadable one cannot hide a loss."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.links import is_remote, without_credentials
from sphinx_compiler_links.site.folder import (
    add_linked_files,
    has_flat_pages,
    local_moves,
    read_folder,
)
from sphinx_compiler_links.site.load import load_site
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.versions import folder_behind, refuse_versions
from sphinx_compiler_links.tasks.exclude import Excludes


class Builds(NamedTuple):
    old: Site
    new: Site
    # Where the two have their HTML, if both do.
    folders: tuple[str, str] | None


def read_builds(old: str, new: str, urls: Sequence[str], excludes: Excludes) -> Builds:
    """`urls` are the site's own, the current one first. Raises `InputError`."""
    old, new = (folder_behind(place) if os.path.isdir(place) else place for place in (old, new))
    listed = {place: load_site(place) for place in (old, new) if not os.path.isdir(place)}
    is_flat = any(
        not listed[place].layout.folders if place in listed else has_flat_pages(place)
        for place in (old, new)
    )

    def read(place: str) -> Site:
        site = listed.get(place) or read_folder(place, is_flat=is_flat)
        if urls:
            site.moves = dict(local_moves(site, site, urls[0], urls))
            add_linked_files(site, place)
        return require_pages(site, place, excludes)

    return Builds(read(old), read(new), None if listed else (old, new))


def require_pages(site: Site, location: str, excludes: Excludes | None = None) -> Site:
    """Raises `InputError`, since a comparison with a wrong folder would find nothing lost."""
    name = display_name(location)
    if not site.pages:
        raise InputError(f"{name} has no pages; it should be the output of an HTML build", name)
    if site.source == "folder":
        if os.path.isfile(os.path.join(location, "conf.py")):
            raise InputError(f"{name} is a source folder; name the output of its HTML build", name)
        refuse_versions(location)
    for file in (site.layout.file(n) for n, page in site.pages.items() if page.anchors is None):
        path = os.path.join(location, file)
        if os.path.exists(path) and not (excludes and excludes.match(file)):
            read_bytes(path)  # Raises what kept its anchors from being read.
    return site


def display_name(location: str) -> str:
    return without_credentials(location) if is_remote(location) else location
