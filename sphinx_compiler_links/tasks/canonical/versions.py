"""The versions under one root, as far as canonical links need to know them."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import quote

from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.publish.head import set_canonical
from sphinx_compiler_links.site.folder import has_flat_pages, local_moves, read_record, scan_folder
from sphinx_compiler_links.site.inventory import INVENTORY_NAME
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.versions import (
    newest_release_within,
    other_folders,
    read_versions,
    release_number,
    without_zeros,
)
from sphinx_compiler_links.tasks.progress import Progress

Release = tuple[int, ...]

_STATED_VERSION = re.compile(rb"^# Version: *(\S+)", re.MULTILINE)
_PAGES_TO_COMPARE = 50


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


@dataclass
class Shelf:
    """All versions. `stable` is the real one behind the folder `stable_name`."""

    root: str
    base: str
    builds: list[Build]
    # The real version behind each subfolder, aliases too.
    folders: dict[str, Build]
    stable: Build
    stable_name: str
    # The pages of `stable` that can be reached under `stable_name`.
    reached: Collection[str]
    stable_release: Release | None

    @property
    def releases(self) -> list[Build]:
        """Those that may stand in for the stable version, the newest first."""
        newest = self.stable_release
        return [
            build
            for build in self.builds
            if build.release and build is not self.stable
            if newest is None or without_zeros(build.release) <= newest
        ]

    def passed_over(self) -> list[str]:
        """The subfolders whose pages are left alone, since they are no version of ours."""
        known = [n for n, build in self.folders.items() if build.site.pages or build.site.redirects]
        return other_folders(self.root, known)

    def url(self, build: Build, page: str) -> str:
        name = self.stable_name if build is self.stable and page in self.reached else build.name
        return f"{self.base}{quote(name, errors='replace')}/{build.site.layout.url(page)}"


def read_shelf(root: str, base: str, stable_name: str, progress: Progress) -> Shelf:
    """Raises `InputError`."""
    versions = {version.name: version for version in read_versions(root, also=[stable_name])}
    if stable_name not in versions:
        cure = f"name one of {', '.join(versions)} with --stable"
        cure = cure if versions else "it needs a subfolder with a built site for each version"
        raise InputError(f"{root} has no version {shown(stable_name)}; {cure}", root)
    real = [name for name, version in versions.items() if not version.alias_of]
    is_flat = any(has_flat_pages(os.path.join(root, name)) for name in real)
    builds = {
        name: _read_build(root, name, is_flat) for name in progress(real, "Reading", len(real))
    }
    urls = {
        name: [f"{base}{quote(v.name)}/" for v in versions.values() if name in {v.name, v.alias_of}]
        for name in builds
    }
    for name, build in builds.items():
        build.site.moves = dict(local_moves(build.site, build.site, urls[name][0], urls[name]))
    alias = versions[stable_name]
    stable = builds[alias.alias_of or stable_name]
    if not stable.site.pages:
        raise InputError(f"the stable version {stable.folder} has no real page", stable.folder)
    reached: Collection[str] = stable.site.pages
    if alias.alias_of and not alias.is_symlink:
        pages = scan_folder(os.path.join(root, stable_name), False)
        moves = local_moves(pages, stable.site, f"{base}{quote(stable_name)}/", urls[stable.name])
        reached = _take_alias(stable, pages, dict(moves))
    release = (
        newest_release_within(stable_name) or stable.ceiling or _release_of(stable, builds.values())
    )
    folders = {name: builds[version.alias_of or name] for name, version in versions.items()}
    return Shelf(root, base, list(builds.values()), folders, stable, stable_name, reached, release)


def _read_build(root: str, name: str, is_flat: bool) -> Build:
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


def _take_alias(stable: Build, alias: Site, moves: dict[str, str]) -> set[str]:
    """The pages that a folder of redirects mirrors. Its other redirects are moves."""
    by_file = {stable.site.layout.file(page): page for page in stable.site.pages}
    reached = set()
    for old, new in moves.items():
        if by_file.get(alias.layout.file(old)) == new:
            reached.add(new)
        elif old != new:
            stable.site.moves.setdefault(old, new)
    return reached


def _release_of(stable: Build, builds: Collection[Build]) -> Release | None:
    """Which release a folder with no number is: the one that it copies, or the one it states."""
    releases = [build for build in builds if build.ceiling]
    pages = stable.site.pages.keys()
    sample = sorted(pages)[:: max(1, len(pages) // _PAGES_TO_COMPARE)]
    contents = {page: hash(_bare_content(stable, page)) for page in sample}
    stated = _stated_release(stable)

    def likeness(build: Build) -> tuple[bool, bool, int]:
        same = sum(hash(_bare_content(build, page)) == contents[page] for page in sample)
        is_stated = stated is not None and _stated_release(build) == stated
        return same == len(sample), is_stated, same

    alike = {build: likeness(build) for build in releases if build.site.pages.keys() == pages}
    closest = max(alike, key=alike.__getitem__, default=None)
    if closest and any(alike[closest][:2]):
        return closest.ceiling
    # Some projects state one number for ever.
    if stated and all(
        build.release[: len(stated)] == stated[: len(build.release)]
        for build in releases
        if build.release and _stated_release(build) == stated
    ):
        return stated
    closest = closest or _most_alike(releases, contents)
    return closest.ceiling if closest else None


def _most_alike(releases: list[Build], contents: dict[str, int]) -> Build | None:
    """The release in which most of these pages are the same. None if all do equally well."""

    def share(build: Build) -> float:
        common = contents.keys() & build.site.pages.keys()
        same = sum(hash(_bare_content(build, page)) == contents[page] for page in common)
        return same / len(common) if common else 0

    shares = {build: share(build) for build in releases}
    return max(shares, key=shares.__getitem__) if len(set(shares.values())) > 1 else None


def _bare_content(build: Build, page: str) -> bytes:
    try:
        return set_canonical(read_bytes(build.path(page)), None)
    except InputError:
        return b""


def _stated_release(build: Build) -> Release | None:
    try:
        found = _STATED_VERSION.search(read_bytes(os.path.join(build.folder, INVENTORY_NAME))[:999])
    except InputError:
        return None
    return release_number(found[1].decode("latin-1")) if found else None
