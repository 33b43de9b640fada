"""The versions under one root, with the aliases of each, and which one is stable."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import quote

from packaging.version import Version

from sphinx_compiler_links.files import Text, read_bytes, walk_files
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.names import Origin, shown
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.publish.head import set_canonical
from sphinx_compiler_links.site.folder import ASSET_FOLDERS
from sphinx_compiler_links.site.inventory import INVENTORY_NAME, stated_version
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import is_flat, local_moves, open_site
from sphinx_compiler_links.site.versions import (
    nested_sites,
    other_folders,
    read_versions,
    release_number,
    version_number,
)
from sphinx_compiler_links.tasks.progress import Progress

_PAGES_TO_COMPARE = 50


@dataclass(eq=False)
class BuiltVersion:
    """A real version. `leftovers` are pages that it serves, but that its record lacks."""

    name: str
    folder: str
    site: Site
    leftovers: list[str]
    catalog: Catalog
    # The subfolders that hold a site of their own.
    nested: tuple[str, ...]

    @property
    def release(self) -> Version | None:
        return release_number(self.name)

    @property
    def number(self) -> Version | None:
        """That of a pre-release too."""
        return version_number(self.name)

    def is_nested(self, page: str) -> bool:
        """Whether a page is another site's. One that the record lists was copied in by this one."""
        is_listed = self.site.source == "record" and page not in self._unrecorded
        return not is_listed and self.site.layout.file(page).startswith(self.nested)

    @cached_property
    def _unrecorded(self) -> set[str]:
        return set(self.site.unrecorded)

    @cached_property
    def is_ours_to_change(self) -> bool:
        """Not if it is a symlink to another place."""
        root = os.path.realpath(os.path.dirname(self.folder))
        return os.path.realpath(self.folder).startswith(os.path.join(root, ""))

    def path(self, file: str) -> str:
        return os.path.join(self.folder, *file.split("/"))

    def content(self, page: str) -> bytes:
        """Empty if it cannot be read."""
        try:
            return Text.of(read_bytes(self.path(self.site.layout.file(page)))).content
        except InputError:
            return b""


@dataclass
class VersionSet:
    """All versions. `stable` is the real one behind the folder `stable_name`."""

    root: str
    base: str
    builds: list[BuiltVersion]
    # The real version behind each subfolder, aliases too.
    folders: dict[str, BuiltVersion]
    stable: BuiltVersion
    stable_name: str
    # The pages of `stable` that can be reached under `stable_name`.
    reached: Collection[str]
    stable_release: Version | None

    @property
    def releases(self) -> list[BuiltVersion]:
        """Those that may stand in for the stable version, the newest first."""
        newest = self.stable_release
        return [
            build
            for build in self.builds
            if build.release and build is not self.stable
            if newest is None or build.release <= newest
        ]

    def newest_first(self) -> list[BuiltVersion]:
        """A branch is newer than any release, unless it is the stable one."""

        def age(build: BuiltVersion) -> tuple[bool, Version, bool]:
            number = build.number or (self.stable_release if build is self.stable else None)
            return number is None, number or Version("0"), build is not self.stable

        return sorted(self.builds, key=age, reverse=True)

    def url_of_folder(self, name: str) -> str:
        return f"{self.base}{quote(name, errors='replace')}/"

    def passed_over(self) -> list[str]:
        """The subfolders whose pages are left alone, since they are no version of ours."""
        known = [n for n, build in self.folders.items() if build.site.pages or build.site.redirects]
        return other_folders(self.root, known)

    def url(self, build: BuiltVersion, page: str) -> str:
        name = self.stable_name if build is self.stable and page in self.reached else build.name
        return self.url_of_folder(name) + build.site.layout.url(page)


def read_version_set(root: str, base: str, stable_name: str, progress: Progress) -> VersionSet:
    """With no `stable_name` it is `stable`, or else the newest release. Raises `InputError`."""
    versions = {version.name: version for version in read_versions(root, also=[stable_name])}
    if not stable_name and not versions:
        raise InputError(f"{root} has no version; it needs a subfolder with a site for each", root)
    stable_name = stable_name or ("stable" if "stable" in versions else next(iter(versions)))
    if stable_name not in versions:
        cure = f"name one of {', '.join(versions)} with --stable"
        cure = cure if versions else "it needs a subfolder with a built site for each version"
        raise InputError(f"{root} has no version {shown(stable_name)}; {cure}", root)
    real = [name for name, version in versions.items() if not version.alias_of]
    are_flat = any(is_flat(os.path.join(root, name)) for name in real)
    urls = {
        name: [f"{base}{quote(v.name)}/" for v in versions.values() if name in {v.name, v.alias_of}]
        for name in real
    }
    builds = {
        name: _read_build(root, name, urls[name], are_flat)
        for name in progress(real, "Reading", len(real))
    }
    alias = versions[stable_name]
    stable = builds[alias.alias_of or stable_name]
    if not stable.site.pages:
        raise InputError(f"the stable version {stable.folder} has no real page", stable.folder)
    reached: Collection[str] = stable.site.pages
    if alias.alias_of and not alias.is_symlink:
        pages = open_site(os.path.join(root, stable_name), anchors=False)
        moves = local_moves(pages, stable.site, f"{base}{quote(stable_name)}/", urls[stable.name])
        reached = _take_alias(stable, pages, dict(moves))
    release = version_number(stable_name) or stable.number or _release_of(stable, builds.values())
    folders = {name: builds[version.alias_of or name] for name, version in versions.items()}
    return VersionSet(
        root, base, list(builds.values()), folders, stable, stable_name, reached, release
    )


def _read_build(root: str, name: str, urls: list[str], are_flat: bool) -> BuiltVersion:
    folder = os.path.join(root, name)
    site = open_site(folder, urls=urls, others_are_flat=are_flat, anchors=False)
    assets = [page for page in site.pages if not ASSET_FOLDERS.isdisjoint(page.split("/")[:-1])]
    for page in ("404", *assets):
        site.pages.pop(page, None)
    leftovers = [page for page in site.unrecorded if site.pages.pop(page, None)]
    nested = nested_sites(walk_files(folder, ASSET_FOLDERS.__contains__))
    return BuiltVersion(name, folder, site, leftovers, site.catalog(), nested)


def _take_alias(stable: BuiltVersion, alias: Site, moves: dict[str, str]) -> set[str]:
    """The pages that a folder of redirects mirrors. Its other redirects are moves."""
    by_file = {stable.site.layout.file(page): page for page in stable.site.pages}
    mirrors = {old: new for old, new in moves.items() if by_file.get(alias.layout.file(old)) == new}
    others = {old: new for old, new in moves.items() if old not in mirrors and old != new}
    layered = stable.catalog.moves.over(MoveSet.of(others, Origin.SITE))
    stable.catalog = replace(stable.catalog, moves=layered)
    return set(mirrors.values())


def _release_of(stable: BuiltVersion, builds: Collection[BuiltVersion]) -> Version | None:
    """Which release a folder with no number is: the one that it copies, or the one it states."""
    releases = [build for build in builds if build.number]
    pages = stable.site.pages.keys()
    sample = sorted(pages)[:: max(1, len(pages) // _PAGES_TO_COMPARE)]
    contents = {page: hash(_bare_content(stable, page)) for page in sample}
    stated = _stated_release(stable)

    def likeness(build: BuiltVersion) -> tuple[bool, bool, int]:
        same = sum(hash(_bare_content(build, page)) == contents[page] for page in sample)
        is_stated = stated is not None and _stated_release(build) == stated
        return same == len(sample), is_stated, same

    alike = {build: likeness(build) for build in releases if build.site.pages.keys() == pages}
    closest = max(alike, key=alike.__getitem__, default=None)
    if closest and any(alike[closest][:2]):
        return closest.number
    # Some projects state one number for ever.
    if stated and all(
        all(map(int.__eq__, build.release.release, stated.release))
        for build in releases
        if build.release and _stated_release(build) == stated
    ):
        return stated
    closest = closest or _most_alike(releases, contents)
    return closest.number if closest else None


def _most_alike(releases: list[BuiltVersion], contents: dict[str, int]) -> BuiltVersion | None:
    """The release in which most of these pages are the same. None if all do equally well."""

    def share(build: BuiltVersion) -> float:
        common = contents.keys() & build.site.pages.keys()
        same = sum(hash(_bare_content(build, page)) == contents[page] for page in common)
        return same / len(common) if common else 0

    shares = {build: share(build) for build in releases}
    return max(shares, key=shares.__getitem__) if len(set(shares.values())) > 1 else None


def _bare_content(build: BuiltVersion, page: str) -> bytes:
    return set_canonical(build.content(page), None)


def _stated_release(build: BuiltVersion) -> Version | None:
    try:
        stated = stated_version(read_bytes(build.path(INVENTORY_NAME)))
    except InputError:
        return None
    return release_number(stated.partition(" ")[0])
