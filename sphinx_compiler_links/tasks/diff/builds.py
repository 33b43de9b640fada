"""The builds to compare, read so that a wrong or unreadable one cannot hide a loss."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from sphinx_compiler_links.cores import Spread
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.site.inventory import INVENTORY_NAME
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import is_flat, open_site
from sphinx_compiler_links.site.url import is_remote, without_credentials
from sphinx_compiler_links.site.versions import (
    folder_behind,
    refuse_versions,
    version_number,
    versions_in,
)
from sphinx_compiler_links.tasks.exclude import Excludes


def read_builds(
    olds: Sequence[str], new: str, urls: Sequence[str], excludes: Excludes, spread: Spread
) -> tuple[dict[str, Site], Site]:
    """The old ones by location. `urls` are the site's own, the current one first.

    Raises `InputError`.
    """
    new = _behind(new)
    olds = distinct(release for old in sorted(olds) for release in releases_at(old, new))
    olds = [old for old in olds if os.path.realpath(old) != os.path.realpath(new)] or olds
    places = [*olds, new]
    lists = {place: open_site(place, urls=urls) for place in places if not os.path.isdir(place)}
    are_flat = any(
        not lists[place].layout.folders if place in lists else is_flat(place) for place in places
    )

    def read(place: str, is_published: bool) -> Site:
        site = lists.get(place) or open_site(
            place, urls=urls, others_are_flat=are_flat, with_unrecorded=is_published, spread=spread
        )
        return require_pages(with_objects(site, place, open_site), place, excludes)

    return {old: read(old, is_published=True) for old in olds}, read(new, is_published=False)


def releases_at(location: str, new: str) -> list[str]:
    """The location, or in a folder of versions those before `new`. Raises `InputError`."""
    # Two sites that each have one in a subfolder, as for each language, are compared as they are.
    names = [] if versions_in(new) else versions_in(location)
    if not names:
        return [_behind(location)]
    own = os.path.realpath(new)
    paths = {name: os.path.join(location, name) for name in names}
    numbers = {name: number for name in names if (number := version_number(name))}
    for name in [name for name in names if os.path.realpath(paths[name]) == own]:
        del paths[name]
        if name in numbers and numbers[name] < max(numbers.values()):
            # An old release is not to blame for what came later, on a branch or in a release.
            paths = {n: paths[n] for n in paths if n in numbers and numbers[n] <= numbers[name]}
    if not paths:
        raise InputError(f"{location} holds no version that is older than {new}", location)
    return list(paths.values())


def distinct(locations: Iterable[str]) -> list[str]:
    """Each build once, whatever links lead to it."""
    by_path: dict[str, str] = {}
    for location in sorted(locations, key=lambda place: (os.path.islink(place), place)):
        by_path.setdefault(
            location if is_remote(location) else os.path.realpath(location), location
        )
    return list(by_path.values())


def _behind(location: str) -> str:
    return folder_behind(location) if os.path.isdir(location) else location


def with_objects(site: Site, location: str, load: Callable[[str], Site]) -> Site:
    """A record of the first release has no objects, but the objects.inv beside it has."""
    if site.objects is not None or site.folder:
        return site
    beside = os.path.join(os.path.dirname(location), INVENTORY_NAME)
    if is_remote(location):
        beside = location.partition("?")[0].rpartition("/")[0] + f"/{INVENTORY_NAME}"
    with suppress(InputError):
        inventory = load(beside)
        # A record may have been copied away from its site.
        if inventory.pages.keys() <= {*site.pages, *site.redirects}:
            site.objects, site.object_types = inventory.objects, inventory.object_types
    return site


def require_pages(site: Site, location: str, excludes: Excludes | None = None) -> Site:
    """Raises `InputError`, since a comparison with a wrong folder would find nothing lost."""
    name = display_name(location)
    if not site.pages:
        raise InputError(f"{name} has no pages; it should be the output of an HTML build", name)
    if site.source == "folder":
        if os.path.isfile(os.path.join(location, "conf.py")):
            raise InputError(f"{name} is a source folder; name the output of its HTML build", name)
        refuse_versions(location)
    for file, finding in site.unreadable.items():
        if not (excludes and excludes.match(file)):
            raise InputError(finding.message, finding.file)
    return site


def display_name(location: str) -> str:
    return without_credentials(location) if is_remote(location) else location
